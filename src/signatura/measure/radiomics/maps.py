"""Voxel-wise maps: the features of a small window around each voxel of a region."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.measure.radiomics.binning import binned
from signatura.measure.radiomics.histogram import histograms
from signatura.measure.radiomics.lattice import Lattice
from signatura.measure.radiomics.names import columns
from signatura.measure.radiomics.prepare import opened
from signatura.measure.radiomics.scan import Pixels
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.measure.radiomics.texture import Texture, statistics
from signatura.problems import InputError

_WINDOW_VOXELS_AT_ONCE = 1 << 16
_WIDEST_RADIUS = 10


def feature_maps(
    image: Pixels,
    mask: Bools,
    spacing: Sequence[float],
    settings: RadiomicsSettings,
    radius: int = 2,
) -> dict[str, Floats]:
    """Each chosen feature but shape, such as `glcm_Contrast`, for the voxels of `image[mask]`.

    A window reaches `radius` voxels each way and holds only voxels of the mask. Grey levels are
    those of the whole region. Maps lie on the image's own grid, so `resample`, `resegment`,
    `filters` and `ring` play no part. Pairs and runs are NaN in a window with a single voxel.
    """
    if not 1 <= radius <= _WIDEST_RADIUS:
        raise InputError(f"A window's radius is 1 to {_WIDEST_RADIUS} voxels, not {radius}.")
    scan, region = opened(image, mask, spacing, settings)
    values = scan.values(region).astype(np.float64)
    levels = binned(scan.values(region), settings.original, settings)
    whole = histograms(levels, np.array([0, len(levels)]))
    names = settings.intensity_features

    # Each voxel's number, from 1. Only the pages that hold the region are ever touched.
    numbers = np.zeros([size + 2 * radius for size in region.inside.shape], np.uint32)
    corners = np.unravel_index(np.flatnonzero(region.inside), region.inside.shape)
    centres = np.ravel_multi_index([along + radius for along in corners], numbers.shape)
    numbers.ravel()[centres] = np.arange(1, len(values) + 1)
    sides = [range(-radius, radius + 1) if a in settings.axes else [0] for a in range(image.ndim)]
    offsets = np.array(list(product(*sides))) @ numbers.strides // numbers.itemsize
    values, levels = np.insert(values, 0, np.inf), np.insert(levels, 0, 0)

    maps = np.empty((len(names), len(centres)))
    at_once = max(1, _WINDOW_VOXELS_AT_ONCE // len(offsets))
    for start in range(0, len(centres), at_once):
        part = slice(start, start + at_once)
        windows = numbers.take(centres[part, None] + offsets)
        inside = windows > 0
        lattice = Lattice.of(inside.reshape(-1, *map(len, sides)), max(settings.distances))
        own = levels.take(windows[inside])
        held = histograms(own, lattice.starts)
        rows = Texture(lattice, scan.spacing, settings)(own, held, whole)
        if "firstorder" in columns(names):
            ordered = np.sort(values.take(windows))
            rows["firstorder"] = statistics(
                ordered[ordered < np.inf], lattice.starts, held, scan.spacing, settings
            )
        for family, (places, picks) in columns(names).items():
            maps[places, part] = rows[family].T[picks]
    return dict(zip(names, maps, strict=True))
