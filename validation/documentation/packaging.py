"""Copying a study's summaries, compactly, into the directory that ships in the wheel."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from quasi2d.analysis.results.discovery import find_summaries
from quasi2d.analysis.results.study import compare_runs
from quasi2d.analysis.results.summary import Summary
from quasi2d.core.errors import InputError
from quasi2d.runtime.paths import PathLike
from quasi2d.validation.claims.cases import find_calibration, select_case_groups

VALUE_DIGITS, ERROR_DIGITS = 7, 3
# Parameters must keep their exact values, which identify the preset.
EXACT_KEYS = frozenset({"source", "settings", "resolved", "gamma"})


def package_study(sweeps: Iterable[PathLike], directory: Path) -> list[Path]:
    """Replace the JSON files in `directory` with the summaries under `sweeps`, and return them.

    Raises
    ------
    InputError
        If a run is not of a calibrated preset, or no claim would be judged on it. `directory` is
        then unchanged.
    """
    summaries = {path: Summary.load(path) for path in find_summaries(sweeps)}
    study = compare_runs(summaries.values())
    groups = select_case_groups(study) if study.groups else {}
    cases = {id(run): case for case, group in groups.items() for run in group.summaries}
    texts: dict[str, str] = {}
    replica_counts: Counter[str] = Counter()
    for path, run in summaries.items():
        if not (case := cases.get(id(run))) or not find_calibration(run):
            raise InputError(
                f"{path} is not part of the study: expected runs of the calibrated presets that "
                "differ only in Γ and the order rule."
            )
        stem = f"{case.calibration}-{case.order_rule}-{run.gamma:g}"
        replica_counts[stem] += 1
        name = f"{stem}-{replica_counts[stem]}" if replica_counts[stem] > 1 else stem
        document = _round_floats(json.loads(path.read_bytes()), VALUE_DIGITS)
        assert isinstance(document, dict)
        document["source"]["name"] = name
        texts[f"{name}.json"] = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    for path in directory.glob("*.json"):
        if path.name not in texts:
            path.unlink()
    for name, text in texts.items():
        (directory / name).write_text(f"{text}\n")
    return [directory / name for name in texts]


def _round_floats(value: object, digits: int) -> object:
    """Return the JSON `value` with floats rounded to `digits`, and standard errors to fewer."""
    if isinstance(value, dict):
        return {
            key: item
            if key in EXACT_KEYS
            else _round_floats(item, ERROR_DIGITS if key == "error" else digits)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_round_floats(item, digits) for item in value]
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value
