import numpy as np
import pytest
from references.scenes import make_diffusing_gas

from quasi2d import AnalysisSettings, analyze, figures


@pytest.mark.parametrize("overlap", [0.5, 0.05])
def test_last_step_retains_exactly_the_tracked_links(overlap):
    settings = AnalysisSettings(symmetry=4, overlap=overlap)
    analysis = analyze(make_diffusing_gas(frame_count=2, particle_count=800), settings)
    earlier, later = (figures.scene_of(analysis, frame) for frame in analysis.samples)
    example = figures.tracking_example(earlier, later)
    links, track = example.links, analysis.clusters.set_index(["frame", "cluster"])["track"]
    same_track = track[0][links["earlier"]].to_numpy() == track[1][links["later"]].to_numpy()
    assert same_track.any()
    assert not same_track.all()
    assert np.array_equal(links["forward"], same_track)
    same_color = links["earlier"].map(example.earlier_colors) == links["later"].map(
        example.later_colors
    )
    assert np.array_equal(same_color, same_track)
