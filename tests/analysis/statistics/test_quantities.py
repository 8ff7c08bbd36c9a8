import pytest

from quasi2d import InputError
from quasi2d.analysis.statistics import PAPER, QUANTITIES, get_quantity


def test_control_and_paper_keys_resolve():
    for quantity in QUANTITIES.values():
        assert quantity.paper_key is None or quantity.paper_key in PAPER
        if quantity.control:
            control = QUANTITIES[quantity.control]
            assert control.label == f"{quantity.label}, {control.shuffling}"
            assert control.path.replace("shuffled_", "") == quantity.path


def test_axis_label_combines_long_label_and_unit():
    assert get_quantity("length").axis_label == "correlation length ξ (spacings)"
    assert get_quantity("ordered_fraction").axis_label == "β"


def test_get_quantity_rejects_unknown_key():
    with pytest.raises(InputError, match=r"quantity must be one of mean_order.*'beta'"):
        get_quantity("beta")
