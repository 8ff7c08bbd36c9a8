"""The plots of the reports. Each takes `ax=None`, returns its axes, and sets no global state."""

lazy from quasi2d.analysis.results.study import Study, compare_runs
lazy from quasi2d.figures.frame.camera_image import CameraImage, read_image
lazy from quasi2d.figures.frame.crystal_maps import (
    plot_crystallite_orientation,
    plot_crystallites,
    plot_defects,
    plot_local_density,
)
lazy from quasi2d.figures.frame.maps import (
    plot_cluster_network,
    plot_clusters,
    plot_links,
    plot_order,
    plot_orientation,
)
lazy from quasi2d.figures.frame.scene import Scene, scene_of
lazy from quasi2d.figures.frame.tracking_steps import (
    plot_projection,
    plot_tracked_frame,
    plot_tracking_step,
    tracking_example,
)
lazy from quasi2d.figures.run.correlations import (
    plot_autocorrelation,
    plot_order_series,
    plot_orientational_correlation,
    plot_pair_correlation,
    plot_structure_factor,
)
lazy from quasi2d.figures.run.distributions import (
    plot_contact_distribution,
    plot_degree_by_size,
    plot_degree_distribution,
    plot_exponent_by_lower_limit,
    plot_size_distribution,
)
lazy from quasi2d.figures.run.dynamics import (
    plot_density_structure_factor,
    plot_msd,
    plot_order_correlation,
    plot_order_relaxation,
    plot_self_scattering,
    plot_velocity_distribution,
)
lazy from quasi2d.figures.run.hysteresis import plot_hysteresis
lazy from quasi2d.figures.run.lifespans import plot_lifespan_spread, plot_lifespans
lazy from quasi2d.figures.run.time_series import plot_crystal_fractions, plot_temperatures
lazy from quasi2d.figures.study.finite_size import plot_finite_size
lazy from quasi2d.figures.study.onset import plot_onset
lazy from quasi2d.figures.study.phase_diagram import plot_phase_diagram
lazy from quasi2d.figures.study.trends import (
    plot_against_epsilon,
    plot_against_gamma,
    plot_entropy,
    plot_entropy_slope,
    plot_scaling,
    plot_transition,
)

__all__ = [
    "CameraImage",
    "Scene",
    "Study",
    "compare_runs",
    "plot_against_epsilon",
    "plot_against_gamma",
    "plot_autocorrelation",
    "plot_cluster_network",
    "plot_clusters",
    "plot_contact_distribution",
    "plot_crystal_fractions",
    "plot_crystallite_orientation",
    "plot_crystallites",
    "plot_defects",
    "plot_degree_by_size",
    "plot_degree_distribution",
    "plot_density_structure_factor",
    "plot_entropy",
    "plot_entropy_slope",
    "plot_exponent_by_lower_limit",
    "plot_finite_size",
    "plot_hysteresis",
    "plot_lifespan_spread",
    "plot_lifespans",
    "plot_links",
    "plot_local_density",
    "plot_msd",
    "plot_onset",
    "plot_order",
    "plot_order_correlation",
    "plot_order_relaxation",
    "plot_order_series",
    "plot_orientation",
    "plot_orientational_correlation",
    "plot_pair_correlation",
    "plot_phase_diagram",
    "plot_projection",
    "plot_scaling",
    "plot_self_scattering",
    "plot_size_distribution",
    "plot_structure_factor",
    "plot_temperatures",
    "plot_tracked_frame",
    "plot_tracking_step",
    "plot_transition",
    "plot_velocity_distribution",
    "read_image",
    "scene_of",
    "tracking_example",
]
