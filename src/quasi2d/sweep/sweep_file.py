"""`sweep.json`, which keeps runs with other settings out of a sweep's directory."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from quasi2d.analysis.results.directory import REPORT_FILE
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.core.errors import InputError
from quasi2d.formats.parameter_migrations import upgrade_simulation_parameters
from quasi2d.runtime.atomic import replace_file_atomically
from quasi2d.runtime.stored_formats import JsonObject, StoredFormat
from quasi2d.simulate.model.settings import resolve_parameters
from quasi2d.simulate.recording.checkpoint import require_same_settings
from quasi2d.sweep.plan import SweepPlan
from quasi2d.sweep.variations import GridPoint, normalize_value

SWEEP_FILE, RUN_TABLE_FILE, RUNS_DIRECTORY = "sweep.json", "runs.csv", "runs"


def _migrate_version_1(document: JsonObject) -> JsonObject:
    """Add the later parameters, and the list of boxes. Version 1 varied only Γ."""
    settings = upgrade_simulation_parameters(document["settings"])
    return {**document, "settings": settings, "boxes": [{"point": {}, "differences": {}}]}


# `settings` are those of the first box. Each of `boxes` has its varied values as `point`, and its
# `differences` from `settings`, which include the parameters that follow from the varied ones.
SWEEP_FORMAT = StoredFormat("sweep file", (_migrate_version_1,))


@dataclass(frozen=True, slots=True)
class _StoredBox:
    point: GridPoint
    settings: JsonObject


def validate_sweep_directory(plan: SweepPlan, directory: Path) -> list[GridPoint]:
    """Return the grid points of the sweep in `directory`, followed by the new ones of `plan`.

    Raises
    ------
    InputError
        If `directory` holds another result, or runs that the settings of `plan` would not give.
    """
    points = plan.list_box_points()
    if not (directory / SWEEP_FILE).exists():
        _require_absent(directory, RUNS_DIRECTORY, "figures", REPORT_FILE)
        return points
    boxes = _read_boxes(directory / SWEEP_FILE)
    for box in boxes:
        if box.point.keys() != points[0].keys():
            stored_names, names = (" and ".join(["Γ", *point]) for point in (box.point, points[0]))
            raise InputError(
                f"{directory} holds a sweep of {stored_names}, not of {names}. Name the same box "
                "parameters in `vary`, or choose another `out`."
            )
        require_same_settings(box.settings, _get_settings(plan, box.point), directory)
    return list(dict.fromkeys([*(box.point for box in boxes), *points]))


def write_sweep_file(plan: SweepPlan, points: Sequence[GridPoint], directory: Path) -> None:
    """Store the settings of `plan` at each of `points`."""
    settings = _get_settings(plan, points[0])
    boxes = [
        {
            "point": dict(point),
            "differences": {
                name: value
                for name, value in _get_settings(plan, point).items()
                if value != settings[name]
            },
        }
        for point in points
    ]
    document = {"format_version": SWEEP_FORMAT.version, "settings": settings, "boxes": boxes}
    with replace_file_atomically(directory / SWEEP_FILE) as temporary_path:
        temporary_path.write_text(json.dumps(document, indent=1), encoding="utf-8")


def _get_settings(plan: SweepPlan, point: GridPoint) -> dict[str, Any]:
    """Return the settings that all runs at `point` have in common, as JSON values."""
    run = plan.create_run(point, 0.0, 0)
    parameters = asdict(resolve_parameters(run.box))
    del parameters["gamma"]
    return dict(json.loads(json.dumps(parameters | asdict(run.schedule) | asdict(plan.settings))))


def _read_boxes(path: Path) -> list[_StoredBox]:
    damage_error = InputError(f"{path} is damaged. Choose another `out`.")
    try:
        stored_document = json.loads(path.read_bytes())
    except ValueError:
        raise damage_error from None
    document = SWEEP_FORMAT.migrate(stored_document, path)
    try:
        boxes = [
            _StoredBox(
                frozendict({name: normalize_value(item) for name, item in box["point"].items()}),
                # An analysis setting that is newer than the file has its default.
                {**asdict(AnalysisSettings()), **document["settings"], **box["differences"]},
            )
            for box in document["boxes"]
        ]
    except KeyError, TypeError, AttributeError:
        raise damage_error from None
    if not boxes:
        raise damage_error
    return boxes


def _require_absent(directory: Path, *names: str) -> None:
    for name in names:
        if (directory / name).exists():
            raise InputError(
                f"{directory / name} exists and is not part of a sweep. Move it, or choose another "
                "`out`."
            )
