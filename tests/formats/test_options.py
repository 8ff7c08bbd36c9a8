import numpy as np
import pytest

from quasi2d import InputError, ReadOptions, read


@pytest.mark.parametrize(
    ("parameter", "value", "text"),
    [
        ("types", ["A"], "A"),
        ("types", ("A", 2), "A,2"),
        ("types", {"B", "A"}, "A,B"),
        ("types", np.array([1, 2]), "1,2"),
        ("columns", {"x": "x (µm, raw)", "y": 2, "z": None}, "x=x (µm, raw),y=2,z=none"),
        ("columns", {}, None),
        ("frames", slice(2, 7), "2:7:"),
        ("frames", slice(None, None, np.int64(2)), "::2"),
        ("frames", range(0, 10, 5), "0:10:5"),
        ("frames", 3, "3"),
    ],
)
def test_python_arguments_equal_their_strings(parameter, value, text):
    options, expected = ReadOptions(**{parameter: value}), ReadOptions(**{parameter: text})
    assert options == expected
    assert hash(options) == hash(expected)


def test_read_applies_python_arguments():
    table = {"u": range(6), "v": range(6), "frame": [0, 0, 1, 1, 2, 2], "type": ["A", "B"] * 3}
    options = ReadOptions(columns={"x": "u", "y": 2}, frames=slice(1, None), types=["A"])
    assert [frame.positions.tolist() for frame in read(table, options)] == [[[2, 2]], [[4, 4]]]


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("types", []),
        ("types", ["A,B"]),
        ("types", [None]),
        ("columns", {"w": "u"}),
        ("columns", {"x": ""}),
        ("columns", {"x": "u,y=v"}),
        ("columns", "x=u,x=v"),
        ("columns", ["x", "y"]),
        ("frames", slice(-3, None)),
        ("frames", slice(0, 5, 0)),
        ("frames", slice(0.5, 2)),
        ("frames", [1, 2]),
        ("periodic", (1, 0)),
        ("scale", 2),
        ("fps", -1),
        ("region", (1, 0, 0, 1)),
        ("snapshots", "yes"),
        ("dataset", 1),
        ("decimal", ";"),
    ],
)
def test_construction_rejects_invalid_argument(parameter, value):
    with pytest.raises(InputError, match=f"^{parameter} must be") as error:
        ReadOptions(**{parameter: value})
    assert error.value.parameter == parameter
