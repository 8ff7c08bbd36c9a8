import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyfive
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from quasi2d import InputError, Quasi2DError, ReadOptions, read


def to_stack(table):
    return table[["x", "y"]].to_numpy().reshape(3, 36, 2)


def to_cell_array(table):
    array = np.empty(3, object)
    array[:] = list(to_stack(table))
    return array


def to_vectors(table):
    return {name: table[name].to_numpy() for name in table}


def save_workbook(path, table):
    with pd.ExcelWriter(path, engine="openpyxl") as workbook:
        pd.DataFrame({"fps": [30, 25], "gamma": [5.1, 5.2]}).to_excel(workbook, sheet_name="notes")
        table.to_excel(workbook, sheet_name="beads", startrow=3, startcol=2, index=False)
        workbook.sheets["beads"]["A1"] = "Run 4,\nx and y"


WRITERS = {
    "Parquet": lambda file, table: table.to_parquet(file),
    "Parquet with an index": lambda file, table: table.set_index("frame").to_parquet(file),
    "workbook": save_workbook,
    "npy stack": lambda file, table: np.save(file, to_stack(table).astype(">f8")),
    "npy records": lambda file, table: np.save(file, table.to_records()),
    "npz vectors": lambda file, table: np.savez(file, **to_vectors(table), fps=30, size=[512, 512]),
    "npz stack": lambda file, table: np.savez(file, pos=to_stack(table), vel=-to_stack(table)),
    "npz of frames": lambda file, table: np.savez_compressed(file, *to_stack(table)),
    "npz beside frames": lambda file, table: np.savez(file, r=table[["x", "y"]], frame=table.frame),
    "mat vectors": lambda file, table: savemat(file, to_vectors(table)),
    "mat struct": lambda file, table: savemat(file, {"tracks": to_vectors(table), "note": "hello"}),
    "mat stack": lambda file, table: savemat(file, {"r": to_stack(table).transpose(1, 2, 0)}),
    "mat cells": lambda file, table: savemat(
        file, {"centers": to_cell_array(table)}, do_compression=True
    ),
}


@pytest.mark.parametrize("variant", WRITERS)
def test_read_detects_format_without_extension(
    variant, lattice_table, tabulate_trajectory, tmp_path
):
    with (tmp_path / "positions").open("wb") as file:
        WRITERS[variant](file, lattice_table)
    assert_array_equal(tabulate_trajectory(read(tmp_path / "positions")), lattice_table)


def test_read_requires_dataset_for_several_sheets_or_variables(
    lattice_table, tabulate_trajectory, tmp_path
):
    np.savez(tmp_path / "two.npz", before=-to_stack(lattice_table), after=to_stack(lattice_table))
    savemat(
        tmp_path / "two.mat",
        {"before": to_vectors(-lattice_table), "after": to_vectors(lattice_table)},
    )
    savemat(
        tmp_path / "swapped.mat",
        {"after": to_vectors(lattice_table), "before": to_vectors(-lattice_table)},
    )
    with pd.ExcelWriter(tmp_path / "two.xlsx") as workbook:
        (-lattice_table).to_excel(workbook, sheet_name="before")
        lattice_table.to_excel(workbook, sheet_name="after")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=r"`dataset` to one of (before, after|after, before)"):
            read(path)
        assert_array_equal(
            tabulate_trajectory(read(path, ReadOptions(dataset="after"))), lattice_table
        )


def test_workbook_error_reports_row_of_invalid_cell(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ([], ["x", "y"], [1, 2], [3, "four"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "workbook.xlsx")
    with pytest.raises(InputError, match="4: 'four'"):
        read(tmp_path / "workbook.xlsx")


class PicklePayload:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_read_rejects_pickles_without_loading_them(tmp_path):
    objects = np.array([PicklePayload(tmp_path / "executed")])
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "b.npz", positions=objects)
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        (tmp_path / f"{protocol}.csv").write_bytes(pickle.dumps(objects, protocol))
    for path in list(tmp_path.iterdir()):
        with pytest.raises(InputError, match=r"pickle.*(savez|to_parquet)"):
            read(path)
    assert not (tmp_path / "executed").exists()


def test_read_rejects_array_smaller_than_its_header_declares(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12, 2)}
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.write(tmp_path / "a.npy", "a.npy")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="corrupt or truncated"):
            read(path)


@pytest.mark.parametrize(
    ("dataset", "frames"),
    [
        (None, [[[1.5, 4], [2, 5]], [[3, 6]]]),
        ("stack", np.arange(24).reshape(4, 2, 3).transpose(2, 0, 1).tolist()),
        ("cells", [[[0, 3], [6, 9], [12, 15], [18, 21]], [], [[2, 5]]]),
    ],
)
def test_read_supports_matlab_7_3(dataset, frames):
    # Written with hdf5storage, which has no build for this Python.
    trajectory = read(Path(__file__).parents[1] / "samples/v7.3.mat", ReadOptions(dataset=dataset))
    assert [frame.positions.tolist() for frame in trajectory] == frames


def test_matlab_reader_reports_incompatible_pyfive(monkeypatch):
    get_item = pyfive.Group.__getitem__
    monkeypatch.setattr(
        pyfive.Group,
        "__getitem__",
        lambda self, key: {} if key == "#refs#" else get_item(self, key),
    )
    with pytest.raises(Quasi2DError, match=r"pyfive .* has no Group\._links"):
        read(Path(__file__).parents[1] / "samples/v7.3.mat")
