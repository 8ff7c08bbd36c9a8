"""Checks of the engine against exact results, kinetic theory and LAMMPS.

Each check function takes `length_factor`, which scales its run length, and returns a list of
checks. All quantities are in reduced units, d = g = m = 1.
"""

from quasi2d.validation.physics.bouncing import check_bouncing_sphere
from quasi2d.validation.physics.collision_rule import check_single_collisions
from quasi2d.validation.physics.energy import check_energy_budget, check_energy_conservation
from quasi2d.validation.physics.equilibrium import (
    check_mixture_equilibrium,
    check_thermal_equilibrium,
)
from quasi2d.validation.physics.kinetic_theory import (
    check_free_cooling,
    check_hard_disks,
    check_slit_profile,
    check_slit_virial,
    check_viscoelastic_cooling,
)
from quasi2d.validation.physics.lammps import NOT_INSTALLED_MESSAGE, find_lammps_executable
from quasi2d.validation.physics.sampling import FALSE_ALARM_PROBABILITY, MAX_STANDARD_ERRORS
from quasi2d.validation.physics.soft_spheres import check_lammps_mixture, check_lammps_temperatures
from quasi2d.validation.result import ValidationResult

CHECK_FUNCTIONS = (
    check_single_collisions,
    check_energy_conservation,
    check_energy_budget,
    check_bouncing_sphere,
    check_thermal_equilibrium,
    check_slit_virial,
    check_hard_disks,
    check_free_cooling,
    check_viscoelastic_cooling,
    check_slit_profile,
    check_mixture_equilibrium,
)
FULL_LENGTH_FACTOR = 5


def sections(*, quick: bool) -> list[ValidationResult]:
    """Run every check of the engine.

    The comparison with LAMMPS is skipped, with a finding that says so, if it is not installed.

    Parameters
    ----------
    quick
        Use runs that are 5 times shorter. Their statistical tolerances are wider accordingly.
        The mixture is then not compared with LAMMPS.

    Returns
    -------
    list of ValidationResult
        One result with all checks.

    Raises
    ------
    Quasi2DError
        If LAMMPS is installed but does not finish.
    """
    length_factor = 1 if quick else FULL_LENGTH_FACTOR
    checks = [*check_function(length_factor) for check_function in CHECK_FUNCTIONS]
    findings = [
        f"A statistical check allows {MAX_STANDARD_ERRORS:.1f} standard errors, which a "
        f"correct engine exceeds once in {1 / FALSE_ALARM_PROBABILITY:,.0f} runs."
    ]
    if find_lammps_executable():
        checks += check_lammps_temperatures(length_factor)
        checks += [] if quick else check_lammps_mixture(2)
    else:
        findings.append(f"The comparison with LAMMPS was skipped: {NOT_INSTALLED_MESSAGE}")
    summary = f"{sum(check.holds for check in checks)} of {len(checks)} checks of the engine hold."
    return [ValidationResult("The simulator's physics", [summary, *findings], checks)]
