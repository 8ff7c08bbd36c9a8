"""The colors, sizes and axis formatting that all figures share."""

import math
import textwrap

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.ticker import LogFormatter, NullLocator
lazy from matplotlib import pyplot

# Paul Tol's muted scheme, which stays distinct under the common types of color blindness.
PALETTE = (
    "#332288",
    "#CC6677",
    "#117733",
    "#88CCEE",
    "#882255",
    "#DDCC77",
    "#44AA99",
    "#AA4499",
    "#999933",
)
# Warm against cool, with shades of distinct lightness for adjacent crystallites.
SYMMETRY_COLORS = frozendict(
    square=("#D55E00", "#F0B432", "#8C2D19", "#F29A86", "#A87B1C"),
    hexagonal=("#0072B2", "#6CC3EE", "#27296E", "#2FA99A", "#9A8FDB"),
)
DATA_COLOR = PALETTE[0]
FIT_COLOR = "#D55E00"
CONTROL_COLOR = "#999999"
FAINT_COLOR = "#DEDEDE"
INK_COLOR = "#222222"

COLUMN_INCHES = 3.4
PLOT_SIZE = (COLUMN_INCHES, 2.7)

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def format_subscript(number: int) -> str:
    """Return `number` in Unicode subscript digits."""
    return str(number).translate(_SUBSCRIPTS)


def escape_mathtext(text: str) -> str:
    """Return `text` escaped so that matplotlib does not parse it as mathtext."""
    return text.replace("$", r"\$")


def get_or_create_axes(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure if it is None."""
    return pyplot.figure(layout="constrained").add_subplot() if ax is None else ax


def draw_no_data_message(ax: Axes, reason: str = "") -> Axes:
    """Draw "Not enough data" and `reason` instead of a plot, and return `ax`."""
    ax.set(xticks=[], yticks=[])
    message = f"Not enough data\n{textwrap.fill(reason, 44)}".strip()
    ax.text(0.5, 0.5, message, transform=ax.transAxes, ha="center", va="center", color="#666666")
    return ax


def add_color_bar(ax: Axes, scale: ScalarMappable, label: str) -> None:
    """Add a color bar to the right of `ax`, without resizing `ax`."""
    color_bar = ax.figure.colorbar(scale, ax.inset_axes((1.025, 0, 0.035, 1)), label=label)
    color_bar.outline.set_linewidth(0.4)


class _PlainLogFormatter(LogFormatter):
    """Formats powers of ten in Unicode, which is much faster to lay out than mathtext."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        if not super().__call__(x, pos):
            return ""
        low, high = sorted(self.axis.get_view_interval()) if self.axis else (x, x)
        exponent = math.floor(math.log10(x) + 1e-9)
        factor = f"{x / 10.0**exponent:g}"
        # Over a wide range, adjacent horizontal labels would overlap.
        is_wide = getattr(self.axis, "axis_name", "") == "x" and high > 8 * low
        if is_wide and factor not in ("1", "3"):
            return ""
        if low > 1e-4 and high < 1e5:
            return f"{x:g}"
        power = "10" + str(exponent).translate(_SUPERSCRIPTS)
        return power if factor == "1" else f"{factor}×{power}"


def set_log_scale(ax: Axes, axis_names: str = "xy") -> None:
    """Make the axes in `axis_names` ("", "x", "y" or "xy") logarithmic."""
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        if name in axis_names:
            ax.set(**{f"{name}scale": "log"})
            if axis.get_data_interval()[1] > 1e4 * axis.get_minpos():
                axis.set_minor_locator(NullLocator())  # too dense to read, and slow to draw
            axis.set_major_formatter(_PlainLogFormatter())
            axis.set_minor_formatter(_PlainLogFormatter(minor_thresholds=(1, 0.4)))
