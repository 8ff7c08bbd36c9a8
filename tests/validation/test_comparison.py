import math

import numpy as np
import pytest

from quasi2d import InputError
from quasi2d.analysis import Plugins
from quasi2d.simulate import Planting
from quasi2d.validation import compare_methods

PLANTING = Planting(frames=2, side=30, sizes=(150,), lifespan=math.inf)


def test_compare_methods_scores_plugins_beside_builtin_methods():
    methods = {
        "everything": lambda network: np.zeros(len(network.is_ordered), int),
        "mean weight": Plugins(null_model=lambda network: network.weights.mean()),
    }
    tables = compare_methods(methods, planting=PLANTING).tables
    recovery = tables["method_recovery"].rows.set_index("method")
    assert recovery.loc["everything", "recall"] == 1
    assert recovery.loc["everything", "precision"] == pytest.approx(150 / 830, rel=0.05)
    assert recovery.loc["crystallites", "precision"] > 0.9
    assert recovery.loc["mean weight"].tolist() == pytest.approx(
        recovery.loc["geographic"].tolist(), nan_ok=True
    )
    rows = tables["method_surrogates"].rows.set_index(["method", "surrogate"])["large_fraction"]
    assert rows["everything"].tolist() == [1, 1, 1]
    assert rows["crystallites"].tolist() == pytest.approx([150 / 830, 0], abs=0.02)


@pytest.mark.parametrize("methods", [{}, len, {"entropic": len}, {"mine": 3}])
def test_compare_methods_rejects_invalid_methods(methods):
    with pytest.raises(InputError, match=r"methods|cluster_finder"):
        compare_methods(methods, planting=PLANTING)
