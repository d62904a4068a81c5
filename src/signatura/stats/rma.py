"""The steps of the robust multi-array average (RMA), as in Bioconductor's preprocessCore.

Each row is a microarray. The cells (probes) of a probe set are adjacent columns, and `sizes` gives
the number of cells in each set.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

from signatura.arrays import Floats, Ints

_GRID = 16384
_POLISH_ROUNDS = 10
_POLISH_CHANGE = 0.01
_GROUPS_AT_ONCE = 256


def correct_background(intensities: Floats) -> Floats:
    """Returns one array's signal, modelled as an exponential signal plus normal noise.

    Raises `ValueError` where the values have no such shape, as on a blank array.
    """
    mean = _mode(intensities[intensities < _mode(intensities)])
    below = intensities[intensities < mean] - mean
    typical_signal = _mode(intensities[intensities > mean] - mean)
    if len(below) < 2 or typical_signal <= 0:
        raise ValueError("its intensities show no background")
    sd = np.sqrt(2 * (below @ below) / (len(below) - 1))
    excess = intensities - mean - sd * sd / typical_signal
    # The normal density over its distribution function, in a form that cannot give 0 / 0.
    return np.asarray(excess + sd * np.sqrt(2 / np.pi) / erfcx(-excess / sd / np.sqrt(2)))


def _mode(x: Floats) -> float:
    """The peak of R's `density` with Epanechnikov's kernel, on R's own grid."""
    if len(x) < 2 or not np.ptp(x):
        raise ValueError("its intensities hardly vary")
    sd, quartiles = x.std(ddof=1), np.quantile(x, [0.25, 0.75])
    width = 0.9 * (min(sd, np.ptp(quartiles) / 1.34) or sd) * len(x) ** -0.2
    low, high = x.min() - 7 * width, x.max() + 7 * width
    share, cell = np.modf((x - low) / (high - low) * (_GRID - 1))
    mass = np.bincount(cell.astype(int), 1 - share, 2 * _GRID)
    mass += np.bincount(cell.astype(int) + 1, share, 2 * _GRID)
    steps = np.arange(2 * _GRID)
    distance = np.minimum(steps, 2 * _GRID - steps) * 2 * (high - low) / (2 * _GRID - 1)
    kernel = np.maximum(1 - distance**2 / (5 * width**2), 0)
    density = np.fft.irfft(np.fft.rfft(mass) * np.fft.rfft(kernel))[:_GRID]
    points = np.linspace(low + 4 * width, high - 4 * width, _GRID)
    return float(points[np.interp(points, np.linspace(low, high, _GRID), density).argmax()])


def quantile_reference(arrays: Iterable[NDArray[Any]]) -> Floats:
    """The mean of the sorted arrays."""
    total, count = np.zeros(1), 0
    for array in arrays:
        total, count = total + np.sort(array), count + 1
    return total / count


def to_reference(array: NDArray[Any], reference: Floats, cells: Ints) -> Floats:
    """Returns the quantile-normalised values of an array's `cells`. Ties share their mean rank."""
    ordered, wanted = np.sort(array), array[cells]
    order = np.argsort(wanted)  # Searching in order is many times faster.
    twice_rank = np.empty(len(cells), dtype=int)
    twice_rank[order] = (
        ordered.searchsorted(wanted[order]) + ordered.searchsorted(wanted[order], "right") - 1
    )
    return np.asarray((reference[twice_rank // 2] + reference[(twice_rank + 1) // 2]) / 2)


def probe_effects(logs: NDArray[Any], sizes: Ints) -> Floats:
    """Each cell's effect in the median polish of its probe set.

    The polish ends by sweeping the arrays. So an array's RMA value is exactly the median of its
    cells less their effects, and a new array needs nothing else.
    """
    effects = np.empty(logs.shape[1])
    for _, cells in _groups_by_size(sizes):
        effects[cells] = _polish(np.ascontiguousarray(logs.T[cells], dtype=float))
    return effects


def _polish(residuals: Floats) -> Floats:
    """Returns the cell effects of `residuals` (probe sets, cells, arrays), by median polish."""
    effects = np.zeros(residuals.shape[:2])
    moving, before = np.arange(len(residuals)), np.zeros(len(residuals))
    for _ in range(_POLISH_ROUNDS):
        of_cells = median(residuals)
        residuals -= of_cells[..., None]
        effects[moving] += of_cells
        residuals -= median(residuals.swapaxes(1, 2))[:, None]
        total = np.abs(residuals).sum(axis=(1, 2))
        changing = (total > 0) & (np.abs(total - before) >= _POLISH_CHANGE * total)
        moving, residuals, before = moving[changing], residuals[changing], total[changing]
    return effects - median(effects)[:, None]


def median(x: Floats) -> Floats:
    """Returns the median along the last axis. On many short rows it is far faster than NumPy's."""
    ordered, count = np.sort(x), x.shape[-1]
    middle = (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2
    return np.where(np.isnan(ordered[..., -1]), np.nan, middle)


def by_group(x: NDArray[Any], sizes: Ints, summary: Callable[[Floats], Floats]) -> Floats:
    """Applies `summary`, which reduces the last axis, to each group of adjacent columns."""
    result = np.empty((len(x), len(sizes)))
    for groups, columns in _groups_by_size(sizes):
        result[:, groups] = summary(np.ascontiguousarray(x[:, columns], dtype=float))
    return result


def _groups_by_size(sizes: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yields groups of equal size, a few at a time, with their columns as (groups, size)."""
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        for groups in np.split(alike, range(_GROUPS_AT_ONCE, len(alike), _GROUPS_AT_ONCE)):
            yield groups, starts[groups, None] + np.arange(size)
