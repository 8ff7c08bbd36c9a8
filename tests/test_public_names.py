"""Every import path that a released manual shows still resolves."""

import dataclasses
import pkgutil
from pathlib import Path

import pytest

PUBLIC_NAMES = (Path(__file__).parent / "data" / "public-names.txt").read_text().split()


@pytest.mark.parametrize("path", PUBLIC_NAMES)
def test_documented_name_resolves(path):
    parent_path, _, name = path.rpartition(".")
    parent = pkgutil.resolve_name(parent_path or path)
    if dataclasses.is_dataclass(parent):
        assert name in {*dir(parent), *(field.name for field in dataclasses.fields(parent))}
    else:
        assert pkgutil.resolve_name(path) is not None
