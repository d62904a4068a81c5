"""The grey-level histogram of each region, and the entropy of counts."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from signatura.arrays import Ints
from signatura.measure.radiomics.compiled import kernel
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.features.lanes import Lanes, looked_up

_X_LOG_X = np.arange(768) * np.log2(np.arange(768).clip(1))


class Histograms(NamedTuple):
    """Region r has the sorted `levels[starts[r]:starts[r + 1]]`, with the matching `counts`."""

    levels: Levels
    counts: Ints
    starts: Ints


def histograms(levels: Levels, starts: Ints, stops: Ints) -> Histograms:
    """Counts the levels above 0 in each `levels[start:stop]`.

    The ranges may overlap, but `starts` and `stops` must each be sorted.
    """
    return Histograms(*_count(levels, starts, stops, int(levels.max())))


@kernel
def _count(levels: Levels, starts: Ints, stops: Ints, top: int) -> tuple[Levels, Ints, Ints]:
    room = top * len(starts) + 1
    present, counts = np.empty(room, np.uint16), np.empty(room, np.int64)
    firsts, seen = np.zeros(len(starts) + 1, np.int64), np.zeros(top + 1, np.int64)
    used = start = stop = 0
    for region in range(len(starts)):
        for level in levels[start : starts[region]]:
            seen[level] -= 1
        for level in levels[stop : stops[region]]:
            seen[level] += 1
        for level in range(1, top + 1):
            present[used], counts[used] = level, seen[level]
            used += seen[level] > 0
        start, stop, firsts[region + 1] = starts[region], stops[region], used
    return present[:used], counts[:used], firsts


def x_log_x(count: float) -> float:
    """Counts that sum to n have an entropy of (x_log_x(n) - sum of x_log_x(count)) / n bits."""
    if count < len(_X_LOG_X) and count == int(count):
        return float(_X_LOG_X[np.uint64(count)])
    return float(count * np.log2(count))


@overload(x_log_x, strict=False)
def _compiled_x_log_x(count: Any) -> Any:
    """Compiles `x_log_x`. Lanes hold only small counts, so the table covers them all."""
    return (lambda count: looked_up(_X_LOG_X, count)) if isinstance(count, Lanes) else x_log_x
