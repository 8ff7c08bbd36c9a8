"""The findings and warnings of one run."""

from collections.abc import Iterator

from quasi2d.analysis.results.analysis import Analysis
from quasi2d.analysis.results.study import is_drifting, is_ramp
from quasi2d.analysis.results.summary import Summary
from quasi2d.analysis.statistics import NOT_ENOUGH_DATA, QUANTITIES, RunStatistics
from quasi2d.report.findings import phrases
from quasi2d.report.findings.crystals import describe_crystals
from quasi2d.report.findings.phrases import LabeledFinding
from quasi2d.report.findings.ramp import describe_ramp

CLUSTER_FINDINGS_TITLE = f"Clusters as defined by {phrases.PAPER_CITATION}"


def format_run_findings(analysis: Analysis) -> dict[str, str]:
    """Describe the user's data: whether it has a crystal, of which kind, and for how long.

    Parameters
    ----------
    analysis
        The analyzed run.

    Returns
    -------
    dict
        One phrase per label, in display order. Results that do not apply are omitted.
    """
    if not _has_order(analysis):
        return {"crystal": "none, since no particle is surrounded by others"}
    if is_ramp(analysis.summary):
        return dict(describe_ramp(analysis.summary))
    findings = dict(describe_crystals(analysis))
    if not analysis.summary.source.snapshots and analysis.frames["tracked"].any():
        steady_state = analysis.summary.statistics.steady
        findings["steady state"] = f"{steady_state.verdict}: {steady_state.reason}"
    return findings


def format_cluster_findings(analysis: Analysis) -> dict[str, str]:
    """Describe the paper's clusters, with their shuffled controls and the paper's values.

    Parameters
    ----------
    analysis
        The analyzed run.

    Returns
    -------
    dict
        One phrase per label, in display order. Results that do not apply are omitted.
    """
    if not _has_order(analysis):
        return {"clusters": "none: no particle is surrounded by others"}
    if is_ramp(analysis.summary):
        return {"clusters": "listed in the tables, but not pooled, since Γ changes"}
    methods = [
        f"{role.replace('_', ' ')} {name}" for role, name in analysis.summary.plugins.items()
    ]
    return dict(
        [
            *([("custom", ", ".join(methods))] if methods else []),
            *_describe_order(analysis),
            *_describe_clusters(analysis),
            *_describe_tracks(analysis),
        ]
    )


def generate_run_warnings(summary: Summary) -> Iterator[str]:
    """Yield the caveats of one run.

    Parameters
    ----------
    summary
        The summary of the run.

    Yields
    ------
    str
        A warning if the run is not shown to be steady, then each of `summary.notes`.
    """
    steady_state = summary.statistics.steady
    is_time_series = summary.statistics.frames > 1 and not summary.source.snapshots
    if is_drifting(summary):
        yield f"This run is not steady. {steady_state.reason}"
    elif steady_state.verdict == "too short" and is_time_series:
        yield steady_state.reason
    yield from summary.notes


def _has_order(analysis: Analysis) -> bool:
    return analysis.summary.spacing is not None and bool(
        analysis.frames["mean_order"].notna().any()
    )


def _make_estimate_lookup(statistics: RunStatistics) -> phrases.EstimateLookup:
    return lambda name: QUANTITIES[name].get_estimate(statistics)


def _describe_order(analysis: Analysis) -> Iterator[LabeledFinding]:
    """Yield the findings on the symmetry and the bond order."""
    summary, frames = analysis.summary, analysis.frames
    symbol = f"Q{summary.symmetry}"
    if "symmetry" in frames and frames["symmetry"].nunique() > 1:
        counts, symbol = frames["symmetry"].value_counts().items(), "Q"
        parts = (f"{symmetry}-fold in {count:,}" for symmetry, count in counts)
        yield "symmetry", f"from each snapshot's data: {', '.join(parts)}"
    elif summary.mean_fourfold is not None:
        means = f"⟨|Q4|⟩ = {summary.mean_fourfold:.3f}, ⟨|Q6|⟩ = {summary.mean_sixfold:.3f}"
        yield "symmetry", f"{summary.symmetry}-fold, {_describe_symmetry_origin(summary)} ({means})"

    get_estimate = _make_estimate_lookup(summary.statistics)
    mean_order = get_estimate("mean_order") or (
        f"{frames['mean_order'].mean():.4f} (too few frames for an interval)"
    )
    ordered_fraction = frames["ordered_fraction"].mean()
    yield "order", f"⟨|{symbol}|⟩ = {mean_order}; {ordered_fraction:.1%} ordered"
    if undefined_count := frames["undefined"].sum():
        fraction = undefined_count / frames["particles"].sum()
        yield "no order", f"{undefined_count:,} particles ({fraction:.1%}), at boundaries and holes"


def _describe_symmetry_origin(summary: Summary) -> str:
    if summary.settings.symmetry is not None:
        return "as requested"
    return "from the data" if summary.source.symmetry is None else "from the file's metadata"


def _describe_clusters(analysis: Analysis) -> Iterator[LabeledFinding]:
    """Yield the findings on the count, the sizes and the contacts of the clusters."""
    frames, clusters, statistics = analysis.frames, analysis.clusters, analysis.summary.statistics
    if clusters.empty:
        yield "clusters", "none"
        return
    yield "clusters", f"{frames['clusters'].mean():,.1f} per frame"
    mean_coherence = clusters.loc[clusters["cluster"] == 0, "coherence"].mean()
    yield (
        "largest",
        (
            f"{frames['largest'].mean():,.0f} particles and coherence {mean_coherence:.2f} on "
            "average (1 is a single crystal, 0 no common orientation)"
        ),
    )
    largest = clusters.nlargest(1, "size").to_dict("records")[0]
    yield (
        "maximum",
        (
            f"{largest['size']:,} particles in one cluster, in frame {largest['frame']}, with "
            f"coherence {largest['coherence']:.2f}"
        ),
    )
    if (agreement := frames["agreement"].mean()) < 1:
        yield "restarts", f"agree on {agreement:.1%} of the bonded particles"
    yield from _describe_sizes(statistics)
    yield "contacts", phrases.format_degree_exponent(_make_estimate_lookup(statistics))


def _describe_sizes(statistics: RunStatistics) -> Iterator[LabeledFinding]:
    """Yield the fit of the size distribution, its quality and its control."""
    fit, get_estimate = statistics.sizes.accepted_fit, _make_estimate_lookup(statistics)
    if fit is None:
        yield "sizes", statistics.sizes.describe_missing_fit()
    else:
        yield "sizes", f"{phrases.format_size_exponent(get_estimate)}; n* {fit.describe_cutoff()}"
    if (finite := statistics.sizes_without_largest) and finite.fit:
        yield "finite sizes", f"without each frame's largest, {phrases.format_size_fit(finite)}"
    if fit is None:
        return
    shuffled = statistics.shuffled_sizes
    control = phrases.format_size_fit(shuffled) if shuffled else NOT_ENOUGH_DATA
    yield "size control", f"with the order shuffled, {control}"


def _describe_tracks(analysis: Analysis) -> Iterator[LabeledFinding]:
    """Yield the findings on the tracks, the lifespans and the steady state."""
    summary, link_counts = analysis.summary, analysis.tracks["links"].to_numpy()
    if summary.source.snapshots or not analysis.frames["tracked"].any():
        yield "tracks", "none: there are no consecutive frames"
        return
    linked_count, max_frame_count = (link_counts > 0).sum(), link_counts.max(initial=0) + 1
    yield (
        "tracks",
        (
            f"{linked_count:,} with a link; the longest spans {max_frame_count:,} of "
            f"{len(analysis.frames):,} frames"
        ),
    )
    if (fraction := analysis.linked_share(50)) is not None:
        yield "linked", f"{fraction:.1%} of the clusters of 50 or more continue in the next frame"

    get_estimate = _make_estimate_lookup(summary.statistics)
    yield "lifespans", phrases.format_lifespan_exponent(get_estimate)
    if linked_fraction := get_estimate("linked_share"):
        yield "persistence", phrases.format_linked_fraction(linked_fraction)
        control = NOT_ENOUGH_DATA
        if control_fraction := get_estimate("shuffled_linked_share"):
            control = phrases.format_linked_fraction(control_fraction)
        if control_eta := get_estimate("shuffled_eta"):
            control += f"; η = {control_eta}"
        yield "time control", f"with the frames shuffled, {control}"
