"""The vibrated box, planted synthetic data and the camera model."""

lazy from quasi2d.simulate.model.settings import Apparatus, Schedule, VibratedBox
lazy from quasi2d.simulate.model.state import State
lazy from quasi2d.simulate.recording.recorder import record
lazy from quasi2d.simulate.simulation import Simulation
lazy from quasi2d.simulate.synthetic.camera import film
lazy from quasi2d.simulate.synthetic.camera_settings import Camera
lazy from quasi2d.simulate.synthetic.export import write_synthetic
lazy from quasi2d.simulate.synthetic.settings import Planting
lazy from quasi2d.simulate.synthetic.trajectory import SyntheticTrajectory, plant

__all__ = [
    "Apparatus",
    "Camera",
    "Planting",
    "Schedule",
    "Simulation",
    "State",
    "SyntheticTrajectory",
    "VibratedBox",
    "film",
    "plant",
    "record",
    "write_synthetic",
]
