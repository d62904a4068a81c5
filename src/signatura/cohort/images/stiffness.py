"""Turns an elastogram's colours back into the values on its colour bar."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Bools, Floats
from signatura.cohort.images.raster import Colours
from signatura.problems import InputError
from signatura.study.images import ColourBar

LEAST_CHROMA = 40
"""An opaque pixel whose channels differ by less than this shows only B-mode."""
MOST_MISMATCH = 40
"""The largest RGB distance from the bar's nearest colour. It allows JPEG, but not callipers."""
STEPS = 256


def read_stiffness(
    path: Path, colour: Colours | None, mask: Bools, bar: ColourBar
) -> NDArray[np.float32]:
    """The value of each pixel, and NaN where it shows none of the bar's colours.

    A pixel is taken as `opacity * bar colour + (1 - opacity) * grey`, with the grey unknown.
    """
    if colour is None:
        raise InputError(f"{path} has no colours, so `colour_bar` cannot give its stiffness.")
    scale = _bar_colours(path, colour, bar)
    coloured = np.ptp(colour, axis=-1) >= LEAST_CHROMA * bar.opacity
    codes, which = np.unique(colour[coloured] @ np.array([1 << 16, 1 << 8, 1]), return_inverse=True)
    shades = (codes[:, None] >> np.array([16, 8, 0])) & 255
    chunks = np.array_split(shades, len(shades) // 1024 + 1)
    shares = np.concatenate([_share_of_bar(chunk, scale, bar.opacity) for chunk in chunks])
    stiffness = np.full(mask.shape, np.nan, np.float32)
    stiffness[coloured] = bar.low + (bar.high - bar.low) * shares[which]
    if np.isfinite(stiffness[mask]).sum() <= coloured[mask].sum() / 2:
        raise InputError(
            f"The region in {path} does not show the colours of its colour bar. Check the bar's "
            "ends and `opacity`, and that the outline lies on the elastogram (see `mask_shift`)."
        )
    return stiffness


def _bar_colours(path: Path, colour: Colours, bar: ColourBar) -> Floats:
    ends = np.array([bar.low_at, bar.high_at])
    if (ends < colour.shape[1::-1]).all():
        length = int(np.abs(ends[1] - ends[0]).max()) + 1
        x, y = np.rint(np.linspace(ends[0], ends[1], length)).astype(int).T
        if (np.ptp(colour[y, x], axis=-1) >= LEAST_CHROMA).mean() > 0.95:
            steps = np.linspace(0, length - 1, STEPS)
            return np.stack([np.interp(steps, np.arange(length), c) for c in colour[y, x].T], 1)
    raise InputError(
        f"{path} has no colour bar from {list(bar.low_at)} to {list(bar.high_at)}. Give the "
        "pixels [x, y] at its two ends, counted from the top left corner."
    )


def _share_of_bar(shades: NDArray[np.int64], scale: Floats, opacity: float) -> Floats:
    rest = shades[:, None] - opacity * scale
    grey = np.clip(rest.mean(axis=-1, keepdims=True), 0, 255 * (1 - opacity))
    mismatch = np.linalg.norm(rest - grey, axis=-1)
    shares = mismatch.argmin(axis=1) / (STEPS - 1)
    return np.where(mismatch.min(axis=1) <= MOST_MISMATCH * opacity, shares, np.nan)
