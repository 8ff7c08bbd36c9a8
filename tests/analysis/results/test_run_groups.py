from dataclasses import replace

import pytest
from summaries import GAMMAS, SIMULATION_PARAMETERS, make_small_analysis, make_summary

from quasi2d import InputError
from quasi2d.analysis.results.grouping import IGNORED_SOURCE_PARAMETERS
from quasi2d.analysis.results.study import compare_runs
from quasi2d.analysis.statistics import Estimate


def list_group_names(runs):
    return [group.name for group in compare_runs(runs).groups]


def make_runs(name, values):
    return [make_summary(4.4, SIMULATION_PARAMETERS | {name: value}) for value in values]


def test_each_group_has_its_own_transition():
    simulated = [make_summary(gamma) for gamma in (*GAMMAS, GAMMAS[0])]
    imported = make_summary(4.6, {})
    higher = make_summary(4.8, SIMULATION_PARAMETERS | {"height": 1.94})
    study = compare_runs([imported, higher, *simulated, make_summary(None)])
    names = [group.name for group in study.groups]
    assert names == ["simulation, height 1.875", "simulation, height 1.94", "imported data"]
    assert study.groups[0].statistics.transition.gamma_c.covers(5.09)
    assert [group.has_transition for group in study.groups] == [True, False, False]
    assert len(study.without_gamma) == 1


@pytest.mark.parametrize("values", [(0.1, 0.2), ([{"mass": 1}], [{"mass": 2}])])
def test_unlisted_parameter_separates_groups(values):
    assert len(list_group_names(make_runs("new_parameter", values))) == 2


@pytest.mark.parametrize("name", sorted(IGNORED_SOURCE_PARAMETERS))
def test_ignored_parameter_does_not_separate_groups(name):
    assert len(list_group_names(make_runs(name, (1, 2)))) == 1


def test_least_rebound_separates_groups():
    assert len(list_group_names(make_runs("least_rebound", (0.001, 0.1)))) == 2


def test_camera_separates_groups_only_at_equal_gamma():
    def make_filmed(gamma, **camera):
        return make_summary(gamma, SIMULATION_PARAMETERS | {"camera": camera})

    runs = [make_filmed(4.4, noise=0.1, seed=0), make_filmed(4.4, noise=0.1, seed=1)]
    assert len(list_group_names([*runs, make_filmed(4.6, noise=0.2)])) == 1
    assert list_group_names([*runs, make_filmed(4.4, noise=0.2)]) == [
        "filmed simulation, camera noise 0.1",
        "filmed simulation, camera noise 0.2",
    ]


def test_analysis_settings_separate_groups():
    run = make_summary(4.4)
    other = replace(run, settings=replace(run.settings, null="geographic"))
    expected = ["simulation, null entropic", "simulation, null geographic"]
    assert list_group_names([run, other]) == expected


def test_compare_runs_rejects_mixed_symmetries():
    run = make_summary(4.4)
    with pytest.raises(InputError, match="different symmetries"):
        compare_runs([run, replace(run, resolved=replace(run.resolved, symmetry=6))])


def make_imported(gamma, particle_count, **parameters):
    run = make_summary(gamma, parameters)
    return replace(run, statistics=replace(run.statistics, particles=particle_count))


def test_imported_runs_are_separated_by_particle_count():
    runs = [make_imported(*run) for run in ((4.1, 990), (4.4, 1010), (4.6, 1000), (4.8, 3000))]
    assert list_group_names(runs[:3]) == ["imported data"]
    expected = ["imported data, particles 1000", "imported data, particles 3000"]
    assert list_group_names(runs) == expected


def test_experiment_name_overrides_particle_count():
    runs = [
        make_imported(4.1, 1000, experiment="A"),
        make_imported(4.4, 3000, experiment="A"),
        make_imported(4.6, 1000, experiment="B"),
    ]
    assert list_group_names(runs) == ["experiment A", "experiment B"]


def test_frames_per_cycle_separates_groups():
    assert len(list_group_names(make_runs("frames_per_cycle", (1, 8)))) == 2


def test_link_range_does_not_separate_groups():
    run = make_summary(4.4)
    linked = replace(run, settings=replace(run.settings, link_range=3.0))
    assert list_group_names([make_summary(4.6), linked]) == ["simulation"]


def test_copy_of_run_does_not_narrow_interval():
    run, copy = make_summary(4.4), make_summary(4.4, name="copy")
    single, study = compare_runs([run]), compare_runs([run, copy])
    assert study.groups[0].statistics.points == single.groups[0].statistics.points
    assert [duplicate.source.name for duplicate in study.duplicates] == ["copy"]


def test_lifespans_are_not_pooled_across_strides_without_frame_rate():
    runs = [make_summary(gamma, {}) for gamma in GAMMAS]
    assert "linked_share" in compare_runs(runs).groups[0].statistics.points
    runs[2] = replace(runs[2], stride=5)
    assert "linked_share" not in compare_runs(runs).groups[0].statistics.points


def test_solid_fraction_without_crystallites_is_not_pooled_with_new_one():
    def make_run(gamma, crystallites):
        run = make_summary(gamma)
        means = run.statistics.means | {"solid_fraction": Estimate.from_error(0.2, 0.01)}
        statistics = replace(run.statistics, means=means, crystallites=crystallites)
        return replace(run, statistics=statistics)

    crystallites = make_small_analysis().summary.statistics.crystallites
    (group,) = compare_runs([make_run(4.4, None), make_run(4.6, crystallites)]).groups
    assert group.statistics.points["solid_fraction"].x == (4.6,)
