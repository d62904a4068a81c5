"""The three matrices of grey level by size: runs (GLRLM), zones (GLSZM) and dependence (GLDM).

A matrix is a flat `table` and a list of the `cells` in use, so that its cost follows those and
not its extent. A cell's key is `row << shift | level`.
"""

from functools import cache

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.compiled import hot, inner, kernel
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.features.histogram import Histograms, x_log_x
from signatura.measure.radiomics.features.lanes import summed
from signatura.measure.radiomics.features.lattice import Counts, Indices, directions


@kernel
def runs(
    grid: Levels,
    voxels: Indices,
    starts: Ints,
    held: Histograms,
    shift: int,
    offsets: Indices,
    weights: Counts,
    merge: bool,
    shape: Ints,
    steps: Ints,
    every_direction: bool,
) -> Floats:
    """Returns the GLRLM features as (regions, 16).

    They are the mean over directions or, with `merge`, the features of the summed matrix. Unless
    `every_direction`, a direction counts only if some line along it holds two voxels.
    """
    out = np.zeros((len(starts) - 1, 16))
    longest = 0
    for size in shape[1:]:
        longest = max(longest, size)
    table, cells, margins, sizes = empty_matrix(longest + 2, shift, weights)
    # Each voxel's key holds its run's length so far, so `reached` counts runs at least that long.
    keys, reached = np.zeros(len(grid), np.uint32), np.zeros(len(table), np.uint32)
    longer = np.uint32(1 << shift)
    for region in range(len(out)):
        own, row = voxels[starts[region] : starts[region + 1]], out[region]
        present = held.levels[held.starts[region] : held.starts[region + 1]]
        used = matrices = 0
        for direction, offset in enumerate(offsets):
            if every_direction or has_line(grid, own, offset, shape, steps, direction):
                for voxel in own:
                    # All bits set if the run goes on. A comparison would become a costly branch.
                    goes_on = (np.int64(grid[voxel] ^ grid[voxel - offset]) - 1) >> 16
                    keys[voxel] = (keys[voxel - offset] & goes_on | grid[voxel]) + longer
                for voxel in own:
                    reached[keys[voxel]] += 1
                for level in present:
                    key = level + longer
                    while reached[key]:
                        ended = np.int64(reached[key]) - np.int64(reached[key + longer])
                        cells[np.uint64(used)], reached[key] = key, 0
                        used += (ended > 0) & (table[key] == 0)
                        table[key] += weights[direction] * ended
                        key += longer
            if used and (not merge or direction == len(offsets) - 1):
                add_size_features(table, cells[:used], shift, sizes, margins, row, True)
                used, matrices = 0, matrices + 1
        for column in range(len(row)):
            row[column] /= matrices
    return out


@inner
def has_line(
    grid: Levels, own: Indices, offset: int, shape: Ints, steps: Ints, direction: int
) -> bool:
    for voxel in own:
        if grid[voxel + offset]:
            return True
    for voxel in own:
        room, rest = len(grid), np.int64(voxel)
        for axis in range(len(shape) - 1, 0, -1):
            rest, at = rest // shape[axis], rest % shape[axis]
            step = steps[direction, axis - 1]
            if step:
                room = min(room, at if step < 0 else shape[axis] - 1 - at)
        for distance in range(2, room + 1):
            if grid[voxel + distance * offset]:
                return True
    return False


@cache
def zone_links(dimensions: int, axes: tuple[int, ...]) -> Levels:
    """Returns which of its earlier neighbours a voxel must be joined to, for each set of them.

    The row is the set as a bit mask, and holds a count and then the neighbours. Neighbours that
    touch each other are in one zone already, so only the first of them is listed.
    """
    steps = directions(dimensions, axes, (1,))
    count = len(steps)
    touching = np.abs(steps[:, None] - steps).max(axis=2) <= 1
    sets = np.arange(1 << count)
    grown = ((sets[:, None] >> np.arange(count) & 1) @ touching > 0) @ (1 << np.arange(count))
    links = np.zeros((len(sets), 6), np.uint16)
    for step in range(count):
        group = sets & 1 << step
        chosen = np.flatnonzero(group)
        links[chosen, 0] += 1
        links[chosen, links[chosen, 0]] = step
        for _ in range(count):
            group = grown[group] & sets
        sets ^= group
    return links


@kernel
def zones(
    grid: Levels, voxels: Indices, starts: Ints, shift: int, offsets: Indices, links: Levels
) -> Floats:
    """Returns the GLSZM features as (regions, 16). A zone connects by faces, edges or corners."""
    alike = np.zeros(len(grid), np.uint16)
    for direction, offset in enumerate(offsets):
        later, marks, bit = grid[offset:], alike[offset:], np.uint16(1 << direction)
        for at in range(len(later)):
            marks[at] |= bit * np.uint16(later[at] == grid[at])

    # Union-find in which a voxel's parent always comes before it.
    parents, members = np.empty(len(grid), np.uint32), np.empty(len(grid), np.uint32)
    for voxel in voxels:
        parents[voxel], members[voxel], root, mark = voxel, 1, voxel, alike[voxel]
        for link in range(links[mark, 0]):
            other = parents[voxel - offsets[links[mark, link + 1]]]
            while parents[other] != other:
                parents[other] = parents[parents[other]]
                other = parents[other]
            parents[max(root, other)] = root = min(root, other)

    out = np.zeros((len(starts) - 1, 16))
    # Sizes get rows as they turn up: n voxels make at most sqrt(2 n) different ones.
    table, cells, margins, sizes = empty_matrix(int(np.sqrt(2 * len(voxels))) + 2, shift, starts)
    row_of, rows = np.zeros(len(voxels) + 1, np.uint32), 0
    for region in range(len(out)):
        used = 0
        for k in range(starts[region + 1] - 1, starts[region] - 1, -1):
            voxel = voxels[np.uint64(k)]
            size = members[voxel]
            if parents[voxel] != voxel:
                members[parents[voxel]] += size
                continue
            if not row_of[size]:
                rows += 1
                row_of[size], sizes[rows] = rows, size
            cells[used] = key = np.uint32(row_of[size] << shift | grid[voxel])
            used += table[key] == 0
            table[key] += 1
        add_size_features(table, cells[:used], shift, sizes, margins, out[region], True)
    return out


@kernel
def dependence(levels: Levels, alike: Indices, starts: Ints, shift: int, most: int) -> Floats:
    """Returns the GLDM features as (regions, 16).

    A voxel's size is 1 plus its similar neighbours, which `alike` counts and `most` limits.
    """
    out = np.zeros((len(starts) - 1, 16))
    table, cells, margins, sizes = empty_matrix(most + 2, shift, starts)
    for region in range(len(out)):
        used = 0
        for k in range(np.uint64(starts[region]), np.uint64(starts[region + 1])):
            key = np.uint32((alike[k] + 1) << shift | levels[k])
            if not table[key]:
                cells[used] = key
                used += 1
            table[key] += 1
        add_size_features(table, cells[:used], shift, sizes, margins, out[region], True)
    return out


@inner
def empty_matrix(rows: int, shift: int, like: Counts) -> tuple[Counts, Indices, Counts, Ints]:
    """Returns an empty table, its list of cells, its two margins, and each row's size."""
    sizes = np.zeros(rows, np.int64)
    for row in range(rows):
        sizes[row] = row
    cells = np.empty((rows << shift) + 1, np.uint32)
    margins = np.zeros((2, max(rows, 1 << shift)), like.dtype)
    return np.zeros(rows << shift, like.dtype), cells, margins, sizes


@hot
def add_size_features(
    table: Counts,
    cells: Indices,
    shift: int,
    sizes: Ints,
    margins: Counts,
    out: Floats,
    by_level: bool,
) -> None:
    """Adds the matrix's 16 features to `out`, and resets `table` and `margins` to zero.

    The features that depend on grey levels are computed only if `by_level`.
    """
    n = level_sum = size_sum = level_squares = size_squares = 0
    entropy, level_bits = 0.0, np.uint32((1 << shift) - 1)
    for cell in cells:
        count, row = table[cell], np.uint32(cell >> shift)
        margins[1, row] += count
        n += count
        size_sum += count * sizes[row]
        entropy -= x_log_x(count)
    entropy, share = entropy + x_log_x(n), 1 / n

    low = high = small_low = small_high = large_low = large_high = level_variance = 0.0
    if by_level:
        for cell in cells:
            margins[0, cell & level_bits] += table[cell]
            level_sum += table[cell] * np.int64(cell & level_bits)
        level_mean = level_sum / n
        for cell in cells:
            count, level = table[cell], cell & level_bits
            i2, j2 = float(level) ** 2, float(sizes[np.uint32(cell >> shift)]) ** 2
            by_size, times_size, per_level = count * (1 / j2), count * j2, 1 / i2
            low += count * per_level
            high += count * i2
            small_low += by_size * per_level
            small_high += by_size * i2
            large_low += times_size * per_level
            large_high += times_size * i2
            level_variance += count * (level - level_mean) * (level - level_mean)
            # The first cell of a row or column takes its whole margin, and leaves 0 for the rest.
            level_squares += margins[0, level] * margins[0, level]
            margins[0, level] = 0

    size_mean, small, large, size_variance = size_sum / n, 0.0, 0.0, 0.0
    for cell in cells:
        row = np.uint32(cell >> shift)
        count, size = margins[1, row], float(sizes[row])
        small += count * (1 / (size * size))
        large += count * (size * size)
        size_variance += count * (size - size_mean) * (size - size_mean)
        size_squares += count * count
        table[cell] = margins[1, row] = 0

    sums = (
        small, large, low, high, small_low, small_high, large_low, large_high, level_variance,
        size_variance, entropy, 1.0 * size_squares, size_squares * share,
        1.0 * level_squares, level_squares * share, n / size_mean,
    )  # fmt: skip
    for column in range(len(sums)):
        out[column] += summed(sums[column] * share)
