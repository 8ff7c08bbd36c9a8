"""Small files that declare or expand to huge data end quickly, in bounded memory."""

import gzip
import io
import struct
import tracemalloc

import numpy as np
import openpyxl
import pytest
from position_files import build_lattice, build_mat, format_dump

from quasi2d import InputError, ReadOptions, read


@pytest.mark.parametrize(
    "start", ["", "x,y\n1,2\n", format_dump(build_lattice(2, 1))], ids=range(3)
)
def test_read_rejects_gzipped_blank_lines(start, read_text):
    with pytest.raises(InputError, match=r"limit|at most|empty"):
        read_text(gzip.compress(start.encode()) + gzip.compress(b"\n" * 10**7) * 100)


@pytest.mark.parametrize("shape", [(10**9, 0, 2), (10**6, 2, 0), (0, 10**9, 2)])
def test_read_rejects_empty_array_with_long_axis(shape, read_text):
    np.save(file := io.BytesIO(), np.empty(shape))
    with pytest.raises(InputError, match=r"limit|no positions"):
        read_text(file.getvalue())


def test_frame_over_particle_limit_is_rejected_before_it_is_loaded(monkeypatch):
    monkeypatch.setattr("quasi2d.formats.limits.MAX_PARTICLES_PER_FRAME", 1000)
    column = np.broadcast_to(1.0, 300_000_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="exceeds the limit"):
        read({"frame": column, "x": column, "y": column})
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10**9


@pytest.mark.parametrize("address", ["XFD1048576", "Z1000000", "XFD5000"])
def test_sheet_with_distant_cell_is_not_loaded(address, read_text):
    workbook = openpyxl.Workbook()
    for row in (["x", "y"], [1, 2]):
        workbook.active.append(row)
    notes = workbook.create_sheet("notes")
    notes["A1"] = notes[address] = "note"
    workbook.save(file := io.BytesIO())
    assert read_text(file.getvalue())[0].positions.tolist() == [[1, 2]]
    with pytest.raises(InputError, match="sheet notes spans more than the limit"):
        read_text(file.getvalue(), dataset="notes")


@pytest.mark.parametrize("element_type", [0, 8, 14, 200])
def test_mat_file_with_invalid_element_type_is_rejected(element_type, read_text):
    content = build_mat(r=np.ones((5, 2)))
    with pytest.raises(InputError, match="corrupt"):
        read_text(content.replace(struct.pack("<II", 9, 80), struct.pack("<II", element_type, 80)))


@pytest.mark.parametrize("scale", [(1e-300, 1e-300), (1e300, 1e300), (1e-6, 1e6)])
def test_scale_out_of_range_is_rejected(scale):
    with pytest.raises(InputError, match="scale"):
        ReadOptions(scale=scale)
