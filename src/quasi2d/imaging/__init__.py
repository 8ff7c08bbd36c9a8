"""Images in and out: render what a camera would see, and locate particles in what it recorded."""

# Lazy, so that the settings can be imported without the image libraries.
lazy from quasi2d.imaging.files.detection import is_image_source
lazy from quasi2d.imaging.locate import (
    IncompleteImagesError,
    PositionFile,
    locate_particles,
    read_images,
    write_positions,
)
lazy from quasi2d.imaging.render import RenderedFrame, render_frames, write_images
lazy from quasi2d.imaging.settings import LocateSettings, RenderSettings

__all__ = [
    "IncompleteImagesError",
    "LocateSettings",
    "PositionFile",
    "RenderSettings",
    "RenderedFrame",
    "is_image_source",
    "locate_particles",
    "read_images",
    "render_frames",
    "write_images",
    "write_positions",
]
