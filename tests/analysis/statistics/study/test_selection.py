from dataclasses import replace

from summaries import GAMMAS, make_summary, mark_drifting

from quasi2d.analysis.statistics import Estimate, study_statistics


def test_drifting_run_is_plotted_but_enters_no_trend():
    runs = [make_summary(gamma).statistics for gamma in GAMMAS]
    drifting = mark_drifting(make_summary(4.7)).statistics
    drifting = replace(drifting, means=drifting.means | {"largest": Estimate.from_error(9000, 1)})
    study = study_statistics([*runs, drifting], 5.09)
    assert 9000 in study.points["largest"].y
    assert study.typical == study_statistics(runs, 5.09).typical


def test_lifespans_have_no_trend_across_frame_rates():
    runs = [make_summary(gamma, seconds_per_frame=0.1).statistics for gamma in GAMMAS]
    assert "linked_share" in study_statistics(runs, 5.09).typical
    runs[2] = replace(runs[2], seconds_per_frame=0.02)
    typical = study_statistics(runs, 5.09).typical
    assert "alpha" in typical
    assert not {"eta", "mu", "linked_share"} & typical.keys()
