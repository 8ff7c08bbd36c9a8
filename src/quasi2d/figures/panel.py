"""One plot, saved as a PNG, a PDF and a CSV of its data."""

import io
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import matplotlib.style
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.fonts import apply_font_subset
from quasi2d.figures.frame.discs import Discs
from quasi2d.figures.series import Plot, tabulate_plot
from quasi2d.figures.style import PALETTE, PLOT_SIZE, escape_mathtext
from quasi2d.figures.ticks import freeze_ticks
from quasi2d.formats.writers.csv import write_csv

DOTS_PER_INCH = 300
PADDING_PIXELS = 8
MAX_PENDING_PANELS = 4
WHITE_RGBA = 0xFFFFFFFF
# Left, bottom, right and top. Long labels, color bars and legends extend into the overflow.
MARGINS_INCHES = (0.58, 0.42, 0.12, 0.22)
OVERFLOW_INCHES = 1.3

JOURNAL_STYLE = frozendict(
    {
        "font.size": 8,
        "axes.titlesize": 8,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "axes.linewidth": 0.6,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.formatter.limits": (-4, 5),
        "axes.formatter.useoffset": False,
        "xtick.labelsize": 7,
        "ytick.labelsize": 7,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "xtick.minor.width": 0.4,
        "ytick.minor.width": 0.4,
        "legend.fontsize": 6.5,
        "legend.frameon": False,
        "lines.linewidth": 1.0,
        "lines.markersize": 3,
        "text.hinting": "no_hinting",  # invisible at this resolution, and slow
        "pdf.fonttype": 42,  # journals reject Type 3 fonts
    }
)


@dataclass(frozen=True, slots=True, eq=False)
class Panel:
    """A plot and its data.

    Attributes
    ----------
    name
        The stem of the file names.
    rows
        The content of the CSV.
    draw
        A function that draws the plot on the given axes.
    size
        The minimum width and height, in inches.
    title
        Plain text above the axes.
    no_data_reason
        If not empty, a report omits the panel, and lists this reason.
    subject
        What the panel shows, for that list. By default, its title or its name.
    """

    name: str
    rows: pd.DataFrame
    draw: Callable[[Axes], object]
    size: tuple[float, float] = PLOT_SIZE
    title: str = ""
    no_data_reason: str = ""
    subject: str = ""

    @classmethod
    def from_plot(cls, name: str, plot: Plot, title: str = "") -> Self:
        """Return the panel that draws `plot`, with its series as the rows."""
        reason = "" if plot.has_data else plot.no_data_reason or "There is not enough data."
        x_name, y_name = (label.partition(" (")[0] for label in (plot.x_label, plot.y_label))
        subject = f"{title} {y_name} against {x_name}".strip()
        rows = tabulate_plot(plot)
        return cls(name, rows, partial(draw_plot, plot), PLOT_SIZE, title, reason, subject)


def save_panels(panels: Sequence[Panel], directory: Path) -> Generator[Image.Image]:
    """Write the PNG, PDF and CSV of each panel into `directory`, and yield each PNG's image.

    The active matplotlib style is ignored. A thread compresses each panel while the next is drawn.
    """

    def write_files(drawn: tuple[Panel, Image.Image, PdfPages, io.BytesIO]) -> Image.Image:
        panel, image, pdf, pdf_buffer = drawn
        pdf.close()  # type: ignore[no-untyped-call]
        (directory / f"{panel.name}.pdf").write_bytes(pdf_buffer.getvalue())
        image = image.convert("RGB")
        image.save(directory / f"{panel.name}.png", dpi=(DOTS_PER_INCH,) * 2, compress_level=1)
        _write_rows(panel.rows, directory / f"{panel.name}.csv")
        return image

    with matplotlib.style.context(["default", dict(JOURNAL_STYLE)]), ThreadPoolExecutor(1) as pool:
        # One canvas serves all panels: allocating its pixels takes a tenth of a panel's time.
        size = np.max([PLOT_SIZE, *(panel.size for panel in panels)], axis=0) + 2 * OVERFLOW_INCHES
        canvas = FigureCanvasAgg(Figure(tuple(size), DOTS_PER_INCH))
        drawn = (_draw_panel(panel, canvas) for panel in panels)
        yield from pool.map(write_files, drawn, buffersize=MAX_PENDING_PANELS)


def _draw_panel(
    panel: Panel, canvas: FigureCanvasAgg
) -> tuple[Panel, Image.Image, PdfPages, io.BytesIO]:
    """Return `panel`, its image, and its unfinished PDF with the buffer that this writes to.

    The axes have a fixed position in an oversized figure that is then cropped, which aligns
    adjacent panels and takes half the time of a layout engine.
    """
    left, bottom, right, top = MARGINS_INCHES
    nominal_bounds = Bbox.from_bounds(OVERFLOW_INCHES, OVERFLOW_INCHES, *panel.size)
    figure_size = canvas.figure.get_size_inches()
    corners = (
        nominal_bounds.get_points() + np.array([[left, bottom], [-right, -top]])
    ) / figure_size
    figure = Figure(tuple(figure_size), DOTS_PER_INCH)
    figure.subplots_adjust(*corners.ravel())
    canvas.figure = figure
    figure.set_canvas(canvas)
    ax = figure.add_subplot(title=escape_mathtext(panel.title), anchor="NW")
    ax.yaxis.get_offset_text().set_horizontalalignment("right")  # clear of the title
    panel.draw(ax)
    freeze_ticks(ax)
    if not ax.images and ax.artists and isinstance(ax.artists[0], Discs):
        ax.artists[0].is_opaque = True
    canvas.draw()  # type: ignore[no-untyped-call]
    image, crop_bounds = _crop_canvas(canvas, nominal_bounds)
    apply_font_subset(figure)
    pdf = PdfPages(pdf_buffer := io.BytesIO(), metadata={"CreationDate": None})
    pdf.savefig(figure, bbox_inches=crop_bounds)  # type: ignore[no-untyped-call]
    return panel, image, pdf, pdf_buffer


def _write_rows(rows: pd.DataFrame, path: Path) -> None:
    """Write `rows` as CSV. pyarrow formats the numbers of a map ten times as fast as pandas."""
    is_numeric = all(dtype.kind in "iuf" for dtype in rows.dtypes)
    if is_numeric and all(str(name).isidentifier() for name in rows.columns):
        table = pa.Table.from_pandas(rows, preserve_index=False, nthreads=1)
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_header="none"))
    else:
        write_csv(rows, path)


def _crop_canvas(canvas: FigureCanvasAgg, min_bounds: Bbox) -> tuple[Image.Image, Bbox]:
    """Return the region with `min_bounds` and all drawn pixels, and its bounds in inches."""
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    colors = pixels.view(np.uint32)[::-1, :, 0]
    x, y = (np.flatnonzero(colors.min(axis=axis) != WHITE_RGBA) for axis in (0, 1))
    boxes = [Bbox(min_bounds.get_points() * DOTS_PER_INCH)]
    if len(x):
        boxes.append(Bbox.from_extents(x[0], y[0], x[-1], y[-1]).padded(PADDING_PIXELS))
    height, width = colors.shape
    corners = Bbox.union(boxes).get_points().round().clip(0, (width, height))
    (x0, y0), (x1, y1) = corners
    image = Image.fromarray(pixels).crop((x0, height - y1, x1, height - y0))
    return image, Bbox(corners / DOTS_PER_INCH)
