"""The image of a set of spheres: shading, occlusion, optics and sensor."""

import numpy as np
from scipy import ndimage

from quasi2d.core.arrays import AnyArray, Floats, Floats32
from quasi2d.imaging.kernels.spheres import paint_spheres
from quasi2d.imaging.settings import RenderSettings

# Intensities are fractions of full scale, and lengths are in sphere radii.
BACKGROUND_INTENSITIES = frozendict(spot=0.35, ring=0.35, backlit=0.85)
SPHERE_INTENSITY = 0.1
REFLECTION_INTENSITY = 0.8
REFLECTION_RADIUS_AND_WIDTH = frozendict(spot=(0.0, 0.15), ring=(0.3, 0.08))
PROFILE_SAMPLE_COUNT = 1024
# The brightest point, as (x, y) fractions of the image. It is off-center, as in a real setup.
ILLUMINATION_CENTER = (0.4, 0.35)


def draw_spheres(
    shape: tuple[int, int], centers: Floats, radii: Floats, settings: RenderSettings
) -> tuple[Floats32, Floats]:
    """Return the ideal image of spheres given in pixels, lowest first, and their visible fractions.

    A visible fraction is that of the sphere's pixels inside the image, or 0 if there are none.
    """
    image = np.full(shape, BACKGROUND_INTENSITIES[settings.lighting], np.float32)
    owners = np.full(shape, len(radii), np.int32)
    pixel_counts = paint_spheres(image, owners, centers, radii, _tabulate_profile(settings))
    visible_counts = np.bincount(owners.ravel(), minlength=len(radii) + 1)[:-1]
    return image, visible_counts / np.maximum(pixel_counts, 1)


def expose_image(image: Floats32, settings: RenderSettings, rng: np.random.Generator) -> AnyArray:
    """Return `image` after blur, uneven illumination, noise and quantization."""
    image = ndimage.gaussian_filter(image, settings.blur, mode="nearest", truncate=3.5)
    image *= _compute_illumination(image.shape, settings.unevenness)
    # Shot noise is Poissonian; the Gaussian of equal variance is accurate for camera counts.
    deviation = np.sqrt(settings.noise**2 + settings.shot_noise**2 * np.maximum(image, 0))
    image += deviation * rng.standard_normal(image.shape, np.float32)
    full_scale = 2**settings.bit_depth - 1
    levels = np.clip(np.rint(image * full_scale), 0, full_scale)
    return np.asarray(levels, np.uint8 if settings.bit_depth == 8 else np.uint16)


def _tabulate_profile(settings: RenderSettings) -> Floats:
    """Return a sphere's intensity from its center to its rim."""
    distances = np.linspace(0, 1, PROFILE_SAMPLE_COUNT)
    if settings.lighting == "backlit":
        return np.full_like(distances, SPHERE_INTENSITY)
    radius, width = REFLECTION_RADIUS_AND_WIDTH[settings.lighting]
    # A pixel averages over its area, which adds a variance of 1/12 pixel² and conserves the flux.
    sampled_width = np.sqrt(width**2 + (2 / settings.pixels) ** 2 / 12)
    peak = REFLECTION_INTENSITY * (width / sampled_width) ** (1 if radius else 2)
    reflection = peak * np.exp(-0.5 * ((distances - radius) / sampled_width) ** 2)
    return np.asarray(SPHERE_INTENSITY + reflection)


def _compute_illumination(shape: tuple[int, ...], unevenness: float) -> Floats32:
    """Return a paraboloid that falls from 1 to 1 − `unevenness` at the farthest corner."""
    along_x, along_y = (
        (np.linspace(0, 1, size, dtype=np.float32) - center) ** 2
        for size, center in zip(shape[::-1], ILLUMINATION_CENTER, strict=True)
    )
    factor = unevenness / float(along_x[-1] + along_y[-1])
    return np.asarray((1 - factor * along_y)[:, None] - factor * along_x, np.float32)
