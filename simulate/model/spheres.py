"""The type, diameter and mass of each sphere, which follow from the parameters."""

import string
from dataclasses import dataclass

import numpy as np

from quasi2d.core.arrays import Floats, Ints
from quasi2d.simulate.model.parameters import ReducedParameters
from quasi2d.simulate.model.species import UNIFORM_HALF_WIDTH, compute_species_counts


@dataclass(frozen=True, slots=True, eq=False)
class SphereProperties:
    """The constants of the spheres, as read-only arrays of shape (n,).

    Attributes
    ----------
    types
        Indices into `type_names`. The spheres are sorted by type.
    diameters
        In d.
    masses
        In m.
    type_names
        A, B, … in the order of the species.
    """

    types: Ints
    diameters: Floats
    masses: Floats
    type_names: tuple[str, ...]


def create_sphere_properties(parameters: ReducedParameters) -> SphereProperties:
    """Return the properties of the spheres in a box.

    With polydispersity, the diameters of a species are evenly spaced quantiles of a uniform
    distribution, so that they do not depend on the seed. The mass grows as the diameter cubed.
    """
    species = parameters.species_list
    counts = compute_species_counts(species, parameters.particles)
    types = np.repeat(np.arange(len(species)), counts)
    quantiles = np.concatenate([(2 * np.arange(count) + 1) / count - 1 for count in counts])
    scales = 1 + UNIFORM_HALF_WIDTH * parameters.polydispersity * quantiles
    mean_diameters, mean_masses, _ = np.array(species).T
    diameters, masses = mean_diameters[types] * scales, mean_masses[types] * scales**3
    for values in (types, diameters, masses):
        values.flags.writeable = False
    return SphereProperties(types, diameters, masses, tuple(string.ascii_uppercase[: len(species)]))
