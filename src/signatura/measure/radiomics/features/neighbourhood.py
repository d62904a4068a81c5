"""Compares each voxel with its neighbours, and derives the NGTDM features from that."""

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.compiled import hot, kernel
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.features.histogram import Histograms
from signatura.measure.radiomics.features.lattice import Indices

_BLOCK = 2048


@kernel
def neighbours(grid: Levels, voxels: Indices, offsets: Indices, tolerance: int) -> Indices:
    """Returns (3, voxels): the number of neighbours, their summed levels, and how many are similar.

    A neighbour is similar if its level is within `tolerance`. Whole stretches of the grid are
    processed, empty places too, since that compiles to vector code.
    """
    out = np.empty((3, len(voxels)), np.uint32)
    count, alike = np.empty(_BLOCK, np.uint16), np.empty(_BLOCK, np.uint16)
    lowest, span = np.empty(_BLOCK, np.uint16), np.empty(_BLOCK, np.uint16)
    total, short = np.empty(_BLOCK, np.uint32), np.uint16
    done = 0
    while done < len(voxels):
        first = np.int64(voxels[done])
        centre = grid[first : min(first + _BLOCK, voxels[-1] + 1)]
        for at, level in enumerate(centre):
            lowest[at] = low = max(np.int32(level - tolerance), np.int32(1))
            span[at] = level + tolerance - low
            count[at] = total[at] = alike[at] = 0
        for offset in offsets:
            ahead, behind = grid[first + offset :], grid[first - offset :]
            for at in range(len(centre)):
                count[at] += short(ahead[at] > 0) + short(behind[at] > 0)
                total[at] += short(ahead[at] + behind[at])
            # A level below the lowest wraps round to a large number.
            for at in range(len(centre)):
                one, other = short(ahead[at] - lowest[at]), short(behind[at] - lowest[at])
                alike[at] += short(one <= span[at]) + short(other <= span[at])
        while done < len(voxels) and voxels[done] < first + _BLOCK:
            place = np.uint64(voxels[done] - first)
            out[0, done], out[1, done], out[2, done] = count[place], total[place], alike[place]
            done += 1
    return out


@kernel
def tone_difference(
    levels: Levels, around: Indices, starts: Ints, held: Histograms, top: int, with_isolated: bool
) -> Floats:
    """Returns the NGTDM features as (regions, 5).

    A voxel without neighbours has a difference of 0, and counts only if `with_isolated`.
    """
    out = np.zeros((len(starts) - 1, 5))
    counts, gaps = np.zeros(top + 1), np.zeros(top + 1)
    for region in range(len(out)):
        present = held.levels[held.starts[region] : held.starts[region + 1]]
        for a, i in enumerate(present):
            counts[i], gaps[i] = held.counts[held.starts[region] + a], 0
        for k in range(np.uint64(starts[region]), np.uint64(starts[region + 1])):
            if around[0, k]:
                gaps[levels[k]] += abs(levels[k] - around[1, k] / around[0, k])
            elif not with_isolated:
                counts[levels[k]] -= 1
        set_tone_features(present, counts, gaps, out[region])
    return out


@hot
def set_tone_features(present: Levels, counts: Floats, gaps: Floats, out: Floats) -> None:
    """Writes the five features to `out`, from each level's voxel count and summed difference."""
    n = kinds = gap = weighted_gap = spread = imbalance = complexity = strength = 0.0
    for a, i in enumerate(present):
        n += counts[i]
        kinds += counts[i] > 0
        gap += gaps[i]
        weighted_gap += counts[i] * gaps[i]
        for b in range(a):
            j = present[b]
            if counts[i] and counts[j]:
                distance, both = float(i) - float(j), counts[i] + counts[j]
                spread += 2 * counts[i] * counts[j] * distance**2
                imbalance += 2 * abs(i * counts[i] - j * counts[j])
                complexity += 2 * distance * (counts[i] * gaps[i] + counts[j] * gaps[j]) / both
                strength += 2 * both * distance**2
    features = (
        n / weighted_gap if weighted_gap else 1e6,
        spread * gap / n / n / n / (kinds * (kinds - 1)) if kinds > 1 else 0.0,
        weighted_gap / imbalance if imbalance else 0.0,
        complexity / n,
        strength / n / gap if gap else 0.0,
    )
    for column in range(len(features)):
        out[column] = features[column] if n else np.nan
