"""A numba type for SIMD vectors, and its arithmetic.

It maps to LLVM's generic vector instructions, which compile for any processor.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.datamodel import models
from numba.extending import lower_builtin, lower_cast, register_model, type_callable

from quasi2d.simulate.engines.physics.intrinsics import Llvm, emit_call

type Lanes = Any
"""A vector of doubles, with `math.sqrt`, and `+ - * /` that broadcast a float."""


class LanesType(types.Type):
    """The numba type of `count` doubles."""

    def __init__(self, count: int) -> None:
        super().__init__(f"lanes({count})")
        self.count = count


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Llvm, lanes: Llvm) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.DoubleType(), lanes.count))  # type: ignore[no-untyped-call]


def emit_shuffle(builder: Llvm, first: Llvm, second: Llvm, mask: list[int]) -> Llvm:
    """Return the lanes `mask` of the concatenation of `first` and `second`."""
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(mask))(mask))


def emit_broadcast(builder: Llvm, value: Llvm, count: int) -> Llvm:
    """Return a vector with `value` in `count` lanes, or `value` if it is a vector."""
    if isinstance(value.type, ir.VectorType):
        return value
    vector = builder.insert_element(
        ir.VectorType(value.type, count)(None), value, ir.IntType(32)(0)
    )
    return emit_shuffle(builder, vector, vector, [0] * count)


@lower_cast(types.float64, LanesType)  # type: ignore[untyped-decorator]
def _cast_to_lanes(
    context: Llvm, builder: Llvm, from_type: Llvm, to_type: Llvm, value: Llvm
) -> Llvm:
    return emit_broadcast(builder, value, to_type.count)


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    """Implement the binary operator `function` for `Lanes` with an LLVM `instruction`."""

    @type_callable(function)
    def infer_type(typing_context: Llvm) -> Llvm:
        return lambda left, right: next(
            (operand for operand in (left, right) if isinstance(operand, LanesType)), None
        )

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        left, right = (
            emit_broadcast(builder, value, signature.return_type.count) for value in args
        )
        return getattr(builder, instruction)(left, right, flags=["contract"])

    for operands in (
        (LanesType, LanesType),
        (LanesType, types.float64),
        (types.float64, LanesType),
    ):
        lower_builtin(function, *operands)(generate_code)


def _define_function(function: Callable[..., Any], intrinsic_name: str) -> None:
    """Implement the unary `function` for `Lanes` with an LLVM intrinsic."""

    @type_callable(function)
    def infer_type(typing_context: Llvm) -> Llvm:
        return lambda values: values if isinstance(values, LanesType) else None

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        vector_type = args[0].type
        return emit_call(builder, f"{intrinsic_name}.v{vector_type.count}f64", vector_type, *args)

    lower_builtin(function, LanesType)(generate_code)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
_define_function(math.sqrt, "llvm.sqrt")
