"""NGTDM in a sliding window."""

import numpy as np

from signatura.arrays import Floats
from signatura.measure.radiomics.compiled import inner, kernel
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.features.lattice import Indices
from signatura.measure.radiomics.features.neighbourhood import set_tone_features
from signatura.measure.radiomics.sliding.strips import Strip

_ONE_VOXEL = 1 << 16
_RING = 8
"""Slabs whose sums are kept: more than a window has."""


@kernel
def tones(strip: Strip, slots: Indices, top: int, without_isolated: bool) -> Floats:
    """Returns the NGTDM features as (windows, 5).

    Each slab is summed once in each of its three roles: first, inner or last slab of a window.
    """
    _, levels, firsts, width, held = strip
    out, counts, gaps = np.zeros((len(firsts), 5)), np.zeros(top + 1), np.zeros(top + 1)
    around, done = _sums_in_slabs(levels, slots, width), 0
    # By slab, in a ring, then level and role: the gaps, and the voxels without a neighbour.
    sums = np.empty((_RING, top + 1, 3, 2))
    for window, first in enumerate(firsts):
        for at in range(done, first + width):
            own = sums[at % _RING]
            own.fill(0)
            for k, slot in enumerate(slots):
                level = levels[at, k]
                if level:
                    behind, ahead = np.int64(around[at, slot]), np.int64(around[at + 2, slot])
                    beside = np.int64(around[at + 1, slot]) - level - _ONE_VOXEL
                    roles = beside + ahead, behind + beside + ahead, behind + beside
                    for role, total in enumerate(roles):
                        if total:
                            mean = total % _ONE_VOXEL / (total // _ONE_VOXEL)
                            own[level, role, 0] += abs(level - mean)
                        else:
                            own[level, role, 1] += without_isolated
        done, start = first + width, held.starts[window]
        present = held.levels[start : held.starts[window + 1]]
        for a, level in enumerate(present):
            count, gap = float(held.counts[start + a]), 0.0
            for depth in range(width):
                at, role = (first + depth) % _RING, (depth > 0) + (depth == width - 1)
                count, gap = count - sums[at, level, role, 1], gap + sums[at, level, role, 0]
            counts[level], gaps[level] = count, gap
        set_tone_features(present, counts, gaps, out[window])
    return out


@inner
def _sums_in_slabs(levels: Levels, slots: Indices, width: int) -> Indices:
    """Returns (slabs + 2, slots): the sum of each voxel and its neighbours within its slab.

    Each counts as `_ONE_VOXEL` plus its level, so one sum tells how many they are and their mean.
    """
    row = width + 1 if len(slots) > width else 0
    sums = np.zeros((len(levels) + 2, np.int64(slots[-1]) + row + 2), np.uint32)
    for at in range(len(levels)):
        for k, slot in enumerate(slots):
            sums[at + 1, slot] = levels[at, k] + _ONE_VOXEL * (levels[at, k] > 0)
    for step in (1, row):
        behind = sums.ravel().copy()
        middle, ahead = sums.ravel()[step:], behind[2 * step :]
        for at in range(len(ahead) if step else 0):
            middle[at] += behind[at] + ahead[at]
    return sums
