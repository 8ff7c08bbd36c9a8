"""Distinction between the formats that use a zip container."""

import zipfile
from pathlib import Path

from quasi2d.core.errors import InputError
from quasi2d.formats.errors import translate_read_errors


def is_npz_archive(path: Path) -> bool:
    """Return True for a NumPy archive and False for a workbook; reject any other zip file."""
    with translate_read_errors(str(path), ".npz or .xlsx"), zipfile.ZipFile(path) as archive:
        member_names = archive.namelist()
    if {"[Content_Types].xml", "mimetype"} & set(member_names):
        return False
    if not all(name.endswith(".npy") for name in member_names):
        raise InputError(f"{path} is a zip archive. Extract it first.")
    return True
