"""Simulate vibrated granular layers; find, track and measure their ordered clusters."""

# Lazy, so that `quasi2d --help` loads neither numba nor pandas.
lazy from quasi2d.analysis import (
    Analysis,
    AnalysisSettings,
    Summary,
    analyze,
    compute_density_structure_factor,
    compute_msd,
    find_crystallites,
)
lazy from quasi2d.core.box import Box
lazy from quasi2d.core.errors import InputError, Quasi2DError
lazy from quasi2d.core.frames import Frame, Trajectory
lazy from quasi2d.formats.options import ReadOptions
lazy from quasi2d.formats.reading import read
lazy from quasi2d.imaging import (
    LocateSettings,
    RenderSettings,
    locate_particles,
    read_images,
    render_frames,
)
lazy from quasi2d.runtime.version import __version__
lazy from quasi2d.scoring import score_clusters, score_positions, score_result, score_tracks
lazy from quasi2d.simulate import Schedule, Simulation, VibratedBox, record

__all__ = [
    "Analysis",
    "AnalysisSettings",
    "Box",
    "Frame",
    "InputError",
    "LocateSettings",
    "Quasi2DError",
    "ReadOptions",
    "RenderSettings",
    "Schedule",
    "Simulation",
    "Summary",
    "Trajectory",
    "VibratedBox",
    "__version__",
    "analyze",
    "compute_density_structure_factor",
    "compute_msd",
    "find_crystallites",
    "locate_particles",
    "read",
    "read_images",
    "record",
    "render_frames",
    "score_clusters",
    "score_positions",
    "score_result",
    "score_tracks",
]
