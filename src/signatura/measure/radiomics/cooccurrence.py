"""The grey level co-occurrence matrix (GLCM): which levels are neighbours, by direction."""

import numpy as np
from numba import njit

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.binning import Levels
from signatura.measure.radiomics.histogram import Histograms, information, log2
from signatura.measure.radiomics.lattice import Indices

_EPSILON = np.spacing(1.0)


@njit(cache=True, error_model="numpy")
def cooccurrence(
    grid: Levels,
    voxels: Indices,
    starts: Ints,
    held: Histograms,
    top: int,
    offsets: Indices,
    weights: Floats,
    merge: bool,
    with_mcc: bool,
) -> Floats:
    """One row a region: the mean over directions that hold a pair, or their merged matrix's."""
    out = np.zeros((len(starts) - 1, 24))
    width = np.uint32(top + 1)
    pairs = np.zeros((top + 1) ** 2, np.uint32)
    # The symmetric matrix, as a list of cells: the higher level, the lower, and the count.
    room = min(top, len(held.levels)) ** 2 + 1
    highs, lows, counts = np.empty(room, np.uint16), np.empty(room, np.uint16), np.zeros(room)
    margins, closeness = np.zeros((3, 2 * top + 1)), np.zeros((top, 5))
    for k in range(top):
        closeness[k, 0], closeness[k, 1] = 1 / (1 + k), 1 / (1 + k / top)
        closeness[k, 2], closeness[k, 3] = 1 / (1 + k * k), 1 / (1 + (k / top) ** 2)
        closeness[k, 4] = 1 / (k * k) if k else 0.0
    for region in range(len(out)):
        own, row = voxels[starts[region] : starts[region + 1]], out[region]
        present, matrices = held.levels[held.starts[region] : held.starts[region + 1]], 0
        for direction, offset in enumerate(offsets):
            for voxel in own:
                pairs[grid[voxel] * width + grid[voxel + offset]] += 1
            used, total = 0, 0.0
            for a, i in enumerate(present):
                for b in range(a + 1):
                    j, cell = present[b], np.uint64(used)
                    found = np.int64(pairs[i * width + j])
                    pairs[i * width + j] = 0
                    found += np.int64(pairs[j * width + i])
                    pairs[j * width + i] = 0
                    count = weights[direction] * found + (
                        counts[cell] if merge and direction else 0
                    )
                    highs[cell], lows[cell], counts[cell] = i, j, count
                    total += count
                    used += merge | (found > 0)
            if total and (not merge or direction == len(offsets) - 1):
                if with_mcc:
                    row[23] += _maximal_correlation(highs, lows, counts[:used], total, top)
                _add_features(highs, lows, counts[:used], total, closeness, margins, row)
                matrices += 1
        for column in range(len(row)):
            row[column] /= matrices
    return out


@njit(cache=True, error_model="numpy")
def _add_features(
    highs: Levels,
    lows: Levels,
    counts: Floats,
    n: float,
    closeness: Floats,
    margins: Floats,
    out: Floats,
) -> None:
    """A cell off the diagonal stands for two of half its count. `margins` is left all zero."""
    log_n, share = log2(n), 1 / n
    product = energy = joint = largest = level_sum = gap_sum = 0.0
    lowest, highest, widest = len(closeness), 0, 0
    for cell, count in enumerate(counts):
        i, j = np.int64(highs[cell]), np.int64(lows[cell])
        margins[0, np.uint64(i)] += count
        margins[0, np.uint64(j)] += count
        margins[1, np.uint64(i + j)] += count
        margins[2, np.uint64(i - j)] += count
        each = count if i == j else count / 2
        product += count * (i * j)
        level_sum += count * (i + j)
        gap_sum += count * (i - j)
        energy += count * each
        joint += information(count, log_n)
        largest = max(largest, each)
        lowest, highest, widest = min(lowest, j), max(highest, i), max(widest, i - j)
    joint = (joint + (n - margins[2, 0])) * share
    sum_mean, gap_mean = level_sum / n, gap_sum / n

    single, log_ends = 0.0, log2(2 * n)
    for level in range(lowest, highest + 1):
        single += information(margins[0, np.uint64(level)], log_ends)
        margins[0, np.uint64(level)] = 0
    single *= share / 2
    mutual = max(2 * single - joint, 0.0)

    sum_entropy = m2 = m3 = m4 = 0.0
    for k in range(2 * lowest, 2 * highest + 1):
        count, deviation = margins[1, np.uint64(k)], k - sum_mean
        margins[1, np.uint64(k)] = 0
        sum_entropy += information(count, log_n)
        square = count * deviation * deviation
        m2 += square
        m3 += square * deviation
        m4 += square * deviation * deviation

    contrast = gap_variance = gap_entropy = inverse = idn = idm = idmn = inverse_variance = 0.0
    for k in range(widest + 1):
        count = margins[2, k]
        margins[2, k] = 0
        contrast += count * (k * k)
        gap_variance += count * (k - gap_mean) ** 2
        gap_entropy += information(count, log_n)
        inverse += count * closeness[k, 0]
        idn += count * closeness[k, 1]
        idm += count * closeness[k, 2]
        idmn += count * closeness[k, 3]
        inverse_variance += count * closeness[k, 4]

    features = (
        product * share, energy * share * share, joint, largest * share, sum_mean / 2,
        (m2 + contrast) * share / 4, (m2 - contrast) / (m2 + contrast) if single else 1.0,
        -mutual / single if single else 0.0, np.sqrt(1 - np.exp(-2 * mutual)), sum_mean,
        sum_entropy * share, m2 * share, m3 * share, m4 * share, contrast * share, gap_mean,
        gap_variance * share, gap_entropy * share, inverse * share, idn * share, idm * share,
        idmn * share, inverse_variance * share,
    )  # fmt: skip
    for column in range(len(features)):
        out[column] += features[column]


@njit(cache=True, error_model="numpy")
def _maximal_correlation(highs: Levels, lows: Levels, counts: Floats, n: float, top: int) -> float:
    """The second largest magnitude among the eigenvalues of p(i, j) / sqrt(p(i) p(j))."""
    ends = np.zeros(top + 1)
    for cell, count in enumerate(counts):
        ends[highs[cell]] += count
        ends[lows[cell]] += count
    place, size = np.zeros(top + 1, np.int64), 0
    for level in range(top + 1):
        place[level] = size
        size += ends[level] > 0
    if size < 2:
        return 0.0
    matrix = np.zeros((size, size))
    for cell, count in enumerate(counts):
        if count:
            i, j = highs[cell], lows[cell]
            # PyRadiomics' guard against zero shows in the sixth digit where a level is very rare.
            value = count / np.sqrt(ends[i] * ends[j] + _EPSILON * 4 * n * n)
            matrix[place[i], place[j]] += value
            matrix[place[j], place[i]] += value
    eigenvalues = np.linalg.eigvalsh(matrix)
    return float(max(abs(eigenvalues[0]), abs(eigenvalues[-2])))
