"""Sparse texture matrices, whose cost follows the voxels counted and not the grey levels.

A matrix is a flat `table` of zeros and a list of the `cells` in use. A cell's key is
`row << shift | column`. Whoever reads a cell sets it back to zero.
"""

import numpy as np
from numba import njit

from signatura.arrays import Floats
from signatura.measure.radiomics.lattice import Indices

_LOG2 = np.log2(np.maximum(np.arange(512), 1))


@njit(cache=True)
def tally(keys: Indices, weight: float, table: Floats, cells: Indices, used: int) -> int:
    """Add `weight` to the cell of each key, and return how many cells are now in use."""
    for key in keys:
        held = table[key]
        cells[np.uint64(used)] = key
        used += held == 0
        table[key] = held + weight
    return used


@njit(cache=True, error_model="numpy")
def information(count: float, total: float, log_total: float) -> float:
    """-count log2(count / total): summed over cells and divided by the total, an entropy."""
    whole = np.uint64(count)
    if whole < len(_LOG2) and whole == count:
        return float(count * (log_total - _LOG2[whole]))
    return float(-count * np.log2(count / total))
