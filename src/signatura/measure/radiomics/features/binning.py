"""Discretises intensities into grey levels, which count from 1."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Floats
from signatura.measure.radiomics.compiled import kernel
from signatura.measure.radiomics.filter_settings import MOST_LEVELS, Filter
from signatura.measure.radiomics.scan import Pixels
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.problems import InputError

Levels: TypeAlias = NDArray[np.uint16]


def binned(values: Pixels, chosen: Filter, settings: RadiomicsSettings) -> Levels:
    """Returns the grey level of each of a region's `values`, in an image of filter `chosen`."""
    bins = chosen if chosen.bin_width or chosen.bin_count else settings
    low, high = values.min(), values.max()
    if values.dtype.kind != "f":
        low, high = float(low), float(high)
    if not (width := bins.bin_width):
        count = bins.bin_count or 1
        if settings.ibsi:
            shares = count * (values.astype(np.float64) - low) / (float(high) - float(low) or 1)
            return np.array(np.minimum(shares + 1, count), np.uint16)
        if low == high:
            return np.full(len(values), count // 2 + 1, np.uint16)
        edges = np.linspace(low, high, count + 1)[:-1]
        return _digitized(values, edges, float(low), count / (float(high) - float(low)))
    absolute = settings.resegment_mode == "absolute" and chosen.name == "original"
    if settings.ibsi and settings.resegment and absolute:
        low = min(settings.resegment)
    if (needed := (float(high) - float(low)) / width) > MOST_LEVELS:
        raise InputError(
            f"A bin width of {width:g} gives {needed:,.0f} grey levels between {low:g} and "
            f"{high:g} in the {chosen.name} image, and the limit is {MOST_LEVELS:,}. "
            f"Use bin_width: {needed * width / 64:.2g}, or bin_count: 32."
        )
    if settings.ibsi:
        return np.array((values.astype(np.float64) - low) / width + 1, np.uint16)
    low -= low % width
    edges = np.arange(low, float(high) + 2 * width, width)
    return _digitized(values, edges, float(low), 1 / width)


def _digitized(values: Pixels, edges: Pixels, low: float, per_unit: float) -> Levels:
    bounds = np.concatenate([[-np.inf], edges[1:], [np.inf]])
    return _search(np.asarray(values, np.float64), bounds, low, per_unit)


@kernel
def _search(values: Floats, bounds: Floats, low: float, per_unit: float) -> Levels:
    """A faster `np.digitize`: it computes each bin, then corrects rounding errors at the edges."""
    levels = np.empty(len(values), np.uint16)
    for k, value in enumerate(values):
        guess = (value - low) * per_unit
        index = np.uint64(np.int64(min(guess, len(bounds) - 2.0) if guess > 0 else 0.0))
        while value < bounds[index]:
            index -= np.uint64(1)
        index += np.uint64(1)
        while value >= bounds[index]:
            index += np.uint64(1)
        levels[k] = index
    return levels
