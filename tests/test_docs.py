"""The manual's links resolve, and its examples run as written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from quasi2d.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# These install, need a camera or a cluster, or take many minutes. Their options are still parsed.
SKIPPED_EXAMPLE = re.compile(r"\.venv/|trackpy\.batch|SLURM|dask|sweep --(?!.*--side)|2d validate")

# The examples of these pages simulate or validate at length, so they run with the slow tests.
SLOW_PAGES = {
    "tutorials/video.md",
    "README.md",
    "how-to/dynamics.md",
    "how-to/figures.md",
    "how-to/sweep.md",
    "results/physics-checks.md",
    "results/study.md",
}


def get_page_name(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def iter_examples(page):
    """Yield the language and text of each Python block and each shell command."""
    for language, text in CODE_BLOCK.findall(page.read_text()):
        if language == "python":
            yield language, text
        elif language == "sh":
            yield from ((language, line) for line in text.replace("\\\n", "").splitlines())


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def build_statements(page):
    return [
        text if language == "python" else f"subprocess.run({text!r}, shell=True, check=True)"
        for language, text in iter_examples(page)
        if not SKIPPED_EXAMPLE.search(text)
    ]


def run_script(text, directory):
    (directory / "page.py").write_text(text)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    command = [sys.executable, "page.py"]
    result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_links_resolve_to_files_and_headings():
    links = [
        *((page, link) for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()))
        for page in PAGES
    ]
    assert len(links) > len(PAGES)
    broken_links = []
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in find_anchors(target)):
            broken_links.append(f"{get_page_name(page)}: {link}")
    assert broken_links == []


def test_every_command_parses():
    commands = [
        shlex.split(text, comments=True)
        for page in PAGES
        for language, text in iter_examples(page)
        if language == "sh" and text.startswith("quasi2d ")
    ]
    assert len(commands) > 10
    for _, name, *arguments in commands:
        function, *_ = app.parse_args([name, *arguments])
        assert function is app[name].default_command


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] if get_page_name(page) in SLOW_PAGES else [])
        for page in filter(build_statements, PAGES)
    ],
    ids=get_page_name,
)
def test_examples_run_and_print_documented_output(page, tmp_path):
    (tmp_path / "validation").symlink_to(ROOT / "validation")
    output = run_script("\n".join(["import subprocess", *build_statements(page)]), tmp_path)
    for language, expected in CODE_BLOCK.findall(page.read_text()):
        if language == "text":
            assert expected.partition("  …")[0] in output


@pytest.mark.slow
def test_ramp_example_draws_figure(tmp_path):
    run_script((ROOT / "examples" / "ramp.py").read_text(), tmp_path)
    assert (tmp_path / "ramp.png").stat().st_size > 10_000
