"""Each voxel against all its neighbours, and the grey tone difference matrix (NGTDM) from that."""

import numpy as np
from numba import njit

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.binning import Levels
from signatura.measure.radiomics.lattice import Indices

_BLOCK = 1024


@njit(cache=True)
def neighbours(grid: Levels, voxels: Indices, offsets: Indices, tolerance: int) -> Indices:
    """Three rows: each voxel's neighbours, the sum of their levels, and those of a like level.

    Stretches of the grid are taken whole, empty places too, since that compiles to vector code.
    """
    out = np.empty((3, len(voxels)), np.uint32)
    count, alike = np.empty(_BLOCK, np.uint16), np.empty(_BLOCK, np.uint16)
    total, limit = np.empty(_BLOCK, np.uint32), np.uint16(tolerance)
    done = 0
    while done < len(voxels):
        first = np.int64(voxels[done])
        centre = grid[first : min(first + _BLOCK, voxels[-1] + 1)]
        count[:], total[:], alike[:] = 0, 0, 0
        for offset in offsets:
            for start in (first + offset, first - offset):
                other = grid[start:]
                for at in range(len(centre)):
                    a, b = centre[at], other[at]
                    count[at] += b > 0
                    total[at] += b
                    alike[at] += (b > 0) & (np.uint16(max(a, b) - min(a, b)) <= limit)
        while done < len(voxels) and voxels[done] < first + _BLOCK:
            at = np.uint64(voxels[done] - first)
            out[0, done], out[1, done], out[2, done] = count[at], total[at], alike[at]
            done += 1
    return out


@njit(cache=True, error_model="numpy")
def tone_difference(
    levels: Levels, around: Indices, starts: Ints, top: int, with_isolated: bool
) -> Floats:
    """One row a region. A voxel without neighbours differs by 0, if it counts at all."""
    out = np.zeros((len(starts) - 1, 5))
    counts, gaps, present = np.zeros(top + 1), np.zeros(top + 1), np.empty(top + 1, np.uint32)
    for region in range(len(out)):
        n = kinds = 0
        for k in range(starts[region], starts[region + 1]):
            level, count = levels[k], around[0, k]
            if count or with_isolated:
                present[kinds] = level
                kinds += counts[level] == 0
                counts[level] += 1
                gaps[level] += abs(level - around[1, k] / count) if count else 0.0
                n += 1
        gap = weighted_gap = spread = imbalance = complexity = strength = 0.0
        for a, i in enumerate(present[:kinds]):
            gap += gaps[i]
            weighted_gap += counts[i] * gaps[i]
            for j in present[:a]:
                distance, both = abs(float(i) - float(j)), counts[i] + counts[j]
                spread += 2 * counts[i] * counts[j] * distance**2
                imbalance += 2 * abs(i * counts[i] - j * counts[j])
                complexity += 2 * distance * (counts[i] * gaps[i] + counts[j] * gaps[j]) / both
                strength += 2 * both * distance**2
        for i in present[:kinds]:
            counts[i] = gaps[i] = 0
        features = (
            n / weighted_gap if weighted_gap else 1e6,
            spread * gap / n / n / n / (kinds * (kinds - 1)) if kinds > 1 else 0.0,
            weighted_gap / imbalance if imbalance else 0.0,
            complexity / n,
            strength / n / gap if gap else 0.0,
        )
        for column, value in enumerate(features):
            out[region, column] = value if n else np.nan
    return out
