"""The grey level co-occurrence matrix (GLCM): which levels are neighbours, by direction."""

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.binning import Levels
from signatura.measure.radiomics.compiled import inner, kernel
from signatura.measure.radiomics.histogram import Histograms, x_log_x
from signatura.measure.radiomics.lattice import Counts, Indices

_EPSILON = np.spacing(1.0)


@kernel
def cooccurrence(
    grid: Levels,
    voxels: Indices,
    starts: Ints,
    held: Histograms,
    top: int,
    offsets: Indices,
    weights: Counts,
    merge: bool,
    with_mcc: bool,
) -> Floats:
    """One row a region: the mean over directions that hold a pair, or their merged matrix's."""
    out = np.zeros((len(starts) - 1, 24))
    width = np.uint64(top + 1)
    pairs = np.zeros((top + 1) ** 2, np.uint32)
    # The symmetric matrix as a list of cells: their two levels, and their counts.
    room = min(top, len(held.levels)) ** 2 + 2
    cells, counts = np.empty((room, 2), np.uint16), np.zeros(room, weights.dtype)
    margins, closeness = np.zeros((3, 2 * top + 1), weights.dtype), np.zeros((top, 5))
    for k in range(top):
        closeness[k, 0], closeness[k, 1] = 1 / (1 + k), 1 / (1 + k / top)
        closeness[k, 2], closeness[k, 3] = 1 / (1 + k * k), 1 / (1 + (k / top) ** 2)
        closeness[k, 4] = 1 / (k * k) if k else 0.0
    for region in range(len(out)):
        own, row = voxels[starts[region] : starts[region + 1]], out[region]
        present, matrices = held.levels[held.starts[region] : held.starts[region + 1]], 0
        low, high, listed = present[0], present[-1], 0
        # With few levels, every possible cell is listed once. With many, those that turn up are.
        sparse = not merge and len(present) ** 2 > len(own)
        if not sparse:
            for a in range(len(present)):
                for b in range(a + 1):
                    cells[listed, 0], cells[listed, 1], counts[listed] = present[a], present[b], 0
                    listed += 1
        for direction, offset in enumerate(offsets):
            if sparse:
                listed = 0
                for voxel in own:
                    i, j = grid[voxel], grid[voxel + offset]
                    i, j = max(i, j), min(i, j)
                    cells[np.uint64(listed), 0], cells[np.uint64(listed), 1] = i, j
                    listed += (pairs[i * width + j] == 0) & (j > 0)
                    pairs[i * width + j] += 1
            else:
                for voxel in own:
                    pairs[grid[voxel] * width + grid[voxel + offset]] += 1
            total = 0 * weights[direction]
            for cell in range(listed):
                one = cells[cell, 0] * width + cells[cell, 1]
                other = cells[cell, 1] * width + cells[cell, 0]
                found, pairs[one] = np.int64(pairs[one]), 0
                found, pairs[other] = found + pairs[other], 0
                counts[cell] = weights[direction] * found + merge * counts[cell]
                total += counts[cell]
            if total and (not merge or direction == len(offsets) - 1):
                if with_mcc:
                    row[23] += _maximal_correlation(cells, counts[:listed], total, top)
                _add_features(cells, counts[:listed], total, low, high, closeness, margins, row)
                matrices += 1
        for column in range(len(row)):
            row[column] /= matrices
    return out


@inner
def _add_features(
    cells: Levels,
    counts: Counts,
    n: float,
    low: int,
    high: int,
    closeness: Floats,
    margins: Counts,
    out: Floats,
) -> None:
    """A cell off the diagonal stands for two of half its count. `margins` is left all zero."""
    share, whole = 1 / n, x_log_x(n)
    joint, product = whole, n - n
    energy = largest = level_sum = gap_sum = widest = 0
    for cell, count in enumerate(counts):
        i, j = np.int64(cells[cell, 0]), np.int64(cells[cell, 1])
        margins[0, np.uint64(i)] += count
        margins[0, np.uint64(j)] += count
        margins[1, np.uint64(i + j)] += count
        margins[2, np.uint64(i - j)] += count
        doubled = count + count * (i == j)
        product += count * i * j
        level_sum += count * (i + j)
        gap_sum += count * (i - j)
        energy += count * doubled
        joint -= x_log_x(count)
        largest, widest = max(largest, doubled), max(widest, int(i - j))
    joint = (joint + (n - margins[2, 0])) * share
    sum_mean, gap_mean = level_sum / n, gap_sum / n

    single = x_log_x(2 * n)
    for level in range(low, high + 1):
        single -= x_log_x(margins[0, np.uint64(level)])
        margins[0, np.uint64(level)] = 0
    single *= share / 2
    mutual = max(2 * single - joint, 0.0)

    sum_entropy, m2, m3, m4 = whole, 0.0, 0.0, 0.0
    for k in range(2 * low, 2 * high + 1):
        count, deviation = margins[1, np.uint64(k)], k - sum_mean
        margins[1, np.uint64(k)] = 0
        sum_entropy -= x_log_x(count)
        square = count * deviation * deviation
        m2 += square
        m3 += square * deviation
        m4 += square * deviation * deviation

    gap_entropy, contrast = whole, 0
    gap_variance = inverse = idn = idm = idmn = inverse_variance = 0.0
    for k in range(widest + 1):
        count = margins[2, k]
        margins[2, k] = 0
        contrast += count * k * k
        gap_variance += count * (k - gap_mean) ** 2
        gap_entropy -= x_log_x(count)
        inverse += count * closeness[k, 0]
        idn += count * closeness[k, 1]
        idm += count * closeness[k, 2]
        idmn += count * closeness[k, 3]
        inverse_variance += count * closeness[k, 4]

    features = (
        product * share, energy * share * share / 2, joint, largest * share / 2, sum_mean / 2,
        (m2 + contrast) * share / 4, (m2 - contrast) / (m2 + contrast) if single else 1.0,
        -mutual / single if single else 0.0, np.sqrt(1 - np.exp(-2 * mutual)), sum_mean,
        sum_entropy * share, m2 * share, m3 * share, m4 * share, contrast * share, gap_mean,
        gap_variance * share, gap_entropy * share, inverse * share, idn * share, idm * share,
        idmn * share, inverse_variance * share,
    )  # fmt: skip
    for column in range(len(features)):
        out[column] += features[column]


@inner
def _maximal_correlation(cells: Levels, counts: Counts, n: float, top: int) -> float:
    """The second largest magnitude among the eigenvalues of p(i, j) / sqrt(p(i) p(j))."""
    ends = np.zeros(top + 1)
    for cell, count in enumerate(counts):
        ends[cells[cell, 0]] += count
        ends[cells[cell, 1]] += count
    place, size = np.zeros(top + 1, np.int64), 0
    for level in range(top + 1):
        place[level] = size
        size += ends[level] > 0
    if size < 2:
        return 0.0
    matrix = np.zeros((size, size))
    for cell, count in enumerate(counts):
        if count:
            i, j = cells[cell, 0], cells[cell, 1]
            # PyRadiomics' guard against zero shows in the sixth digit where a level is very rare.
            value = count / np.sqrt(ends[i] * ends[j] + _EPSILON * 4 * n * n)
            matrix[place[i], place[j]] += value
            matrix[place[j], place[i]] += value
    eigenvalues = np.linalg.eigvalsh(matrix)
    return float(max(abs(eigenvalues[0]), abs(eigenvalues[-2])))
