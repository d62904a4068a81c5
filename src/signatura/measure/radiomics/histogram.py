"""Which grey levels each region holds and how often, and the entropy of any counts."""

from typing import NamedTuple

import numpy as np
from numba import njit

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.binning import Levels

_LOG2 = np.log2(np.maximum(np.arange(512), 1))


class Histograms(NamedTuple):
    """Region r holds the rising `levels[starts[r]:starts[r + 1]]`, each so many times."""

    levels: Levels
    counts: Floats
    starts: Ints


def histograms(levels: Levels, starts: Ints) -> Histograms:
    return Histograms(*_count(levels, starts, int(levels.max())))


@njit(cache=True)
def _count(levels: Levels, starts: Ints, top: int) -> tuple[Levels, Floats, Ints]:
    room = min(len(levels), top * len(starts)) + 1
    present, counts = np.empty(room, np.uint16), np.empty(room)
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


@njit(cache=True)
def log2(count: float) -> float:
    """Looked up for the small whole numbers of a map's windows, and 0 for 0."""
    whole = int(count)
    return float(_LOG2[np.uint64(whole)] if whole == count and whole < 512 else np.log2(count))


@njit(cache=True)
def information(count: float, log_total: float) -> float:
    """-count log2(count / total): summed over cells and divided by the total, an entropy."""
    return count * (log_total - log2(count))
