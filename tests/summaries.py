"""Synthetic run summaries for the tests of studies, figures and reports."""

import functools
from dataclasses import replace

from references.scenes import make_diffusing_gas
from synthetic_runs import SweepModel, draw_run_tables

from quasi2d import AnalysisSettings, analyze
from quasi2d.analysis.statistics import run_statistics

GAMMAS = (4.1, 4.4, 4.6, 4.8, 4.9, 5.05, 5.15, 5.3, 5.5)
SIMULATION_PARAMETERS = {"omega": 6.3, "height": 1.875}


@functools.cache
def make_small_analysis():
    return analyze(
        make_diffusing_gas(frame_count=3, particle_count=300), AnalysisSettings(symmetry=4)
    )


@functools.cache
def _compute_statistics(gamma):
    return run_statistics(draw_run_tables(SweepModel(cutoff=400), gamma, 100, 30), gamma)


def make_summary(gamma, parameters=SIMULATION_PARAMETERS, name="run", seconds_per_frame=None):
    """Return a run of a system with Γc = 5.09 and the paper's exponents."""
    template = make_small_analysis().summary
    return replace(
        template,
        source=replace(template.source, name=name, gamma=gamma, parameters=parameters),
        statistics=replace(
            _compute_statistics(gamma or GAMMAS[0]),
            gamma=gamma,
            seconds_per_frame=seconds_per_frame,
        ),
        seconds_per_frame=seconds_per_frame,
        notes=(),
    )


def mark_drifting(summary):
    """Return `summary` with the steady-state verdict "drifting"."""
    steady = replace(summary.statistics.steady, verdict="drifting", reason="It rose.")
    return replace(summary, statistics=replace(summary.statistics, steady=steady))
