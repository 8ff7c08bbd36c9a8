"""Scalar operations whose machine code must not be left to the optimizer."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

type Llvm = Any
"""An object of numba's or llvmlite's code generation, which have no type annotations."""

define_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def emit_call(builder: Llvm, name: str, return_type: Llvm, *args: Llvm, flags: str = "") -> Llvm:
    """Emit a call of the LLVM function `name`, with the fast-math `flags`."""
    signature = ir.FunctionType(return_type, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, args, fastmath=flags.split())


@define_intrinsic
def multiply_add(typing_context: Llvm, a: Llvm, b: Llvm, c: Llvm) -> Llvm:
    """Return a·b + c for floats, with the same rounding at every call site."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        return emit_call(builder, "llvm.fmuladd.f64", ir.DoubleType(), *args)

    return types.float64(types.float64, types.float64, types.float64), generate_code


@define_intrinsic
def round_to_nearest(typing_context: Llvm, value: Llvm) -> Llvm:
    """Round a double, or a SIMD vector of them, to the nearest integer, with ties to even."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        llvm_type = args[0].type
        lanes = f"v{llvm_type.count}" if isinstance(llvm_type, ir.VectorType) else ""
        return emit_call(builder, f"llvm.rint.{lanes}f64", llvm_type, *args)

    return value(value), generate_code


@define_intrinsic
def select_value(typing_context: Llvm, condition: Llvm, if_true: Llvm, if_false: Llvm) -> Llvm:
    """Return `if_true if condition else if_false` without a branch, which would be mispredicted."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        selected = builder.select(*args)
        selected.set_metadata("unpredictable", builder.module.add_metadata([]))
        return selected

    value_type = typing_context.unify_types(if_true, if_false)
    return value_type(types.boolean, value_type, value_type), generate_code


@define_intrinsic
def select_if_less(
    typing_context: Llvm, left: Llvm, right: Llvm, if_true: Llvm, if_false: Llvm
) -> Llvm:
    """Return `if_true` where `left < right`, which is false for NaN, and `if_false` elsewhere.

    `left` is a float or a SIMD vector, and the other arguments are cast to its type.
    """

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        values = [
            context.cast(builder, value, value_type, left)
            for value, value_type in zip(args, signature.args, strict=True)
        ]
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return left(left, right, if_true, if_false), generate_code
