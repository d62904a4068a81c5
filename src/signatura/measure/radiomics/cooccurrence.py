"""The grey level co-occurrence matrix (GLCM): which levels are neighbours, by direction."""

import numpy as np
from numba import njit

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.binning import Levels
from signatura.measure.radiomics.lattice import Indices
from signatura.measure.radiomics.tally import information, tally

_EPSILON = np.spacing(1.0)


@njit(cache=True, error_model="numpy")
def cooccurrence(
    grid: Levels,
    voxels: Indices,
    starts: Ints,
    top: int,
    shift: int,
    offsets: Indices,
    weights: Floats,
    merge: bool,
    with_mcc: bool,
) -> Floats:
    """One row a region: the mean over directions that hold a pair, or their merged matrix's."""
    out = np.zeros((len(starts) - 1, 24))
    table = np.zeros((top + 1) << shift)
    cells = np.empty(len(table) + 1, np.uint32)
    keys = np.empty(len(voxels), np.uint32)
    margins = np.zeros((3, 2 * top + 1))
    for region in range(len(out)):
        own, row = voxels[starts[region] : starts[region + 1]], out[region]
        used = matrices = np.int64(0)
        for direction, offset in enumerate(offsets):
            pairs = 0
            for voxel in own:
                a, b = grid[voxel], grid[voxel + offset]
                keys[np.uint64(pairs)] = max(a, b) << shift | min(a, b)
                pairs += b > 0
            if weights[direction] > 0:
                used = tally(keys[:pairs], weights[direction], table, cells, used)
            if used and (not merge or direction == len(offsets) - 1):
                if with_mcc:
                    row[23] += _maximal_correlation(table, cells[:used], top, shift)
                _add_features(table, cells[:used], top, shift, margins, row)
                used, matrices = np.int64(0), matrices + 1
        for column in range(len(row)):
            row[column] /= matrices
    return out


@njit(cache=True, error_model="numpy")
def _add_features(
    table: Floats, cells: Indices, top: int, shift: int, margins: Floats, out: Floats
) -> None:
    """The matrix is symmetric, so a cell off the diagonal stands for two of half its count."""
    n = 0.0
    for cell in cells:
        n += table[cell]
    log_n = np.log2(n)
    product = energy = joint = largest = level_sum = gap_sum = 0.0
    lowest, highest, widest = top, 0, 0
    for cell in cells:
        count, i, j = table[cell], cell >> shift, cell & ((1 << shift) - 1)
        table[cell] = 0
        margins[0, np.uint64(i)] += count / 2
        margins[0, np.uint64(j)] += count / 2
        margins[1, np.uint64(i + j)] += count
        margins[2, np.uint64(i - j)] += count
        each = count if i == j else count / 2
        product += count * (i * j)
        level_sum += count * (i + j)
        gap_sum += count * (i - j)
        energy += count * each
        joint += information(count, n, log_n)
        largest = max(largest, each)
        lowest, highest, widest = min(lowest, j), max(highest, i), max(widest, i - j)
    joint = (joint + (n - margins[2, 0])) / n
    sum_mean, gap_mean = level_sum / n, gap_sum / n

    single, log_ends = 0.0, np.log2(2 * n)
    for level in range(lowest, highest + 1):
        single += information(2 * margins[0, np.uint64(level)], 2 * n, log_ends)
        margins[0, np.uint64(level)] = 0
    single /= 2 * n
    mutual = max(2 * single - joint, 0.0)

    sum_entropy = m2 = m3 = m4 = 0.0
    for k in range(2 * lowest, 2 * highest + 1):
        count, deviation = margins[1, np.uint64(k)], k - sum_mean
        margins[1, np.uint64(k)] = 0
        sum_entropy += information(count, n, log_n)
        square = count * deviation * deviation
        m2 += square
        m3 += square * deviation
        m4 += square * deviation * deviation

    contrast = gap_variance = gap_entropy = inverse = idn = idm = idmn = inverse_variance = 0.0
    for k in range(widest + 1):
        count = margins[2, np.uint64(k)]
        margins[2, np.uint64(k)] = 0
        contrast += count * (k * k)
        gap_variance += count * (k - gap_mean) ** 2
        gap_entropy += information(count, n, log_n)
        inverse += count / (1 + k)
        idn += count * top / (top + k)
        idm += count / (1 + k * k)
        idmn += count * (top * top) / (top * top + k * k)
        inverse_variance += count / (k * k) if k else 0.0

    flat = lowest == highest
    features = (
        product / n, energy / n / n, joint, largest / n, sum_mean / 2, (m2 + contrast) / n / 4,
        1.0 if flat else (m2 - contrast) / (m2 + contrast), 0.0 if flat else -mutual / single,
        np.sqrt(-np.expm1(-2 * mutual)), sum_mean, sum_entropy / n, m2 / n, m3 / n, m4 / n,
        contrast / n, gap_mean, gap_variance / n, gap_entropy / n, inverse / n, idn / n, idm / n,
        idmn / n, inverse_variance / n,
    )  # fmt: skip
    for column, value in enumerate(features):
        out[column] += value


@njit(cache=True, error_model="numpy")
def _maximal_correlation(table: Floats, cells: Indices, top: int, shift: int) -> float:
    """The second largest magnitude among the eigenvalues of p(i, j) / sqrt(p(i) p(j))."""
    ends, n = np.zeros(top + 1), 0.0
    for cell in cells:
        ends[cell >> shift] += table[cell]
        ends[cell & ((1 << shift) - 1)] += table[cell]
        n += 2 * table[cell]
    place, size = np.zeros(top + 1, np.int64), 0
    for level in range(top + 1):
        place[level] = size
        size += ends[level] > 0
    if size < 2:
        return 0.0
    matrix = np.zeros((size, size))
    for cell in cells:
        i, j = cell >> shift, cell & ((1 << shift) - 1)
        # PyRadiomics' guard against zero shows in the sixth digit where a level is very rare.
        value = table[cell] / np.sqrt(ends[i] * ends[j] + _EPSILON * n * n)
        matrix[place[i], place[j]] += value
        matrix[place[j], place[i]] += value
    eigenvalues = np.linalg.eigvalsh(matrix)
    return float(max(abs(eigenvalues[0]), abs(eigenvalues[-2])))
