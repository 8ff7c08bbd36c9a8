"""The closed-loop suite passes, and its checks fail when the locator is faulty."""

import pytest
from references.images import make_lattice

from quasi2d import locate_particles, read
from quasi2d.validation import imaging


@pytest.mark.slow
def test_quick_suite_passes_and_shows_hidden_backlit_spheres():
    (result,) = imaging.sections(quick=True)
    assert [check.name for check in result.checks if not check.holds] == []
    recalls = result.tables["camera_crystallites"].rows.set_index("lighting")["recall"]
    assert recalls["backlit"] < 0.8


@pytest.mark.parametrize(
    ("corrupt_table", "expected"),
    [
        (lambda table: table, set()),
        (lambda table: table.iloc[3:], {"Recall"}),
        (lambda table: table.assign(x=table["x"] + 0.5), {"RMS"}),
    ],
)
def test_checks_detect_locator_fault(monkeypatch, corrupt_table, expected):
    def locate_with_fault(images, workers):
        return corrupt_table(locate_particles(images, workers=workers))

    monkeypatch.setattr(imaging, "locate_particles", locate_with_fault)
    table = imaging.compare_cameras(read([make_lattice(12, 1)]), imaging.CAMERAS[:2])
    failures = [check.name for check in imaging.check_cameras(table) if not check.holds]
    assert {name.split()[0].strip(",") for name in failures} == expected
