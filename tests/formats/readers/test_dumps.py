import gzip
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from quasi2d import Box, InputError

FRACTIONS = (np.mgrid[:4, :4].reshape(2, -1).T + 0.5) / 4


def format_dump(step=0, columns="x y", tilt=0.0, count=16, flags="pp pp pp", declared_count=None):
    """Return one frame of a lattice in a 10 × 8 box with its origin at (-3, 20)."""
    values = FRACTIONS if "s" in columns else build_lattice(tilt)
    if "u" in columns and "s" not in columns:
        values = values + np.array([30, 0])
    bounds = f"{flags}\n-3 7\n20 28\n-0.5 0.5"
    if tilt:
        bounds = f"xy xz yz {flags}\n{-3 + min(tilt, 0)} {7 + max(tilt, 0)} {tilt}\n20 28 0\n-1 1 0"
    rows = [f"{7 * i + 3} {i % 2 + 1} {x} {y} \n" for i, (x, y) in enumerate(values[:count])]
    return (
        f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{declared_count or count}\n"
        f"ITEM: BOX BOUNDS {bounds}\nITEM: ATOMS id type {columns}\n{''.join(rows)}"
    )


def build_lattice(tilt=0.0):
    return FRACTIONS @ [[10, 0], [tilt, 8]] + [-3, 20]


@pytest.mark.parametrize("tilt", [0, 4, -3])
@pytest.mark.parametrize("columns", ["x y", "xs ys", "xu yu", "xsu ysu"])
def test_lammps_coordinate_styles_give_same_positions(columns, tilt, read_text):
    frame = read_text(format_dump(columns=columns, tilt=tilt), "no extension")[0]
    assert frame.box == Box(10, 8, tilt, (-3, 20))
    assert_allclose(frame.positions, build_lattice(tilt) + np.array([30 * (columns == "xu yu"), 0]))


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "ITEM: UNITS\nlj\nITEM: TIME\n0.5\n" + text + "\n\n",
        str.rstrip,
    ],
    ids=["gzip", "UTF-16", "BOM", "CRLF", "CR", "more items", "no final newline"],
)
def test_dump_with_varying_particle_count_reads_in_any_encoding(encode, read_text):
    trajectory = read_text(
        encode(format_dump(0) + format_dump(50, count=0) + format_dump(100, count=9))
    )
    assert [(len(frame), frame.step) for frame in trajectory] == [(16, 0), (0, 50), (9, 100)]
    assert_array_equal(trajectory[2].positions, build_lattice()[:9])


def test_truncated_frame_is_reported_at_any_offset(read_text):
    complete_frames, last_frame = format_dump(0) + format_dump(10), format_dump(20)
    for length in range(1, len(last_frame) - 8, 7):
        trajectory = read_text(complete_frames + last_frame[:length])
        assert len(trajectory) == 2
        assert trajectory.source.understood["left out"] == "frame 2, which is truncated"


@pytest.mark.parametrize(
    ("declared_count", "message"),
    [
        (10**12, "exceeds the limit"),
        (10**6, "next frame starts earlier"),
        (18, "line 26: 'ITEM: TIMESTEP'"),
        (15, "line 25"),
    ],
)
def test_dump_rejects_wrong_particle_count(declared_count, message, read_text):
    with pytest.raises(InputError, match=message):
        read_text(format_dump(declared_count=declared_count) + format_dump(10))


def test_dump_provides_walls_types_and_frame_rate(read_text):
    text = format_dump(0, flags="pp ff ff") + format_dump(500, flags="pp ff ff")
    trajectory = read_text(text, types="2", fps=10)
    assert trajectory[0].box.periodic == (True, False)
    assert_array_equal(trajectory[0].positions, build_lattice()[1::2])
    assert trajectory.source.ticks_per_second == 5000
    assert read_text(format_dump(flags="ss ss pp"))[0].box is None


def test_dump_error_reports_line_of_invalid_coordinate(read_text):
    with pytest.raises(InputError, match="line 35: 'oops'"):
        list(read_text(format_dump(0) + format_dump(10).replace("-1.75", "oops", 1)))


def test_dump_supports_concurrent_reads(read_text):
    trajectory = read_text("".join(format_dump(step, count=step) for step in range(1, 17)))
    with ThreadPoolExecutor(4) as pool:
        for frame in pool.map(trajectory.read_frame, list(range(16)) * 4):
            assert_array_equal(frame.positions, build_lattice()[: frame.step])


@pytest.mark.parametrize(
    "text",
    [
        "2\n\nA 1 2 0\nB 3 4 0\n",
        "2\nAtoms. Timestep: 5\n1\t1\t2\t0\t9\n2\t3\t4\t0\t9\n",
        "2\nflat\nA 1 2\nB 3 4",
        "2\ntype x y z\nA 1 2 0\nB 3 4 0\n",
        "2\nProperties=id:I:1:pos:R:3:species:S:1\n7 1 2 0 A\n8 3 4 0 B\n",
        "2\nid frame x y\n7 0 1 2\n8 0 3 4\n",
    ],
)
def test_xyz_variants_give_same_positions(text, read_text):
    frame = read_text(text)[0]
    assert frame.positions.tolist() == [[1, 2], [3, 4]]
    assert frame.box is None


def test_extended_xyz_provides_box(read_text):
    text = '2\nLattice="10 0 0 3 8 0 0 0 5" Origin="1 2 0" pbc="T F F"\nA 1 2 0\nB 3 4 0.5\n'
    trajectory = read_text(text * 2 + text[:-14], types="B")
    assert [frame.positions.tolist() for frame in trajectory] == [[[3, 4]], [[3, 4]]]
    assert trajectory[0].box == Box(10, 8, 3, (1, 2), (True, False))
    assert "frame 2" in trajectory.source.understood["left out"]
    with pytest.raises(InputError, match="first edge along x"):
        read_text(text.replace("10 0 0", "10 5 0"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_xyz_type_names_are_decoded_with_file_encoding(encoding, read_text):
    content = "2\nmedición de partículas\npequeña 1 2 0\ngrande 3 4 0\n".encode(encoding)
    assert read_text(content, types=["pequeña"])[0].positions.tolist() == [[1, 2]]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_plain_utf8_dump_is_read_without_temporary_copy(newline, read_text, monkeypatch):
    monkeypatch.delattr("tempfile.TemporaryFile")
    assert len(read_text(format_dump().replace("\n", newline))[0]) == 16


def test_lammps_general_triclinic_box_is_projected(read_text):
    bounds = "pp pp pp\n-3 7\n20 28\n-0.5 0.5"
    text = format_dump().replace(bounds, "abc origin pp pp pp\n10 0 0 -3\n4 8 0 20\n0 0 1 0")
    assert read_text(text)[0].box == Box(10, 8, 4, (-3, 20))


def test_thick_xyz_system_is_rejected(read_text):
    rows = [f"A {x} {y} {z}\n" for x, y, z in np.ndindex(6, 6, 6)]
    with pytest.raises(InputError, match="not quasi-2D"):
        read_text("216\n\n" + "".join(rows))


def test_dump_rejects_column_names(read_text):
    with pytest.raises(InputError, match="is not a table"):
        read_text(format_dump(), columns="x=1,y=2")


def test_sequential_and_random_access_give_same_frames(read_text):
    layouts = [("x y", 16), ("x y", 9), ("x y", 0), ("x y", 12), ("xs ys", 16), ("y x", 16)] * 3
    text = "".join(
        format_dump(step, columns, count=count) for step, (columns, count) in enumerate(layouts)
    )
    trajectory = read_text(text)
    expected_frames = [trajectory[index] for index in reversed(range(len(layouts)))][::-1]
    for actual, expected, (_, count) in zip(trajectory, expected_frames, layouts, strict=True):
        assert len(actual) == count
        for name in ("positions", "ids", "types"):
            assert_array_equal(getattr(actual, name), getattr(expected, name))


@pytest.mark.parametrize(
    ("corrupt_line", "message"),
    [("3 1 abc 21.0 \n", "line 210"), ("3 1 \n", "line 210"), ("\n", "frame 8")],
)
def test_read_ahead_reports_error_only_for_corrupt_frame(corrupt_line, message, read_text):
    texts = [format_dump(step) for step in range(12)]
    texts[8] = texts[8].replace("3 1 -1.75 21.0 \n", corrupt_line, 1)
    trajectory = read_text("".join(texts))
    for index in range(8):
        assert_allclose(trajectory[index].positions, build_lattice())
    with pytest.raises(InputError, match=message):
        trajectory[8]
    assert_allclose(trajectory[9].positions, build_lattice())
