import numpy as np
import pytest

from quasi2d.analysis.tracking.stride import find_stride, is_one_stride


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        ([0, 1, 2, 3, 6], [True, True, True, False]),
        ([0, 10, 20], [True, True]),
        ([0, 1, 3], [True, False]),
        ([0, 10, 20, 23], [True, True, False]),
        ([0, 2, 4, 6, 7, 8], [False, False, False, True, True]),
        ([0, 33, 67, 100, 133, 200], [True, True, True, True, False]),
    ],
)
def test_stride_distinguishes_consecutive_frames_from_gaps(clock, expected):
    intervals = np.diff(clock).tolist()
    stride = find_stride(intervals)
    assert [is_one_stride(interval, stride) for interval in intervals] == expected
