"""Application of collisions to the engine's arrays, and accumulation of the totals."""

from quasi2d.runtime.jit import compile_fused
from quasi2d.simulate.engines.cpu.kernels.records import EngineState, EventKind, Record
from quasi2d.simulate.engines.cpu.kernels.spheres import load_sphere, store_sphere
from quasi2d.simulate.engines.physics.collisions import (
    PLATE_AXIS,
    Collision,
    Sphere,
    apply_impulse,
    compute_lateral_energy_change,
    resolve_pair_collision,
    resolve_surface_collision,
)
from quasi2d.simulate.engines.physics.contact_law import ContactResult


@compile_fused
def _accumulate_energy(totals: Record, contact: ContactResult) -> None:
    """Add the energy balance of one collision to `totals`."""
    if contact.is_guarded:
        totals.guarded_collisions += 1
        totals.guard_energy += contact.guard_energy
    totals.dissipated_energy += contact.dissipated_energy


@compile_fused
def _update_sphere(
    engine: EngineState, index: int, sphere: Sphere, sign: float, collision: Collision, now: float
) -> None:
    """Store `sphere` at `index` after `collision`."""
    energy_change = compute_lateral_energy_change(sphere, sign, collision)
    engine.totals[0].lateral_virial += energy_change * (engine.drive.period - now)
    store_sphere(engine, index, apply_impulse(sphere, sign, collision, now))
    engine.kinematics[index].collision_count += 1


@compile_fused
def collide_pair(engine: EngineState, sphere: int, partner: int, now: float) -> None:
    """Resolve the collision of `sphere` and `partner` at the time `now`."""
    totals, a, b = engine.totals[0], load_sphere(engine, sphere), load_sphere(engine, partner)
    collision = resolve_pair_collision(engine.pair_coefficients, engine.domain, a, b, now)
    _accumulate_energy(totals, collision.contact)
    _update_sphere(engine, sphere, load_sphere(engine, sphere), 1.0, collision, now)
    _update_sphere(engine, partner, load_sphere(engine, partner), -1.0, collision, now)
    totals.pair_collisions += 1
    totals.lateral_virial += collision.virial


@compile_fused
def collide_with_box(engine: EngineState, sphere: int, kind: int, now: float) -> None:
    """Resolve a collision with a plate or a side wall."""
    totals, axis = engine.totals[0], kind - EventKind.WALL_X.value
    coefficients = engine.plate_coefficients if axis == PLATE_AXIS else engine.wall_coefficients
    collision = resolve_surface_collision(
        coefficients, engine.drive, load_sphere(engine, sphere), axis, now
    )
    _accumulate_energy(totals, collision.contact)
    _update_sphere(engine, sphere, load_sphere(engine, sphere), 1.0, collision, now)
    totals.plate_collisions += axis == PLATE_AXIS
    totals.wall_collisions += axis != PLATE_AXIS
    totals.plate_impulse += collision.contact.impulse[2] * collision.normal[2]
    totals.injected_energy += collision.injected_energy
