import pandas as pd

from quasi2d.formats.writers.csv import write_csv


def test_write_csv_escapes_formulas(tmp_path):
    names = ["=1+1", "@SUM(A1)", "-2+3", " =x", "-4.5", "a=b", "é"]
    table = pd.DataFrame({"=name": names, "kind": pd.Categorical(names), "value": -1.5})
    write_csv(table, tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    expected = ["'=1+1", "'@SUM(A1)", "'-2+3", "' =x", "-4.5", "a=b", "é"]
    assert written["'=name"].tolist() == written["kind"].tolist() == expected
    assert (written["value"] == -1.5).all()
    assert table["=name"].tolist() == names
