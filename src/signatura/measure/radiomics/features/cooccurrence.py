"""The grey level co-occurrence matrix (GLCM): which levels are neighbours, by direction."""

from math import exp, sqrt

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.compiled import hot, inner, kernel
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.features.histogram import Histograms, x_log_x
from signatura.measure.radiomics.features.lanes import summed
from signatura.measure.radiomics.features.lattice import Counts, Indices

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
    """Returns the GLCM features as (regions, 24).

    They are the mean over the directions that hold a pair or, with `merge`, the features of the
    directions' summed matrix. `top` is the highest grey level.
    """
    out = np.zeros((len(starts) - 1, 24))
    width = np.uint64(top + 1)
    pairs = np.zeros((top + 1) ** 2, np.uint32)
    # The symmetric matrix as a list of cells: their two levels, and their counts.
    room = min(top, len(held.levels)) ** 2 + 2
    cells, counts = np.empty((room, 2), np.uint16), np.zeros(room, weights.dtype)
    margins, closeness = np.zeros((3, 2 * top + 1), weights.dtype), closeness_of(top)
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
                mutual, single = add_pair_features(
                    cells, counts[:listed], total, low, high, closeness, margins, row
                )
                if mutual < 1e-6:
                    mutual = _slight_information(cells, counts[:listed], total, top)
                add_information(mutual, single, row)
                matrices += 1
        for column in range(len(row)):
            row[column] /= matrices
    return out


@inner
def closeness_of(top: int) -> Floats:
    """For each difference of levels, its weight in Id, Idn, Idm, Idmn and InverseVariance."""
    closeness = np.zeros((top, 5))
    for k in range(top):
        closeness[k, 0], closeness[k, 1] = 1 / (1 + k), 1 / (1 + k / top)
        closeness[k, 2], closeness[k, 3] = 1 / (1 + k * k), 1 / (1 + (k / top) ** 2)
        closeness[k, 4] = 1 / (k * k) if k else 0.0
    return closeness


@hot
def add_pair_features(
    cells: Levels,
    counts: Counts,
    n: float,
    low: int,
    high: int,
    closeness: Floats,
    margins: Counts,
    out: Floats,
) -> tuple[float, float]:
    """Adds the first 21 features to `out`. Returns the mutual information and marginal entropy.

    A cell off the diagonal stands for two of half its count. `margins` is left all zero.
    """
    share, whole = 1 / n, x_log_x(n)
    joint = whole
    energy = largest = level_sum = gap_sum = widest = 0
    for cell, count in enumerate(counts):
        i, j = np.int64(cells[cell, 0]), np.int64(cells[cell, 1])
        margins[0, np.uint64(i)] += count
        margins[0, np.uint64(j)] += count
        margins[1, np.uint64(i + j)] += count
        margins[2, np.uint64(i - j)] += count
        doubled = count * (1 + (i == j))
        energy += count * doubled
        joint -= x_log_x(count)
        largest, widest = max(largest, doubled), max(widest, int(i - j))
    joint = (joint + (n - margins[2, 0])) * share

    single = x_log_x(2 * n)
    for level in range(low, high + 1):
        count, margins[0, np.uint64(level)] = margins[0, np.uint64(level)], 0
        single -= x_log_x(count)
        level_sum += count * level
    for k in range(widest + 1):
        gap_sum += margins[2, k] * k
    single *= share / 2
    sum_mean, gap_mean = level_sum / n, gap_sum / n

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
        contrast += count * (k * k)
        gap_variance += count * (k - gap_mean) * (k - gap_mean)
        gap_entropy -= x_log_x(count)
        inverse += count * closeness[k, 0]
        idn += count * closeness[k, 1]
        idm += count * closeness[k, 2]
        idmn += count * closeness[k, 3]
        inverse_variance += count * closeness[k, 4]

    flat = single == 0  # One level alone has a correlation of 1.
    features = (
        (sum_mean * sum_mean + (m2 - contrast) * share) / 4, energy * share * share / 2, joint,
        largest * share / 2, sum_mean / 2, (m2 + contrast) * share / 4,
        (m2 - contrast + flat) / (m2 + contrast + flat), sum_mean, sum_entropy * share, m2 * share,
        m3 * share, m4 * share, contrast * share, gap_mean, gap_variance * share,
        gap_entropy * share, inverse * share, idn * share, idm * share, idmn * share,
        inverse_variance * share,
    )  # fmt: skip
    for column in range(len(features)):
        out[column] += summed(features[column])
    return max(2 * single - joint, 0.0), single


@hot
def add_information(mutual: float, single: float, out: Floats) -> None:
    """Adds the features Imc1 and Imc2 to `out`."""
    out[21] -= summed(mutual / (single + (single == 0)))
    out[22] += summed(sqrt(1 - exp(-2 * mutual)))


@inner
def _slight_information(cells: Levels, counts: Counts, n: float, top: int) -> float:
    """Mutual information term by term, where a difference of entropies would lose its digits."""
    ends, total = _marginal_counts(cells, counts, top), 0.0
    for cell, count in enumerate(counts):
        if count:
            i, j = cells[cell, 0], cells[cell, 1]
            chance = ends[i] * ends[j]
            total += count * np.log1p((count * (1 + (i == j)) * 2 * n - chance) / chance)
    return max(total / n / float(np.log(2)), 0.0)


@inner
def _marginal_counts(cells: Levels, counts: Counts, top: int) -> Floats:
    """Returns how often each grey level occurs in a pair (the marginal counts)."""
    ends = np.zeros(top + 1)
    for cell, count in enumerate(counts):
        ends[cells[cell, 0]] += count
        ends[cells[cell, 1]] += count
    return ends


@inner
def _maximal_correlation(cells: Levels, counts: Counts, n: float, top: int) -> float:
    """The second largest magnitude among the eigenvalues of p(i, j) / sqrt(p(i) p(j))."""
    ends = _marginal_counts(cells, counts, top)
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
