"""Maps are tested by their pixel colors at the particle positions."""

from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image
from references.point_sets import add_jitter, make_square_lattice, rotate_points
from references.scenes import make_diffusing_gas

from quasi2d import AnalysisSettings, Frame, InputError, ReadOptions, analyze, figures, read
from quasi2d.analysis.clustering.contacts import cluster_contacts
from quasi2d.core.frames import FrameList, TrajectoryMetadata
from quasi2d.figures.frame import maps
from quasi2d.figures.frame.discs import Discs

FOURFOLD = AnalysisSettings(symmetry=4)


def render_plot(plot, data):
    """Return the axes, and a function from data coordinates to rendered RGB colors."""
    canvas = FigureCanvasAgg(Figure((6, 6), dpi=150))
    ax = plot(data, canvas.figure.add_subplot())
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1, :, :3] / 255

    def get_colors(points):
        x, y = ax.transData.transform(points).astype(int).T
        return pixels[y, x]

    return ax, get_colors


@pytest.fixture(scope="module")
def gas_analysis():
    return analyze(make_diffusing_gas(frame_count=2, particle_count=500), FOURFOLD)


@pytest.fixture(scope="module")
def lattice_analysis():
    return analyze(add_jitter(make_square_lattice(), 0.02), FOURFOLD)


def test_order_map_colors_particles_by_order():
    scene = figures.scene_of(analyze(add_jitter(make_square_lattice(), 0.09), FOURFOLD))
    _, get_colors = render_plot(figures.plot_order, scene)
    order = scene.frame.labels["order"]
    is_defined = np.isfinite(order)
    expected = matplotlib.colormaps["viridis"](order[is_defined])[:, :3]
    assert np.ptp(order[is_defined]) > 0.3
    assert get_colors(scene.frame.positions[is_defined]) == pytest.approx(expected, abs=0.02)


def test_orientation_map_colors_rotated_lattice_by_angle():
    scene = figures.scene_of(analyze(rotate_points(make_square_lattice(), 30), FOURFOLD))
    _, get_colors = render_plot(figures.plot_orientation, scene)
    inside = get_colors(scene.points[scene.clusters.labels == 0])
    assert np.abs(inside - maps.ORIENTATION_COLORMAP(30 / 90)[:3]).max() < 0.03


def test_adjacent_clusters_have_different_colors(gas_analysis):
    scene = figures.scene_of(gas_analysis)
    first, second = maps._assign_color_indices(scene)[cluster_contacts(scene.clusters)].T
    assert len(first) > 10
    assert (first != second).all()


def test_links_use_minimum_image_in_periodic_box(gas_analysis):
    scene = figures.scene_of(gas_analysis)
    links = maps.tabulate_links(scene).to_numpy()
    assert len(links) == len(scene.clusters.network.links)
    assert np.hypot(*(links[:, :2] - links[:, 2:]).T).max() < 3 * scene.spacing
    assert not scene.view.contains(links[:, 2:]).all()


def test_cluster_network_matches_stored_degrees(gas_analysis):
    table = maps.tabulate_cluster_network(figures.scene_of(gas_analysis))
    stored = gas_analysis.clusters[gas_analysis.clusters["frame"] == 0]
    assert table.groupby("cluster")["neighbor"].count().tolist() == stored["degree"].tolist()


@pytest.mark.parametrize(("pixel_size", "scale"), [(1, (1, 1)), (0.25, (2, 2.2))])
def test_camera_image_aligns_with_particles(tmp_path, pixel_size, scale):
    pixels = np.full((80, 100), 40_000, np.uint16)
    pixels[10:30, 50:70] = 0
    Image.fromarray(pixels).save(tmp_path / "camera.tif")
    points = (make_square_lattice(10, 8) * 10 + 4.5) * pixel_size
    analysis = analyze(read(points, ReadOptions(scale=scale)), FOURFOLD)
    image = figures.read_image(tmp_path / "camera.tif", pixel_size)
    ax, get_colors = render_plot(figures.plot_clusters, figures.scene_of(analysis, image=image))
    inside, outside = [(50, 10), (69, 29)], [(49, 9), (70, 30), (59.5, 59.5)]
    brightness = get_colors(np.array(inside + outside) * pixel_size * scale).mean(axis=1)
    assert (brightness < 0.8).tolist() == [True] * 2 + [False] * 3
    assert ax.yaxis_inverted()


@pytest.mark.parametrize("y_down", [False, True])
def test_y_axis_is_inverted_only_for_camera_coordinates(y_down):
    analysis = analyze(
        FrameList([Frame(make_square_lattice())], TrajectoryMetadata("points", y_down=y_down))
    )
    ax = figures.plot_clusters(analysis, Figure().add_subplot())
    assert ax.yaxis_inverted() == y_down


def test_read_image_rejects_invalid_file(tmp_path):
    (tmp_path / "notes.png").write_text("not an image")
    with pytest.raises(InputError, match=r"notes\.png cannot be read as an image"):
        figures.read_image(tmp_path / "notes.png")


def test_viewport_excludes_distant_outlier():
    scene = figures.scene_of(analyze(np.vstack([make_square_lattice(), [1e6, 1e6]])))
    assert scene.is_visible.sum() == 400
    assert scene.view.width == pytest.approx(20)


def test_large_frame_is_cropped_after_clustering(monkeypatch, lattice_analysis):
    monkeypatch.setattr("quasi2d.figures.frame.scene.MAX_VISIBLE_PARTICLES", 100)
    scene = figures.scene_of(lattice_analysis)
    assert 90 <= len(scene.tabulate()) <= 101
    assert scene.clusters.largest == 18 * 18


def test_plot_without_axes_creates_figure_and_preserves_rcparams(lattice_analysis):
    matplotlib.use("agg")
    initial_params = dict(matplotlib.rcParams)
    ax = figures.plot_clusters(lattice_analysis)
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)
    assert dict(matplotlib.rcParams) == initial_params
    _, get_colors = render_plot(figures.plot_clusters, lattice_analysis)
    assert get_colors([(10, 10)])[0] == pytest.approx(to_rgb(maps.PALETTE[0]), abs=0.01)


def test_scene_uses_stored_labels(lattice_analysis):
    frame = lattice_analysis.samples[0]
    stored = frame.labels["cluster"]
    labels = np.where(stored < 0, -1, frame.positions[:, 0] > 12.5).astype(stored.dtype)
    scene = figures.scene_of(lattice_analysis, replace(frame, labels={"cluster": labels}))
    assert len(scene.clusters) == 2
    assert np.array_equal(scene.clusters.labels, labels)


def test_scene_clusters_frame_without_labels(gas_analysis):
    frame = gas_analysis.samples[0]
    scene = figures.scene_of(gas_analysis, replace(frame, labels={}))
    assert np.array_equal(scene.clusters.labels, frame.labels["cluster"])


def test_discs_cover_area_of_their_radii():
    figure = Figure((2, 2), 200)
    canvas, ax = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1), xlim=(0, 10), ylim=(0, 10))
    ax.set_axis_off()
    colors = np.array([[1.0, 0, 0, 1], [0, 0, 1.0, 1]])
    ax.add_artist(Discs(np.array([[5.0, 5.0], [5.0, 5.0]]), np.array([1.0, 3.0]), colors))
    canvas.draw()
    red, _, blue, _ = np.asarray(canvas.buffer_rgba()).reshape(-1, 4).T
    areas = [100 * np.mean((high > 128) & (low < 128)) for high, low in ((red, blue), (blue, red))]
    assert areas == pytest.approx([np.pi, 8 * np.pi], rel=0.03)


def test_crystallite_map_distinguishes_symmetries_and_grains():
    square = make_square_lattice()
    hexagonal = square @ [[1, 0], [0.5, np.sqrt(0.75)]] + (30, 0)
    points = np.vstack([square, square @ [[0.8, 0.6], [-0.6, 0.8]] + (0, 30), hexagonal])
    scene = figures.scene_of(analyze(points))
    colors = figures.plot_crystallites(scene, Figure().add_subplot()).artists[0].colors
    fills = [
        colors[np.argmin(np.hypot(*(points - part.mean(axis=0)).T))] for part in np.split(points, 3)
    ]
    assert [red > blue for red, _, blue, _ in fills] == [True, True, False]
    assert len(set(map(tuple, fills))) == 3


def test_overview_shows_crystallite_outside_cropped_view(monkeypatch):
    monkeypatch.setattr("quasi2d.figures.frame.scene.MAX_VISIBLE_PARTICLES", 100)
    monkeypatch.setattr("quasi2d.figures.frame.scene.MAX_DISC_COUNT", 200)
    liquid = np.random.default_rng(0).random((1080, 2)) * (60, 18) + (18, 0)
    scene = figures.scene_of(analyze(np.vstack([make_square_lattice(), liquid])))
    assert scene.view.x_min > 20
    pixels = (
        figures.plot_crystallites(scene.remove_crop(), Figure().add_subplot()).images[0].get_array()
    )
    is_warm = pixels[..., 0] > pixels[..., 2] + 0.3
    assert is_warm[2:-2, 2:8].all()
    assert not is_warm[:, 20:].any()
