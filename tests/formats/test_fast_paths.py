import struct
import zlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from quasi2d import InputError, read

LATTICE = np.mgrid[:12, :12].reshape(2, -1).T + np.random.default_rng(0).normal(0, 0.03, (144, 2))


@pytest.mark.parametrize("first_id", [0, 10**11])
@pytest.mark.parametrize("scale", [1, 1e-7])
def test_numeric_workbook_rows_keep_their_values(first_id, scale, tmp_path):
    x, y = np.round(LATTICE, 3).T * scale
    table = pd.DataFrame({"frame": 7, "x": x, "y": y, "particle": first_id + np.arange(144)})
    table.to_excel(path := tmp_path / "run.xlsx", index=False)
    expected = pd.read_excel(path, engine="openpyxl")
    (frame,) = read(path)
    assert frame.number == 7
    assert_array_equal(frame.positions, expected[["x", "y"]])
    assert_array_equal(frame.ids, expected["particle"])


def test_compressed_numeric_variable_with_invalid_data_type_is_rejected(tmp_path):
    savemat(path := tmp_path / "run.mat", {"r": LATTICE})
    header, variable = path.read_bytes()[:128], bytearray(path.read_bytes()[128:])

    def write_compressed():
        content = zlib.compress(variable)
        path.write_bytes(header + struct.pack("II", 15, len(content)) + content)

    write_compressed()
    assert_array_equal(read(path)[0].positions, LATTICE)
    variable[48] = 200
    write_compressed()
    with pytest.raises(InputError, match="invalid elements"):
        read(path)
