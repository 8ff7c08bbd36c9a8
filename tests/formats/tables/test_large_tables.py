"""Tables that span many blocks of text."""

import numpy as np
import pytest

from quasi2d import InputError, read
from quasi2d.formats.limits import MAX_LINE_LENGTH


@pytest.mark.parametrize("frame_count", [255, 256, 257, 65_535, 65_536, 65_537])
@pytest.mark.parametrize("direction", [1, -1])
def test_read_handles_frame_counts_at_integer_dtype_limits(tmp_path, frame_count, direction):
    rows = (f"{n},{n}.5,1.25\n{n},{n}.75,2.5\n" for n in range(frame_count)[::direction])
    (tmp_path / "run.csv").write_text("frame,x,y\n" + "".join(rows))
    trajectory = read(tmp_path / "run.csv")
    assert len(trajectory) == frame_count
    for number in (0, frame_count - 2, frame_count - 1):
        expected = [[number + 0.5, 1.25], [number + 0.75, 2.5]]
        np.testing.assert_array_equal(trajectory[number].positions, expected)


@pytest.mark.parametrize("preceding_row_count", [10, 60_000, 130_000, 240_000])
def test_read_rejects_overlong_line_in_any_block(tmp_path, preceding_row_count):
    text = (
        "x,y\n" + "1.25,2.25\n" * preceding_row_count + "#" * (MAX_LINE_LENGTH + 1) + "\n1.5,2.5\n"
    )
    (tmp_path / "run.csv").write_text(text)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / "run.csv")
