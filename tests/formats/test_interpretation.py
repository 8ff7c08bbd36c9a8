"""Frames, boxes and clocks are never merged, ignored or reordered silently."""

import gsd.hoomd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from position_files import build_lattice, build_npz, build_table, format_dump, format_frames

from quasi2d import Box, Frame, InputError, ReadOptions, read

LATTICE = build_lattice()
UNWRAPPED = LATTICE + 12 * np.random.default_rng(0).integers(-1, 2, (144, 2))


def build_unrelated_frames(frame_count, side=20):
    """Return lattices with different orientations and origins, cut to one disc."""
    rng, frames = np.random.default_rng(1), []
    for angle in rng.uniform(0, 6, frame_count):
        points = (
            (build_lattice(2 * side, 1)[0] - side + rng.random(2)) @ [1, 1j] * np.exp(1j * angle)
        )
        points = rng.permutation(points[np.argsort(abs(points))[: side**2]])
        frames.append(np.c_[points.real, points.imag])
    return np.array(frames)


MERGED = {
    "doubled": np.vstack([LATTICE[0], LATTICE[0] + 0.01]),
    "a third doubled": np.vstack([LATTICE[0], LATTICE[1, ::3]]),
    "shuffled frames": np.random.default_rng(0).permutation(LATTICE.reshape(-1, 2)),
    "many small frames": build_lattice(3, 500).reshape(-1, 2),
    "many noisy frames": build_lattice(6, 50, noise=0.15).reshape(-1, 2),
    "sorted by particle": build_lattice(12, 500).swapaxes(0, 1).reshape(-1, 2),
    "unrelated frames": build_unrelated_frames(5).reshape(-1, 2),
}


@pytest.mark.parametrize("name", MERGED)
def test_read_rejects_superimposed_particles(name):
    with pytest.raises(InputError, match="double detections"):
        read(MERGED[name])
    assert len(read(MERGED[name], ReadOptions(allow_overlap=True))[0]) == len(MERGED[name])


def test_dump_with_double_detections_is_rejected(read_text):
    with pytest.raises(InputError, match="double detections"):
        read_text(format_dump(np.hstack([LATTICE, LATTICE + 0.01])))


@pytest.mark.parametrize("particle_count", [3, 8, 20, 100, 300, 2000])
def test_random_points_and_aggregates_are_accepted(particle_count):
    for seed in range(10):
        stack = np.random.default_rng(seed).random((4, particle_count, 2))
        assert (len(read(stack)), len(read(stack[0])), len(read(build_table(stack)))) == (4, 1, 4)
    assert len(read(np.vstack([build_lattice(4)[0] + 50 * index for index in range(20)]))) == 1


@pytest.mark.parametrize(
    "stack", [LATTICE, build_lattice(2, 30), np.random.default_rng(0).random((5, 50, 2))]
)
def test_frame_column_left_out_of_columns_is_named(stack, read_text):
    with pytest.raises(InputError, match="frame=3"):
        read_text(format_frames(stack, "", "{x} {y} {f}\n"), columns="x=1,y=2")


@pytest.mark.parametrize(
    "stack", [build_lattice(3, 50)[:, :8], np.random.default_rng(0).random((50, 8, 2))]
)
def test_small_frames_between_empty_lines_are_separated(stack, read_text):
    trajectory = read_text(format_frames(stack, "\n", "{x} {y}\n"))
    assert_array_equal([frame.positions for frame in trajectory], stack)


@pytest.mark.parametrize(("name", "frame_offset"), [("run", 0), ("Trial", 2), ("camera", 0)])
def test_runs_in_one_table_are_named_and_selectable(name, frame_offset):
    first, second = map(build_table, build_unrelated_frames(4).reshape(2, 2, -1, 2))
    second["frame"] += frame_offset
    table = pd.concat([first.assign(**{name: "a"}), second.assign(**{name: "b"})])
    table = table.sort_values(["frame", "particle"])
    with pytest.raises(InputError, match=f"column '{name}'"):
        read(table)
    trajectory = read(table, ReadOptions(columns={"run": name}, dataset="b"))
    assert_array_equal(np.vstack([frame.positions for frame in trajectory]), second[["x", "y"]])


@pytest.mark.parametrize("step", [0.3, 1.0])
def test_crossing_paths_on_frame_axis_are_rejected(step):
    stack = LATTICE[0] + np.random.default_rng(0).normal(0, step, (300, 144, 2)).cumsum(axis=0)
    assert len(read(stack)) == 300
    with pytest.raises(InputError, match="Transpose it"):
        read(stack.swapaxes(0, 1))


@pytest.mark.parametrize(
    "comment", ["12.0 12.0 1.3", "box 12 12", "Lx=12 Ly=12", "12 0 0 0 12 0 0 0 1"]
)
def test_xyz_comment_gives_box(comment, read_text):
    box = read_text(format_frames(UNWRAPPED, f"{{n}}\n{comment}\n", "a {x} {y} 0.6 0.5\n"))[3].box
    assert (box.lx, box.ly, box.periodic) == (12, 12, (True, True))


def test_xyz_comment_that_does_not_fit_is_reported(read_text):
    trajectory = read_text(format_frames(LATTICE, "{n}\n300 5.5\n", "a {x} {y} 0\n"))
    assert trajectory[0].box is None
    assert "300 × 5.5" in trajectory.source.understood["box"]


@pytest.mark.parametrize(
    "variables",
    [
        {"box": [12, 12, 0, 0, 0, 0]},
        {"box": [12, 12, 1, 90, 90, 90]},
        {"L": 12},
        {"Lx": 12, "Ly": 12},
        {"cell": np.eye(2) * 12},
        {"box_bounds": [[-6, 6], [-6, 6]]},
        {"box": np.full((4, 2), 12)},
    ],
)
def test_archive_variable_gives_box(variables, read_text):
    assert read_text(build_npz(r=LATTICE - 6, **variables))[3].box == Box.from_center(12, 12)


@pytest.mark.parametrize(("side", "box"), [(1, Box.from_center(1, 1)), (12, None)])
def test_gsd_default_box_is_used_if_particles_fit(side, box, tmp_path):
    frame = gsd.hoomd.Frame()
    frame.particles.N, frame.particles.position = (
        144,
        np.c_[(LATTICE[0] / 12 - 0.5) * side, [0] * 144],
    )
    with gsd.hoomd.open(tmp_path / "run.gsd", "w") as file:
        file.append(frame)
    assert read(tmp_path / "run.gsd")[0].box == box


@pytest.mark.parametrize(
    ("source", "side"),
    [
        (LATTICE * 12, 20),
        (LATTICE, 10),
        (LATTICE, 6.3),
        (UNWRAPPED, 9),
        (np.random.default_rng(0).uniform(0, 240, (400, 2)), 20),
        (Frame(LATTICE[0], box=Box(12, 12)), 20),
    ],
)
def test_periodic_option_rejects_box_that_contradicts_data(source, side):
    with pytest.raises(InputError, match=r"would fold|contradicts"):
        read(source, ReadOptions(periodic=(side, side)))


def test_periodic_option_accepts_unwrapped_coordinates():
    assert read(UNWRAPPED, ReadOptions(periodic=(12, 12)))[0].box.lx == 12


@pytest.mark.parametrize(
    ("steps", "indices", "note"),
    [
        ([0, 10, 10, 20, 30], [0, 2, 3, 4], "replaces 1 earlier frame"),
        ([0, 10, 20, 30, 10, 20], [0, 4, 5], "replaces 3 earlier frames"),
        ([0, 10, 100, 20, 30, 40, 50, 60, 70, 80, 90], [0, 1, *range(3, 11), 2], "sorted"),
    ],
)
def test_steps_that_go_back_are_resolved_and_reported(steps, indices, note, read_text, caplog):
    stack = build_lattice(frame_count=len(steps))
    dump = "".join(format_dump([frame], step) for frame, step in zip(stack, steps, strict=True))
    for content in (dump, build_npz(positions=stack, steps=steps)):
        trajectory = read_text(content)
        assert [frame.step for frame in trajectory] == [steps[index] for index in indices]
        assert_array_equal([frame.positions for frame in trajectory], stack[indices])
        assert note in trajectory.source.understood["steps"]
    assert note in caplog.text


def test_gap_in_steps_survives_repeated_step(read_text):
    text = "".join(format_dump(LATTICE[:1], step) for step in (0, 100, 200, 200, 300, 9000, 9100))
    assert read_text(text).source.understood["frames"] == "6, numbered 0 to 5, with 1 gap"


@pytest.mark.parametrize("fps", [30, 240, 400, 450, 700])
@pytest.mark.parametrize(("header", "factor"), [("time_ms", 1), ("t (s)", 1000)])
def test_rounded_times_give_no_false_gaps(fps, header, factor):
    expected = np.arange(40) if fps > 500 else np.delete(np.arange(40), 17)
    times = np.round(expected * 1000 / fps) / factor
    trajectory = read({header: times.repeat(2), "x": [0, 1] * len(times), "y": [0, 1] * len(times)})
    assert [frame.number for frame in trajectory] == expected.tolist()
    assert trajectory.source.ticks_per_second == pytest.approx(fps, rel=0.02)


def test_truncated_table_loses_only_its_last_frame(read_text):
    table = build_table(LATTICE)[["frame", "x", "y"]]
    text, start = (rows.to_csv(index=False, float_format="%.4f") for rows in (table, table[:432]))
    row_end = len(table[:500].to_csv(index=False, float_format="%.4f"))
    for length in (len(start) + 3, *range(row_end, row_end + 17), len(text) - 3):
        trajectory = read_text(text[:length])
        assert_array_equal([frame.positions for frame in trajectory], LATTICE[:3])
        assert "truncated" in trajectory.source.understood["left out"]
    assert len(read_text(text.rstrip())) == 4


@pytest.mark.parametrize("layer_count", [2, 3])
def test_layer_column_is_not_mistaken_for_frames(layer_count):
    sites = np.mgrid[:layer_count, :20, :20].reshape(3, -1).T
    z, x, y = (sites * [0.9, 1, 1] + np.random.default_rng(0).normal(0, 0.04, sites.shape)).T
    columns = {"x": x, "y": y, "z": z, "layer": sites[:, 0]}
    assert [len(frame) for frame in read(columns)] == [400 * layer_count]
    with pytest.raises(InputError, match="several frames, labeled in column 'layer'"):
        read(columns | {"z": z - 0.85 * sites[:, 0]})
