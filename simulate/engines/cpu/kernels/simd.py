"""Loads, gathers, bit masks and reductions for `Lanes`.

numba cannot vectorize a loop that gathers records or compresses indices.
"""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from quasi2d.simulate.engines.cpu.kernels.lanes import (
    Lanes,
    LanesType,
    emit_broadcast,
    emit_shuffle,
)
from quasi2d.simulate.engines.physics.intrinsics import Llvm, define_intrinsic, emit_call

LANE_COUNT = 16
"""The lanes of a block of neighbors."""

GROUP_SIZE = 8
"""The lanes of a scan over consecutive values. Their bit mask is one byte."""

_DOUBLE, _INT32, _INT64 = ir.DoubleType(), ir.IntType(32), ir.IntType(64)
_DOUBLES, _INDICES = ir.VectorType(_DOUBLE, LANE_COUNT), ir.VectorType(_INT32, LANE_COUNT)

_BITS_OF_BYTES = np.unpackbits(np.arange(256, dtype="u1")[:, None], axis=1, bitorder="little")
_SET_BIT_POSITIONS = np.argsort(1 - _BITS_OF_BYTES, axis=1, stable=True).astype("u1")
"""Row b starts with the positions of the set bits of the byte b."""


_lanes = LanesType(LANE_COUNT)


def _get_pointer(context: Llvm, builder: Llvm, array_type: Llvm, array: Llvm, index: Llvm) -> Llvm:
    """Return the address of `array[index]`."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _emit_load(builder: Llvm, pointer: Llvm, vector_type: Llvm) -> Llvm:
    return builder.load(builder.bitcast(pointer, vector_type.as_pointer()), align=1)


@define_intrinsic
def find_minimum(typing_context: Llvm, values: Lanes, indices: Llvm, start: Llvm) -> Llvm:
    """Return the minimum of `values`, and the lowest of `indices[start:]` (uint32) in its lanes."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        pointer = _get_pointer(context, builder, indices, args[1], args[2])
        fmin = f"llvm.vector.reduce.fmin.v{LANE_COUNT}f64"
        minimum = emit_call(builder, fmin, _DOUBLE, args[0], flags="nnan nsz")
        is_minimum = builder.fcmp_ordered(
            "==", args[0], emit_broadcast(builder, minimum, LANE_COUNT)
        )
        masked = builder.select(
            is_minimum, _emit_load(builder, pointer, _INDICES), _INDICES([-1] * LANE_COUNT)
        )
        index = emit_call(builder, f"llvm.vector.reduce.umin.v{LANE_COUNT}i32", _INT32, masked)
        return context.make_tuple(builder, signature.return_type, [minimum, index])

    return types.Tuple((types.float64, types.uint32))(values, indices, types.intp), generate_code


@define_intrinsic
def load_group(typing_context: Llvm, values: Llvm, start: Llvm) -> Llvm:
    """Return `values[start : start + GROUP_SIZE]` (float32 or float64) as `Lanes`."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        pointer = _get_pointer(context, builder, values, *args)
        stored_type = ir.VectorType(context.get_data_type(values.dtype), GROUP_SIZE)
        vector = _emit_load(builder, pointer, stored_type)
        return builder.fpext(vector, ir.VectorType(_DOUBLE, GROUP_SIZE))

    return LanesType(GROUP_SIZE)(values, types.intp), generate_code


def _emit_bit_mask(builder: Llvm, conditions: Llvm) -> Llvm:
    """Return a 64-bit integer whose bit k is lane k of `conditions`."""
    return builder.zext(builder.bitcast(conditions, ir.IntType(conditions.type.count)), _INT64)


@define_intrinsic
def compute_mask_below(typing_context: Llvm, values: Lanes, limit: Llvm) -> Llvm:
    """Return an integer with bit k set if lane k of `values` is below `limit`."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        limits = emit_broadcast(builder, args[1], values.count)
        return _emit_bit_mask(builder, builder.fcmp_ordered("<", args[0], limits))

    return types.int64(values, types.float64), generate_code


@define_intrinsic
def compute_mask_equal(typing_context: Llvm, indices: Llvm, start: Llvm, index: Llvm) -> Llvm:
    """Return an integer with bit k < `LANE_COUNT` set if `indices[start + k] == index` (uint32)."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        block = _emit_load(builder, _get_pointer(context, builder, indices, *args[:2]), _INDICES)
        is_equal = builder.icmp_unsigned("==", block, emit_broadcast(builder, args[2], LANE_COUNT))
        return _emit_bit_mask(builder, is_equal)

    return types.int64(indices, types.intp, types.uint32), generate_code


@define_intrinsic
def find_lowest_bit(typing_context: Llvm, mask: Llvm) -> Llvm:
    """Return the position of the lowest set bit of `mask`, which must not be 0."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate_code


@define_intrinsic
def store_set_bits(
    typing_context: Llvm, mask: Llvm, start: Llvm, indices: Llvm, offset: Llvm
) -> Llvm:
    """Store `start + k` for each set bit k of the byte `mask`, and return their count.

    All of `indices[offset : offset + GROUP_SIZE]` (uint32) is overwritten. It uses a lookup table,
    because LLVM's compress intrinsics are scalar on processors without AVX-512.
    """

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        table_type = types.Array(types.uint8, 1, "C")
        table = context.make_constant_array(builder, table_type, _SET_BIT_POSITIONS.ravel())
        row_start = builder.mul(args[0], _INT64(GROUP_SIZE))
        row = _get_pointer(context, builder, table_type, table, row_start)
        positions = _emit_load(builder, row, ir.VectorType(ir.IntType(8), GROUP_SIZE))
        starts = emit_broadcast(builder, args[1], GROUP_SIZE)
        packed = builder.add(builder.zext(positions, starts.type), starts)
        pointer = _get_pointer(context, builder, indices, *args[2:])
        builder.store(packed, builder.bitcast(pointer, packed.type.as_pointer()), align=4)
        return builder.ctpop(args[0])

    return types.int64(types.int64, types.uint32, indices, types.intp), generate_code


def _emit_transpose(builder: Llvm, rows: list[Llvm]) -> list[Llvm]:
    """Return the four columns of `LANE_COUNT` rows of four values."""

    def concatenate_vectors(parts: list[Llvm]) -> Llvm:
        if len(parts) == 1:
            return parts[0]
        middle = len(parts) // 2
        left, right = concatenate_vectors(parts[:middle]), concatenate_vectors(parts[middle:])
        return emit_shuffle(builder, left, right, list(range(2 * left.type.count)))

    def shuffle_groups(left: Llvm, right: Llvm, pattern: tuple[int, ...]) -> Llvm:
        mask = [group + offset for group in range(0, LANE_COUNT, 4) for offset in pattern]
        return emit_shuffle(builder, left, right, mask)

    a, b, c, d = (concatenate_vectors(rows[start::4]) for start in range(4))
    even, odd = (0, LANE_COUNT, 2, LANE_COUNT + 2), (1, LANE_COUNT + 1, 3, LANE_COUNT + 3)
    low, high = (0, 1, LANE_COUNT, LANE_COUNT + 1), (2, 3, LANE_COUNT + 2, LANE_COUNT + 3)
    pairs = [
        (shuffle_groups(a, b, pattern), shuffle_groups(c, d, pattern)) for pattern in (even, odd)
    ]
    return [shuffle_groups(*pair, pattern) for pattern in (low, high) for pair in pairs]


@define_intrinsic
def gather_records(typing_context: Llvm, records: Llvm, indices: Llvm, start: Llvm) -> Llvm:
    """Return the eight 8-byte fields of the records at `indices[start:]` (uint32) as `Lanes`."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        first_record = _get_pointer(context, builder, records, args[0], _INT32(0))
        first_index = _get_pointer(context, builder, indices, args[1], args[2])
        half_record = ir.VectorType(_DOUBLE, 4)
        rows = []
        for lane in range(LANE_COUNT):
            index = builder.load(builder.gep(first_index, [_INT32(lane)]))
            record = builder.gep(first_record, [builder.zext(index, _INT64)])
            rows.append(builder.bitcast(record, half_record.as_pointer()))
        columns = []
        for half in (_INT32(0), _INT32(1)):
            halves = [_emit_load(builder, builder.gep(row, [half]), half_record) for row in rows]
            columns += _emit_transpose(builder, halves)
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(_lanes, 8)(records, indices, types.intp), generate_code


@define_intrinsic
def gather_or_one(typing_context: Llvm, values: Llvm, indices: Llvm, start: Llvm) -> Llvm:
    """Return the `values` (float64) at `indices[start:]` (uint32) as `Lanes`, or 1.0 for None."""
    if values == types.none:
        return types.float64(values, indices, types.intp), lambda *_: _DOUBLE(1.0)

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        first_index = _get_pointer(context, builder, indices, args[1], args[2])
        vector = _DOUBLES(None)
        for lane in range(LANE_COUNT):
            index = builder.load(builder.gep(first_index, [_INT32(lane)]))
            offset = builder.zext(index, _INT64)
            value = builder.load(_get_pointer(context, builder, values, args[0], offset))
            vector = builder.insert_element(vector, value, _INT32(lane))
        return vector

    return _lanes(values, indices, types.intp), generate_code


@define_intrinsic
def prefetch_element(typing_context: Llvm, array: Llvm, index: Llvm) -> Llvm:
    """Start loading `array[index]` into the cache."""

    def generate_code(context: Llvm, builder: Llvm, signature: Llvm, args: Llvm) -> Llvm:
        address = builder.bitcast(_get_pointer(context, builder, array, *args), cgutils.voidptr_t)
        is_write, locality, is_data = _INT32(0), _INT32(3), _INT32(1)
        emit_call(builder, "llvm.prefetch.p0", ir.VoidType(), address, is_write, locality, is_data)
        return context.get_dummy_value()

    return types.none(array, types.intp), generate_code
