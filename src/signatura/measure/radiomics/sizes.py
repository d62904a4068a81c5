"""The three matrices of grey level by size: runs (GLRLM), zones (GLSZM) and dependence (GLDM)."""

import numpy as np
from numba import njit

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.binning import Levels
from signatura.measure.radiomics.lattice import Indices
from signatura.measure.radiomics.tally import information, tally


@njit(cache=True, error_model="numpy")
def runs(
    grid: Levels,
    voxels: Indices,
    starts: Ints,
    shift: int,
    offsets: Indices,
    weights: Floats,
    merge: bool,
    shape: Ints,
    steps: Ints,
    every_direction: bool,
) -> Floats:
    """One row a region: the mean over directions, or the features of their merged matrix.

    Unless `every_direction`, one counts only if some line along it holds two of the voxels.
    """
    out = np.zeros((len(starts) - 1, 16))
    longest = 0
    for size in shape[1:]:
        longest = max(longest, size)
    table, cells, margins, sizes = _empty_matrix(longest + 1, shift)
    keys, lengths = np.empty(len(voxels), np.uint32), np.zeros(len(grid), np.uint32)
    for region in range(len(out)):
        own, row = voxels[starts[region] : starts[region + 1]], out[region]
        used = matrices = np.int64(0)
        for direction, offset in enumerate(offsets):
            if every_direction or _has_line(grid, own, offset, shape, steps[direction]):
                ended = 0
                for voxel in own:
                    level = grid[voxel]
                    length = lengths[voxel - offset] * (grid[voxel - offset] == level) + 1
                    lengths[voxel] = length
                    keys[np.uint64(ended)] = length << shift | level
                    ended += grid[voxel + offset] != level
                used = tally(keys[:ended], weights[direction], table, cells, used)
            if used and (not merge or direction == len(offsets) - 1):
                _add_features(table, cells[:used], shift, sizes, margins, row)
                used, matrices = np.int64(0), matrices + 1
        for column in range(len(row)):
            row[column] /= matrices
    return out


@njit(cache=True)
def _has_line(grid: Levels, own: Indices, offset: int, shape: Ints, step: Ints) -> bool:
    for voxel in own:
        if grid[voxel + offset]:
            return True
    for voxel in own:
        room, rest = len(grid), np.int64(voxel)
        for axis in range(len(step) - 1, -1, -1):
            rest, at = divmod(rest, shape[axis + 1])
            if step[axis]:
                room = min(room, at if step[axis] < 0 else shape[axis + 1] - 1 - at)
        for distance in range(2, room + 1):
            if grid[voxel + distance * offset]:
                return True
    return False


@njit(cache=True)
def zones(grid: Levels, voxels: Indices, starts: Ints, shift: int, offsets: Indices) -> Floats:
    """One row a region. A zone is the voxels of one level that touch, if only at a corner."""
    out = np.zeros((len(starts) - 1, 16))
    # Sizes get rows as they turn up: n voxels make at most sqrt(2 n) different ones.
    table, cells, margins, sizes = _empty_matrix(int(np.sqrt(2 * len(voxels))) + 2, shift)
    row_of, rows = np.zeros(len(voxels) + 1, np.uint32), 0
    keys, stack = np.empty(len(voxels), np.uint32), np.empty(len(voxels) + 1, np.uint32)
    unseen = grid.copy()
    for region in range(len(out)):
        found = 0
        for seed in voxels[starts[region] : starts[region + 1]]:
            level = unseen[seed]
            if not level:
                continue
            stack[0], unseen[seed], size, waiting = seed, 0, 0, 1
            while waiting:
                waiting, size = waiting - 1, size + 1
                voxel = stack[waiting]
                for offset in offsets:
                    for neighbour in (voxel + offset, voxel - offset):
                        if unseen[neighbour] == level:
                            stack[waiting], unseen[neighbour] = neighbour, 0
                            waiting += 1
            if not row_of[size]:
                rows += 1
                row_of[size], sizes[rows] = rows, size
            keys[found] = row_of[size] << shift | level
            found += 1
        used = tally(keys[:found], 1.0, table, cells, np.int64(0))
        _add_features(table, cells[:used], shift, sizes, margins, out[region])
    return out


@njit(cache=True)
def dependence(keys: Indices, starts: Ints, shift: int, largest: int) -> Floats:
    """One row a region. A voxel's size, in its key, is 1 plus its neighbours of a like level."""
    out = np.zeros((len(starts) - 1, 16))
    table, cells, margins, sizes = _empty_matrix(largest + 1, shift)
    for region in range(len(out)):
        used = tally(keys[starts[region] : starts[region + 1]], 1.0, table, cells, np.int64(0))
        _add_features(table, cells[:used], shift, sizes, margins, out[region])
    return out


@njit(cache=True)
def _empty_matrix(rows: int, shift: int) -> tuple[Floats, Indices, Floats, Floats]:
    """Table, cells, room for both margins, and the size that each row stands for."""
    sizes = np.zeros(rows)
    for row in range(rows):
        sizes[row] = row
    cells = np.empty((rows << shift) + 1, np.uint32)
    return np.zeros(rows << shift), cells, np.zeros((2, max(rows, 1 << shift))), sizes


@njit(cache=True, error_model="numpy")
def _add_features(
    table: Floats, cells: Indices, shift: int, sizes: Floats, margins: Floats, out: Floats
) -> None:
    n = level_sum = size_sum = 0.0
    for cell in cells:
        count, row, level = table[cell], np.uint64(cell >> shift), cell & ((1 << shift) - 1)
        margins[0, np.uint64(level)] += count
        margins[1, row] += count
        n += count
        level_sum += count * level
        size_sum += count * sizes[row]
    log_n, level_mean, size_mean = np.log2(n), level_sum / n, size_sum / n

    small = large = low = high = small_low = small_high = large_low = large_high = 0.0
    level_variance = size_variance = entropy = level_squares = size_squares = 0.0
    for cell in cells:
        count, row, level = table[cell], np.uint64(cell >> shift), cell & ((1 << shift) - 1)
        i2, j2 = float(level * level), sizes[row] ** 2
        by_size, times_size, per_level = count / j2, count * j2, 1 / i2
        small += by_size
        large += times_size
        low += count * per_level
        high += count * i2
        small_low += by_size * per_level
        small_high += by_size * i2
        large_low += times_size * per_level
        large_high += times_size * i2
        level_variance += count * (level - level_mean) ** 2
        size_variance += count * (sizes[row] - size_mean) ** 2
        entropy += information(count, n, log_n)
        # The first cell of a row or column takes its whole margin, and leaves zero for the rest.
        level_squares += margins[0, np.uint64(level)] ** 2
        size_squares += margins[1, row] ** 2
        table[cell] = margins[0, np.uint64(level)] = margins[1, row] = 0

    sums = (
        small, large, low, high, small_low, small_high, large_low, large_high, level_variance,
        size_variance, entropy, size_squares, size_squares / n, level_squares, level_squares / n,
        n / size_mean,
    )  # fmt: skip
    for column, value in enumerate(sums):
        out[column] += value / n
