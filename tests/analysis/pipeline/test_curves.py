import numpy as np
import pytest
from scipy.signal import lfilter

from quasi2d.analysis.pipeline.curves import compute_mean_curve


@pytest.mark.parametrize("correlation", [0, 0.7])
def test_curve_error_matches_scatter_of_correlated_frames(correlation):
    noise = np.random.default_rng(0).normal(size=(100, 400))
    values = lfilter([1], [1, -correlation], noise, axis=0)
    curve = compute_mean_curve(np.arange(1.0, 401), values, is_independent=False)
    assert np.mean(curve.error) == pytest.approx(np.std(curve.y), rel=0.15)
