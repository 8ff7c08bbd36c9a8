"""Each physics check passes on the engine, and fails when a matching fault is injected.

A fault patches the engine module: it either builds the engine state with other parameters, or
modifies its arrays after each cycle.
"""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from quasi2d.core.errors import InputError, Quasi2DError
from quasi2d.simulate import Simulation, VibratedBox
from quasi2d.simulate.engines.cpu import engine
from quasi2d.simulate.engines.cpu.engine import advance_engine_state, build_engine_state, get_state
from quasi2d.simulate.engines.cpu.kernels.records import LoopStatus
from quasi2d.validation import physics
from quasi2d.validation.physics import lammps
from quasi2d.validation.physics.sampling import (
    compute_temperatures,
    estimate_block_mean,
    extrapolate_to_zero,
)

slow = pytest.mark.slow
needs_lammps = pytest.mark.skipif(
    not lammps.find_lammps_executable(), reason=lammps.NOT_INSTALLED_MESSAGE
)


def scale_parameter(record_name, field, factor):
    def build_scaled_state(parameters, state):
        engine_state = build_engine_state(parameters, state)
        record = getattr(engine_state, record_name)
        scaled = record._replace(**{field: getattr(record, field) * factor})
        return engine_state._replace(**{record_name: scaled})

    return {"build_engine_state": build_scaled_state}


def inject_after_cycle(apply_fault):
    def advance_with_fault(engine_state):
        engine_state = advance_engine_state(engine_state)
        if engine_state.clock["status"][0] == LoopStatus.BETWEEN_CYCLES:
            apply_fault(engine_state)
        return engine_state

    return {"advance_engine_state": advance_with_fault}


def transform_after_cycle(array_name, field, transform):
    def transform_field(engine_state):
        array = getattr(engine_state, array_name)
        array[field] = transform(array[field])

    return inject_after_cycle(transform_field)


def swap_larger_velocity_into_plane(engine_state):
    vx, vz = engine_state.kinematics["vx"], engine_state.kinematics["vz"]
    is_swapped = abs(vz) > abs(vx)
    vx[is_swapped], vz[is_swapped] = vz[is_swapped], vx[is_swapped]


def clip_velocities(velocities):
    """Clip at constant energy; otherwise the gas would cool until the limit had no effect."""
    clipped = velocities.clip(-2, 2)
    return clipped * np.linalg.norm(velocities) / np.linalg.norm(clipped)


def scale_diameter(factor):
    """Run the engine in a stretched plane, and report positions in the original one."""
    scale = np.array([factor, factor, 1])

    def build_stretched_state(parameters, state):
        stretched = replace(parameters, lx=parameters.lx / factor, ly=parameters.ly / factor)
        return build_engine_state(stretched, replace(state, positions=state.positions / scale))

    def get_unstretched_state(engine_state):
        state = get_state(engine_state)
        return replace(state, positions=state.positions * scale)

    return {"build_engine_state": build_stretched_state, "get_state": get_unstretched_state}


def scale_inelasticity(factor):
    def build_scaled_state(parameters, state):
        restitution = 1 - (1 - parameters.restitution) * factor
        return build_engine_state(replace(parameters, restitution=restitution), state)

    return {"build_engine_state": build_scaled_state}


def scale_second_species(array_name, factor):
    def build_scaled_state(parameters, state):
        engine_state = build_engine_state(parameters, state)
        if (values := getattr(engine_state, array_name)) is not None:
            values[parameters.particles // 2 :] *= factor
        return engine_state

    return {"build_engine_state": build_scaled_state}


def define_fault(name, check_function, patches, *failing_checks, marks=()):
    """Return a test case. `failing_checks` are substrings of the names of checks that must fail."""
    return pytest.param(check_function, patches, failing_checks, id=name, marks=marks)


ONE_PPM = 1 + 1e-6
FAULTS = [
    define_fault(
        "wall friction",
        physics.check_single_collisions,
        scale_parameter("wall_coefficients", "friction", ONE_PPM),
        "slip",
    ),
    define_fault(
        "restitution exponent",
        physics.check_single_collisions,
        scale_parameter("pair_coefficients", "restitution_exponent", ONE_PPM),
        "rebound",
    ),
    define_fault(
        "mass in a collision",
        physics.check_single_collisions,
        scale_second_species("masses", ONE_PPM),
        "of momentum",
    ),
    define_fault(
        "diameter in a collision",
        physics.check_single_collisions,
        scale_second_species("diameters", ONE_PPM),
        "angular",
    ),
    define_fault(
        "mass in the budget",
        physics.check_energy_budget,
        scale_second_species("masses", ONE_PPM),
        "mixture",
    ),
    define_fault(
        "constant restitution",
        physics.check_viscoelastic_cooling,
        scale_parameter("pair_coefficients", "restitution_exponent", 0),
        "early",
        "late",
        marks=slow,
    ),
    define_fault(
        "excluded area", physics.check_slit_profile, scale_diameter(0.6), "curvature", marks=slow
    ),
    define_fault(
        "mass in equilibrium",
        physics.check_mixture_equilibrium,
        scale_second_species("masses", 1.1),
        "temperature difference",
        marks=slow,
    ),
    define_fault(
        "gravity in a mixture",
        physics.check_mixture_equilibrium,
        scale_parameter("drive", "gravity", 1.5),
        "lowest slice",
        marks=slow,
    ),
    define_fault(
        "mass in a driven mixture",
        physics.check_lammps_mixture,
        scale_second_species("masses", 1.5),
        "of species B",
        marks=[slow, needs_lammps],
    ),
    define_fault(
        "pair restitution",
        physics.check_single_collisions,
        scale_parameter("pair_coefficients", "restitution", ONE_PPM),
        "rebound",
    ),
    define_fault(
        "plate friction",
        physics.check_single_collisions,
        scale_parameter("plate_coefficients", "friction", ONE_PPM),
        "slip",
    ),
    define_fault(
        "tangential restitution",
        physics.check_single_collisions,
        scale_parameter("pair_coefficients", "tangential_restitution", ONE_PPM),
        "slip",
    ),
    define_fault(
        "superelastic",
        physics.check_single_collisions,
        scale_parameter("pair_coefficients", "restitution", 1.5),
        "gain of",
    ),
    define_fault(
        "spin",
        physics.check_single_collisions,
        transform_after_cycle("spin_and_partner", "spin_z", lambda spin: spin * ONE_PPM),
        "angular",
    ),
    define_fault(
        "drift",
        physics.check_single_collisions,
        transform_after_cycle("kinematics", "vx", lambda vx: vx + 1e-9),
        "of momentum",
    ),
    define_fault(
        "energy loss",
        physics.check_energy_conservation,
        scale_parameter("pair_coefficients", "restitution", 1 - 1e-11),
        "Elastic",
    ),
    define_fault(
        "potential energy",
        physics.check_energy_budget,
        scale_parameter("drive", "gravity", ONE_PPM),
        "default preset",
    ),
    define_fault(
        "missing minimum rebound energy",
        physics.check_energy_budget,
        transform_after_cycle("totals", "guard_energy", np.zeros_like),
        "guard at work",
    ),
    define_fault(
        "amplitude",
        physics.check_bouncing_sphere,
        scale_parameter("drive", "amplitude", 1.001),
        "onset",
        "doubling",
    ),
    define_fault(
        "plate restitution",
        physics.check_bouncing_sphere,
        scale_parameter("plate_coefficients", "restitution", 0.8),
        "period 2%",
    ),
    define_fault(
        "gravity",
        physics.check_thermal_equilibrium,
        scale_parameter("drive", "gravity", 1.5),
        "slice",
        marks=slow,
    ),
    define_fault(
        "clipped velocities",
        physics.check_thermal_equilibrium,
        transform_after_cycle("kinematics", "vz", clip_velocities),
        "Maxwell",
        marks=slow,
    ),
    define_fault(
        "anisotropy",
        physics.check_thermal_equilibrium,
        inject_after_cycle(swap_larger_velocity_into_plane),
        "Equipartition",
        marks=slow,
    ),
    define_fault(
        "clearance",
        physics.check_slit_virial,
        scale_parameter("drive", "half_height", 1.07),
        "B₂",
        marks=slow,
    ),
    define_fault(
        "diameter", physics.check_hard_disks, scale_diameter(0.995), "Z at", "Enskog", marks=slow
    ),
    define_fault(
        "dissipation",
        physics.check_free_cooling,
        scale_inelasticity(0.97),
        "early",
        "late",
        marks=slow,
    ),
    define_fault(
        "drive",
        physics.check_lammps_temperatures,
        scale_parameter("drive", "amplitude", 1.1),
        "LAMMPS",
        marks=[slow, needs_lammps],
    ),
]


@pytest.mark.parametrize(("check_function", "patches", "failing_checks"), FAULTS)
def test_checks_fail_with_injected_fault(monkeypatch, check_function, patches, failing_checks):
    for name, function in patches.items():
        monkeypatch.setattr(engine, name, function)
    checks = check_function(length_factor=1)
    for substring in failing_checks:
        assert {check.holds for check in checks if substring in check.name} == {False}, substring


def test_sections_passes_and_reports_skip_without_lammps(monkeypatch, caplog):
    monkeypatch.setattr(physics, "find_lammps_executable", lambda: None)
    monkeypatch.setattr(physics, "CHECK_FUNCTIONS", physics.CHECK_FUNCTIONS[:5])
    (result,) = pickle.loads(pickle.dumps(physics.sections(quick=True)))
    assert [check for check in result.checks if not check.holds] == []
    assert "LAMMPS was skipped" in result.findings[-1]
    assert caplog.messages == []


@slow
def test_sections_passes_at_full_length():
    (result,) = physics.sections(quick=False)
    assert [check for check in result.checks if not check.holds] == []


@needs_lammps
def test_run_lammps_matches_engine_after_one_cycle():
    box = VibratedBox(gamma=3, side=6, side_y=4, particles=8, friction=0, plate_restitution=0.8)
    simulation = Simulation(box)
    simulation.run(1)
    run = lammps.run_lammps(box, cycles=1, steps_per_cycle=100_000)
    temperatures = *run.horizontal_temperature, *run.vertical_temperature
    assert temperatures == pytest.approx(compute_temperatures(simulation.state), rel=0.02)
    assert run.seconds > 0


@needs_lammps
def test_run_lammps_reports_error_output():
    with pytest.raises(Quasi2DError, match="LAMMPS did not finish: ERROR"):
        lammps.run_lammps(VibratedBox(gamma=3, side=4), cycles=1, steps_per_cycle=0)


def test_run_lammps_rejects_side_walls():
    with pytest.raises(InputError, match="periodic"):
        lammps.run_lammps(VibratedBox(gamma=3, preset="paper"), cycles=1)


def test_extrapolated_error_matches_scatter_of_correlated_series():
    noise = np.random.default_rng(0).normal(size=(300, 2, 3200))
    near, far = lfilter([1], [1, -0.7], noise).swapaxes(0, 1)
    limits = [
        extrapolate_to_zero(estimate_block_mean(a + 1), estimate_block_mean(b + 3), 3)
        for a, b in zip(near, far, strict=True)
    ]
    z_scores = np.array([limit.value / limit.error for limit in limits])
    assert np.sqrt(np.mean(z_scores**2)) == pytest.approx(1, abs=0.15)
