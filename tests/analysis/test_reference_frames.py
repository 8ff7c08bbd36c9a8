"""Single-frame analysis of published experiments, and of a table computed with other tools."""

import gsd.hoomd
import numpy as np
import pandas as pd
import pytest
from references.point_sets import compute_qhull_cells

from quasi2d import Box, Frame
from quasi2d.analysis.clustering.clusters import cluster_frame
from quasi2d.analysis.geometry.voronoi import tessellate
from quasi2d.analysis.settings import AnalysisSettings
from quasi2d.analysis.structure.order import bond_order
from quasi2d.analysis.structure.symmetry import survey

FOURFOLD = AnalysisSettings(symmetry=4)


def read_bilayer_frame(data, name, index):
    with gsd.hoomd.open(data / "bilayer" / name) as file:
        snapshot = file[index]
    lx, ly = snapshot.configuration.box[:2].tolist()
    positions = snapshot.particles.position[:, :2].astype(float)
    return Frame(positions, box=Box(lx, ly, origin=(-lx / 2, -ly / 2)))


def read_positions(path, scale=(1, 1)):
    return [rows[["x", "y"]].to_numpy() * scale for _, rows in pd.read_csv(path).groupby("frame")]


def compute_max_edge_length(clusters):
    tessellation = clusters.tessellation
    bonds = np.diff(tessellation.positions[clusters.network.links], axis=1)[:, 0]
    return np.hypot(*bonds.T).max() / tessellation.spacing


def test_cluster_frame_matches_bilayer_reference_table(reference_data_directory):
    for row in pd.read_csv(reference_data_directory / "bilayer" / "expected.csv").itertuples():
        clusters = cluster_frame(
            read_bilayer_frame(reference_data_directory, row.file, row.frame), FOURFOLD
        )
        tessellation, network = clusters.tessellation, clusters.network
        assert (len(tessellation), tessellation.undefined_count) == (row.particles, 0)
        assert (len(clusters), clusters.largest) == (row.clusters, row.largest)
        assert network.order.mean == pytest.approx(row.mean_order, abs=1e-5)
        assert network.ordered_fraction == pytest.approx(row.ordered_fraction, abs=1e-5)
        # freud, which made this column, loses edges of about 1e-5 spacings; see the next test.
        if tessellation.edge_lengths.min() > 2e-5 * tessellation.spacing:
            unweighted_mean = bond_order(tessellation, 4, "voronoi").mean
            assert unweighted_mean == pytest.approx(row.mean_order_unweighted, abs=1e-5)


def test_voronoi_rule_keeps_very_short_edge_like_qhull(reference_data_directory):
    frame = read_bilayer_frame(reference_data_directory, "gamma-4.5.gsd", 1)
    tessellation = tessellate(frame.positions, frame.box)
    assert tessellation.edge_lengths.min() < 2e-5 * tessellation.spacing
    center = frame.positions[tessellation.pairs[tessellation.edge_lengths.argmin(), 0]]
    patch = np.flatnonzero(np.hypot(*(frame.positions - center).T) < 8)
    is_inner = np.hypot(*(frame.positions[patch] - center).T) < 3
    expected = compute_qhull_cells(frame.positions[patch]).compute_order(4, weighted=False)[
        is_inner
    ]
    assert bond_order(tessellation, 4, "voronoi").values[patch[is_inner]] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("path", "scale", "is_anisotropic"),
    [
        ("colloid-clusters/positions.csv", (1, 1), False),
        ("hydrogel/tracks.csv", (1, 4 / 3), False),
        ("hydrogel/tracks.csv", (1, 1), True),
    ],
)
def test_survey_and_network_handle_hexagonal_experiments(
    reference_data_directory, path, scale, is_anisotropic
):
    frames = read_positions(reference_data_directory / path, scale)
    estimate = survey(map(tessellate, frames))
    assert (estimate.symmetry, estimate.is_anisotropic) == (6, is_anisotropic)
    for positions in frames:
        assert (
            compute_max_edge_length(cluster_frame(Frame(positions), AnalysisSettings(symmetry=6)))
            <= 3
        )


def test_largest_fourfold_cluster_matches_published_label(
    reference_data_directory,
):
    table = pd.read_csv(reference_data_directory / "colloid-square-hex" / "features_1.csv")
    table = table[table.image_name == "square_1.png"]
    clusters = cluster_frame(Frame(table[["center_x", "center_y"]].to_numpy()))
    in_patch, in_largest = (table["gt"] == 5).to_numpy(), clusters.labels == 0
    assert clusters.network.order.symmetry == 4
    assert in_largest[in_patch].mean() >= 0.9
    assert in_patch[in_largest].mean() >= 0.6
    assert compute_max_edge_length(clusters) <= 3
