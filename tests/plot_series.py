"""Access to a plot's series through its CSV table."""

from quasi2d.figures.series import tabulate_plot


def get_series(plot):
    """Return the x, y, low and high arrays of each series, by name."""
    table = tabulate_plot(plot)
    return {name: rows.to_numpy()[:, 1:].astype(float).T for name, rows in table.groupby("series")}


def find_series(series, prefix):
    """Return the only series whose name starts with `prefix`."""
    [values] = [values for name, values in series.items() if name.startswith(prefix)]
    return values
