"""Writing a `ReportPage` as `report.html` and `figures/`."""

import base64
import io
import math
import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path

import jinja2
import pandas as pd
from markupsafe import Markup, escape
from PIL import Image

from quasi2d.analysis.results.directory import REPORT_FILE, REPORT_OUTPUT
from quasi2d.figures.panel import save_panels
from quasi2d.formats.writers.csv import write_csv
from quasi2d.report.document import ReportFigure, ReportPage, ReportTable
from quasi2d.runtime.output import open_output
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.version import __version__

FIGURES_DIRECTORY = "figures"
MAX_EMBEDDED_PNG_BYTES = 250_000
# A page also quotes file names, so these match only in a proportionality, or outside a file name.
SUPERSCRIPT_PATTERN = re.compile(r"(?<=∝ \w)\^(−a|−?[αηζμ][k*]?)")
SUBSCRIPT_PATTERN = re.compile(r"(?:(?<=Γ)c\b|(?<=ζ)k\b|(?<=\|Q)\d+(?=\|))(?!\S*\.[A-Za-z])")


@dataclass(frozen=True, slots=True)
class _EmbeddedImage:
    data_url: str
    width: int
    height: int


def publish_page(page: ReportPage, directory: PathLike, *, overwrite: bool = False) -> Path:
    """Write `page` to `directory` atomically, and remove the figures of a replaced report."""
    with open_output(directory, REPORT_OUTPUT, overwrite=overwrite) as staging:
        _write_page_files(page, staging)
    return as_path(directory) / REPORT_FILE


def write_page(page: ReportPage, directory: PathLike) -> Path:
    """Draw the panels of `page`, and write `report.html` and `figures/`.

    Parameters
    ----------
    page
        The report.
    directory
        The output directory. An earlier report in it is replaced.

    Returns
    -------
    Path
        The path of `report.html`.
    """
    return publish_page(page, directory, overwrite=True)


def _write_page_files(page: ReportPage, directory: Path) -> None:
    figures_directory = directory / FIGURES_DIRECTORY
    figures_directory.mkdir(parents=True, exist_ok=True)
    blocks = [*section.blocks for section in page.sections]
    panels = [*block.panels for block in blocks if isinstance(block, ReportFigure)]
    with closing(save_panels(panels, figures_directory)) as saved_images:
        images = {
            panel.name: _encode_image(image, figures_directory / f"{panel.name}.png")
            for panel, image in zip(panels, saved_images, strict=True)
        }
    for block in blocks:
        if isinstance(block, ReportTable) and block.name:
            rows = block.rows if block.csv_rows is None else block.csv_rows
            write_csv(rows, figures_directory / f"{block.name}.csv")
    path = directory / REPORT_FILE
    html = _load_template(images).render(page=page, version=__version__)
    # The page quotes file names, which can contain lone surrogates.
    path.write_text(html, encoding="utf-8", errors="backslashreplace")


def _encode_image(image: Image.Image, png_path: Path) -> _EmbeddedImage:
    """Return `image`, which is saved at `png_path`, as a data URL."""
    image_format, content = "png", png_path.read_bytes()
    if len(content) > MAX_EMBEDDED_PNG_BYTES:
        buffer = io.BytesIO()
        image.save(buffer, "jpeg", quality=80, subsampling=0)
        image_format, content = "jpeg", buffer.getvalue()
    data_url = f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"
    return _EmbeddedImage(data_url, *image.size)


def _load_template(images: Mapping[str, _EmbeddedImage]) -> jinja2.Template:
    """Return the page template, whose `get_image` filter looks up panel names in `images`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("quasi2d.report.html", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "format_cell": _format_cell,
        "format_symbols": _format_symbols,
        "get_image": images.get,
        "get_type_name": lambda block: type(block).__name__,
    }
    return environment.get_template("page.html")


def _format_symbols(text: str) -> Markup:
    """Escape `text`, and mark up the superscripts and subscripts of known symbols."""
    html = SUPERSCRIPT_PATTERN.sub(r"<sup>\1</sup>", str(escape(text)))
    return Markup(SUBSCRIPT_PATTERN.sub(r"<sub>\g<0></sub>", html))


def _format_cell(value: object) -> str:
    """Return the text of a table cell, with a dash for a missing value."""
    if value is None or value is pd.NA or (isinstance(value, Real) and math.isnan(value)):
        return "–"
    if isinstance(value, Real) and not isinstance(value, Integral):
        format_spec = ".0f" if 1e4 <= abs(float(value)) < 1e7 else ".4g"
        return format(float(value), format_spec).replace("-", "−").replace("inf", "∞")
    return str(value)
