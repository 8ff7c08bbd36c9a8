"""Running the validation suites in parallel, and judging the claims on their results."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from functools import partial

from quasi2d.core.validators import require_integer
from quasi2d.runtime.executors import open_local_executor
from quasi2d.runtime.paths import PathLike
from quasi2d.runtime.progress import ProgressCallback, ignore_progress
from quasi2d.validation import entropy, imaging, null_models, physics, recovery, surrogates
from quasi2d.validation.claims import ClaimResults, Evidence, judge_claims, read_evidence
from quasi2d.validation.method import liquids
from quasi2d.validation.result import Check, ValidationResult

type Suite = Callable[[], list[ValidationResult]]


@dataclass(frozen=True, slots=True, eq=False)
class Validation:
    """The checks of quasi2d itself, and the verdicts on the paper.

    Attributes
    ----------
    sections
        The results of all suites.
    claims
        The verdict on each claim of the paper.
    quick
        Whether the suites used small samples.
    """

    sections: Sequence[ValidationResult]
    claims: ClaimResults
    quick: bool

    @property
    def checks(self) -> list[Check]:
        """The checks of all suites."""
        return [*section.checks for section in self.sections]

    @property
    def failures(self) -> list[Check]:
        """The checks that fail. Verdicts on the paper are not checks."""
        return [check for check in self.checks if not check.holds]


def validate(
    sweep: PathLike | None = None,
    *,
    gamma_c: float | None = None,
    quick: bool = False,
    workers: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Validation:
    """Run every validation suite, and judge the paper's claims.

    This starts processes, so a script must call it under `if __name__ == "__main__":`.

    Parameters
    ----------
    sweep
        A directory of runs analyzed at several Γ. By default, the packaged study.
    gamma_c
        The critical acceleration Γc, in units of g. By default it is estimated from the runs.
    quick
        Use small samples and wider bounds.
    workers
        The number of processes; by default one per core. With 1, no process is started.
    progress
        Called with the number of completed suites and their total.

    Returns
    -------
    Validation
        The checks and the verdicts.

    Raises
    ------
    InputError
        If `workers` or `gamma_c` is invalid, or `sweep` has no readable run that records its Γ.
    """
    if workers is not None:
        require_integer("workers", workers, 1)
    evidence = read_evidence(sweep, gamma_c)
    suites = [*build_check_suites(quick=quick), *build_claim_suites(evidence, quick=quick)]
    return run_validation(evidence, suites, quick=quick, workers=workers, progress=progress)


def run_validation(
    evidence: Evidence,
    suites: Sequence[Suite],
    *,
    quick: bool,
    workers: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Validation:
    """Run `suites`, which must be picklable, and judge the claims on `evidence` and on them."""
    worker_count = min(workers or os.process_cpu_count() or 1, len(suites))
    results = _run_suites(suites, worker_count, progress)
    evidence = evidence.add_measurements(
        {**result.measured for result in results},
        {**result.measured_by_case for result in results},
    )
    return Validation(results, judge_claims(evidence), quick)


def build_check_suites(*, quick: bool) -> list[Suite]:
    """Return the suites that only check quasi2d, in report order."""
    return [
        partial(physics.sections, quick=quick),
        partial(recovery.sections, quick=quick),
        partial(imaging.sections, quick=quick),
    ]


def build_claim_suites(evidence: Evidence, *, quick: bool) -> list[Suite]:
    """Return the suites on the paper's method and claims, in report order."""
    return [
        partial(_run_method_suites, quick=quick),
        partial(liquids.sections, quick=quick),
        partial(entropy.run_suite, evidence, quick=quick),
    ]


def _run_method_suites(*, quick: bool) -> list[ValidationResult]:
    """Run the null model and surrogate suites in one process, to share their simulated frames."""
    return [*null_models.sections(quick=quick), *surrogates.sections(quick=quick)]


def _run_suites(
    suites: Sequence[Suite], worker_count: int, progress: ProgressCallback
) -> list[ValidationResult]:
    """Return the concatenated results of `suites`, in order."""
    progress(0, len(suites))
    if worker_count == 1:
        results = []
        for completed_count, suite in enumerate(suites, 1):
            results += suite()
            progress(completed_count, len(suites))
        return results
    with open_local_executor(worker_count) as executor:
        futures = [executor.submit(suite) for suite in suites]
        for completed_count, future in enumerate(as_completed(futures), 1):
            future.result()  # Raise a suite's exception without waiting for the others.
            progress(completed_count, len(suites))
    return [*future.result() for future in futures]
