"""Discs, drawn as one marker call per color and radius: faster than a circle collection."""

import numpy as np
from matplotlib.artist import Artist, allow_rasterization
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, BboxTransformTo, IdentityTransform

from quasi2d.core.arrays import Floats

RADIUS_STEPS_PER_PIXEL = 8
# As a fraction of the radius. An outline is omitted where it would cover under a pixel's third.
OUTLINE_WIDTH, MIN_OUTLINE_PIXELS = 0.1, 0.3


class Discs(Artist):
    """Discs with `centers` (n, 2) and `radii` (n,) in data units, and RGBA `colors` (n, 4)."""

    zorder = 1
    is_opaque = False
    """Fill the axes with white first. A PDF then needs no second image for the transparency."""

    def __init__(
        self, centers: Floats, radii: Floats, colors: Floats, *, is_outlined: bool = False
    ) -> None:
        super().__init__()
        self.centers, self.radii, self.colors = centers, radii, colors
        self.is_outlined = is_outlined
        self.set_rasterized(True)

    @allow_rasterization  # type: ignore[untyped-decorator]
    def draw(self, renderer: RendererBase) -> None:
        data_to_pixels = self.get_transform()
        radii = self.radii * abs(data_to_pixels.get_matrix()[0, 0])
        pixels = data_to_pixels.transform(self.centers)
        context = renderer.new_gc()
        context.set_clip_rectangle(self.get_clip_box())
        context.set_foreground("white")
        if self.is_opaque and (bounds := self.get_clip_box()):
            context.set_linewidth(0)
            transform = BboxTransformTo(bounds.padded(1))
            renderer.draw_path(context, Path.unit_rectangle(), transform, (1, 1, 1, 1))
        # Group the discs by radius and 8-bit RGBA value, with large and gray ones below others.
        codes = np.ascontiguousarray(255 * self.colors).astype(np.uint8).view(np.uint32).ravel()
        keys = -((np.rint(radii * RADIUS_STEPS_PER_PIXEL).astype(np.int64) << 32) + codes)
        order = np.argsort(keys, kind="stable")
        for rows in np.split(order, np.unique(keys[order], return_index=True)[1])[1:]:
            radius = radii[rows[0]]
            outline = OUTLINE_WIDTH * radius * self.is_outlined
            outline_points = outline / renderer.points_to_pixels(1.0)
            context.set_linewidth(outline_points if outline >= MIN_OUTLINE_PIXELS else 0)
            renderer.draw_markers(
                context,
                Path.unit_circle(),
                Affine2D().scale(radius),
                Path(pixels[rows]),
                IdentityTransform(),
                tuple(self.colors[rows[0]]),
            )
        context.restore()
