"""The curves that a run's summary stores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from quasi2d.analysis.pipeline.plan import select_spaced_indices
from quasi2d.analysis.statistics import Curve
from quasi2d.analysis.structure.structure_factor import StructureFactor
from quasi2d.core.arrays import Floats

SERIES_POINT_COUNT = 300


def build_order_series(frames: pd.DataFrame) -> Curve:
    """Return ⟨|Q|⟩ against the frame number, for evenly spaced rows of `frames`."""
    rows = frames.iloc[select_spaced_indices(len(frames), SERIES_POINT_COUNT)]
    return Curve.from_arrays(rows["frame"], _round_significant(rows["mean_order"].to_numpy()))


def compute_mean_curve(
    x: Floats, y_by_frame: Sequence[Floats] | Floats, *, is_independent: bool
) -> Curve:
    """Return the mean over frames and its standard error at each `x`, ignoring NaN.

    The error allows for a first-order autoregressive correlation r between the frames, pooled over
    `x`: the variance grows by (1 + r) / (1 − r), but by at most the number of frames.
    """
    values = pd.DataFrame(np.array(y_by_frame))
    mean, error = values.mean().to_numpy(), values.sem().fillna(0).to_numpy()
    scores = (values - mean) / values.std()
    product_sum, square_sum = (scores * scores.shift()).sum().sum(), (scores**2).sum().sum()
    if not is_independent and square_sum > 0:
        # Subtracting the mean biases the sample autocorrelation by −1/n.
        correlation = max(product_sum / square_sum + 1 / len(values), 0)
        error = error * np.sqrt(min((1 + correlation) / max(1 - correlation, 1e-9), len(values)))
    return Curve.from_arrays(
        _round_significant(x),
        _round_significant(mean),
        _round_significant(error, 2),
        values.count(),
    )


def select_common_shells(structure_factors: Sequence[StructureFactor]) -> tuple[Floats, Floats]:
    """Return k·a, shape (shells,), and S, shape (frames, shells), where most frames have data."""
    wavenumbers = np.array([factor.wavenumber for factor in structure_factors])
    frame_counts = np.isfinite(wavenumbers).sum(axis=0)
    is_common = frame_counts > frame_counts.max() / 2
    power = np.array([factor.power for factor in structure_factors])
    return np.nanmean(wavenumbers[:, is_common], axis=0), power[:, is_common]


def _round_significant(values: Floats, digits: int = 5) -> Floats:
    """Round to significant `digits`. More would be noise, and double the size of the summary."""
    return np.array([float(f"{value:.{digits}g}") for value in values])
