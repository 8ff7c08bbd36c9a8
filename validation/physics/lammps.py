"""Run the vibrated box in LAMMPS, with soft spheres."""

import itertools
import math
import re
import shutil
import subprocess
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from quasi2d.core.arrays import Floats
from quasi2d.core.errors import InputError, Quasi2DError
from quasi2d.simulate.model.initial_state import create_initial_state
from quasi2d.simulate.model.parameters import ReducedParameters
from quasi2d.simulate.model.settings import VibratedBox, resolve_parameters
from quasi2d.simulate.model.spheres import create_sphere_properties
from quasi2d.simulate.model.state import State

SCRIPT_PATH = Path(__file__).with_name("vibrated_box.lmp")
NOT_INSTALLED_MESSAGE = "LAMMPS is not installed (`pip install lammps mpich` installs it)."


@dataclass(frozen=True, slots=True, eq=False)
class LammpsRun:
    """The output of `run_lammps`.

    Attributes
    ----------
    horizontal_temperature, vertical_temperature
        The temperatures at the end of each cycle, shape (cycles,), in units of m·g·d.
    species_temperatures
        The horizontal and the vertical temperature of each species, shape (species, 2, cycles).
    seconds
        The wall time of the LAMMPS integration loop, without setup.
    """

    horizontal_temperature: Floats
    vertical_temperature: Floats
    species_temperatures: Floats
    seconds: float


def find_lammps_executable() -> str | None:
    """Return the path of `lmp` in this Python environment or on `PATH`, or None."""
    return shutil.which("lmp", path=sysconfig.get_path("scripts")) or shutil.which("lmp")


def _write_data_file(path: Path, parameters: ReducedParameters, state: State) -> None:
    """Write `state` to `path` as a LAMMPS data file of spheres."""
    particle_count, spheres = parameters.particles, create_sphere_properties(parameters)
    half_height = parameters.height / 2 + 2 * parameters.gamma / parameters.omega**2
    half_extents = {"x": parameters.lx / 2, "y": parameters.ly / 2, "z": half_height}
    ids = np.arange(1, particle_count + 1)
    with path.open("w") as file:
        file.write(f"Spheres\n\n{particle_count} atoms\n{len(spheres.type_names)} atom types\n")
        file.writelines(
            f"{-extent} {extent} {axis}lo {axis}hi\n" for axis, extent in half_extents.items()
        )
        file.write("\nAtoms\n\n")
        densities = spheres.masses / (math.pi / 6 * spheres.diameters**3)
        columns = [ids, spheres.types + 1, spheres.diameters, densities, state.positions]
        np.savetxt(file, np.column_stack(columns), fmt="%d %d" + 5 * " %.17g")
        file.write("\nVelocities\n\n")
        velocities = np.column_stack([ids, state.velocities, state.spins])
        np.savetxt(file, velocities, fmt="%d" + 6 * " %.17g")


def _format_species_commands(parameters: ReducedParameters) -> str:
    """Return the commands that depend on the masses: contacts, and temperatures per species."""
    masses = dict(enumerate((species.mass for species in parameters.species_list), start=1))
    pairs = list(itertools.combinations_with_replacement(masses, 2))
    styles = [
        f"gran/${{style}} $(v_pair_spring*{masses[i] * masses[j] / (masses[i] + masses[j])}) "
        "NULL ${pair_damping} ${pair_damping} ${mu} 1"
        for i, j in pairs
    ]
    lines = [f"pair_style {styles[0]}", "pair_coeff * *"]
    if len(pairs) > 1:
        lines = [f"pair_style hybrid {' '.join(styles)}"]
        lines += [f"pair_coeff {i} {j} gran/${{style}} {k}" for k, (i, j) in enumerate(pairs, 1)]
    for index, mass in masses.items():
        lines += [
            f"group species{index} type {index}",
            f"fix plates{index} species{index} wall/gran ${{style}} $(v_plate_spring*{mass}) NULL "
            "${plate_damping} ${plate_damping} ${plate_mu} 1 "
            "zplane $(-v_height/2) $(v_height/2) wiggle z $(-v_amplitude) ${period}",
            f"compute temperatures{index} species{index} reduce ave v_horizontal v_vertical",
        ]
    columns = " ".join(f"c_temperatures{index}[*]" for index in ("", *masses))
    lines.append(f"fix sample all ave/time ${{steps}} 1 ${{steps}} {columns} file temperatures.txt")
    return "\n".join([*lines, ""])


def run_lammps(
    box: VibratedBox,
    cycles: int,
    steps_per_cycle: int = 3600,
    steps_per_contact: int = 25,
    start: State | None = None,
) -> LammpsRun:
    """Simulate a periodic box in LAMMPS on one core.

    LAMMPS models friction as a tangential spring, which differs from Walton's rule.

    Parameters
    ----------
    box
        The box to simulate. Its boundary must be periodic.
    cycles
        The number of drive cycles.
    steps_per_cycle, steps_per_contact
        Time steps per cycle and per collision. Overlaps are proportional to
        `steps_per_contact / steps_per_cycle`; the defaults give about 0.01 d at Γ = 5.
    start
        The initial state. Defaults to the engine's initial state for `box`.

    Returns
    -------
    LammpsRun
        The temperatures and the wall time.

    Raises
    ------
    InputError
        If `box` has side walls, polydispersity or a restitution that depends on speed.
    Quasi2DError
        If LAMMPS is not installed or does not finish.
    """
    parameters = resolve_parameters(box)
    if parameters.boundary != "periodic":
        raise InputError(
            f"box.boundary must be 'periodic' for LAMMPS, got {parameters.boundary!r}."
        )
    for name in ("polydispersity", "restitution_exponent"):
        if value := getattr(parameters, name):
            raise InputError(f"box.{name} must be 0 for LAMMPS, got {value!r}.")
    if (executable := find_lammps_executable()) is None:
        raise Quasi2DError(NOT_INSTALLED_MESSAGE)
    variables = {
        "start": "start.data",
        "height": parameters.height,
        "gamma": parameters.gamma,
        "omega": parameters.omega,
        "gravity": parameters.gravity,
        "e": parameters.restitution,
        "mu": parameters.friction,
        "plate_e": parameters.plate_restitution,
        "plate_mu": parameters.plate_friction,
        "style": "hooke/history" if parameters.friction or parameters.plate_friction else "hooke",
        "cycles": cycles,
        "steps": steps_per_cycle,
        "contact_steps": steps_per_contact,
    }
    options = [*("-var", name, str(value)) for name, value in variables.items()]
    with tempfile.TemporaryDirectory() as directory:
        _write_data_file(
            Path(directory, "start.data"), parameters, start or create_initial_state(parameters)
        )
        Path(directory, "species.lmp").write_text(_format_species_commands(parameters))
        command = [executable, "-in", str(SCRIPT_PATH), "-log", "none", *options]
        process = subprocess.run(
            command, cwd=directory, capture_output=True, text=True, check=False
        )
        if not (timing := re.search(r"Loop time of (\S+)", process.stdout)):
            last_lines = " ".join((process.stdout + process.stderr).strip().splitlines()[-2:])
            raise Quasi2DError(f"LAMMPS did not finish: {last_lines}")
        columns = np.loadtxt(Path(directory, "temperatures.txt"))[1:].T
    return LammpsRun(columns[1], columns[2], columns[3:].reshape(-1, 2, cycles), float(timing[1]))
