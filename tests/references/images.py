"""Images of discs, drawn by supersampling, independently of the renderer."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree


def make_lattice(side, diameter, *, seed=0, vacancy_fraction=0.0):
    """Return a rotated, jittered hexagonal lattice of touching discs inside a square of `side`."""
    rng = np.random.default_rng(seed)
    i, j = np.mgrid[-60:60, -60:60].reshape(2, -1)
    points = (i + j * np.exp(1j * np.pi / 3)) * 1.02 * diameter * np.exp(0.2j)
    centers = np.column_stack([points.real, points.imag])
    centers += rng.normal(0, 0.01 * diameter, centers.shape)
    is_inside = ((centers > 0.6 * diameter) & (centers < side - 1 - 0.6 * diameter)).all(axis=1)
    return centers[is_inside & (rng.random(len(centers)) >= vacancy_fraction)]


def draw_discs(centers, side, diameter, *, glow=0.0, unevenness=0.0, quality=None, seed=0):
    """Return dark discs on a bright field, as uint8, optionally compressed as JPEG."""
    samples = (np.mgrid[: 2 * side, : 2 * side][::-1].reshape(2, -1).T + 0.5) / 2 - 0.5
    distances = KDTree(centers.reshape(-1, 2)).query(samples)[0] / (diameter / 2)
    image = np.where(distances < 1, 40 + glow * np.exp(-((distances / 0.5) ** 2)), 200.0)
    image = ndimage.gaussian_filter(image.reshape(side, 2, side, 2).mean(axis=(1, 3)), 0.9)
    image *= np.linspace(1, 1 - unevenness, side)
    image += np.random.default_rng(seed).normal(0, 3, image.shape)
    image = np.clip(np.rint(image), 0, 255).astype(np.uint8)
    if quality is None:
        return image
    Image.fromarray(image).save(buffer := io.BytesIO(), "jpeg", quality=quality)
    return np.asarray(Image.open(buffer))


def match_centers(expected, table, tolerance):
    """Return the recall, the precision and the RMS error of the `x` and `y` of `table`."""
    found = table[["x", "y"]].to_numpy()
    errors = KDTree(found).query(expected)[0]
    precision = np.mean(KDTree(expected).query(found)[0] < tolerance)
    return np.mean(errors < tolerance), precision, np.sqrt(np.mean(errors[errors < tolerance] ** 2))
