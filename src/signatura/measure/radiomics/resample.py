"""Resamples a region and its surroundings, as PyRadiomics or the IBSI standard does."""

from math import ceil
from typing import TypeAlias

import numpy as np

from signatura.arrays import Floats
from signatura.measure.radiomics.filters.ibsi import reach
from signatura.measure.radiomics.scan import (
    SPLINE_REACH,
    Box,
    LazyScan,
    Pixels,
    Roi,
    refuse_too_many,
)
from signatura.measure.radiomics.settings import RadiomicsSettings

NewGrid: TypeAlias = tuple[Floats, Floats, list[int]]
"""The new spacing, the first voxel's centre as an index into the old grid, and the shape."""


def new_grid(scan: LazyScan, region: Roi, settings: RadiomicsSettings) -> NewGrid | None:
    """Returns the part of the new grid that the filters need, or None if the spacing stays."""
    old = np.array(scan.spacing)
    new = np.array((settings.resample or ())[::-1])
    keep = (new == 0) | ((np.array(region.inside.shape) == 1) & (not settings.ibsi))
    new = np.where(keep, old, new)
    if keep.all() or np.allclose(old, new):
        refuse_too_many(region.inside.shape, "Resample to larger voxels.")
        return None
    ratio, size = old / new, np.array(scan.stored.shape)
    start, stop = np.array([(side.start, side.stop) for side in region.box]).T
    if settings.ibsi:
        count = np.ceil(np.round(size * ratio, 4))
        origin = (size - 1 - (count - 1) / ratio) / 2
        margin = reach(settings, new)
        first = np.floor((start - 1 - origin) * ratio) - margin
        last = np.ceil((stop - origin) * ratio) + margin
        if settings.padding == "periodic":
            whole = (first < 0) | (last >= count)
            first, last = np.where(whole, 0, first), np.where(whole, count, last)
    else:
        count = np.ceil(size * ratio)
        origin = 0.5 * (new - old) / old
        first = np.floor((start - 0.5) * ratio - settings.pad_distance)
        last = np.ceil((stop - 0.5) * ratio + settings.pad_distance)
    first, last = np.maximum(first, 0), np.minimum(last, count - 1)
    refuse_too_many(
        (last - first + 1).tolist(),
        f"Check the image's spacing, {scan.spacing} mm, or resample to larger voxels.",
    )
    return new, origin + first / ratio, (last - first + 1).astype(int).tolist()


def resampled(
    scan: LazyScan, region: Roi, grid: NewGrid, settings: RadiomicsSettings
) -> tuple[LazyScan, Roi | None]:
    """The image and the region, if any of it is left, on the new grid."""
    spacing, first, shape = grid
    last = first + (np.array(shape) - 1) * spacing / scan.spacing
    box = scan.around(
        tuple(slice(int(a), ceil(b) + 1) for a, b in zip(first, last, strict=True)),
        SPLINE_REACH if settings.interpolator == "bspline" else 1,
    )
    if any(side.start >= side.stop for side in box):
        return scan, None  # The new voxels are so large that their centres miss the image.
    if (len(box) == 2 or len(scan.stored) == 1) and not settings.ibsi:
        # Rounding decides ties, and moving the origin changes it. A picture is small enough whole.
        box = tuple(slice(0, size) for size in scan.stored.shape)
    interpolate = _as_ibsi if settings.ibsi else _as_pyradiomics
    mask_method = "linear" if settings.ibsi else "nearest"
    window = scan.read(box)
    image = interpolate(window, box, scan, grid, settings.interpolator)
    if settings.ibsi and window.dtype.kind != "f":
        image = image.round()
    mask = interpolate(region.mask(box).view(np.uint8), box, scan, grid, mask_method)
    return LazyScan(image, tuple(spacing.tolist())), Roi.of(mask >= 0.5 - 1e-9)


def _as_pyradiomics(window: Pixels, box: Box, scan: LazyScan, grid: NewGrid, method: str) -> Pixels:
    """Resamples with ITK, which truncates integer images and pads with 0."""
    import SimpleITK as sitk

    spacing, first, shape = grid
    image = sitk.GetImageFromArray(window)
    image.SetSpacing(scan.spacing[::-1])
    image.SetOrigin((np.array([side.start for side in box]) * scan.spacing)[::-1].tolist())
    methods = {
        "nearest": sitk.sitkNearestNeighbor,
        "linear": sitk.sitkLinear,
        "bspline": sitk.sitkBSpline,
    }
    resampler = sitk.ResampleImageFilter()
    resampler.SetNumberOfThreads(1)
    resampler.SetInterpolator(methods[method])
    resampler.SetOutputSpacing(spacing[::-1].tolist())
    resampler.SetOutputOrigin((first * scan.spacing)[::-1].tolist())
    resampler.SetOutputDirection(image.GetDirection())
    resampler.SetSize(shape[::-1])
    return np.asarray(sitk.GetArrayFromImage(resampler.Execute(image)))


def _as_ibsi(window: Pixels, box: Box, scan: LazyScan, grid: NewGrid, method: str) -> Pixels:
    from scipy.ndimage import affine_transform

    spacing, first, shape = grid
    image: Floats = affine_transform(
        window,
        spacing / scan.spacing,
        first - [side.start for side in box],
        shape,
        np.float64,
        order={"nearest": 0, "linear": 1, "bspline": 3}[method],
        mode="nearest",
    )
    return image
