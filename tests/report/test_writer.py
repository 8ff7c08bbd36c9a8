import matplotlib
import numpy as np
import pandas as pd
from PIL import Image

from quasi2d.report import Panel, ReportFigure, ReportPage, ReportSection, ReportTable, write_page
from quasi2d.report.blocks.tables import build_table_blocks


def test_write_page_saves_uncropped_panel_and_preserves_user_style(tmp_path):
    def draw_line(ax):
        ax.plot([0, 1], [0, 1])
        ax.text(1.1, 0.5, "outside the axes")

    rows = pd.DataFrame({"name": ["=1+1"], "value": [np.nan]})
    panel = Panel("line", rows, draw_line, title=r"$\oops$")
    page = ReportPage(
        "Title",
        [],
        [ReportSection("One", [ReportFigure("", "", [panel]), ReportTable("", rows, name="rows")])],
    )
    with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "black"}):
        user_style = dict(matplotlib.rcParams)
        write_page(page, tmp_path)
        assert dict(matplotlib.rcParams) == user_style
    pixels = np.asarray(Image.open(tmp_path / "figures/line.png"))
    assert pixels.shape[1] > 4 * 300
    assert (pixels[[0, -1]] == 255).all()
    assert (pixels[:, [0, -1]] == 255).all()
    pdf = (tmp_path / "figures/line.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert (tmp_path / "figures/rows.csv").read_text() == "name,value\n'=1+1,\n"


def test_table_with_draw_becomes_figure_panel():
    rows = pd.DataFrame({"x": [1, 2]})
    figure, table = build_table_blocks(
        {"plain": ReportTable("A.", rows), "plotted": ReportTable("B.", rows, lambda *_: None)}
    )
    assert (figure.caption, [panel.name for panel in figure.panels]) == ("(a) B.", ["plotted"])
    assert (table.caption, table.name) == ("A.", "plain")
