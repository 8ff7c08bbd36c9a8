"""The example notebook runs in a Jupyter kernel, and each of its plots has data."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "examples" / "dynamics.ipynb"
ASSERTIONS = """
import numpy as np

crystal, liquid, everything = (dynamics.phases[name] for name in ("crystal", "liquid", "all"))
assert crystal.msd.y[0] < liquid.msd.y[0] / 3
assert crystal.rms_velocity.high < liquid.rms_velocity.low
temperature = analysis.frames["horizontal_temperature"].mean()
assert np.isclose(everything.rms_velocity.value**2, temperature, rtol=0.01)
assert all(ax.containers for ax in axes)
"""


@pytest.mark.slow
def test_dynamics_notebook_runs_and_draws_its_figures(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(ASSERTIONS))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
