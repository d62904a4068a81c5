"""Voxel-wise maps: the features of a small window around each voxel of a region."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from signatura.arrays import Bools, Floats
from signatura.measure.radiomics.features.binning import binned
from signatura.measure.radiomics.features.first_order import first_order
from signatura.measure.radiomics.features.histogram import histograms
from signatura.measure.radiomics.features.lattice import Lattice
from signatura.measure.radiomics.features.texture import Texture
from signatura.measure.radiomics.names import columns
from signatura.measure.radiomics.prepare import opened
from signatura.measure.radiomics.scan import Pixels
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.measure.radiomics.sliding import SlidingTexture
from signatura.measure.radiomics.sliding.strips import Windows
from signatura.problems import InputError

_WIDEST_RADIUS = 10


def feature_maps(
    image: Pixels,
    mask: Bools,
    spacing: Sequence[float],
    settings: RadiomicsSettings,
    radius: int = 2,
) -> dict[str, Floats]:
    """Computes the features of a small window around each voxel of a region.

    A window holds only voxels of the mask, with the grey levels of the whole region. Maps lie on
    the image's own grid, so `resample`, `resegment`, `filters` and `ring` play no part.

    Args:
        image: The intensities, as (y, x) or (z, y, x).
        mask: An array of the image's shape, true inside the region.
        spacing: The size of a voxel in mm, in the order of the array's axes.
        settings: The settings, as `RadiomicsSettings.resolved` returns them.
        radius: How many voxels a window reaches in each direction, from 1 to 10.

    Returns:
        For each chosen feature except shape, its value at each voxel of `image[mask]`. GLCM and
        GLRLM features are NaN in a window that holds a single voxel.

    Example:
        >>> import numpy as np
        >>> from signatura.measure.radiomics import RadiomicsSettings, feature_maps
        >>> image = np.arange(9.0).reshape(3, 3)
        >>> settings = RadiomicsSettings(features=["firstorder_Maximum"]).resolved(None, 2)
        >>> maps = feature_maps(image, image < 6, (0.5, 0.5), settings, radius=1)
        >>> maps["firstorder_Maximum"]
        array([4., 5., 5., 4., 5., 5.])
    """
    if not 1 <= radius <= _WIDEST_RADIUS:
        raise InputError(f"A window's radius is 1 to {_WIDEST_RADIUS} voxels, not {radius}.")
    scan, region = opened(image, mask, spacing, settings)
    values = scan.values(region)
    levels = binned(values, settings.original, settings)
    whole = histograms(levels, np.array([0]), np.array([len(levels)]))
    # Number 0 stands for a place outside the region: it has no level, and it sorts last.
    levels = np.insert(levels, 0, 0)
    values = np.insert(values.astype(np.result_type(values.dtype, np.float32)), 0, np.inf)
    windows = Windows.of(region.inside, settings.axes, radius)
    sides = [windows.width if axis in settings.axes else 1 for axis in range(image.ndim)]
    sliding, names = SlidingTexture(windows, levels, settings), settings.intensity_features
    recounted = columns(names).keys() - sliding.classes - {"firstorder"}

    maps, done = np.empty((len(names), region.size)), 0
    for strip in windows.strips(levels):
        rows, count = sliding(strip), len(strip.firsts)
        if recounted:
            stack = sliding_window_view(strip.levels, strip.width, 0)[strip.firsts]
            lattice = Lattice.of(stack.reshape(-1, *sides) > 0, max(settings.distances))
            texture = Texture(lattice, scan.spacing, settings)
            rows |= texture(stack[stack > 0], strip.held, whole, recounted)
        if "firstorder" in columns(names):
            slab, flat = strip.numbers.shape[1], values.take(strip.numbers.ravel())
            ordered = sliding_window_view(flat, strip.width * slab)[strip.firsts * slab]
            ordered.sort()
            rows["firstorder"] = first_order(ordered, strip.held, scan.spacing, settings)
        for family, (places, picks) in columns(names).items():
            for place, pick in zip(places, picks, strict=True):
                maps[place, done : done + count] = rows[family][:, pick]
        done += count
    return dict(zip(names, maps, strict=True))
