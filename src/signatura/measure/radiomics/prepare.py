"""From an image and its mask to the voxels that are measured."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from signatura.arrays import Bools
from signatura.measure.radiomics.resample import new_grid, resampled
from signatura.measure.radiomics.scan import (
    LazyScan,
    Pixels,
    Roi,
    refuse_too_many,
    relative,
    shape_of,
)
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.problems import InputError


def opened(
    image: Pixels, mask: Bools, spacing: Sequence[float], settings: RadiomicsSettings
) -> tuple[LazyScan, Roi]:
    """Checks the inputs, and returns the image (normalised, if asked) and the mask's region."""
    if settings.dimensions is None:
        raise ValueError("Call `resolved` on the settings first.")
    settings.require_dimensions(image.ndim)
    if mask.shape != image.shape:
        raise InputError(f"The mask is {mask.shape} voxels and the image is {image.shape}.")
    if len(spacing) != image.ndim or not all(0 < step < np.inf for step in spacing):
        raise InputError(f"The spacing should be {image.ndim} positive numbers, not {spacing}.")
    if (region := Roi.of(mask.astype(bool, copy=False))) is None:
        raise InputError("The mask is empty.")
    scan = LazyScan(image, tuple(map(float, spacing)), _computable)
    _refuse_undefined(scan.values(region))
    if settings.normalize:
        scan = scan.normalized(settings.normalize_scale, settings.remove_outliers)
    return scan, region


def _computable(pixels: Pixels) -> Pixels:
    """Converts float16, booleans and foreign byte orders to a type that the kernels accept."""
    kind = np.result_type(pixels.dtype, np.float32 if pixels.dtype.kind == "f" else np.uint8)
    return pixels.astype(np.int8 if pixels.dtype == np.int8 else kind, copy=False)


def _refuse_undefined(values: Pixels) -> None:
    if values.dtype.kind == "f" and (count := np.count_nonzero(~np.isfinite(values))):
        raise InputError(
            f"{count} voxels of the region are not a number, or infinite, or were resampled from "
            "such voxels. Leave them out of the mask, or fill them in."
        )


def ring_around(scan: LazyScan, lesion: Roi, width: float) -> Roi | None:
    """The voxels outside the lesion whose centre is within `width` mm of one of its voxels'."""
    from scipy.ndimage import distance_transform_edt

    box = scan.around(lesion.box, [ceil(width / step) for step in scan.spacing])
    refuse_too_many(shape_of(box), "Choose a narrower ring.")
    outside = ~lesion.mask(box)
    distance = distance_transform_edt(outside, sampling=scan.spacing)
    # Spacing is often stored in single precision, where ten steps of 0.1 mm exceed 1 mm.
    return Roi.of(outside & (distance <= width * (1 + 1e-6)), box)


def prepared(
    scan: LazyScan, outline: Roi | None, settings: RadiomicsSettings
) -> tuple[LazyScan, Roi | None, Roi | None]:
    """Returns the resampled or cropped image, the region for shape, and that for intensities."""
    if outline and (grid := new_grid(scan, outline, settings)):
        scan, outline = resampled(scan, outline, grid, settings)
    elif outline and (settings.pre_crop or (any(settings.resample or ()) and not settings.ibsi)):
        # PyRadiomics also crops an image that has the wanted spacing, and its filters see that.
        box = scan.around(outline.box, settings.pad_distance)
        scan = replace(scan, stored=scan.stored[box])
        outline = Roi(relative(outline.box, box), outline.inside)
    if outline is None:
        return scan, None, None
    values = scan.values(outline)
    _refuse_undefined(values)
    if not settings.resegments:
        return scan, outline, outline
    kept = outline.inside.copy()
    kept[outline.inside] = in_range(values, settings)
    region = Roi.of(kept, outline.box)
    return scan, region if settings.resegment_shape else outline, region


def in_range(values: Pixels, settings: RadiomicsSettings) -> Bools:
    """Marks the values that re-segmentation keeps: within the range, and not outliers of it."""
    limits = sorted(settings.resegment or [-np.inf])
    if settings.resegment and settings.resegment_mode == "relative":
        limits = [values.max() * share for share in limits]
    elif settings.resegment and settings.resegment_mode == "sigma":
        limits = [values.mean() + values.std() * count for count in limits]
    low, high, *_ = (*limits, np.inf)
    kept: Bools = (values >= low) & (values <= high)
    if settings.resegment_outliers and kept.any():
        left = values[kept].astype(np.float64)
        kept[kept] = np.abs(left - left.mean()) <= settings.resegment_outliers * left.std()
    return kept
