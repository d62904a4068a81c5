"""Turns the values of a mask into inside and outside."""

from pathlib import Path

import numpy as np

from signatura.arrays import Bools
from signatura.cohort.images.raster import Voxels, bounding_box, has_square
from signatura.problems import InputError, listing

MOST_PLAIN_LABELS = 16
MOST_LABELS = 128
SOFT_EDGE_WIDTH = 5


class NothingOutlinedError(InputError):
    """A mask adds nothing to the region, which is a mistake unless another file does."""


def binarise(path: Path, values: Voxels, label: int | None, *, lossy: bool) -> Bools:
    """The voxels of `label` or, without one, of the only label.

    JPEG ringing and smoothed edges are cut at half the height of the label.
    """
    if not values.any():
        raise NothingOutlinedError(f"The mask {path} is empty. Outline the lesion, and save it.")
    box = bounding_box(values)
    cropped = values[box]
    levels = np.unique(np.concatenate([np.unique(plane) for plane in cropped]))
    levels = levels[(levels != 0) & ~np.isnan(levels)]
    mask = np.zeros(values.shape, bool)
    if len(levels) == 1 and _means_inside(levels[0], label):
        mask[box] = cropped == levels[0]
    elif label in (None, 1, 255) and (half := _half_height(cropped, levels, lossy=lossy)):
        mask[box] = cropped > half
    elif lossy or not _are_labels(cropped, levels):
        raise InputError(
            f"The mask {path} has {len(levels)} different values, from {levels.min():g} to "
            f"{levels.max():g}. It looks like an image, a probability map or labels blurred by "
            "JPEG. Check that image and mask are not swapped, and save masks as PNG or NIfTI."
        )
    elif label is not None and label in levels:
        mask[box] = cropped == label
    else:
        found = listing((f"{level:g}" for level in levels), 12)
        if label is None:
            raise InputError(f"The mask {path} has the labels {found}. Choose one with `label`.")
        raise NothingOutlinedError(f"The mask {path} has no label {label}, only {found}.")
    if len(mask) == 1 and not mask.all() and mask[0, [0, -1]].all() and mask[0, :, [0, -1]].all():
        raise InputError(
            f"The mask {path} covers the whole border of the picture, so it looks inverted. "
            "Save the lesion as white on black."
        )
    return mask


def _means_inside(level: float, label: int | None) -> bool:
    """Programs save the same plain mask as 1, as 255 or as 1/255."""
    return label in (None, level) or (label in (1, 255) and (0 < level <= 1 or level == 255))


def _are_labels(values: Voxels, levels: Voxels) -> bool:
    """Labels are whole numbers and come in patches, where an image changes with each pixel."""
    if len(levels) > MOST_LABELS or (levels % 1).any():
        return False
    middle = values[len(values) // 2]
    return len(levels) <= MOST_PLAIN_LABELS or (middle[1:] != middle[:-1]).mean() < 0.4


def _half_height(values: Voxels, levels: Voxels, *, lossy: bool) -> float | None:
    """The threshold of a mask that has one label and soft edges. None for anything else."""
    if not (lossy or len(levels) > MOST_PLAIN_LABELS or (levels % 1).any()):
        return None
    if levels.max() <= (16 if lossy else 0):
        return None
    bright = values[values > levels.max() / 2]
    height = float(np.median(bright))
    between = (values > 0.2 * height) & (np.abs(values - height) > 0.2 * height)
    if between.sum() > max(bright.size, 50):
        return None
    return None if has_square(between, SOFT_EDGE_WIDTH) else height / 2
