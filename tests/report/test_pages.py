"""The content of the pages. Panels are drawn but not saved, because saving is slow."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from references.point_sets import make_square_lattice
from summaries import make_summary, mark_drifting

from quasi2d import Analysis, Frame, analyze
from quasi2d.core.frames import FrameList, TrajectoryMetadata
from quasi2d.figures import CameraImage
from quasi2d.report import ReportFigure
from quasi2d.report.document import OMISSIONS_TITLE, build_sections
from quasi2d.report.pages.run import build_run_page
from quasi2d.report.pages.study import build_study_page
from quasi2d.simulate import Planting, plant

NO_POINTS, COLLINEAR_POINTS = np.empty((0, 2)), np.column_stack([np.arange(9.0), np.zeros(9)])


def get_blocks(page, block_type):
    blocks = [*section.blocks for section in page.sections]
    return [block for block in blocks if isinstance(block, block_type)]


def draw_panels(page):
    """Draw every panel, and return the axes by panel name."""
    axes = {}
    for panel in [*figure.panels for figure in get_blocks(page, ReportFigure)]:
        assert panel.name not in axes
        panel.draw(axes.setdefault(panel.name, Figure().add_subplot()))
    return axes


def get_omissions(page):
    """Return the reason for each omitted panel, by its subject."""
    assert page.sections[-1].title == OMISSIONS_TITLE
    return dict(page.sections[-1].blocks[0].rows.to_numpy())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", [NO_POINTS, COLLINEAR_POINTS[:1], COLLINEAR_POINTS])
def test_run_page_omits_plots_when_order_is_undefined(points):
    page = build_run_page(analyze(FrameList([Frame(points, 0), Frame(points, 1)])))
    assert page.findings == ["Crystal: none, since no particle is surrounded by others"]
    assert draw_panels(page).keys() <= {"crystallites"}
    assert get_omissions(page)["Bond order and its network"] == "No particle has a defined order."


@pytest.mark.filterwarnings("error")
def test_run_page_skips_empty_first_frame():
    frames = [
        Frame(points, number)
        for number, points in enumerate([NO_POINTS, make_square_lattice(), make_square_lattice()])
    ]
    page = build_run_page(analyze(FrameList(frames)))
    axes = draw_panels(page)
    assert "Frame 1." in get_blocks(page, ReportFigure)[0].caption
    assert "fig1a-order" in axes
    assert [text.get_text() for text in axes["fig5f-forward"].texts] == ["324", "324"]


def test_run_page_starts_with_crystal_map_and_keeps_order_of_paper_figures():
    page = build_run_page(analyze(plant(Planting(frames=30, side=30, sizes=(60, 90)))))
    figures = get_blocks(page, ReportFigure)
    assert page.sections[0].blocks[0].panels[0].name == "crystallites"
    assert [figure.paper_figure for figure in figures if figure.paper_figure] == [*range(1, 8)]
    texts = [text.get_text() for ax in draw_panels(page).values() for text in ax.texts]
    assert not any("Not enough data" in text for text in texts)


@pytest.mark.parametrize(
    ("frame_count", "is_snapshots", "reason"),
    [(1, False, "only one frame"), (3, True, "unrelated snapshots"), (3, False, "No track begins")],
)
def test_omitted_lifespans_have_true_reason(frame_count, is_snapshots, reason):
    frames = [Frame(make_square_lattice(), number) for number in range(frame_count)]
    source = TrajectoryMetadata("lattice", snapshots=is_snapshots)
    assert reason in get_omissions(build_run_page(analyze(FrameList(frames, source))))["Lifespans"]


def test_run_page_uses_unit_diameters_and_logged_temperatures(tmp_path):
    points = make_square_lattice() * 3
    diameters = np.where(np.arange(len(points)) % 2, 1.0, 2.5)
    frames = [
        Frame(points, number, diameters=diameters, log={"vertical_temperature_B": number + 1.0})
        for number in range(3)
    ]
    analyze(FrameList(frames, TrajectoryMetadata("mixture", length_unit="µm"))).save(tmp_path)
    axes = draw_panels(build_run_page(Analysis.load(tmp_path)))
    assert axes["crystallites"].get_xlabel() == "x (µm)"
    assert np.array_equal(axes["crystallites"].artists[0].radii, diameters / 2)
    distances, heights = axes["pair-correlation"].lines[0].get_data()
    assert axes["pair-correlation"].get_xlabel() == "distance r (µm)"
    assert distances[np.argmax(heights)] == pytest.approx(3, abs=0.2)
    assert list(axes["temperatures"].lines[0].get_ydata()) == [1, 2, 3]
    assert axes["temperatures"].get_legend().texts[0].get_text() == "vertical, B"


def test_run_page_warns_when_run_is_too_short():
    analysis = analyze(FrameList([Frame(make_square_lattice(), number) for number in range(2)]))
    page = build_run_page(analysis)
    assert page.warnings[0] == analysis.summary.statistics.steady.reason
    assert analysis.summary.statistics.steady.verdict == "too short"


def test_run_page_matches_camera_image_to_frame_by_name():
    source = TrajectoryMetadata("snaps", snapshots=True, frame_names={0: "a.png", 1: "b.png"})
    analysis = analyze(
        FrameList([Frame(make_square_lattice(), 0), Frame(make_square_lattice(), 1)], source)
    )
    page = build_run_page(analysis, CameraImage(np.zeros((20, 20), np.float32), name="b"))
    assert get_blocks(page, ReportFigure)[0].caption.startswith("Frame b.png.")
    assert not page.warnings
    mismatched_page = build_run_page(
        analysis, CameraImage(np.zeros((10, 20), np.float32), name="c")
    )
    assert "drawn under the first frame, a.png" in mismatched_page.warnings[0]
    assert mismatched_page.warnings[1].startswith("50% of the particles lie outside")


@pytest.mark.filterwarnings("error")
def test_study_page_accepts_summaries_without_transition_or_gamma(tmp_path):
    for number, run in enumerate(
        [mark_drifting(make_summary(4.4)), make_summary(None, name="nameless")]
    ):
        run.save(tmp_path / f"{number}.json")
    page = build_study_page([tmp_path])
    axes = draw_panels(page)
    assert "--gamma-c" in page.findings[0]
    assert page.warnings[0].startswith("The run at Γ = 4.4 (run) is not steady. It rose.")
    assert "nameless has no Γ" in page.warnings[-1]
    assert any("need positions" in paragraph for paragraph in get_blocks(page, str))
    assert "fig4b-cutoff" not in axes
    assert "fig4a-sizes" in axes


def test_build_sections_keeps_order_and_omits_empty_sections():
    builders = {"B": lambda text: [text], "Empty": lambda _: [], "A": lambda text: [text.upper()]}
    sections = build_sections(builders, "x")
    assert [(section.title, section.blocks) for section in sections] == [("B", ["x"]), ("A", ["X"])]
