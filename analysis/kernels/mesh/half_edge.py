"""The half-edge mesh, and arithmetic on 2D vectors stored as complex numbers."""

from collections.abc import Callable
from typing import NamedTuple, SupportsInt, cast

import numpy as np
from numpy.typing import NDArray

from quasi2d.core.arrays import Complexes
from quasi2d.runtime.jit import compile_inline

# Unsigned, so that numba omits the check for negative indices.
type Indices = NDArray[np.uint32]


class HalfEdgeMesh(NamedTuple):
    """A triangulation. Edge e has the half-edges 2e and 2e + 1, so `half_edge ^ 1` is the twin.

    Attributes
    ----------
    bond
        The vector of each edge, along its even half-edge.
    tail
        The particle at the start of each half-edge.
    successor
        The next half-edge, counterclockwise, in the triangle to the left of each half-edge.
    """

    bond: Complexes
    tail: Indices
    successor: Indices


# numba keeps `int(x)` unsigned, and recompiles a function for each combination of argument types.
to_signed = cast("Callable[[SupportsInt], int]", np.int64)


@compile_inline
def get_vector(mesh: HalfEdgeMesh, half_edge: int) -> complex:
    """Return the vector from the tail of `half_edge` to its head."""
    return scale_vector(mesh.bond[half_edge >> 1], 1.0 - 2.0 * (half_edge & 1))


@compile_inline
def get_next_outgoing(mesh: HalfEdgeMesh, half_edge: int) -> int:
    """Return the next half-edge with the same tail as `half_edge`."""
    return to_signed(mesh.successor[half_edge ^ 1])


@compile_inline
def set_triangle(mesh: HalfEdgeMesh, first: int, second: int, third: int) -> None:
    """Link three half-edges into a counterclockwise cycle."""
    mesh.successor[first] = second
    mesh.successor[second] = third
    mesh.successor[third] = first


@compile_inline
def set_edge(mesh: HalfEdgeMesh, edge: int, tail: int, head: int, bond: complex) -> None:
    """Store the endpoints and the vector of `edge`."""
    mesh.bond[edge] = bond
    mesh.tail[2 * edge] = tail
    mesh.tail[2 * edge + 1] = head


@compile_inline
def scale_vector(vector: complex, factor: float) -> complex:
    """Return `vector * factor`. numba would promote `factor` to complex, doubling the products."""
    return complex(vector.real * factor, vector.imag * factor)


@compile_inline
def compute_product(first: complex, second: complex) -> complex:
    """Return `first * second`. numba's own product is not vectorized and is 10 times slower."""
    return complex(compute_dot(first.conjugate(), second), compute_cross(first.conjugate(), second))


@compile_inline
def compute_dot(first: complex, second: complex) -> float:
    """Return the dot product of two vectors."""
    return first.real * second.real + first.imag * second.imag


@compile_inline
def compute_cross(first: complex, second: complex) -> float:
    """Return the z component of the cross product of two vectors."""
    return first.real * second.imag - first.imag * second.real


@compile_inline
def compute_squared_norm(vector: complex) -> float:
    """Return the squared length of `vector`."""
    return compute_dot(vector, vector)


@compile_inline
def compute_opposite_angle(mesh: HalfEdgeMesh, half_edge: int) -> complex:
    """Return a number whose argument is the angle opposite `half_edge` in its triangle."""
    from_head = get_vector(mesh, to_signed(mesh.successor[half_edge]))
    from_tail = get_vector(mesh, half_edge) + from_head
    return complex(compute_dot(from_tail, from_head), compute_cross(from_tail, from_head))
