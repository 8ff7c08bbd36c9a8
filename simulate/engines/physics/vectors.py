"""Vectors as tuples."""

from quasi2d.runtime.jit import compile_fused

type Vector = tuple[float, float, float]


@compile_fused
def compute_dot_product(a: Vector, b: Vector) -> float:
    """Return a · b."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compile_fused
def compute_cross_product(a: Vector, b: Vector) -> Vector:
    """Return a × b."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compile_fused
def combine_vectors(p: float, a: Vector, q: float, b: Vector) -> Vector:
    """Return the linear combination p·a + q·b."""
    return p * a[0] + q * b[0], p * a[1] + q * b[1], p * a[2] + q * b[2]


@compile_fused
def scale_vector(p: float, a: Vector) -> Vector:
    """Return p·a."""
    return p * a[0], p * a[1], p * a[2]


@compile_fused
def subtract_vectors(a: Vector, b: Vector) -> Vector:
    """Return a − b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]
