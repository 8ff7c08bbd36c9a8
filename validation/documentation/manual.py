"""Replacing the generated blocks and images of the manual."""

import re
from collections.abc import Mapping
from pathlib import Path

from quasi2d.core.errors import Quasi2DError
from quasi2d.validation import runner
from quasi2d.validation.claims.cases import select_case_groups
from quasi2d.validation.claims.evidence import build_evidence, read_study
from quasi2d.validation.documentation import images, tables

CALIBRATION_PAGE = Path("docs", "results", "calibration.md")
"""`quasi2d.validation.calibration` regenerates this page, from runs of its own."""

GENERATED_BLOCK = re.compile(
    r"<!-- generated: (?P<name>\S+) -->\n(?P<text>.*?)<!-- /generated -->", re.DOTALL
)


def regenerate_manual(
    root: Path, *, skip_checks: bool = False, quick: bool = False
) -> tuple[runner.Validation, list[str]]:
    """Validate on the study packaged under `root`, and update that repository's manual.

    Returns the validation, and the names of the blocks that `skip_checks` left unchanged. Raises
    `Quasi2DError`, after updating the other blocks, if a full validation has no block of some name.
    """
    study = read_study(root / "validation" / "study")
    groups, evidence = select_case_groups(study), build_evidence(study)
    suites = [] if skip_checks else runner.build_check_suites(quick=quick)
    suites += runner.build_claim_suites(evidence, quick=quick)
    validation = runner.run_validation(evidence, suites, quick=quick)
    blocks = tables.build_study_blocks(groups, evidence.description)
    blocks |= tables.build_validation_blocks(validation)
    pages = [root / "README.md", *sorted(root.glob("docs/**/*.md"))]
    pages = [page for page in pages if page != root / CALIBRATION_PAGE]
    kept_names = [*replace_blocks(page, blocks) for page in pages]
    grids = images.build_study_grids(groups) | images.build_chance_grids(validation.sections)
    images.write_images(grids, root / "docs" / "images")
    if kept_names and not skip_checks:
        raise Quasi2DError(
            f"The manual has unknown generated blocks {kept_names}; expected some of {[*blocks]}."
        )
    return validation, kept_names


def replace_blocks(page: Path, blocks: Mapping[str, str]) -> list[str]:
    """Replace each generated block of `page` that is in `blocks`, and return the others' names."""

    def format_block(match: re.Match[str]) -> str:
        if (name := match["name"]) not in blocks:
            return match[0]
        return f"<!-- generated: {name} -->\n\n{blocks[name]}\n\n<!-- /generated -->"

    text = page.read_text()
    if (new_text := GENERATED_BLOCK.sub(format_block, text)) != text:
        page.write_text(new_text)
    return [name for name, _ in GENERATED_BLOCK.findall(text) if name not in blocks]
