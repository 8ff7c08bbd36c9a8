"""The SIMD bit masks and index compression, against NumPy."""

import numba
import numpy as np

from quasi2d.simulate.engines.cpu.kernels.simd import (
    GROUP_SIZE,
    LANE_COUNT,
    compute_mask_below,
    compute_mask_equal,
    load_group,
    store_set_bits,
)


@numba.njit
def find_indices_below(values, limit, indices):
    count = 0
    for start in range(0, len(values), GROUP_SIZE):
        mask = compute_mask_below(load_group(values, start), limit)
        count += store_set_bits(mask, start, indices, count)
    return count


@numba.njit
def match_index(indices, start, index):
    return compute_mask_equal(indices, start, index)


def test_store_set_bits_compresses_every_mask():
    values = np.unpackbits(np.arange(256, dtype=np.uint8)).astype(np.float32)
    indices = np.zeros(len(values) + GROUP_SIZE, np.uint32)
    count = find_indices_below(values, 1.0, indices)
    np.testing.assert_array_equal(indices[:count], np.flatnonzero(values < 1))


def test_compute_mask_equal_covers_one_block():
    indices = np.arange(3 * LANE_COUNT, dtype=np.uint32)
    masks = [match_index(indices, LANE_COUNT, index) for index in indices]
    outside = [0] * LANE_COUNT
    assert masks == [*outside, *(1 << lane for lane in range(LANE_COUNT)), *outside]
