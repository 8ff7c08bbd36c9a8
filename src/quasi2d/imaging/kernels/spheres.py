"""Rasterization of spheres by the painter's algorithm."""

import math

import numpy as np

from quasi2d.core.arrays import Floats, Floats32, Ints, Ints32
from quasi2d.runtime.jit import compile_kernel


@compile_kernel
def paint_spheres(
    image: Floats32, owners: Ints32, centers: Floats, radii: Floats, profile: Floats
) -> Ints:
    """Paint antialiased discs in order, and return the number of pixels that each one covers.

    `profile` tabulates the intensity from the center to the rim. `owners` receives the index of the
    last disc that covers each pixel's center.
    """
    row_count, column_count = image.shape
    pixel_counts = np.zeros(len(radii), np.int64)
    last_sample = len(profile) - 1
    for index in range(len(radii)):
        x, y, radius = centers[index, 0], centers[index, 1], radii[index]
        extent = radius + 0.5
        for row in range(max(math.ceil(y - extent), 0), min(math.ceil(y + extent), row_count)):
            half_width = math.sqrt(max(extent * extent - (row - y) ** 2, 0.0))
            stop = min(math.ceil(x + half_width), column_count)
            for column in range(max(math.ceil(x - half_width), 0), stop):
                distance = math.sqrt((column - x) ** 2 + (row - y) ** 2)
                coverage = min(extent - distance, 1.0)
                intensity = profile[min(int(distance / radius * last_sample + 0.5), last_sample)]
                image[row, column] += coverage * (intensity - image[row, column])
                if coverage >= 0.5:
                    owners[row, column] = index
                    pixel_counts[index] += 1
    return pixel_counts
