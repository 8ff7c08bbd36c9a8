"""`quasi2d validate`."""

from pathlib import Path

from quasi2d.cli.findings import print_findings
from quasi2d.cli.options import Flag, get_command_line
from quasi2d.core.errors import Quasi2DError
lazy from quasi2d.cli.progress import show_progress
lazy from quasi2d.runtime.output import reserve_output
lazy from quasi2d.validation import report, runner


def validate(
    *,
    out: Path,
    sweep: Path | None = None,
    gamma_c: float | None = None,
    quick: Flag = False,
    workers: int | None = None,
    overwrite: Flag = False,
) -> None:
    """Check quasi2d against ground truth, and judge the paper's claims.

    The exit status depends on quasi2d's own checks only, not on the verdicts.

    Parameters
    ----------
    out
        The output directory for report.html and claims.json.
    sweep
        A directory of runs analysed at several Γ, simulated or experimental, to judge the claims
        on. By default, the study that is packaged with quasi2d.
    gamma_c
        The Γc from which ε is computed. By default it is estimated from the runs.
    quick
        Use small samples, and finish within two minutes.
    workers
        The number of processes; by default one per core.
    overwrite
        Replace an existing result.
    """
    with reserve_output(out, report.VALIDATION_OUTPUT, overwrite=overwrite):
        with show_progress("Validating") as progress:
            validation = runner.validate(
                sweep, gamma_c=gamma_c, quick=quick, workers=workers, progress=progress
            )
        print_findings(
            report.format_validation_findings(validation), validation.claims.evidence.warnings
        )
        path = report.write_validation(validation, out, command=get_command_line())
    print(f"Wrote {out}. Open {out / path.name}")
    if validation.failures:
        names = "; ".join(check.name for check in validation.failures)
        raise Quasi2DError(f"These checks fail: {names}. The report has their values.")
