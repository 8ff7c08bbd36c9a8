"""Cluster sizes and contacts (the paper's Figs. 4a and 7). Error bars are one standard error."""

from matplotlib.axes import Axes

from quasi2d.analysis.statistics import PAPER, Curve, SizeStatistics
from quasi2d.analysis.statistics.paper import DEGREE_TAIL_START, SIZE_RANGE
from quasi2d.analysis.statistics.run.connections import MIN_CHI_SQUARED_FRAME_COUNT
from quasi2d.figures.drawing import draw_plot
from quasi2d.figures.run.run_plot import RunData, RunPlot, list_summaries
from quasi2d.figures.series import Plot

SIZE_LABEL = "cluster size n (particles)"
CONTROL_LABEL = "order shuffled"
NO_CLUSTERS = "There are no clusters."


def plot_size_distribution(
    data: RunData, ax: Axes | None = None, *, crystallites: bool = False
) -> Axes:
    """Plot the cluster size distribution ρ(n), its fit and its shuffled control (Fig. 4a).

    The fitted model is ρ(n) ∝ n^α exp(−n/n*).

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.
    crystallites
        Plot the crystallites instead of the paper's clusters. They have no control.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_size_distribution_plot(data, crystallites=crystallites), ax)


def build_size_distribution_plot(data: RunData, *, crystallites: bool = False) -> Plot:
    """Return the series of `plot_size_distribution`."""
    noun = "crystallite" if crystallites else "cluster"
    plot = RunPlot(data, f"{noun} size n (particles)", "ρ(n)", "xy", f"There are no {noun}s.")
    for run in plot.runs:
        statistics = run.summary.statistics
        if measured := statistics.crystallites if crystallites else statistics:
            sizes = measured.sizes
            plot.add_points(run, sizes.distribution)
            if fit := sizes.accepted_fit:
                x_range = (fit.lower_limit, sizes.distribution.x[-1])
                plot.add_fit(fit.compute_density, x_range, f"fit, α = {fit.alpha}")
            elif not sizes.fit_rejected:
                plot.add_missing_fit_note()
            elif not plot.is_study:
                plot.legend_notes.append("no power law fits")
        if not crystallites and (control := statistics.shuffled_sizes):
            plot.add_control(run, control.distribution, CONTROL_LABEL)
    if not crystallites:
        plot.add_paper_slope(PAPER["alpha"], SIZE_RANGE)
    return plot


def plot_exponent_by_lower_limit(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the size exponent α against the lower limit of its fit. A power law gives a constant.

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_exponent_by_lower_limit_plot(data), ax)


def build_exponent_by_lower_limit_plot(data: RunData) -> Plot:
    """Return the series of `plot_exponent_by_lower_limit`."""
    reason = "There are too few independent clusters for a fit."
    if any(run.statistics.sizes.fits_by_lower_limit for run in list_summaries(data)):
        reason = "The fit fails its goodness-of-fit test at every lower limit."
    plot = RunPlot(data, "smallest size fitted (particles)", "α", "x", reason)
    for run in plot.runs:
        statistics = run.summary.statistics
        if sizes := statistics.sizes:
            plot.add_points(run, _make_exponent_curve(sizes))
        if control := statistics.shuffled_sizes:
            plot.add_control(run, _make_exponent_curve(control), CONTROL_LABEL)
    plot.add_paper_value(PAPER["alpha"])
    return plot


def plot_contact_distribution(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the distribution ρ(κ) of cluster contacts per frame, with its χ² fit (Fig. 7a).

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_contact_distribution_plot(data), ax)


def build_contact_distribution_plot(data: RunData) -> Plot:
    """Return the series of `plot_contact_distribution`."""
    reason = "The number of contacts takes too few distinct values."
    frame_count = max(run.statistics.frames for run in list_summaries(data))
    if frame_count < MIN_CHI_SQUARED_FRAME_COUNT:
        reason = f"It needs {MIN_CHI_SQUARED_FRAME_COUNT} frames; the run has {frame_count}."
    plot = RunPlot(data, "contacts in a frame κ", "ρ(κ)", "", reason)
    for run in plot.runs:
        connections = run.summary.statistics.connections
        if connections and (fit := connections.chi_squared):
            curve = connections.total_distribution
            plot.add_points(run, curve)
            label = f"χ² fit, {fit.degrees_of_freedom.value:.0f} degrees of freedom"
            plot.add_fit(fit.compute_density, (curve.x[0], curve.x[-1]), label)
    return plot


def plot_degree_distribution(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the distribution ρ(k) of contacts per cluster, with its exponential tail (Fig. 7b).

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_degree_distribution_plot(data), ax)


def build_degree_distribution_plot(data: RunData) -> Plot:
    """Return the series of `plot_degree_distribution`."""
    plot = RunPlot(data, "contacts of a cluster k", "ρ(k)", "y", NO_CLUSTERS)
    for run in plot.runs:
        if connections := run.summary.statistics.connections:
            curve = connections.degree_distribution
            plot.add_points(run, curve)
            if tail := connections.tail:
                x_range = (DEGREE_TAIL_START, curve.x[-1])
                plot.add_fit(tail.compute_density, x_range, f"exponential, decay {tail.decay}")
            else:
                plot.add_missing_fit_note()
    return plot


def plot_degree_by_size(data: RunData, ax: Axes | None = None) -> Axes:
    """Plot the mean contact count against cluster size, with the fit ⟨k⟩ ∝ n^ζk (Fig. 7c).

    Parameters
    ----------
    data
        An `Analysis`, its `Summary`, or a `Study`.
    ax
        The axes to draw on. By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    return draw_plot(build_degree_by_size_plot(data), ax)


def build_degree_by_size_plot(data: RunData) -> Plot:
    """Return the series of `plot_degree_by_size`."""
    has_clusters = any(run.statistics.sizes.clusters for run in list_summaries(data))
    reason = "No two clusters touch." if has_clusters else NO_CLUSTERS
    plot = RunPlot(data, SIZE_LABEL, "mean contacts ⟨k⟩", "xy", reason)
    for run in plot.runs:
        if connections := run.summary.statistics.connections:
            plot.add_points(run, connections.degree_by_size)
            if fit := connections.degree_law:
                plot.add_fit(fit, (fit.x_min, fit.x_max), f"fit, ζk = {fit.exponent}")
            else:
                plot.add_missing_fit_note()
    plot.add_paper_slope(PAPER["degree_exponent"], SIZE_RANGE)
    return plot


def _make_exponent_curve(sizes: SizeStatistics) -> Curve:
    fits = sizes.accepted_fits_by_lower_limit
    return Curve.from_arrays(
        [fit.lower_limit for fit in fits],
        [fit.alpha.value for fit in fits],
        [fit.alpha.error for fit in fits],
    )
