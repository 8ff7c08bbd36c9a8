"""Package a study into validation/study/, and regenerate the manual's tables and images."""

import argparse
import sys
from pathlib import Path

from quasi2d.core.errors import Quasi2DError
from quasi2d.validation.documentation.manual import regenerate_manual
from quasi2d.validation.documentation.packaging import package_study


def main() -> None:
    """Parse the command line, and run it in the repository that is the working directory."""
    parser = argparse.ArgumentParser(
        "python -m quasi2d.validation.documentation", description=__doc__
    )
    parser.add_argument(
        "sweeps", nargs="*", type=Path, help="directories whose summaries replace the packaged ones"
    )
    parser.add_argument(
        "--skip-checks",
        action="store_true",
        help="do not run the physics, recovery and imaging suites, and keep their tables",
    )
    parser.add_argument("--quick", action="store_true", help="simulate small samples, for a trial")
    arguments, root = parser.parse_args(), Path.cwd()
    study_directory = root / "validation" / "study"
    if not (study_directory.is_dir() and (root / "docs" / "results").is_dir()):
        parser.error(f"{root} is not the root of the quasi2d repository")
    try:
        if arguments.sweeps:
            paths = package_study(arguments.sweeps, study_directory)
            print(f"Packaged {len(paths)} summaries in {study_directory}.")
        validation, kept_names = regenerate_manual(
            root, skip_checks=arguments.skip_checks, quick=arguments.quick
        )
    except Quasi2DError as error:
        sys.exit(str(error))
    claims = validation.claims
    print(claims.evidence.description, claims.format_verdict_counts(), sep="\n")
    for warning in claims.evidence.warnings:
        print(f"Warning: {warning}")
    if kept_names:
        print(f"Not regenerated: {', '.join(kept_names)}.")
    if validation.failures:
        sys.exit(f"These checks fail: {'; '.join(check.name for check in validation.failures)}.")


if __name__ == "__main__":
    main()
