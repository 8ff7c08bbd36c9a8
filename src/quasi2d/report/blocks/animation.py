"""The animation of the tracked clusters in the stored frames of an analysis."""

import base64

import numpy as np
import pandas as pd

from quasi2d.analysis import Analysis
from quasi2d.core.frames import Frame
from quasi2d.figures.frame.scene import Scene, get_wrapped_positions
from quasi2d.figures.style import CONTROL_COLOR, FAINT_COLOR, PALETTE
from quasi2d.report.document import ReportAnimation

CANVAS_PIXELS = 1000
# Coordinates are 16-bit fixed point, so CANVAS_PIXELS * STEPS_PER_PIXEL must be below 2¹⁶.
STEPS_PER_PIXEL = 64
COLORS = (*PALETTE, CONTROL_COLOR, FAINT_COLOR)
UNTRACKED_COLOR_INDEX, UNCLUSTERED_COLOR_INDEX = len(PALETTE), len(PALETTE) + 1


def build_track_animation(
    analysis: Analysis,
    scene: Scene,
    title: str = "Tracked clusters.",
    *,
    crystallites: bool = False,
) -> ReportAnimation:
    """Return an animation of `analysis.samples` in the viewport of `scene`, colored by track."""
    view = scene.view
    pixels_per_unit = CANVAS_PIXELS / max(view.width, view.height)
    noun, track_label = (
        ("crystallite", "crystallite_track") if crystallites else ("cluster", "track")
    )
    linked_tracks = _select_linked_tracks(
        analysis.crystallite_tracks if crystallites else analysis.tracks
    )

    def encode_frame(frame: Frame) -> str:
        points = get_wrapped_positions(frame)
        is_visible = view.contains(points)
        x, y = points[is_visible].T
        canvas_y = y - view.y_min if scene.is_y_down else view.y_max - y
        steps = np.column_stack([x - view.x_min, canvas_y]) * pixels_per_unit * STEPS_PER_PIXEL
        ranks = linked_tracks.get_indexer(pd.Index(frame.labels[track_label][is_visible]))
        color_indices = np.where(ranks >= 0, ranks % len(PALETTE), UNTRACKED_COLOR_INDEX)
        color_indices[frame.labels[noun][is_visible] < 0] = UNCLUSTERED_COLOR_INDEX
        radii = scene.get_disc_radii(frame)[is_visible] * pixels_per_unit * STEPS_PER_PIXEL
        records = np.column_stack([steps, color_indices, radii.clip(max=0xFFFF)]).astype("<u2")
        return base64.b64encode(records.tobytes()).decode()

    payload = {
        "width": max(1, round(view.width * pixels_per_unit)),
        "height": max(1, round(view.height * pixels_per_unit)),
        "steps_per_pixel": STEPS_PER_PIXEL,
        "colors": COLORS,
        "frames": [
            {"number": int(frame.number), "particles": encode_frame(frame)}
            for frame in analysis.samples
        ],
    }
    caption = (
        f"The first {len(analysis.samples)} frames. Each track has one colour. Dark grey {noun}s "
        f"last one frame; light grey particles are in no {noun}."
    )
    return ReportAnimation(title, caption, payload)


def _select_linked_tracks(tracks: pd.DataFrame) -> pd.Index:
    """Return the tracks with at least one link, sorted by first frame, then by decreasing size."""
    linked = tracks[tracks["links"] > 0]
    linked = linked.sort_values(["first_frame", "mean_size"], ascending=[True, False])
    return linked.set_index("track").index
