import numpy as np

from quasi2d.analysis.tracking.tracker import Tracker


def test_tracker_records_lengths_and_censoring():
    tracker = Tracker()
    frames = [
        (10, [30, 5], None),
        (11, [8, 32], [-1, 0]),
        (12, [10], [0]),
        (20, [7], None),
        (21, [], []),
    ]
    tracks = [
        tracker.add(
            number, np.array(sizes), None if predecessors is None else np.array(predecessors, int)
        ).tolist()
        for number, sizes, predecessors in frames
    ]
    assert tracks == [[0, 1], [2, 0], [2], [3], []]
    assert tracker.to_table(seconds_per_frame=0.5).to_numpy().tolist() == [
        [0, 10, 11, 1, 0.5, 31, False, True],
        [1, 10, 10, 0, 0.0, 5, False, True],
        [2, 11, 12, 1, 0.5, 9, True, False],
        [3, 20, 20, 0, 0.0, 7, False, True],
    ]
