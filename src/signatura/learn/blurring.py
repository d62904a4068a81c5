"""Blurs pictures of lesions until no text can be read in them, so that they may be shared.

A scanner may have burnt in a name anywhere, even inside the mask. We do not search for text, but
remove every thin stroke: a word that fits into the picture can only be made of thin strokes.
"""

import numpy as np
from scipy import ndimage

from signatura.arrays import Bools, Floats, Ints

WINDOW = 1 / 6
"""The smoothing window, as a share of each side. Strokes thinner than half of it disappear."""
_MOST_PIXELS = 54
"""The longest side on which the median is taken. It would be slow on a longer one."""


def smoothed(values: Floats, inside: Bools | None = None) -> Floats:
    """Returns a running median, which keeps the edges of large areas. It is NaN around `inside`."""
    if inside is not None:
        return np.where(solid(inside), smoothed(_extended(values, inside)), np.nan)
    coarse = _resized(values.astype(float), np.minimum(values.shape, _MOST_PIXELS))
    return _resized(ndimage.median_filter(coarse, _window(coarse)), np.array(values.shape))


def smoothed_labels(labels: Ints) -> Ints:
    """Returns the commonest label near each pixel of the region, and 0 outside the region."""
    inside, present = labels > 0, np.unique(labels[labels > 0])
    whole = _extended(labels, inside)
    shares = [ndimage.uniform_filter(1.0 * (whole == each), _window(labels)) for each in present]
    return np.where(solid(inside), present[np.argmax(shares, axis=0)], 0)


def solid(inside: Bools) -> Bools:
    """Closes a mask's narrow gaps, since a mask that was made by a threshold can trace letters."""
    window, room = _window(inside), max(_window(inside))
    closed = ndimage.grey_closing(np.pad(inside, room), window)
    return np.asarray(closed[room:-room, room:-room])


def _window(picture: Floats | Ints | Bools) -> list[int]:
    return [int(side * WINDOW) // 2 * 2 + 1 for side in picture.shape]


def _extended(values: Floats | Ints, inside: Bools) -> Floats:
    """Each pixel around the region takes the value of the nearest one in it."""
    nearest = ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True)
    return np.asarray(values[*nearest], dtype=float)


def _resized(values: Floats, shape: Ints) -> Floats:
    zoom = shape / values.shape
    return np.asarray(ndimage.zoom(values, zoom, order=1, mode="nearest", grid_mode=True))
