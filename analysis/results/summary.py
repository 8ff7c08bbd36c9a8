"""`Summary` and its stored form, `summary.json`."""

import functools
import json
import math
from dataclasses import dataclass, field
from typing import Self

import cattrs
import numpy as np
from cattrs.preconf.json import JsonConverter, make_converter

from quasi2d.analysis.dynamics.summary import Dynamics
from quasi2d.analysis.results.crystal import CrystalSummary
from quasi2d.analysis.results.directory import SUMMARY_FILE
from quasi2d.analysis.results.unlisted_files import find_summary_file
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.statistics import Curve, RunStatistics
from quasi2d.core.errors import InputError
from quasi2d.core.frames import TrajectoryMetadata
from quasi2d.runtime.inputs import register_inputs
from quasi2d.runtime.output import open_output_file
from quasi2d.runtime.paths import PathLike, as_path
from quasi2d.runtime.stored_formats import JsonObject, StoredFormat
from quasi2d.runtime.version import __version__


def _add_missing_crystal(document: JsonObject) -> JsonObject:
    """Migrate from version 1, which has no crystallites and whose solid fraction is |Q| ≥ 0.7."""
    return {**document, "crystal": None}


# The keys are the field names of `Summary` and of its members, so a rename needs a migration.
SUMMARY_FORMAT = StoredFormat("analysis summary", (_add_missing_crystal,))


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """The provenance, fits and curves of one run: all that a comparison of runs needs.

    Attributes
    ----------
    format_version
        The format version of the entire stored result.
    version
        The version of quasi2d that analyzed the run.
    command
        The command line, or an empty string.
    source
        The metadata of the input.
    settings
        The requested settings.
    resolved
        The settings used: `symmetry` is set, and the threshold `run` is replaced by its value.
    notes
        Warnings about the input.
    spacing
        The median distance a between neighbors, in the unit of the positions.
    stride
        The difference of `Frame.clock` between consecutive frames.
    gaps
        The number of gaps in time, which no track crosses.
    seconds_per_frame
        The time between frames, or None if the frame rate is unknown.
    mean_fourfold, mean_sixfold
        ⟨|Q4|⟩ and ⟨|Q6|⟩ in the frames from which the symmetry is estimated.
    sampled_frames
        The number of frames in the shuffled controls and the correlation functions.
    statistics
        The distributions, and their fits with confidence intervals.
    order_series
        ⟨|Q|⟩ against the frame number, at up to 300 frames.
    pair_correlation
        g(r), with r in units of a.
    orientational_correlation
        ⟨Re(Qn Qm*)⟩ against r, in units of a.
    structure_factor
        The structure factor of |Q| against k·a.
    crystal
        The crystallites; None if the result was stored in format version 1.
    dynamics
        Motion, density structure factor and order relaxation; None in format version 1.
    plugins
        The name of each user-supplied method, by its parameter of `analyze`.
    """

    format_version: int = SUMMARY_FORMAT.version
    version: str = __version__
    command: str = ""
    source: TrajectoryMetadata
    settings: AnalysisSettings
    resolved: AnalysisSettings
    notes: tuple[str, ...]
    spacing: float | None
    stride: int
    gaps: int
    seconds_per_frame: float | None
    mean_fourfold: float | None
    mean_sixfold: float | None
    sampled_frames: int
    statistics: RunStatistics
    order_series: Curve
    pair_correlation: Curve
    orientational_correlation: Curve
    structure_factor: Curve
    crystal: CrystalSummary | None = None
    dynamics: Dynamics | None = None
    plugins: dict[str, str] = field(default_factory=dict)

    @property
    def gamma(self) -> float | None:
        """The dimensionless acceleration Γ, or None if it is unknown."""
        return self.source.gamma

    @property
    def symmetry(self) -> int:
        """The k of the bond order that was used."""
        assert self.resolved.symmetry is not None
        return self.resolved.symmetry

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the summary as JSON, with one line per field.

        Parameters
        ----------
        path
            The output file.
        overwrite
            Replace an existing file.

        Raises
        ------
        InputError
            If `path` exists and `overwrite` is false.
        """
        encode = json.JSONEncoder(ensure_ascii=False, default=np.generic.item).encode
        fields = _create_converter().unstructure(self)
        del fields["source"]["input_files"]
        lines = (f"{encode(name)}: {encode(value)}" for name, value in fields.items())
        text = "{\n" + ",\n".join(lines) + "\n}\n"
        with open_output_file(
            path,
            overwrite=overwrite,
            inputs=self.source.input_files,
            find_unlisted=find_summary_file,
        ) as temporary_path:
            temporary_path.write_text(text, errors="backslashreplace")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a stored summary.

        Parameters
        ----------
        path
            The directory of a result, or a summary file.

        Returns
        -------
        Summary
            The summary, migrated to the current format version.

        Raises
        ------
        InputError
            If the file is missing or damaged, or was written by a newer release.
        """
        path = as_path(path)
        file = path / SUMMARY_FILE if path.is_dir() else path
        if not file.is_file():
            raise InputError(f"{path} holds no finished analysis. Make one with `quasi2d analyze`.")
        register_inputs(file)
        damaged = InputError(
            f"{file} is damaged, or is not the summary of an analysis. Restore it, or analyze "
            "again into another directory."
        )
        try:
            document = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            raise damaged from error
        try:
            return _create_converter().structure(SUMMARY_FORMAT.migrate(document, file), cls)
        except cattrs.BaseValidationError as error:
            raise damaged from error


@functools.cache
def _create_converter() -> JsonConverter:
    converter = make_converter()
    # JSON has no infinity, but `source.parameters` may contain it.
    converter.register_unstructure_hook(float, lambda x: x if math.isfinite(x) else str(x))
    return converter
