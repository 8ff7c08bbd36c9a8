"""The grid of a sweep: its text form, its names and seeds, and its limits."""

import re
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quasi2d import AnalysisSettings, InputError, Schedule
from quasi2d.simulate import Apparatus
from quasi2d.sweep import SweepPlan
from quasi2d.sweep.variations import parse_gammas, parse_variations

PLAN = SweepPlan(gammas=[4, 6], replicas=2, apparatus=Apparatus(side=12))


def get_boxes(plan, **changes):
    return {run.name: run.box for run in replace(plan, **changes).list_runs()}


def test_parse_gammas_accepts_ranges_and_lists():
    assert parse_gammas("4:5:3, 5.5") == [4, 4.5, 5, 5.5]
    names = list(get_boxes(PLAN, gammas=parse_gammas("4.1:5.6:16,4.3"), replicas=1))
    assert (len(names), names[2]) == (16, "gamma-4.3-0")


@pytest.mark.parametrize("text", ["", "4:5", "4:5:0.1", "4:5:1", "a", "4:5:999999999999"])
def test_parse_gammas_rejects_invalid_text(text):
    with pytest.raises(InputError, match="START:STOP:COUNT"):
        parse_gammas(text)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["height=1.7:1.9:3,1.95"], {"height": [1.7, 1.8, 1.9, 1.95]}),
        (["plate-restitution = 0.7, none"], {"plate_restitution": [0.7, None]}),
        (["particles=100:200:4"], {"particles": [100, 133, 167, 200]}),
        (["boundary=walls", "boundary=periodic"], {"boundary": ["walls", "periodic"]}),
        (["threshold=run,0.5", "side=20"], {"threshold": ["run", 0.5], "side": [20]}),
    ],
)
def test_parse_variations_accepts_ranges_and_lists(texts, expected):
    assert parse_variations(texts) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("height", "NAME=A,B,C"),
        ("height=1.7,", "NAME=A,B,C"),
        ("height=1.7:1.9", "NAME=A,B,C"),
        ("height=1.7:1.9:999999999999", "NAME=A,B,C"),
        ("heigth=1.7", "Did you mean height"),
        ("gamma=4,5", "with `gamma`"),
        ("seed=1,2", "`replicas`"),
        ("restarts=1,2", "no quantity"),
        ("height=1.8,0.5", "height=0.5: height must be in"),
        ("height=1.8,nan", "finite"),
        ("particles=1:inf:3", "particles must be an integer"),
        ("particles=100.5", "particles must be an integer"),
        ("boundary=../x", "boundary must be one of"),
        ("neighbors=weighted,x", "neighbors must be one of"),
        ("side_y=12,none", "same box for side_y=12 and for side_y=none"),
    ],
)
def test_plan_rejects_invalid_variation(text, message):
    with pytest.raises(InputError, match=message):
        replace(PLAN, vary=parse_variations([text]))


@pytest.mark.parametrize("vary", [["height"], {"height": 1.8}, {"height": []}, {"height": "1.8"}])
def test_plan_rejects_variations_of_wrong_type(vary):
    with pytest.raises(InputError, match="vary must be"):
        replace(PLAN, vary=vary)


@pytest.mark.parametrize("name", [field.name for field in fields(Apparatus)])
def test_plan_varies_every_box_parameter(name):
    value = getattr(PLAN.apparatus, name)
    assert list(replace(PLAN, vary={name: [value]}).list_runs()[0].point) == [name]


def test_mixtures_have_portable_canonical_names():
    vary = parse_variations(["species=none,1:1:0.5+.5:1.25e-1:0.5,1:1e+0:0.5 0.5:0.125:0.5"])
    assert list(get_boxes(PLAN, gammas=[4], replicas=1, vary=vary)) == [
        "species-none_gamma-4-0",
        "species-1x1x0.5+0.5x0.125x0.5_gamma-4-0",
    ]


def test_plan_rejects_huge_grid_without_enumerating_it():
    vary = {name: np.linspace(0.1, 0.9, 10_000) for name in ("friction", "restitution", "gravity")}
    with pytest.raises(InputError, match="1 to 10000 runs, got 4000000000000: 2 values of Γ × "):
        replace(PLAN, vary=vary)


def test_seeds_differ_between_replicas_and_ignore_other_runs():
    boxes = get_boxes(PLAN)
    assert len({box.seed for box in boxes.values()}) == 4
    assert get_boxes(PLAN, gammas=[1, 6])["gamma-6-1"] == boxes["gamma-6-1"]
    reseeded = get_boxes(PLAN, settings=AnalysisSettings(seed=1))
    assert reseeded["gamma-6-1"].seed != boxes["gamma-6-1"].seed


@settings(max_examples=20, derandomize=True)
@given(
    st.lists(st.floats(1.5, 2), min_size=1, max_size=3),
    st.lists(st.integers(10, 14), min_size=1, max_size=3),
)
def test_runs_do_not_depend_on_rest_of_grid(heights, sides):
    boxes = get_boxes(PLAN, vary={"height": heights, "side": sides})
    subset = get_boxes(PLAN, vary={"side": np.array(sides[-1:], float), "height": heights[::-1]})
    assert subset.items() <= boxes.items()
    assert len({box.seed for box in boxes.values()}) == len(boxes)
    for name, box in boxes.items():
        values = re.fullmatch(r"height-(.+)_side-(.+)_gamma-(.+)-[01]", name).groups()
        assert tuple(map(float, values)) == (box.height, box.side, box.gamma)


def test_analysis_variation_keeps_runs():
    plan = replace(PLAN, vary={"neighbors": ["weighted", "voronoi"], "overlap": [0.5, 0.1]})
    assert plan.list_runs() == PLAN.list_runs()
    assert plan.list_analyses() == {
        "analysis": AnalysisSettings(),
        "analysis_overlap-0.1": AnalysisSettings(overlap=0.1),
        "analysis_neighbors-voronoi": AnalysisSettings(neighbors="voronoi"),
        "analysis_neighbors-voronoi_overlap-0.1": AnalysisSettings(
            neighbors="voronoi", overlap=0.1
        ),
    }


@pytest.mark.parametrize(
    "changes",
    [{"max_warmup": 10**6}, {"vary": {"overlap": [0.1, 0.5]}}, {"vary": {"threshold": ["run"]}}],
)
def test_plan_requires_trajectories_to_read_runs_again(changes):
    with pytest.raises(InputError, match="`keep_trajectories=False`"):
        replace(PLAN, keep_trajectories=False, **changes)


def test_plan_rejects_max_warmup_below_one_extension():
    with pytest.raises(InputError, match=r"max_warmup must be an integer in \[200, "):
        replace(PLAN, schedule=Schedule(warmup=100, frames=40), max_warmup=199)
