"""Access to one sphere's records.

For spheres of unit diameter and mass, `diameters` and `masses` are None. numba then compiles a
separate event loop, in which both are constants.
"""

from quasi2d.core.arrays import Floats
from quasi2d.runtime.jit import compile_inline
from quasi2d.simulate.engines.cpu.kernels.records import EngineState, Index
from quasi2d.simulate.engines.cpu.kernels.simd import prefetch_element
from quasi2d.simulate.engines.physics.collisions import Sphere


@compile_inline
def get_or_one(values: Floats | None, index: Index) -> float:
    """Return `values[index]`, or 1 if `values` is None."""
    if values is None:
        return 1.0
    return float(values[index])


@compile_inline
def prefetch_if_present(values: Floats | None, index: Index) -> None:
    """Start loading `values[index]` into the cache, unless `values` is None."""
    if values is not None:
        prefetch_element(values, index)


@compile_inline
def load_sphere(engine: EngineState, index: Index) -> Sphere:
    """Return the sphere at `index`."""
    motion, rotation = engine.kinematics[index], engine.spin_and_partner[index]
    return Sphere(
        (motion.x, motion.y, motion.z),
        (motion.vx, motion.vy, motion.vz),
        (rotation.spin_x, rotation.spin_y, rotation.spin_z),
        get_or_one(engine.diameters, index),
        get_or_one(engine.masses, index),
    )


@compile_inline
def store_sphere(engine: EngineState, index: Index, sphere: Sphere) -> None:
    """Store the position, velocity and spin of `sphere` at `index`."""
    motion, rotation = engine.kinematics[index], engine.spin_and_partner[index]
    motion.x, motion.y, motion.z = sphere.position
    motion.vx, motion.vy, motion.vz = sphere.velocity
    rotation.spin_x, rotation.spin_y, rotation.spin_z = sphere.spin
