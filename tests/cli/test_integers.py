import pytest


@pytest.mark.parametrize("arguments", [("--frames", "2.6"), ("--frames=2.6",), ("--seed", "5e-1")])
def test_integer_option_rejects_fraction(arguments, run_cli, tmp_path):
    status, _, error = run_cli("synthesize", "--out", tmp_path / "a.gsd", *arguments)
    assert status == 1
    assert "must be an integer" in error


def test_config_file_rejects_fraction_for_integer_option(run_cli, tmp_path):
    (config := tmp_path / "run.toml").write_text("[simulate]\nframes = 2.6\ngamma = 4.5\n")
    _, _, error = run_cli("simulate", "--out", tmp_path / "a.gsd", "--config", config)
    assert "--frames must be an integer, got 2.6" in error
