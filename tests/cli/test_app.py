"""Behavior that all commands share: the TOML file, paths, and errors as one line."""

import shlex

import pytest

from quasi2d import Analysis, InputError, Schedule, read
from quasi2d.cli.app import app
from quasi2d.cli.messages import format_with_flags

SIMULATE = shlex.split("simulate --gamma 5 --side 8 --warmup 0 --frames 2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("height = 1.9", "under a line [simulate]"),
        ("[simulation]\nheight = 1.9", "'simulation' where a command's name should be"),
        ("[sweep]\nheight = 1.9", "no options for simulate"),
        ("[simulate]\nhieght = 1.9", "hieght"),
        ("[simulate\n", "box.toml is not valid TOML"),
    ],
)
def test_config_file_rejects_options_that_would_be_ignored(run_cli, tmp_path, text, message):
    (config := tmp_path / "box.toml").write_text(text)
    status, _, error = run_cli(*SIMULATE, "--config", config, "--out", tmp_path / "run.gsd")
    assert (status, error.count("\n")) == (1, 1)
    assert message in error


def test_config_file_with_bom_applies_to_one_call_only(run_cli, tmp_path):
    (config := tmp_path / "box.toml").write_bytes(b"\xef\xbb\xbf[simulate]\r\nheight = 1.9\r\n")
    run_cli(*SIMULATE, "--config", config, "--out", tmp_path / "high.gsd")
    run_cli(*SIMULATE, "--out", tmp_path / "default.gsd")
    runs = [read(tmp_path / name) for name in ("high.gsd", "default.gsd")]
    assert [run.source.parameters["height"] for run in runs] == [1.9, 1.88]


def test_paths_accept_tilde_spaces_and_accents(run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert run_cli(*SIMULATE, "--out=~/año 1/Γ.gsd")[0] == 0
    assert run_cli(*SIMULATE, "--start-from=~/año 1/Γ.gsd", "--out=~/later.gsd")[0] == 0
    assert run_cli("analyze", "~/año 1/Γ.gsd", "--out=~/found", "--no-report")[0] == 0
    assert len(Analysis.load("~/found").frames) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyse", "run.gsd"], "analyse"),
        (["simulate", "--out", "run.gsd"], "gamma"),
        ([*SIMULATE, "--config", "absent.toml"], "absent.toml"),
        ([*SIMULATE, "--out", f"{__file__}/run.gsd"], "test_app.py"),
    ],
)
def test_usage_error_is_one_line_that_names_the_argument(run_cli, arguments, message):
    status, _, error = run_cli(*arguments)
    assert (status, error.count("\n")) == (1, 1)
    assert message in error


def test_library_error_names_parameter_and_command_names_flag(run_cli, tmp_path):
    with pytest.raises(InputError, match=r"^cycles_per_frame must be .* got 0") as raised:
        Schedule(cycles_per_frame=0)
    assert raised.value.parameter == "cycles_per_frame"
    _, _, error = run_cli(*SIMULATE, "--cycles-per-frame", 0, "--out", tmp_path / "run.gsd")
    assert error.startswith("quasi2d: --cycles-per-frame must be")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Pass `overwrite=True`.", "Pass --overwrite."),
        ("Pass `report=False`, or set `grain_angle`.", "Pass --no-report, or set --grain-angle."),
        ("Pass `null='geographic'`.", "Pass --null geographic."),
        ("Call `read`.", "Call `read`."),
    ],
)
def test_quoted_parameters_become_flags(message, expected):
    assert format_with_flags(message, app["analyze"]) == expected
