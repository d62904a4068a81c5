"""Voxel-wise maps: the features of a small window around each voxel of a region."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.measure.radiomics.binning import Levels, binned
from signatura.measure.radiomics.compiled import kernel
from signatura.measure.radiomics.histogram import histograms
from signatura.measure.radiomics.lattice import Indices, Lattice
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
    full = Lattice.of(np.ones([1, *map(len, sides)], bool), max(settings.distances))

    maps = np.empty((len(names), len(centres)))
    at_once = max(1, _WINDOW_VOXELS_AT_ONCE // len(offsets))
    for start in range(0, len(centres), at_once):
        part = slice(start, start + at_once)
        voxels, starts, own, windows = _windows(
            numbers.ravel(), centres[part], offsets, full.voxels, full.shape.prod(), levels, values
        )
        lattice = Lattice(np.array([len(windows), *full.shape[1:]]), voxels, starts)
        held = histograms(own, starts)
        rows = Texture(lattice, scan.spacing, settings)(own, held, whole)
        if "firstorder" in columns(names):
            windows.sort()
            ordered = windows[windows < np.inf]
            rows["firstorder"] = statistics(ordered, starts, held, scan.spacing, settings)
        for family, (places, picks) in columns(names).items():
            maps[places, part] = rows[family].T[picks]
    return dict(zip(names, maps, strict=True))


@kernel
def _windows(
    numbers: Indices,
    centres: Ints,
    offsets: Ints,
    slots: Indices,
    size: int,
    levels: Levels,
    values: Floats,
) -> tuple[Indices, Ints, Levels, Floats]:
    """The windows as a lattice's voxels, starts and levels, and their values padded with inf."""
    room = len(centres) * len(offsets)
    voxels, own = np.empty(room, np.uint32), np.empty(room, np.uint16)
    starts, used = np.zeros(len(centres) + 1, np.int64), 0
    windows = np.full((len(centres), len(offsets)), np.inf)
    for window, centre in enumerate(centres):
        for k, offset in enumerate(offsets):
            number = numbers[np.uint64(centre + offset)]
            if number:
                at, source = np.uint64(used), np.uint64(number - 1)
                voxels[at], own[at] = window * size + slots[k], levels[source]
                windows[window, k] = values[source]
                used += 1
        starts[window + 1] = used
    return voxels[:used], starts, own[:used], windows
