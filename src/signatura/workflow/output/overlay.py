"""A small picture of an outline over its image, for checking masks by eye."""

import io

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from signatura.cohort.images import Region
from signatura.cohort.images.raster import Colours, Voxels, bounding_box

LONGER_SIDE = 320
OUTLINE = (255, 214, 0)
CONTEXT = 0.5
"""How much of the image shows on each side of the lesion, as a share of the lesion's extent."""


def overlay_png(region: Region, z: int | None = None) -> bytes:
    """Draws the outline over its image in true proportions.

    Of a volume it draws the slice `z`, or else the one with the largest outline.
    """
    image, mask, spacing = _slice(region, z)
    # Slices that are leafed through share one frame.
    frame = mask if z is None else region.face_forward(region.mask.max(axis=0))
    lesion = image[mask] if z is None else region.image[region.mask]
    if not lesion.size:  # With no lesion left, the whole slice is shown.
        frame, lesion = np.ones_like(mask), image
    extent = max(part.stop - part.start for part in bounding_box(frame))
    window = bounding_box(frame, margin=max(int(CONTEXT * extent), min(mask.shape) // 5))
    image, mask = image[window], mask[window]
    height, width = np.multiply(mask.shape, spacing)
    scale = LONGER_SIDE / max(height, width)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    grey = Image.fromarray(_windowed(image, lesion)).resize(size, Image.Resampling.BILINEAR)
    inside = Image.fromarray(mask.astype(np.uint8) * 255).resize(size, Image.Resampling.BOX)
    inside = inside.point(lambda level: 255 * (level > 0))
    # A palette of 64 greys and the line's colour keeps the file small.
    picture = grey.point(lambda level: level // 4)
    # A clear border closes the line where the lesion meets the image's edge.
    ImageDraw.Draw(inside).rectangle((0, 0, size[0] - 1, size[1] - 1), outline=0)
    softened = inside.filter(ImageFilter.BoxBlur(1))
    edge = ImageChops.difference(inside, softened).point(lambda level: 255 * (level > 0))
    picture.paste(64, mask=edge)
    picture.putpalette([*np.repeat(np.arange(0, 256, 4), 3).tolist(), *OUTLINE])
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()


def _slice(region: Region, z: int | None) -> tuple[Voxels, Voxels, tuple[float, ...]]:
    image, mask = region.image, region.mask
    if image.ndim == 3:
        if z is None:
            areas = [np.count_nonzero(plane) for plane in mask]
            z = int(np.argmax(areas)) if any(areas) else len(mask) // 2
        image, mask = image[z], mask[z]
    return region.face_forward(image), region.face_forward(mask), region.spacing[-2:]


def _windowed(image: Voxels, lesion: Voxels) -> Colours:
    """Returns grey levels: an 8-bit picture as it is, and any other windowed around the lesion."""
    if image.dtype == np.uint8:
        return image
    low, high = np.percentile(lesion, [1, 99])
    floor, ceiling = np.percentile(image, [1, 99])
    reach = 2 * (high - low) or ceiling - floor
    low, high = max(low - reach, min(floor, low)), min(high + reach, max(ceiling, high))
    return np.asarray(np.clip((image - low) / (high - low or 1), 0, 1) * 255, np.uint8)
