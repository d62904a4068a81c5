"""A patient's lesions on an isotropic grid, packed side by side into one small volume.

Lesions from neck to thigh span a box of 100 million voxels of 1 mm, and fill a hundredth of it.
Each is cut out with its surroundings, so windows and filters see what they would in the whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy import ndimage

from signatura.arrays import Bools, Floats, Ints
from signatura.cohort.images import Region
from signatura.cohort.images.lesions import Box, lesions_in
from signatura.cohort.images.raster import Voxels, translation
from signatura.measure.radiomics.scan import refuse_too_many

Interpolator: TypeAlias = Literal["nearest", "linear"]
_TIE = 1e-6
"""A shift in voxels, by which a place midway between two voxels always goes to the later one."""
_TOO_FINE = "Choose a larger `resample`."


@dataclass(frozen=True)
class Tile:
    """One lesion with its surroundings."""

    lesion: tuple[Box, Bools]
    """The lesion's box and mask, on the first image's own grid."""
    first: Floats
    """Where the tile's first voxel lies, as an index into that grid."""
    place: Box
    """Where the tile lies in the mosaic."""


@dataclass(frozen=True)
class Mosaic:
    images: tuple[Voxels, ...]
    mask: Bools
    step: Floats
    """The size of one voxel of the mosaic, in voxels of the first image."""
    tiles: tuple[Tile, ...]

    @classmethod
    def of(
        cls, regions: Sequence[Region], spacing: float, margin: int, interpolator: Interpolator
    ) -> Self:
        """Cuts the first region's lesions out of every image, with `margin` voxels around each."""
        step = spacing / np.array(regions[0].spacing)
        lesions = list(lesions_in(regions[0].mask))
        ends = np.array([[(side.start, side.stop) for side in box] for box, _ in lesions])
        starts = np.floor(ends[..., 0] / step) - margin
        shapes = (np.ceil(ends[..., 1] / step) + margin - starts).astype(int)
        corners = _packed(shapes)
        size = (corners + shapes).max(axis=0)
        refuse_too_many(size.tolist(), _TOO_FINE)
        tiles = tuple(
            Tile(lesion, (start + 0.5) * step - 0.5, tuple(map(slice, corner, corner + shape)))
            for lesion, start, corner, shape in zip(lesions, starts, corners, shapes, strict=True)
        )
        mask, images = np.zeros(size, bool), tuple(np.zeros(size, np.float32) for _ in regions)
        places = [_placed(region) for region in regions]
        for tile in tiles:
            to_first = translation(tile.first.tolist()) @ np.diag([*step[::-1], 1])
            box, inside = tile.lesion
            to_lesion = translation([1 - side.start for side in box]) @ to_first
            _sample(np.pad(inside, 1), to_lesion, "nearest", mask[tile.place])
            for region, place, image in zip(regions, places, images, strict=True):
                to_own = np.linalg.inv(place) @ places[0] @ to_first
                _sample(region.image, to_own, interpolator, image[tile.place])
        return cls(images, mask, step, tiles)

    def unpacked(self, labels: Voxels, shape: tuple[int, ...]) -> Voxels:
        """Returns the labels on the first image's grid, each from its tile's nearest voxel."""
        whole = np.zeros(shape, labels.dtype)
        for tile in self.tiles:
            (box, inside), own = tile.lesion, labels[tile.place]
            voxels = np.argwhere(inside) + np.array([side.start for side in box])
            at = tuple(np.rint((voxels - tile.first) / self.step).astype(int).T)
            if own.any() and not own[at].all():
                nearest = ndimage.distance_transform_edt(own == 0, None, False, True)
                own = own[tuple(nearest)]
            whole[box][inside] = own[at]
        return whole


def _placed(region: Region) -> Floats:
    """Returns the matrix from a voxel's index to mm in the image on which the mask was drawn."""
    assert region.affine is not None
    return np.linalg.inv(region.move) @ region.affine


def _sample(values: Voxels, to_index: Floats, interpolator: Interpolator, into: Voxels) -> None:
    """Resamples `values` into `into`. `to_index` maps (x, y, z, 1) of `into` to `values`."""
    nearest = interpolator == "nearest"
    matrix, offset = to_index[2::-1, 2::-1], to_index[2::-1, 3] + _TIE * nearest
    into[:] = ndimage.affine_transform(
        values, matrix, offset, into.shape, np.float32, order=1 - nearest, mode="nearest"
    )


def _packed(shapes: Ints) -> Ints:
    """Packs boxes along x, then in rows and layers, deepest first. Returns each one's corner."""
    _, height, width = shapes.max(axis=0)
    side = np.cbrt(shapes.prod(axis=1, dtype=float).sum()) if len(shapes) > 2 else 0
    corners = np.zeros_like(shapes)
    z = y = x = layer = row = 0
    for index in np.argsort(-shapes[:, 0], kind="stable"):
        depth, tall, wide = shapes[index]
        if x + wide > max(width, side):
            y, x, row = y + row, 0, 0
        if y + tall > max(height, side):
            z, y, x, layer, row = z + layer, 0, 0, 0, 0
        corners[index] = z, y, x
        x, row, layer = x + wide, max(row, tall), max(layer, depth)
    return corners
