"""The output mechanism, on files of arbitrary content."""

import json
import os
from contextvars import Context
from pathlib import Path

import pytest

from quasi2d import InputError
from quasi2d.runtime import executors
from quasi2d.runtime.inputs import identify_files
from quasi2d.runtime.manifest import get_manifest_path
from quasi2d.runtime.output import open_output, open_output_file
from quasi2d.runtime.ownership import OutputSpec

SPEC = OutputSpec("done.txt")


def write_output(directory, names, text="old", **options):
    with open_output(directory, SPEC, **options) as staging:
        for name in (*names, SPEC.marker):
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def read_files(directory):
    files = (path for path in directory.rglob("[!.]*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_text() for path in files}


def test_overwrite_removes_only_unchanged_files_of_earlier_output(tmp_path):
    write_output(tmp_path, ["a", "sub/stale", "edited"])
    (tmp_path / "edited").write_text("OLD")
    (tmp_path / "sub/mine").write_text("mine")
    write_output(tmp_path, ["a"], "new", overwrite=True)
    expected = {"a": "new", "done.txt": "new", "edited": "OLD", "sub/mine": "mine"}
    assert read_files(tmp_path) == expected


@pytest.mark.parametrize("name", ["a", "b", "done.txt", "sub"])
def test_collision_with_foreign_file_changes_nothing(tmp_path, name):
    write_output(tmp_path, ["a"])
    (tmp_path / name).write_text("mine")
    before = read_files(tmp_path)
    with pytest.raises(InputError, match=name):
        write_output(tmp_path, ["a", "b", "sub/c"], "new", overwrite=True)
    assert read_files(tmp_path) == before


@pytest.mark.parametrize("create_link", [os.symlink, os.link])
def test_input_is_protected_through_link(tmp_path, create_link):
    write_output(tmp_path / "out", ["a"])
    create_link(tmp_path / "out/a", tmp_path / "link")
    with pytest.raises(InputError, match="replace its input"):
        write_output(tmp_path / "out", [], overwrite=True, inputs=identify_files(tmp_path / "link"))
    assert (tmp_path / "out/a").exists()


def test_manifest_cannot_list_file_outside_its_directory(tmp_path):
    write_output(tmp_path / "out", ["a"])
    (outside_path := tmp_path / "a").write_text("old")
    manifest_path = get_manifest_path(tmp_path / "out/done.txt")
    document = json.loads(manifest_path.read_text())
    document["sha256"]["../a"] = document["sha256"]["a"]
    manifest_path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="never replaced"):
        write_output(tmp_path / "out", ["a"], overwrite=True)
    assert outside_path.exists()


def test_failed_block_leaves_no_directory(tmp_path):
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / "a/b", SPEC):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("step_count", range(7))
def test_output_interrupted_at_any_step_can_be_overwritten(tmp_path, monkeypatch, step_count):
    write_output(tmp_path, ["a", "stale"])
    steps = iter(range(step_count))

    def make_failing(method):
        def call_or_fail(path, *arguments, **options):
            if path.suffix != ".quasi2d-lock" and next(steps, None) is None:
                raise KeyboardInterrupt
            return method(path, *arguments, **options)

        return call_or_fail

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", make_failing(Path.unlink))
        patch.setattr(Path, "replace", make_failing(Path.replace))
        with pytest.raises(KeyboardInterrupt):
            write_output(tmp_path, ["a"], "new", overwrite=True)
    assert step_count == 0 or not (tmp_path / "done.txt").exists()
    write_output(tmp_path, ["a"], "last", overwrite=True)
    assert read_files(tmp_path) == {"a": "last", "done.txt": "last"}


def test_files_with_different_stems_are_written_concurrently(tmp_path):
    def write_file(name):
        with open_output_file(tmp_path / name) as path:
            path.write_text(name)

    with open_output_file(tmp_path / "a.csv") as path:
        path.write_text("a.csv")
        Context().run(write_file, "b.csv")
    assert read_files(tmp_path) == {"a.csv": "a.csv", "b.csv": "b.csv"}


def test_local_executor_limits_worker_count_on_windows(monkeypatch):
    def create_pool(worker_count, *_):
        assert worker_count == 61
        raise InterruptedError

    monkeypatch.setattr(executors, "ProcessPoolExecutor", create_pool)
    monkeypatch.setattr(executors.sys, "platform", "win32")
    with pytest.raises(InterruptedError), executors.open_local_executor(128):
        pass
