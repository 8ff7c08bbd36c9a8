import threading
from dataclasses import replace
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from references.scenes import make_diffusing_gas, make_grid, make_patches, make_trajectory
from scipy.spatial import KDTree

from quasi2d import (
    AnalysisSettings,
    Box,
    InputError,
    Simulation,
    Summary,
    VibratedBox,
    analyze,
    read,
)
from quasi2d.analysis.pipeline.controls import draw_frame_permutation
from quasi2d.core.frames import FrameList, FrameStream, TrajectoryMetadata

TWO_PATCHES = make_patches((12, 12, (0, 0)), (8, 8, (30, 0)))
TRACK_COLUMNS = ["first_frame", "links", "birth_seen", "death_seen"]


@pytest.fixture(scope="module")
def gas():
    return make_diffusing_gas()


@pytest.fixture(scope="module")
def gas_analysis(gas):
    return analyze(gas, per_particle=True, workers=1)


def assert_same_tables(first, second, exact=True):
    for name in ("frames", "clusters", "tracks", "events"):
        pd.testing.assert_frame_equal(
            getattr(first, name), getattr(second, name), check_exact=exact
        )


def test_identical_frames_give_one_full_track_per_cluster(gas):
    analysis = analyze(make_trajectory([gas[0].positions] * 5, box=gas[0].box))
    assert analysis.frames["clusters"].tolist() == [len(analysis.tracks)] * 5
    assert analysis.tracks[TRACK_COLUMNS].drop_duplicates().to_numpy().tolist() == [
        [0, 4, False, False]
    ]
    assert (analysis.clusters["track"] == analysis.clusters["cluster"]).all()
    assert analysis.events.empty


def test_tracks_do_not_cross_gap():
    analysis = analyze(make_trajectory([make_grid(10, 10)] * 5, [0, 1, 2, 3, 6]))
    assert analysis.tracks[TRACK_COLUMNS].to_numpy().tolist() == [
        [0, 3, False, False],
        [6, 0, False, False],
    ]
    assert analysis.summary.gaps == 1
    assert analysis.linked_share() == 1
    assert "before frame 6" in analysis.summary.notes[0]


def test_stride_sets_lifespan_in_seconds():
    source = TrajectoryMetadata("a camera", ticks_per_second=50)
    analysis = analyze(make_trajectory([make_grid(10, 10)] * 3, [0, 10, 20], source=source))
    assert analysis.tracks[["links", "lifespan"]].to_numpy().tolist() == [[2, 0.4]]
    assert (analysis.summary.stride, analysis.summary.gaps) == (10, 0)
    assert analysis.frames["time"].tolist() == [0, 0.2, 0.4]


@pytest.mark.parametrize(
    "blank", [make_grid(0, 0), make_grid(1, 1), make_grid(2, 1), make_grid(30, 1)]
)
def test_blank_frame_censors_tracks(blank):
    analysis = analyze(make_trajectory([make_grid(10, 10)] * 2 + [blank] + [make_grid(10, 10)] * 2))
    assert analysis.frames["largest"].tolist() == [64, 64, 0, 64, 64]
    assert analysis.tracks[TRACK_COLUMNS].to_numpy().tolist() == [
        [0, 1, False, False],
        [3, 1, False, False],
    ]
    assert "no cluster: 2." in analysis.summary.notes[0]


def test_frame_without_clusters_ends_tracks_uncensored():
    hexagonal = make_grid(10, 10) @ np.array([[1, 0], [0.5, 0.75**0.5]])
    run = make_trajectory([make_grid(10, 10), hexagonal, make_grid(10, 10)])
    analysis = analyze(run, AnalysisSettings(symmetry=4))
    assert analysis.frames["clusters"].tolist() == [1, 0, 1]
    assert analysis.linked_share() == 0
    assert analysis.tracks[TRACK_COLUMNS].to_numpy().tolist() == [
        [0, 0, False, True],
        [2, 0, True, False],
    ]


def test_blank_run_gives_empty_results():
    analysis = analyze(
        make_trajectory([make_grid(0, 0), make_grid(2, 1)] * 3), AnalysisSettings(threshold="run")
    )
    assert (len(analysis.clusters), len(analysis.tracks), len(analysis.events)) == (0, 0, 0)
    assert analysis.summary.spacing is None
    assert analysis.summary.statistics.sizes.fit is None


def test_track_crosses_periodic_boundary():
    positions = [make_grid(10, 10, (x, 5)) for x in np.arange(25, 45, 2.3)]
    analysis = analyze(make_trajectory(positions, box=Box(40, 40)))
    assert analysis.tracks["links"].tolist() == [8]
    assert analysis.clusters["x"].to_numpy() == pytest.approx(np.arange(29.5, 49.5, 2.3) % 40)


def test_events_list_parts_of_merge_and_split():
    separate, merged = make_patches((14, 10, (0, 0)), (7, 10, (18, 0))), make_grid(25, 10)
    events = analyze(make_trajectory([separate, merged, separate])).events
    assert events.to_numpy().tolist() == [
        ["merge", 1, 0, 0, 0, 0, 96, 184, 96],
        ["merge", 1, 1, 0, 1, 0, 40, 184, 40],
        ["split", 2, 0, 0, 0, 0, 184, 96, 96],
        ["split", 2, 0, 1, 0, 2, 184, 40, 40],
    ]


def test_snapshots_are_not_tracked():
    analysis = analyze(
        make_trajectory([TWO_PATCHES] * 4, source=TrajectoryMetadata("images", snapshots=True))
    )
    assert analysis.clusters["track"].tolist() == [-1] * 8
    assert analysis.tracks.empty
    assert analysis.linked_share() is None
    assert analysis.summary.statistics.shuffled_lifespans is None
    assert analysis.summary.notes == ()


def test_links_match_nearest_particle_search(gas, gas_analysis):
    side, frames = gas[0].box.lx, [rows for _, rows in gas_analysis.particles.groupby("frame")]
    for earlier, later in pairwise(frames):
        tree = KDTree(earlier[["x", "y"]] % side, boxsize=side)
        nearest_clusters = earlier["cluster"].to_numpy()[tree.query(later[["x", "y"]] % side)[1]]
        overlap = pd.crosstab(nearest_clusters, later["cluster"].to_numpy()).drop(
            index=-1, columns=-1
        )
        sizes = earlier["cluster"].value_counts(), later["cluster"].value_counts()
        allowed = {
            (a, b)
            for (a, b), count in overlap.stack().items()
            if count and 2 * count > max(sizes[0][a], sizes[1][b])
        }
        cluster_rows = [
            rows.query("cluster >= 0").drop_duplicates("cluster") for rows in (earlier, later)
        ]
        joined = pd.merge(*cluster_rows, on="track")
        actual = set(zip(joined["cluster_x"], joined["cluster_y"], strict=True))
        assert len(actual) > 20
        assert actual <= allowed
        assert {a for a, _ in actual} == {a for a, _ in allowed}


def test_frame_table_aggregates_particle_table(gas_analysis):
    row, particles = (
        gas_analysis.frames.iloc[3],
        gas_analysis.particles.query("frame == 3").dropna(),
    )
    order = particles["order"].to_numpy()
    ordered = order[order >= order.mean()]
    complex_order = order * np.exp(4j * np.radians(particles["orientation"].to_numpy()))
    expected = {
        "undefined": 1500 - len(order),
        "ordered_mean_order": ordered.mean(),
        "order_variance": order.var(),
        "high_order_fraction": np.mean(order >= 0.7),
        "global_order": abs(complex_order.mean()),
        "ordered_pair_weight": np.triu(np.outer(ordered, ordered), 1).sum(),
        "contacts": gas_analysis.clusters.query("frame == 3")["degree"].sum() / 2,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)


def test_result_is_independent_of_workers_and_streaming(gas, gas_analysis):
    stream = FrameStream(iter(gas), len(gas), gas.source)
    for second in (analyze(gas, workers=3), analyze(stream, workers=2)):
        assert_same_tables(gas_analysis, second)
        assert second.summary == gas_analysis.summary
    with pytest.raises(InputError, match="read once"):
        analyze(stream)


@settings(max_examples=4)
@given(st.integers(0, 1000), st.booleans())
def test_result_is_independent_of_row_order_and_length_unit(seed, periodic):
    run, rng = make_diffusing_gas(5, 1300, seed, periodic), np.random.default_rng(seed)
    box = run[0].box and Box(run[0].box.lx / 1024, run[0].box.ly / 1024)
    second = make_trajectory([rng.permutation(frame.positions) / 1024 for frame in run], box=box)
    first, second = analyze(run), analyze(second)
    pd.testing.assert_frame_equal(first.tracks, second.tracks)
    pd.testing.assert_frame_equal(first.events, second.events)
    assert first.summary.statistics.shuffled_sizes == second.summary.statistics.shuffled_sizes
    for name in ("pair_correlation", "orientational_correlation", "structure_factor"):
        curves = getattr(first.summary, name), getattr(second.summary, name)
        assert curves[0].y == pytest.approx(curves[1].y, rel=1e-3)


def test_symmetry_is_chosen_once_per_run():
    hexagonal = make_grid(12, 12) @ np.array([[1, 0], [0.5, 0.75**0.5]])
    run = make_trajectory([make_grid(12, 12), hexagonal, hexagonal, hexagonal])
    analysis = analyze(run)
    assert (analysis.summary.symmetry, analysis.summary.settings.symmetry) == (6, None)
    assert analysis.frames["largest"].tolist() == [0, 100, 100, 100]
    with_recorded_symmetry = analyze(
        FrameList(run.frames, TrajectoryMetadata("our simulation", symmetry=4))
    )
    assert with_recorded_symmetry.frames["largest"].tolist() == [100, 0, 0, 0]
    assert "--symmetry 6" in with_recorded_symmetry.summary.notes[0]


def test_run_threshold_is_mean_over_all_particles(gas):
    run = make_trajectory([gas[0].positions, make_grid(20, 20), gas[1].positions[:500]])
    run_settings = AnalysisSettings(symmetry=4, threshold="run", threshold_factor=0.9)
    analysis = analyze(run, run_settings, per_particle=True)
    expected = 0.9 * analysis.particles["order"].mean()
    assert analysis.frames["threshold"].tolist() == pytest.approx([expected] * 3)
    assert analysis.summary.resolved.threshold == pytest.approx(expected)
    with pytest.raises(InputError, match="two passes"):
        analyze(FrameStream(iter(run), 3, run.source), run_settings)


def test_outlier_position_changes_no_statistic():
    run = [frame.positions for frame in make_diffusing_gas(8, 400, periodic=False)]
    clean = analyze(make_trajectory(run)).summary.statistics
    with_outlier = analyze(
        make_trajectory([np.vstack([p, [1e6, -1e6]]) for p in run])
    ).summary.statistics
    assert with_outlier.particles == clean.particles < 400
    assert with_outlier.sizes == clean.sizes
    assert with_outlier.entropy.entropy.value == pytest.approx(clean.entropy.entropy.value)


def test_warning_names_duplicate_rows():
    with_duplicate = np.vstack([make_grid(10, 10), make_grid(10, 10)[44] + 1e-9])
    analysis = analyze(make_trajectory([make_grid(10, 10), with_duplicate], [7, 8]))
    assert analysis.frames[["largest", "duplicates"]].to_numpy().tolist() == [[64, 0], [64, 1]]
    assert "frame 8, rows 44 and 100" in analysis.summary.notes[0]


def test_shuffled_controls_remove_real_structure():
    statistics = analyze(make_diffusing_gas(200, 400)).summary.statistics
    real, shuffled = statistics.lifespans.survival, statistics.shuffled_lifespans.survival
    assert real.x[1] == shuffled.x[1] == 1
    assert real.y[1] > 2 * shuffled.y[1]

    # Half the field is one crystal, and no permutation of its order values forms another.
    rng = np.random.default_rng(0)
    half_crystal = np.vstack([make_grid(20, 40), rng.uniform((20, 0), (60, 40), (1600, 2))])
    statistics = analyze(
        make_trajectory([half_crystal] * 10), AnalysisSettings(threshold=0.9)
    ).summary.statistics
    assert statistics.sizes.distribution.x[-1] > 3 * statistics.shuffled_sizes.distribution.x[-1]


@given(st.integers(4, 200), st.integers(0, 1000))
def test_frame_permutation_separates_adjacent_frames(count, seed):
    permutation = draw_frame_permutation(count, np.random.default_rng(seed))
    assert sorted(permutation) == list(range(count))
    assert np.abs(np.diff(permutation)).min() > 1


def test_log_values_do_not_replace_frame_columns():
    frames = [
        replace(f, log={"heat": 2.5, "clusters": 9.0}) for f in make_trajectory([TWO_PATCHES])
    ]
    row = analyze(FrameList(frames)).frames.iloc[0]
    assert row[["heat", "clusters", "log_clusters"]].tolist() == [2.5, 2, 9]


def test_progress_increases_to_total(gas):
    calls = []
    analyze(gas, AnalysisSettings(threshold="run"), progress=lambda *call: calls.append(call))
    completed, totals = np.transpose(calls)
    assert (np.diff(completed) > 0).all()
    assert set(totals) == {completed[-1]}


def test_interrupt_leaves_no_thread_or_result(gas, tmp_path):
    def raise_interrupt(frame):
        if frame.number == 2:
            raise KeyboardInterrupt

    thread_count = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        analyze(
            gas, out=tmp_path / "result", per_particle=True, workers=2, each_frame=raise_interrupt
        )
    assert threading.active_count() == thread_count
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["gamma-4.5.gsd", "gamma-5.0.gsd"])
def test_analyze_matches_bilayer_reference_table(reference_data_directory, name):
    expected = pd.read_csv(reference_data_directory / "bilayer" / "expected.csv").query(
        "file == @name"
    )
    frames = analyze(reference_data_directory / "bilayer" / name).frames
    for column in ("frame", "particles", "clusters", "largest", "mean_order", "ordered_fraction"):
        assert frames[column].tolist() == pytest.approx(expected[column].tolist(), abs=1e-5)


@pytest.mark.parametrize(
    "null",
    [
        "entropic",
        *(pytest.param(n, marks=pytest.mark.slow) for n in ("geographic", "newman-girvan")),
    ],
)
def test_analyze_tracks_and_fits_experiment(reference_data_directory, null):
    analysis = analyze(
        reference_data_directory / "colloid-clusters" / "positions.csv", AnalysisSettings(null=null)
    )
    statistics = analysis.summary.statistics
    assert analysis.summary.symmetry == 6
    assert statistics.sizes.fit is not None
    assert statistics.lifespans.linked_share.value > statistics.shuffled_lifespans.linked_share.high
    assert analysis.linked_share(50) > 0.4


def test_analyze_uses_clock_and_log_of_running_simulation():
    stream = Simulation(VibratedBox(gamma=5, side=12, seed=1)).frames(4, cycles_per_frame=2)
    analysis = analyze(stream)
    assert analysis.frames["tracked"].tolist() == [False, True, True, True]
    assert analysis.frames["horizontal_temperature"].iloc[-1] > 0
    assert (analysis.summary.gamma, analysis.summary.stride) == (5, 2)
    assert analysis.summary.seconds_per_frame == 2 / stream.source.ticks_per_second


@pytest.mark.parametrize("null", ["entropic", "geographic", "newman-girvan"])
def test_analyze_tracks_hexagonal_crystal_under_each_null_model(null):
    hexagonal = make_grid(12, 12) @ np.array([[1, 0], [0.5, 0.75**0.5]])
    analysis = analyze(make_trajectory([hexagonal] * 4), AnalysisSettings(null=null, restarts=2))
    assert analysis.summary.symmetry == 6
    assert analysis.clusters.groupby("frame")["size"].sum().tolist() == [100] * 4
    assert analysis.linked_share(2) == 1


def test_warning_reports_anisotropic_bonds():
    hexagonal = make_grid(20, 20) @ np.array([[1, 0], [0.5, 0.75**0.5]])
    analysis = analyze(make_trajectory([hexagonal * [1, 0.75]]))
    assert "times as far in x" in analysis.summary.notes[0]


@pytest.mark.parametrize("export", ["annotated_gsd", "graphml"])
def test_export_requires_output_directory(export):
    with pytest.raises(InputError, match=f"{export} requires an output directory"):
        analyze(make_trajectory([TWO_PATCHES]), **{export: True})


def test_analyze_stores_exports_and_command(tmp_path):
    run = make_trajectory([TWO_PATCHES] * 2)
    analyze(run, out=tmp_path, annotated_gsd=True, graphml=True, command="python script.py")
    assert Summary.load(tmp_path).command == "python script.py"
    assert read(tmp_path / "annotated.gsd")[1].positions.shape == TWO_PATCHES.shape
    graph = nx.read_graphml(tmp_path / "clusters.graphml")
    assert [size for _, size in graph.nodes(data="size")] == [100, 36]
