"""A user's own methods beside the built-in ones, on planted crystallites and on surrogates."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from quasi2d.analysis.clustering.clusters import Clusters
from quasi2d.analysis.clustering.network import DEFAULT_SETTINGS, build_network
from quasi2d.analysis.clustering.plugins import NO_PLUGINS, ClusterFinder, Plugins
from quasi2d.analysis.geometry.voronoi import tessellate
from quasi2d.analysis.settings import AnalysisSettings, NullModel
from quasi2d.analysis.structure.crystallites import find_crystallites
from quasi2d.core.arrays import Ints
from quasi2d.core.errors import InputError
from quasi2d.core.frames import Frame, FrameList
from quasi2d.core.validators import raise_invalid_value
from quasi2d.report.document import ReportTable
from quasi2d.simulate import Planting, plant
from quasi2d.validation.method.surrogate_data import generate_random_points
from quasi2d.validation.method.variants import NamedRuns, RunSample, sample_runs
from quasi2d.validation.recovery.crystallites import BASE_PLANTING
from quasi2d.validation.recovery.trial import MIN_SCORED_SIZE, run_trial
from quasi2d.validation.result import ValidationResult
from quasi2d.validation.surrogates import RANDOM_POINTS, REAL_FRAMES, SHUFFLED_ORDER

CRYSTALLITES = "crystallites"
SCORE_COLUMNS = ("recall", "precision", "rand_index", "links_found", "false_links")

type Method = tuple[AnalysisSettings, Plugins]


def compare_methods(
    methods: Mapping[str, Plugins | ClusterFinder],
    runs: NamedRuns | None = None,
    settings: AnalysisSettings = DEFAULT_SETTINGS,
    *,
    planting: Planting | None = None,
    quick: bool = False,
) -> ValidationResult:
    """Score a user's methods beside the crystallites and the clusters of each null model.

    Parameters
    ----------
    methods
        By name, a cluster finder, or `Plugins` with any of the three replaceable steps.
    runs
        Trajectories by name, to compare with their surrogates: uniform random points, and the
        order shuffled among the particles. By default the planted frames.
    settings
        The settings of every method. The built-in clusters replace `null`.
    planting
        The planted data. By default square blobs of 10 to 500 particles with thermal noise 0.05.
    quick
        Plant 6 frames by default instead of 60, and use 50,000 positions of each run instead of
        500,000.

    Returns
    -------
    ValidationResult
        The table `method_recovery`, with one row per method, and `method_surrogates`, with one
        row per run, method and surrogate.

    Raises
    ------
    InputError
        If `methods` is not a non-empty mapping or reuses a built-in name, a function returns the
        wrong shape or NaN, or a run cannot be read.
    """
    all_methods = _list_methods(methods, settings)
    truth = plant(planting or replace(BASE_PLANTING, frames=6 if quick else 60))
    observed = FrameList(list(truth), truth.source)
    runs = {"planted": observed} if runs is None else runs
    samples = sample_runs(runs, settings, 50_000 if quick else 500_000)
    recovery_rows, surrogate_rows = [], []
    for name, (method_settings, plugins) in all_methods.items():
        trial = run_trial(
            truth,
            observed,
            replace(method_settings, sampled_frames=1),
            plugins,
            score_crystallites=name == CRYSTALLITES,
        )
        scores = trial.compute_scores()
        recovery_rows.append({"method": name} | {key: scores[key] for key in SCORE_COLUMNS})
        surrogate_rows += [
            {
                "data": sample.name,
                "method": name,
                "surrogate": surrogate,
                **_summarize(sizes, sample),
            }
            for sample in samples
            for surrogate, sizes in _find_surrogate_sizes(
                sample, name, method_settings, plugins
            ).items()
        ]
    recovery = pd.DataFrame(recovery_rows)
    findings = [
        f"{row['method']}: recall {row['recall']:.2f}, precision {row['precision']:.2f}, and "
        f"{row['links_found']:.0%} of the track links."
        for row in recovery.to_dict("records")
    ]
    tables = {
        "method_recovery": ReportTable(
            f"Planted crystallites of {MIN_SCORED_SIZE} particles or more.", recovery
        ),
        "method_surrogates": ReportTable(
            "The fractions of the particles in any cluster and in one of at least "
            f"{MIN_SCORED_SIZE}, and the mean size of a frame's largest cluster.",
            pd.DataFrame(surrogate_rows),
        ),
    }
    return ValidationResult("Comparison of methods", findings, tables=tables)


def _list_methods(
    methods: Mapping[str, Plugins | ClusterFinder], settings: AnalysisSettings
) -> dict[str, Method]:
    """Return the user's methods, followed by the built-in ones."""
    if not isinstance(methods, Mapping) or not methods:
        raise_invalid_value("methods", methods, 'a mapping such as {"mine": find_labels}')
    built_in: dict[str, Method] = {CRYSTALLITES: (settings, NO_PLUGINS)}
    for null in get_args(NullModel):
        built_in[null] = replace(settings, null=null, backend="quasi2d"), NO_PLUGINS
    if reused := sorted(methods.keys() & built_in.keys()):
        raise InputError(f"methods has the built-in name {reused[0]!r}. Rename it.", "methods")
    return {
        name: (settings, method if isinstance(method, Plugins) else Plugins(cluster_finder=method))
        for name, method in methods.items()
    } | built_in


def _find_surrogate_sizes(
    sample: RunSample, name: str, settings: AnalysisSettings, plugins: Plugins
) -> dict[str, list[Ints]]:
    """Return each frame's cluster sizes by surrogate. Every method gets the same surrogates."""
    settings = replace(sample.settings, null=settings.null, backend=settings.backend)
    rng = np.random.default_rng(settings.seed)
    random_frames = [generate_random_points(rng, frame) for frame in sample.frames]

    def find_sizes(frame: Frame) -> Ints:
        if name == CRYSTALLITES:
            return find_crystallites(frame, misorientation=settings.misorientation).sizes
        return plugins.cluster_frame(frame, settings).sizes

    def cluster_shuffled(frame: Frame) -> Clusters:
        cells = tessellate(frame.positions, frame.box)
        order = plugins.compute_order(cells, settings).shuffle(rng)
        return plugins.find_clusters(build_network(cells, order, settings), settings)

    sizes = {
        REAL_FRAMES: list(map(find_sizes, sample.frames)),
        RANDOM_POINTS: list(map(find_sizes, random_frames)),
    }
    if name != CRYSTALLITES:  # they depend on the positions alone
        sizes[SHUFFLED_ORDER] = [cluster_shuffled(frame).sizes for frame in sample.frames]
    return sizes


def _summarize(sizes_by_frame: list[Ints], sample: RunSample) -> dict[str, float]:
    """Return the columns of `method_surrogates` that describe the cluster sizes."""
    sizes, particle_count = np.concatenate(sizes_by_frame), sum(map(len, sample.frames))
    return {
        "clustered_fraction": sizes.sum() / particle_count,
        "large_fraction": sizes[sizes >= MIN_SCORED_SIZE].sum() / particle_count,
        "largest": float(np.mean([values.max(initial=0) for values in sizes_by_frame])),
    }
