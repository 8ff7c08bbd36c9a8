from pathlib import Path

import pytest
from hypothesis import settings

from quasi2d.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_data_directory():
    """The directory of public position files, which is not part of the project."""
    directory = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip(f"the reference position files are not at {directory}")
    return directory


@pytest.fixture
def run_cli(capsys):
    """Run the command line in this process; return its exit status, stdout and stderr."""

    def run_command(*arguments):
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as exit_request:
            status = exit_request.code
        return status, *capsys.readouterr()

    return run_command
