"""Property: a command changes no input and no foreign file, however its paths are spelled."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from output_files import (
    PLANTING_OPTIONS,
    SIMULATION_OPTIONS,
    skip_report_figures,
    snapshot_files,
    write_positions,
)
from summaries import make_small_analysis

from quasi2d.cli import main
from quasi2d.report import ReportPage, write_page
from quasi2d.runtime.manifest import MANIFEST_SUFFIX
from quasi2d.validation.result import Check, ValidationResult

# Each is formatted with a path relative to the working directory, which is also the home directory.
SPELLINGS = ("{}", "./{}", "~/{}", "{root}/{}", "d/../{}", "alias/{}")
FOREIGN_NAMES = """
    summary.json frames.csv particles.parquet annotated.gsd clusters.graphml report.html
    figures/runs.csv figures/fig4a-sizes.png g.csv g.labels.csv g.tracks.csv a.gsd
    a.gsd.checkpoint.npz notes.txt .result.lock .unfinished-notes claims.json checks.csv
    v.positions.csv l.detections.png positions.parquet positions.detections.png
    sweep.json runs.csv above/summary.json below/frames.csv
""".split()  # noqa: SIM905
POSITION_FILES = ("p.csv", "d/annotated.gsd", "d/particles.parquet", "d/g.csv", "d/a.gsd")
DATA_SET_FILES = ("d/g.csv", "d/g.clusters.csv", "p.csv")
IMAGE_FILES = ("d/v.tif", "d/l.detections.png", "d/positions.detections.png")
RENDERED_FILES = ("p.csv", "d/v.positions.csv", "d/v.tif")
# The arguments before the input, the possible inputs, and the output.
COMMANDS = {
    "analyze": (("analyze", "--graphml"), POSITION_FILES, "d"),
    "analyze images": (("analyze",), IMAGE_FILES, "d"),
    "render": (("render", "--pixels", "8"), RENDERED_FILES, "d/v.tif"),
    "locate": (("locate",), IMAGE_FILES, "d/l.csv"),
    "report": (("report",), ("d/summary.json",), "d"),
    "synthesize": (("synthesize", "--source"), DATA_SET_FILES, "d/g.csv"),
    "score": (("score", "p.csv"), DATA_SET_FILES, "d/g.csv"),
    "simulate": (
        ("simulate", *SIMULATION_OPTIONS, "--start-from"),
        ("d/a.gsd", "s.gsd"),
        "d/a.gsd",
    ),
}


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    """A directory in which `d` holds an output of each command."""
    root = tmp_path_factory.mktemp("template")
    write_positions(root / "p.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        skip_report_figures(patch)
        for command in (
            ("analyze", "p.csv", "--out", "d", "--per-particle", "--annotated-gsd"),
            ("render", "p.csv", "--pixels", 8, "--frames", ":2", "--out", "d/v.tif"),
            ("locate", "d/v.tif", "--out", "d/l.csv"),
            ("locate", "d/v.tif", "--out", "d/positions.parquet"),
            ("synthesize", *PLANTING_OPTIONS, "--out", "d/g.csv"),
            ("simulate", *SIMULATION_OPTIONS, "--out", "d/a.gsd"),
            ("simulate", *SIMULATION_OPTIONS, "--out", "s.gsd"),
        ):
            main(list(map(str, command)))
    return root


def prepare_directory(root, template_directory, data, patch):
    """Fill `root` with earlier outputs and foreign files. Return the paths of the latter."""
    shutil.copytree(template_directory, root, dirs_exist_ok=True)
    (root / "alias").symlink_to(root)
    patch.chdir(root)
    patch.setenv("HOME", str(root))
    skip_report_figures(patch)
    candidates = list(FOREIGN_NAMES)
    if data.draw(st.booleans(), label="without manifests"):
        for path in (root / "d").glob(f"*{MANIFEST_SUFFIX}"):
            path.unlink()
        # Without a manifest, a figure that the report links to counts as the report's.
        candidates.remove("figures/runs.csv")
    names = data.draw(st.sets(st.sampled_from(candidates), max_size=3), label="foreign files")
    for name in names:
        (root / "d" / name).parent.mkdir(exist_ok=True)
        (root / "d" / name).write_text('<a href="figures/fig4a-sizes.png">mine</a>')
    return [root / "d" / name for name in names]


def draw_spelling(data, root, name):
    return data.draw(st.sampled_from(SPELLINGS), label="spelling").format(name, root=root)


def check_files_unchanged(run_cli, root, arguments, protected_paths):
    before = snapshot_files(root)
    status, _, stderr = run_cli(*arguments)
    after = snapshot_files(root)
    assert status in (0, 1), stderr
    assert [path for path in protected_paths if after.get(path) != before[path]] == []


@pytest.mark.parametrize("command", COMMANDS)
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_command_changes_no_input_or_foreign_file(
    run_cli, template_directory, tmp_path_factory, command, data
):
    root = tmp_path_factory.mktemp("example")
    prefix, input_names, output_name = COMMANDS[command]
    with pytest.MonkeyPatch.context() as patch:
        foreign_paths = prepare_directory(root, template_directory, data, patch)
        input_name = source = data.draw(st.sampled_from(input_names), label="input")
        if input_names in (POSITION_FILES, DATA_SET_FILES, IMAGE_FILES, RENDERED_FILES):
            match data.draw(
                st.sampled_from(["path", "glob", "symlink", "hard link"]), label="reference"
            ):
                case "glob":
                    source = f"{input_name[:-1]}?"
                case "symlink":
                    Path(source := "link").symlink_to(input_name)
                case "hard link":
                    os.link(input_name, source := "link")
        arguments = [*prefix, draw_spelling(data, root, source)]
        arguments += ["--out", draw_spelling(data, root, output_name), "--overwrite"]
        check_files_unchanged(run_cli, root, arguments, [root / input_name, *foreign_paths])


@pytest.fixture(scope="module")
def first_outputs():
    """The directory of each command's first run, by its arguments."""
    return {}


def skip_computation(patch):
    """Replace the slow part of `demo` and `validate`, and keep all of their writing."""
    analysis = make_small_analysis()
    source = replace(analysis.summary.source, gamma=2.0)
    analysis = replace(analysis, summary=replace(analysis.summary, source=source))
    patch.setattr("quasi2d.cli.demo._run_demo", lambda _: (analysis, analysis))
    patch.setattr(
        "quasi2d.cli.demo.write_demo_report",
        lambda below, above, directory, command: write_page(ReportPage("Demo", [], []), directory),
    )
    result = ValidationResult("A suite", checks=[Check("one", 1, 0, 2)])
    patch.setattr("quasi2d.validation.runner._run_suites", lambda *_: [result])


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ("demo", "--overwrite"),
        ("validate", "--overwrite"),
        ("sweep", *SIMULATION_OPTIONS, "--workers", 1),
    ],
    ids=lambda arguments: arguments[0],
)
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_repeated_command_changes_no_foreign_file(
    run_cli, tmp_path_factory, first_outputs, arguments, data
):
    root = tmp_path_factory.mktemp("example")
    with pytest.MonkeyPatch.context() as patch:
        skip_computation(patch)
        skip_report_figures(patch)
        if arguments not in first_outputs:
            first_outputs[arguments] = template = tmp_path_factory.mktemp("first")
            patch.chdir(template)
            assert run_cli(*arguments, "--out", "d")[0] == 0
        foreign_paths = prepare_directory(root, first_outputs[arguments], data, patch)
        out = draw_spelling(data, root, "d")
        check_files_unchanged(run_cli, root, [*arguments, "--out", out], foreign_paths)
