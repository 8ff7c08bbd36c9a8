"""The version check and the chain of migrations."""

import pytest

from quasi2d import InputError
from quasi2d.runtime.stored_formats import StoredFormat

FORMAT = StoredFormat(
    "example",
    (lambda old: old | {"width": 2 * old["radius"]}, lambda old: old | {"area": old["width"] ** 2}),
)


@pytest.mark.parametrize(
    "document",
    [{"format_version": 1, "radius": 3}, {"format_version": 2, "radius": 3, "width": 6}],
)
def test_migrations_start_at_stored_version(document):
    expected = {"format_version": 3, "radius": 3, "width": 6, "area": 36}
    assert FORMAT.migrate(document, "a.json") == expected


def test_newer_version_is_rejected():
    with pytest.raises(InputError, match=r"a\.json was written by a newer quasi2d"):
        FORMAT.migrate({"format_version": 4}, "a.json")


@pytest.mark.parametrize(
    "document", [[], {}, {"format_version": "1"}, {"format_version": 0}, {"format_version": 1}]
)
def test_damaged_document_is_rejected(document):
    with pytest.raises(InputError, match=r"a\.json is damaged"):
        FORMAT.migrate(document, "a.json")
