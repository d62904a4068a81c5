"""GLCM and GLRLM in a sliding window: only the slabs that come and go are counted.

One table serves both. A voxel and its neighbour count in `table[plane, lower, higher, direction]`
by their levels. The plane has a bit set for each voxel that continues the run, so plane 0 holds
unlike pairs, and plane 2^k - 1 holds how many runs are longer than k. Written so, a run is cut
short at the window's edge by masking its key.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Bools, Floats, Ints
from signatura.measure.radiomics.compiled import hot, inner, kernel
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.features.cooccurrence import (
    add_information,
    add_pair_features,
    closeness_of,
)
from signatura.measure.radiomics.features.lanes import (
    DIRECTIONS,
    LANES,
    any_at,
    as_lanes,
    lanes_at,
    summed,
)
from signatura.measure.radiomics.features.lattice import Counts, Indices, Lattice, directions
from signatura.measure.radiomics.features.sizes import add_size_features, has_line
from signatura.measure.radiomics.sliding.strips import Strip, Windows

Table: TypeAlias = NDArray[np.uint16]


class Tally(NamedTuple):
    """The table, whose rows are `(plane << shift | lower) << shift | higher`, and its keys.

    `keys[number, side, direction]` is a voxel's place in the flat table as it comes (0) or goes
    (1), were the window endless. `masks[move, slot, direction]` cuts that to the window, for a
    slab that comes after `move` others, or that goes (the last move). Level 0 takes the waste.
    """

    table: Table
    top: int
    shift: int
    keys: Indices
    masks: Indices
    steps: Ints
    offsets: Indices
    shape: Ints
    voxels: Indices
    """The last three describe one window as a lattice."""


def tally_of(windows: Windows, levels: Levels, top: int) -> Tally:
    """Returns an empty tally. `levels` gives the grey level for each voxel's number."""
    dimensions, width, shift = len(windows.strides), windows.width, top.bit_length()
    steps, plane = directions(dimensions, tuple(range(dimensions)), (1,)), LANES << 2 * shift
    # A slab that comes looks back along the strip, and one that goes looks ahead.
    goes_forward = steps[:, -1] >= 0
    ahead = np.where(goes_forward[:, None], steps, -steps)[:, :-1]
    across = np.array([*[-ahead] * width, ahead])[:, None]
    room = np.where(across, width // 2 - across * windows.slab[:, None], width - 1).min(axis=3)
    room = np.where(steps[:, -1], np.minimum(room, np.arange(width + 1)[:, None, None]), room)
    masks = np.zeros((*room.shape[:2], DIRECTIONS), np.uint32)
    masks[..., : len(steps)] = np.where(room, plane << room, LANES) - 1
    offsets, longest = steps @ windows.strides, plane << width - 1
    keys = _keys(windows.numbers, windows.centres, levels, offsets, goes_forward, shift, longest)
    table = np.zeros((longest // LANES, LANES), np.uint16)
    full = Lattice.of(np.ones((1, *[width] * dimensions), bool), 1)
    return Tally(
        table, top, shift, keys, masks, steps, full.offsets(steps), full.shape, full.voxels
    )


@kernel
def _keys(
    numbers: Indices,
    centres: Ints,
    levels: Levels,
    offsets: Ints,
    goes_forward: Bools,
    shift: int,
    size: int,
) -> Indices:
    keys, plane = np.zeros((len(levels), 2, DIRECTIONS), np.uint32), LANES << 2 * shift
    for sign in (1, -1):
        # In this order, a voxel's neighbour is done before it.
        for k in range(len(centres)):
            number = len(centres) - k if sign > 0 else k + 1
            centre, level = centres[number - 1], np.int64(levels[number])
            for lane, offset in enumerate(offsets):
                near = numbers[np.uint64(centre + sign * offset)]
                side, other = np.uint64(goes_forward[lane] == (sign > 0)), np.int64(levels[near])
                pair = (min(level, other) << shift | max(level, other)) * LANES + lane
                run = ((keys[near, side, lane] & -plane) << 1 | plane) & size - 1
                keys[np.uint64(number), side, lane] = pair | run * (level == other)
    return keys


@kernel
def pairs_and_runs(
    strip: Strip,
    tally: Tally,
    every_direction: bool,
    with_pairs: bool,
    with_runs: bool,
    by_level: bool,
) -> tuple[Floats, Floats]:
    """Returns the GLCM and GLRLM features of each window, as means over the directions."""
    numbers, levels, firsts, width, held = strip
    table, top, shift, keys, masks = tally[:5]
    pair_rows, run_rows = np.zeros((len(firsts), 24)), np.zeros((len(firsts), 16))
    room = min(top * top, len(tally.voxels) * (DIRECTIONS + 1))
    cells, counts = np.empty((room, 2), np.uint16), as_lanes(np.empty((room, LANES)))
    margins, closeness = as_lanes(np.zeros((3, 2 * top + width, LANES))), closeness_of(top)
    runs, sizes = as_lanes(np.zeros((width + 1 << shift, LANES))), np.arange(width + 1)
    kinds, flags = np.empty(len(runs), np.uint32), np.zeros((1, LANES))
    flat, lined, slides = table.ravel(), as_lanes(flags), False
    for window, first in enumerate(firsts):
        for move in range(width - 1 if slides else 0, width + slides):
            slab = numbers[first + move if move < width else first - 1]
            _count(flat, keys, move == width, masks[move], slab)
        own = slice(held.starts[window], held.starts[window + 1])
        present = held.levels[own]
        listed, n = _list_pairs(table, shift, width, present, cells, counts)
        lined[0] = 1 - (n == 0)
        matrices = summed(lined[0])
        if with_pairs:
            out = pair_rows[window]
            mutual, single = add_pair_features(
                cells, counts[:listed], n, present[0], present[-1], closeness, margins, out
            )
            add_information(mutual, single, out)
            for column in range(len(out)):
                out[column] /= matrices
        if with_runs:
            for lane in range(len(tally.steps) if matrices < len(tally.steps) else 0):
                if not flags[0, lane] and (
                    every_direction or _lines_up(levels[first:], tally, lane)
                ):
                    flags[0, lane], matrices = 1, matrices + 1
            used = _list_runs(table, shift, width, present, held.counts[own], lined[0], kinds, runs)
            out = run_rows[window]
            add_size_features(runs, kinds[:used], shift, sizes, margins, out, by_level)
            for column in range(len(out)):
                out[column] /= matrices
        slides = window + 1 < len(firsts) and firsts[window + 1] == first + 1
        if not slides:
            _clear(table, shift, width, cells[:listed])
    return pair_rows, run_rows


@hot
def _count(flat: Table, keys: Indices, goes: bool, masks: Indices, slab: Indices) -> None:
    for slot, number in enumerate(slab):
        if number:
            for lane in range(DIRECTIONS):
                flat[keys[number, np.uint64(goes), lane] & masks[slot, lane]] += 1 - 2 * goes


@hot
def _list_pairs(
    table: Table, shift: int, width: int, present: Levels, cells: Levels, counts: Counts
) -> tuple[int, float]:
    """Fills `cells` and `counts`, and returns how many there are and their sum."""
    listed, n = 0, 0.0
    for a, i in enumerate(present):
        for j in present[: a + 1]:
            if i == j or any_at(table, _row(0, j, i, shift)):
                count = lanes_at(table, _row(0, j, i, shift))
                for k in range(1, width if i == j else 0):
                    count += lanes_at(table, _row(k, i, i, shift))
                cells[listed, 0], cells[listed, 1], counts[listed] = i, j, count
                listed, n = listed + 1, n + count
    return listed, n


@hot
def _list_runs(
    table: Table,
    shift: int,
    width: int,
    present: Levels,
    voxels: Ints,
    lined: float,
    kinds: Indices,
    runs: Counts,
) -> int:
    """Fills a matrix of sizes, in the lanes where `lined` is 1, and returns its number of cells."""
    used = 0
    for a, level in enumerate(present):
        # The numbers of runs at least 1, 2, ... long sum to the level's voxels.
        longer, left = 0.0, lined * voxels[a]
        for length in range(width, 0, -1):
            row = _row(length - 1, level, level, shift)
            if length == 1 or any_at(table, row):
                at_least = lanes_at(table, row) if length > 1 else left
                kinds[used] = kind = np.uint32(length << shift | level)
                runs[kind] = at_least - longer
                used, longer, left = used + 1, at_least, left - at_least
    return used


@hot
def _clear(table: Table, shift: int, width: int, cells: Levels) -> None:
    for cell in range(len(cells)):
        i, j = cells[cell, 0], cells[cell, 1]
        for k in range(width if i == j else 1):
            for lane in range(LANES):
                table[_row(k, j, i, shift), lane] = 0


@hot
def _row(continued: int, lower: int, higher: int, shift: int) -> np.uint64:
    return np.uint64((((1 << continued) - 1) << shift | lower) << shift | higher)


@inner
def _lines_up(slabs: Levels, tally: Tally, direction: int) -> bool:
    """Whether a line in this direction holds two voxels of the window that `slabs` starts with."""
    grid, own = np.zeros(2 * tally.voxels[-1], np.uint16), np.empty(len(tally.voxels), np.uint32)
    width, count = len(own) // slabs.shape[1], 0
    for k, voxel in enumerate(tally.voxels):
        grid[voxel], own[count] = slabs[k % width, k // width], voxel
        count += grid[voxel] > 0
    offset = tally.offsets[direction]
    return has_line(grid, own[:count], offset, tally.shape, tally.steps, direction)
