"""Every layout gives the same frames, with the attributes that it has."""

import gsd.hoomd
import numpy as np
import pandas as pd
import pytest
from hdf5_files import build_pandas_file
from numpy.testing import assert_allclose, assert_array_equal
from position_files import (
    BUILDERS,
    build_lattice,
    build_npz,
    build_table,
    format_dump,
    format_frames,
    format_trackmate,
)

from quasi2d import InputError, ReadOptions, read
from quasi2d.figures.frame.camera_image import CameraImage

LATTICE = build_lattice()
WITHOUT_IDS = {
    "empty lines",
    "struct per frame",
    "regionprops per frame",
    "xyt beside radius",
    "frame offsets",
    "frame sizes",
}


@pytest.mark.parametrize("layout", BUILDERS)
def test_layout_gives_lattice(layout, read_text):
    trajectory = read_text(BUILDERS[layout](LATTICE))
    assert_array_equal([frame.positions for frame in trajectory], LATTICE)
    assert len(set(np.diff([frame.clock for frame in trajectory]))) == 1
    if layout not in WITHOUT_IDS:
        assert len(set(trajectory[0].ids)) == 144
        assert_array_equal(trajectory[0].ids, trajectory[3].ids)


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("#format x_y_z_r\n", "{x}\t{y}\t0.6\t0.5\n", None),
        ("#format id_x_y_z_r_matId\n", "{i}\t{x}\t{y}\t0.6\t0.5\t1\n", None),
        ("#format x_y_z_r_attrs\n", "{x}\t{y}\t0.6\t0.5\t1\t{x}\n", None),
        ("0.5\n0,0,12,0,12,12,0,12\n", "{i},{x},{y},0\n", "x=2,y=3"),
    ],
)
def test_lines_above_table_are_not_particles(header, row, columns, read_text):
    (frame,) = read_text(format_frames(LATTICE[:1], header, row), columns=columns)
    assert_array_equal(frame.positions, LATTICE[0])


def test_quoted_line_breaks_can_span_blocks(read_text):
    stack = build_lattice(frame_count=30)
    text = build_table(stack).assign(note="a\n" * 80).to_csv(index=False)
    assert_array_equal([frame.positions for frame in read_text(text)], stack)
    with pytest.raises(InputError, match=f"line {text.count('\n') + 1}: 'oops'"):
        read_text(text + "29,oops,1,2,a\n")


@pytest.mark.parametrize(("key", "expression"), [("df", r"s\['/df'\]"), ("Frame_0", "concat")])
def test_pandas_table_format_error_gives_conversion_command(key, expression, read_text):
    with pytest.raises(InputError, match=f"python -c .*{expression}.*to_csv"):
        read_text(build_pandas_file({key: build_table(LATTICE)}, b"frame_table"))


def test_dump_attributes_follow_selection_and_scale(read_text):
    text = format_dump(
        LATTICE, columns="type x y ix iy vx vy radius", row="{i:03} {x} {y} 1 -2 {x} 3 0.5"
    )
    trajectory = read_text(text, types="007,009", scale=(2, 4))
    frame = trajectory[2]
    assert frame.ids.tolist() == [7, 9]
    assert [trajectory.source.type_names[index] for index in frame.types] == ["007", "009"]
    assert (frame.images.tolist(), frame.diameters.tolist()) == ([[1, -2]] * 2, [2, 2])
    assert_allclose(frame.velocities, np.c_[2 * LATTICE[2, [7, 9], 0], [12, 12]])


def test_gsd_provides_attributes(tmp_path):
    frame = gsd.hoomd.Frame()
    frame.configuration.box, particles = [9, 9, 2, 0, 0, 0], frame.particles
    particles.N, particles.position = 2, [[0, 0, 0], [1, 1, 0]]
    particles.types, particles.typeid, particles.diameter = ["b", "a"], [1, 0], [1, 0.5]
    particles.image, particles.velocity = [[1, 2, 0], [0, -1, 0]], [[1, 2, 3], [4, 5, 6]]
    with gsd.hoomd.open(tmp_path / "run.gsd", "w") as file:
        for frame.configuration.step in (0, 1):
            file.append(frame)
    actual = read(tmp_path / "run.gsd", ReadOptions(types="b"))[1]
    assert (actual.ids.tolist(), actual.types.tolist(), actual.diameters.tolist()) == (
        [1],
        [0],
        [0.5],
    )
    assert (actual.images.tolist(), actual.velocities.tolist()) == ([[0, -1]], [[4, 5, 6]])


def test_row_order_is_identity_only_if_it_follows_particles():
    shuffled = np.array([np.random.default_rng(f).permutation(LATTICE[f]) for f in range(4)])
    for stack, has_ids in ((LATTICE, True), (shuffled, False)):
        for source in (stack, build_table(stack).rename(columns={"particle": "id"})):
            assert (read(source)[0].ids is not None) == has_ids


def test_unlinked_and_repeated_ids_are_negative_and_unique():
    labels = ["a", None, "b", "b", "c", "d", ""]
    ids = read(pd.DataFrame({"x": range(7), "y": range(7), "track_id": labels}))[0].ids
    assert len(set(ids)) == 7
    assert np.flatnonzero(ids < 0).tolist() == [1, 2, 3, 6]


@pytest.mark.parametrize(
    ("content", "options", "unit"),
    [
        (format_trackmate(LATTICE, "mm"), {}, "mm"),
        ("POSITION_X,POSITION_Y\nX,Y\n(micron),(micron)\n1,2\n", {}, "µm"),
        (build_npz(xy_px=LATTICE), {}, "px"),
        ("x [cm],y [cm]\n1,2\n", {"scale": (1, 1.3)}, "cm"),
        ("x [cm],y [cm]\n1,2\n", {"scale": (2, 2)}, None),
        ("x [px],y [px]\n1,2\n", {"scale": (2, 2), "length_unit": "mm"}, "mm"),
        ("x_cm,y_cm\n1,2\n", {}, None),
    ],
    ids=range(7),
)
def test_length_unit_comes_from_file_or_option(content, options, unit, read_text):
    assert read_text(content, **options).source.length_unit == unit


@pytest.mark.parametrize(
    ("header", "left_edge"),
    [
        (" ,X,Y,Frame", 0),
        (" ,XM,YM,Slice", 0),
        ("n,Centroid_1,Centroid_2,frame", 0.5),
        ("mass,y,x,frame", -0.5),
    ],
)
def test_image_is_aligned_with_pixel_convention_of_tool(header, left_edge, read_text):
    source = read_text(f"{header}\n1,0.5,0.5,1\n").source
    assert source.y_down
    extent = CameraImage(np.zeros((2, 3)), name="").get_extent(source)
    assert extent == (left_edge, left_edge + 3, left_edge + 2, left_edge)
