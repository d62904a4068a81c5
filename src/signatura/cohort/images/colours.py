"""Finds the regions of a mask that is stored in colours, in a palette or with transparency."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from signatura.arrays import Bools
from signatura.cohort.images.masks import MOST_LABELS, MOST_PLAIN_LABELS, looks_inverted
from signatura.cohort.images.raster import (
    Colours,
    Raster,
    Segment,
    Voxels,
    has_square,
    split_colour,
)
from signatura.problems import InputError

JPEG_NOISE = 24
DIMMEST_PAINT = 64
"""A colour whose channels are all below this encodes a label's number, not a visible colour."""


def coloured_mask(path: Path, raster: Raster, rgb: Colours, alpha: Colours | None) -> Raster:
    """Makes a segment of each colour. Black, a backdrop and transparent pixels are background."""
    black_is_ink = False
    if alpha is not None and alpha.min() < alpha.max():
        seen = alpha > 0
        opacities, is_plain = np.unique(alpha[seen]), not np.ptp(rgb[seen], axis=0).any()
        is_soft = len(opacities) > MOST_PLAIN_LABELS and opacities.max() > MOST_LABELS
        if is_plain and (not rgb[seen].any() or (len(opacities) > 1 and not is_soft)):
            return replace(raster, values=alpha)
        # A soft edge fades out, but labels that are evenly translucent keep their numbers.
        rgb = np.rint(rgb * (alpha / 255 if is_soft else seen)[..., None]).astype(np.uint8)
        black_is_ink = not is_soft and seen.mean() < 0.5
    rgb = _on_black(rgb, lossy=raster.lossy)
    grey, colour = split_colour(rgb)
    codes = _packed(rgb)
    found = np.unique(codes[codes > 0])
    colours = _unpacked(found)
    if colour is not None and (raster.lossy or len(found) > MOST_PLAIN_LABELS):
        if _has_one_hue(rgb):
            # In grey, the shades of a dark colour would pass for labels, and labels would merge.
            are_numbers = _has_one_channel(colours) and colours.max() < 255
            in_grey = raster.lossy or (grey.max() > MOST_LABELS and not are_numbers)
            return replace(raster, values=grey if in_grey else rgb.max(axis=-1))
        if raster.lossy or len(found) > MOST_LABELS:
            raise InputError(
                f"The mask {path} has {len(found)} different colours. It looks like an image, or "
                "like labels blurred by JPEG or smoothing. Check that image and mask are not "
                "swapped, and save masks as PNG with one plain colour for each region."
            )
    if black_is_ink and len(found) <= MOST_PLAIN_LABELS and (seen & (codes == 0)).any():
        codes, found = np.where(seen, codes, -1), np.append(found, 0)
    elif colour is None:
        return replace(raster, values=grey)
    segments = []
    for code, each in zip(found, _unpacked(found), strict=True):
        peers = colours if each.max() >= DIMMEST_PAINT else each[None]
        own = [int(each.max())] if code and _has_one_channel(peers) else []
        draw = partial(np.equal, codes, code)
        segments.append(Segment(_name(each), (*own, *_grey_label(each)), draw))
    return replace(raster, values=grey, segments=tuple(segments))


def indexed_mask(raster: Raster, indices: Voxels, palette: Colours) -> Raster | None:
    """Reads a palette's indices as labels, or returns None if it only compresses the colours.

    `palette` has a row of RGBA for each index.
    """
    used = np.unique(indices[indices > 0])
    brightest, alpha = palette[:, :3].max(axis=1), palette[:, 3]
    unseen = (brightest == 0) | (alpha == 0)
    # Index 0 may be white or purple, but then nothing else is black.
    is_behind = unseen[0] or (
        not indices[:, [0, -1]][..., [0, -1]].any() and not unseen[used].any()
    )
    is_soft = len(used) > MOST_PLAIN_LABELS and (
        np.ptp(alpha[used]) > 0 or _has_one_hue(palette[indices, :3])
    )
    lit = brightest[used][brightest[used] > 0]
    are_numbers = lit.size and (lit.min() <= MOST_PLAIN_LABELS or lit.max() < DIMMEST_PAINT)
    if not is_behind or is_soft or are_numbers or len(used) > MOST_LABELS or not alpha[used].all():
        return None
    segments = []
    for index in used.tolist():
        colour = palette[index, :3]
        labels = (index, *(label for label in _grey_label(colour) if label > MOST_PLAIN_LABELS))
        segments.append(Segment(_name(colour), labels, partial(np.equal, indices, index)))
    return replace(raster, values=indices, segments=tuple(segments))


def _on_black(rgb: Colours, *, lossy: bool) -> Colours:
    """Returns the mask with its backdrop (white paper, or matplotlib's purple) made black.

    The backdrop is the colour of the border, in a mask that has colours and no black.
    """
    corners = rgb[:, [0, -1]][:, :, [0, -1]].reshape(-1, 3)
    backdrop = np.median(corners, axis=0).astype(np.uint8)
    if backdrop.max() < DIMMEST_PAINT or split_colour(rgb)[1] is None:
        return rgb
    if not (lossy or rgb.any(axis=-1).all()):
        return rgb
    distance: Colours = np.maximum(rgb, backdrop) - np.minimum(rgb, backdrop)
    behind = distance.max(axis=-1) <= (JPEG_NOISE if lossy else 0)
    if not (behind.all() or looks_inverted(behind)):
        return rgb
    is_soft = lossy or len(np.unique(_packed(rgb))) > MOST_PLAIN_LABELS
    return np.where(behind[..., None], 0, distance if is_soft and _has_one_hue(distance) else rgb)


def _packed(rgb: Colours) -> Voxels:
    red, green, blue = np.moveaxis(rgb, -1, 0)
    return np.asarray(red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue)


def _unpacked(codes: Voxels) -> Colours:
    return (codes[:, None] >> [16, 8, 0]).astype(np.uint8)


def _name(colour: Colours) -> str:
    return f"#{colour.tobytes().hex()}"


def _grey_label(colour: Colours) -> list[int]:
    """Returns a visible colour's label: its grey value, which no other colour can change."""
    return [int(split_colour(colour[None])[0][0])] if colour.max() >= DIMMEST_PAINT else []


def _has_one_channel(colours: Colours) -> bool:
    """Whether the channels that are in use all have the same values."""
    return not np.ptp(colours[:, colours.any(axis=0)], axis=1).any()


def _has_one_hue(rgb: Colours) -> bool:
    """Whether all painted pixels are shades of one colour, but for edges that JPEG discolours."""
    brightest = rgb.max(axis=-1)
    painted: Bools = brightest > brightest.max() / 4
    if not painted.any():
        return True
    hues, other = rgb[painted] / brightest[painted, None], np.zeros_like(painted)
    other[painted] = np.abs(hues - np.median(hues, axis=0)).max(axis=1) > 0.3
    return other.sum() < painted.sum() / 3 and not has_square(other, 4)
