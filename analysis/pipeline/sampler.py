"""The few frames of a run that are kept in memory after the frame loop."""

from dataclasses import dataclass, field

from quasi2d.analysis.pipeline.frame_loop import TrackedFrame
from quasi2d.analysis.pipeline.plan import AnalysisPlan
from quasi2d.core.frames import Frame

MAX_EXAMPLE_COUNT = 3


@dataclass(slots=True)
class FrameSampler:
    """Keeps the frames that `plan` selects.

    Attributes
    ----------
    control_frames
        Positions and boxes for the controls and the correlation functions, in time order.
    labeled_frames
        The first frames and, after `finish`, the last one, for figures.
    duplicate_examples
        The frame number and the two rows of the first few pairs of duplicate particles.
    """

    plan: AnalysisPlan
    control_frames: list[Frame] = field(default_factory=list)
    labeled_frames: list[Frame] = field(default_factory=list)
    duplicate_examples: list[tuple[int, int, int]] = field(default_factory=list)

    def add(self, tracked: TrackedFrame) -> None:
        """Keep the parts of the next frame that are needed later."""
        frame = tracked.result.frame
        if tracked.index in self.plan.sampled_indices:
            self.control_frames.append(Frame(frame.positions, box=frame.box))
        if tracked.index < self.plan.stored_frame_count:
            self.labeled_frames.append(tracked.to_labeled_frame())
        missing_count = MAX_EXAMPLE_COUNT - len(self.duplicate_examples)
        for pair in tracked.result.clusters.tessellation.duplicates[:missing_count]:
            first_row, second_row = sorted(pair if frame.rows is None else frame.rows[pair])
            self.duplicate_examples.append((frame.number, first_row, second_row))

    def finish(self, last: TrackedFrame) -> None:
        """Keep the last frame of the run."""
        self.labeled_frames.append(last.to_labeled_frame())
