"""The camera model: an experiment's detection errors, applied to any trajectory."""

from dataclasses import asdict, dataclass, replace
from typing import overload

import numpy as np

from quasi2d.core.arrays import AnyArray, Floats, Ints
from quasi2d.core.box import Box
from quasi2d.core.frames import Frame, FrameStream, Trajectory, TrajectoryMetadata
from quasi2d.core.validators import require_integer
from quasi2d.simulate.synthetic.camera_settings import Camera

# Makes the camera's random stream independent of the one that planted frames with the same seed.
CAMERA_STREAM = 1


@overload
def film(scene: Trajectory, camera: Camera, seed: int = 0) -> Trajectory: ...
@overload
def film(scene: FrameStream, camera: Camera, seed: int = 0) -> FrameStream: ...
def film(
    scene: Trajectory | FrameStream, camera: Camera, seed: int = 0
) -> Trajectory | FrameStream:
    """Apply a camera model to a trajectory.

    Labels follow their particles; those of a false detection are −1 (0 if unsigned, NaN if
    floating-point). The new label `source_row` is each detection's index in the source frame.
    Heights, identities, velocities, types and diameters are discarded.

    Parameters
    ----------
    scene
        The true positions.
    camera
        The errors to apply.
    seed
        Random seed.

    Returns
    -------
    Trajectory or FrameStream
        Of the same kind as `scene`, with frames generated on demand.

    Raises
    ------
    InputError
        If `seed` is not an integer in [0, 2⁶³).
    """
    require_integer("seed", seed, 0, 2**63 - 1)
    indices = np.arange(0, len(scene), camera.every)
    uniform_draws = _create_rng(seed, 0).random(len(indices))
    indices = indices[(uniform_draws >= camera.dropped) | (indices == 0)]
    source = replace(
        scene.source,
        understood={},
        row_count=None,
        type_names=(),
        length_unit=scene.source.length_unit if camera.pixels is None else "px",
        parameters={**scene.source.parameters, "camera": asdict(camera) | {"seed": int(seed)}},
    )
    if isinstance(scene, Trajectory):
        return _FilmedTrajectory(scene, camera, seed, indices, source)
    selected_indices = set(indices.tolist())
    frames = (
        _apply_camera(frame, camera, _create_rng(seed, index + 1))
        for index, frame in enumerate(scene)
        if index in selected_indices
    )
    return FrameStream(frames, len(selected_indices), source)


@dataclass(eq=False)
class _FilmedTrajectory(Trajectory):
    """The frames of `scene` at `indices`, with `camera` applied when each is read."""

    scene: Trajectory
    camera: Camera
    seed: int
    indices: Ints
    source: TrajectoryMetadata

    def __len__(self) -> int:
        return len(self.indices)

    def read_frame(self, index: int) -> Frame:
        index = int(self.indices[index])
        return _apply_camera(self.scene[index], self.camera, _create_rng(self.seed, index + 1))


def _create_rng(seed: int, key: int) -> np.random.Generator:
    """Return the generator for `key`: 0 to drop frames, or a frame's index plus 1."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[key, CAMERA_STREAM]))


def _apply_camera(frame: Frame, camera: Camera, rng: np.random.Generator) -> Frame:
    """Return the detections in `frame`."""
    positions = frame.positions if frame.box is None else frame.box.wrap(frame.positions)
    if camera.noise:
        positions = positions + rng.normal(0, camera.noise, positions.shape)
    rows, field_of_view = np.arange(len(frame)), frame.box
    if camera.field is not None:
        left, right, bottom, top = camera.field
        x, y = positions.T
        rows = rows[(left <= x) & (x < right) & (bottom <= y) & (y < top)]
        field_of_view = Box(right - left, top - bottom, origin=(left, bottom))
    false_detections = np.empty((0, 2))
    if count := rng.poisson(camera.spurious * len(rows)):
        false_detections = _draw_uniform_points(count, field_of_view, positions, rng)
    rows = rows[rng.random(len(rows)) >= camera.missed]
    # A false detection has row −1, which indexes the fill value appended to each label array.
    positions = np.concatenate([positions.take(rows, axis=0), false_detections])
    rows = np.concatenate([rows, np.full(len(false_detections), -1)])
    if camera.shuffle:
        permutation = rng.permutation(len(rows))
        positions, rows = positions.take(permutation, axis=0), rows[permutation]
    labels = {name: _append_fill_value(values)[rows] for name, values in frame.labels.items()}
    return Frame(
        to_camera_coordinates(positions, frame.box, camera),
        frame.number,
        frame.step,
        frame.box if camera.keeps_box else None,
        log=frame.log,
        labels=labels | {"source_row": rows.astype(np.int32)},
    )


def to_camera_coordinates(points: Floats, box: Box | None, camera: Camera) -> Floats:
    """Return `points` of a scene in `box`, shape (n, 2), as `film` with `camera` reports them."""
    if camera.pixels is None:
        return points
    origin = camera.field[::2] if camera.field else box.origin if box else (0, 0)
    return np.asarray((points - origin) * camera.pixels)


def _draw_uniform_points(
    count: int, box: Box | None, positions: Floats, rng: np.random.Generator
) -> Floats:
    """Draw `count` points in `box`, or in the bounds of `positions`, which may have zero area."""
    fractional = rng.random((count, 2))
    if box is None:
        return np.asarray(fractional * np.ptp(positions, axis=0) + positions.min(axis=0))
    return np.asarray(fractional @ box.vectors + box.origin)


def _append_fill_value(values: AnyArray) -> AnyArray:
    """Return `values` with a last row of −1 (signed), NaN (floating-point) or 0 (otherwise)."""
    fill_value = np.zeros((1, *values.shape[1:]), values.dtype)
    if values.dtype.kind in "if":
        fill_value[:] = -1 if values.dtype.kind == "i" else np.nan
    return np.concatenate([values, fill_value])
