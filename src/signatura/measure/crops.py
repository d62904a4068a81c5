"""The part of an image that a network sees."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field
from scipy import ndimage

from signatura.arrays import Bools
from signatura.cohort.images import Region
from signatura.measure.measurement import Measured, Measurement

MOST_VOXELS = 256**3


def not_huge(shape: tuple[int, ...]) -> tuple[int, ...]:
    if math.prod(shape) > MOST_VOXELS:
        raise ValueError(f"a crop may have at most {MOST_VOXELS:,} voxels.")
    return shape


Side: TypeAlias = Annotated[int, Field(ge=8, le=1024)]
Shape: TypeAlias = Annotated[
    tuple[Side, ...], Field(min_length=2, max_length=3), AfterValidator(not_huge)
]
CropMargin: TypeAlias = Annotated[float, Field(ge=0, le=1)]


class Crop(Measurement):
    """The region's bounding box with a margin, resized, with a mean of 0 and an SD of 1.

    A volume is first turned to the patient's axes. Its 2D crop is of the axial slice where the
    region is largest.
    """

    kind = "crop"

    shape: Shape
    """The size of the crop, as (y, x) or (z, y, x)."""
    margin: CropMargin
    """The share of the box's length that is added at each side, as far as the image reaches."""

    def measure(self, region: Region) -> Measured:
        box = self._box(region)[0].astype(np.float32)
        crop = self._resized(box - box.min())
        # Half precision halves the memory of a cohort of volumes, and loses nothing visible.
        return Measured(((crop - crop.mean()) / (crop.std() or 1)).astype(np.float16))

    def outline(self, region: Region) -> Bools:
        """Returns the region's mask on the crop's grid."""
        share = self._resized(self._box(region)[1].astype(np.float32))
        return np.asarray(share >= share.max() / 2)

    def _box(self, region: Region) -> tuple[NDArray[Any], Bools]:
        image, mask = region.upright(region.image), region.upright(region.mask)
        if mask.ndim > len(self.shape):
            largest = mask.sum(axis=(1, 2)).argmax()
            image, mask = image[largest], mask[largest]
        box = []
        for side in ndimage.find_objects(mask.view(np.uint8))[0]:
            margin = round(self.margin * (side.stop - side.start))
            box.append(slice(max(side.start - margin, 0), side.stop + margin))
        return image[*box], mask[*box]

    def _resized(self, box: NDArray[np.float32]) -> NDArray[np.float32]:
        """Resizes a box by linear interpolation, after smoothing it against aliasing."""
        zoom = np.divide(self.shape, box.shape)
        smooth = ndimage.gaussian_filter(box, np.maximum(1 / zoom - 1, 0) / 2)
        return np.asarray(ndimage.zoom(smooth, zoom, order=1, mode="nearest", grid_mode=True))
