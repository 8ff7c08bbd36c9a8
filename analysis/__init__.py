"""Analysis of positions: tessellation, bond order, clusters, tracking and statistics."""

lazy from quasi2d.analysis.clustering.clusters import (
    Clusters,
    build_clusters,
    build_frame_network,
    cluster_frame,
    find_clusters,
    restore_clusters,
)
lazy from quasi2d.analysis.clustering.contacts import cluster_contacts
lazy from quasi2d.analysis.clustering.graphs import cluster_graph, particle_graph, write_graphml
lazy from quasi2d.analysis.clustering.modularity import Communities, find_communities
lazy from quasi2d.analysis.clustering.network import Network, build_network
lazy from quasi2d.analysis.clustering.null_models import NullExpectation, WeightedLinks
lazy from quasi2d.analysis.clustering.plugins import Plugins
lazy from quasi2d.analysis.clustering.properties import (
    ClusterProperties,
    measure_clusters,
    measure_crystallites,
)
lazy from quasi2d.analysis.dynamics.api import compute_density_structure_factor, compute_msd
lazy from quasi2d.analysis.dynamics.summary import Dynamics, OrderRelaxation, PhaseDynamics
lazy from quasi2d.analysis.geometry.voronoi import Tessellation, tessellate
lazy from quasi2d.analysis.pipeline.analyze import analyze
lazy from quasi2d.analysis.results.analysis import Analysis
lazy from quasi2d.analysis.results.summary import Summary
lazy from quasi2d.analysis.settings import AnalysisSettings
lazy from quasi2d.analysis.structure.crystallites import Crystallites, find_crystallites
lazy from quasi2d.analysis.structure.order import BondOrder, bond_order
lazy from quasi2d.analysis.structure.symmetry import survey
lazy from quasi2d.analysis.tracking.overlaps import Overlaps, cluster_overlaps

__all__ = [
    "Analysis",
    "AnalysisSettings",
    "BondOrder",
    "ClusterProperties",
    "Clusters",
    "Communities",
    "Crystallites",
    "Dynamics",
    "Network",
    "NullExpectation",
    "OrderRelaxation",
    "Overlaps",
    "PhaseDynamics",
    "Plugins",
    "Summary",
    "Tessellation",
    "WeightedLinks",
    "analyze",
    "bond_order",
    "build_clusters",
    "build_frame_network",
    "build_network",
    "cluster_contacts",
    "cluster_frame",
    "cluster_graph",
    "cluster_overlaps",
    "compute_density_structure_factor",
    "compute_msd",
    "find_clusters",
    "find_communities",
    "find_crystallites",
    "measure_clusters",
    "measure_crystallites",
    "particle_graph",
    "restore_clusters",
    "survey",
    "tessellate",
    "write_graphml",
]
