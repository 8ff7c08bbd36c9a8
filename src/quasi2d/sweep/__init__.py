"""Simulation and analysis across Γ, on local processes or a Dask cluster."""

lazy from quasi2d.sweep.plan import SweepPlan
lazy from quasi2d.sweep.runner import run_sweep

__all__ = ["SweepPlan", "run_sweep"]
