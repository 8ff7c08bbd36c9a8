"""Selection and renumbering of particles. NumPy would first widen the 32-bit indices."""

import numpy as np

from quasi2d.analysis.kernels.mesh.half_edge import Indices
from quasi2d.core.arrays import Ints32
from quasi2d.runtime.jit import compile_kernel


@compile_kernel
def select_particles(particles: Indices, values: Ints32, minimum: int, selected: Indices) -> int:
    """Copy to `selected` the `particles` with `values` ≥ `minimum`, and return their count."""
    count = 0
    for particle in particles:
        selected[np.uint32(count)] = particle
        count += values[particle] >= minimum
    return count


@compile_kernel
def renumber_labels(members: Indices, new_labels: Ints32, labels: Ints32) -> None:
    """Replace the label of each of `members` by its entry in `new_labels`."""
    for particle in members:
        labels[particle] = new_labels[np.uint32(labels[particle])]
