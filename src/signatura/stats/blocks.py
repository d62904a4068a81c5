"""Processes a wide table a few columns at a time, to keep temporary arrays small."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Floats, Ints

_VALUES_AT_ONCE = 2**17


def blocks(x: NDArray[Any]) -> Iterator[slice]:
    """Yields slices that cover the columns of `x`, or one empty slice if it has none."""
    step = max(_VALUES_AT_ONCE // max(len(x), 1), 16)
    return (slice(start, start + step) for start in range(0, max(x.shape[1], 1), step))


def by_blocks(function: Callable[[Any], NDArray[Any]], x: NDArray[Any]) -> NDArray[Any]:
    """Returns `function(x)`, for a function that treats each column separately.

    The function's result must have the columns along its last axis.
    """
    return np.concatenate([function(x[:, block]) for block in blocks(x)], axis=-1)


def transposed(x: Floats, rows: Ints) -> Floats:
    """`x[rows].T`, as a new array in which each column of `x` is contiguous."""
    series = np.empty((x.shape[1], len(rows)))
    for block in blocks(x):
        series[block] = x[rows, block].T
    return series


def variances(x: Floats) -> Floats:
    """Returns the variance of each column, with divisor n."""
    return by_blocks(lambda block: block.var(axis=0), x)
