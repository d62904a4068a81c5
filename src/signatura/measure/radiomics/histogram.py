"""Which grey levels each region holds and how often, and the entropy of any counts."""

from typing import NamedTuple

import numpy as np

from signatura.arrays import Ints
from signatura.measure.radiomics.binning import Levels
from signatura.measure.radiomics.compiled import inner, kernel

_X_LOG_X = np.arange(512) * np.log2(np.arange(512).clip(1))


class Histograms(NamedTuple):
    """Region r holds the rising `levels[starts[r]:starts[r + 1]]`, each so many times."""

    levels: Levels
    counts: Ints
    starts: Ints


def histograms(levels: Levels, starts: Ints) -> Histograms:
    return Histograms(*_count(levels, starts, int(levels.max())))


@kernel
def _count(levels: Levels, starts: Ints, top: int) -> tuple[Levels, Ints, Ints]:
    room = min(len(levels), top * len(starts)) + 1
    present, counts = np.empty(room, np.uint16), np.empty(room, np.int64)
    firsts, seen = np.zeros(len(starts), np.int64), np.zeros(top + 1, np.int64)
    used = 0
    for region in range(len(starts) - 1):
        lowest, highest = top, 0
        for level in levels[starts[region] : starts[region + 1]]:
            seen[level] += 1
            lowest, highest = min(lowest, level), max(highest, level)
        for level in range(lowest, highest + 1):
            present[used], counts[used] = level, seen[level]
            used += seen[level] > 0
            seen[level] = 0
        firsts[region + 1] = used
    return present[:used], counts[:used], firsts


@inner
def x_log_x(count: float) -> float:
    """Counts that sum to n have an entropy of (x_log_x(n) - sum of x_log_x(count)) / n bits."""
    if count < len(_X_LOG_X) and count == int(count):
        return float(_X_LOG_X[np.uint64(count)])
    return float(count * np.log2(count))
