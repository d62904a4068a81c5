"""GLSZM in a sliding window."""

import numpy as np

from signatura.arrays import Floats
from signatura.measure.radiomics.compiled import hot, kernel
from signatura.measure.radiomics.features.lattice import Indices
from signatura.measure.radiomics.features.sizes import add_size_features, empty_matrix
from signatura.measure.radiomics.sliding.strips import Strip


@kernel
def zones(strip: Strip, slots: Indices, top: int) -> Floats:
    """Returns the GLSZM features as (windows, 16).

    A slab's voxels of one level are the bits of a 64-bit word, so a zone grows by bit shifts.
    """
    _, levels, firsts, width, held = strip
    out, shift = np.zeros((len(firsts), 16)), int(np.log2(top)) + 1
    one, row = np.uint64(1), np.uint64(width + 1)
    bits = np.zeros((len(levels), top + 1), np.uint64)
    for at in range(len(levels)):
        for k, slot in enumerate(slots):
            bits[at, levels[at, k]] |= one << slot
    table, cells, margins, sizes = empty_matrix(width * len(slots) + 1, shift, firsts)
    left, edge = np.empty(width, np.uint64), np.zeros(width + 1, np.uint64)
    for window, first in enumerate(firsts):
        used = 0
        for k in range(held.starts[window], held.starts[window + 1]):
            level, missing, start = held.levels[k], held.counts[k], np.uint64(0)
            for at in range(width):
                left[at], edge[at] = bits[first + at, level], 0
            while missing:
                while not left[start]:
                    start += one
                edge[start] = left[start] & ~(left[start] - one)
                left[start] ^= edge[start]
                size, earlier = 1, 0
                while earlier < size < missing:
                    before, earlier = np.uint64(0), size
                    for at in range(start, np.uint64(width)):
                        near = before | edge[at] | edge[at + one]
                        near |= near << one | near >> one
                        fresh = (near | near << row | near >> row) & left[at]
                        before, edge[at] = edge[at] | fresh, fresh
                        left[at] ^= fresh
                        size += _count_bits(fresh)
                cells[used] = key = np.uint32(size << shift | level)
                used += table[key] == 0
                table[key] += 1
                missing -= size
        add_size_features(table, cells[:used], shift, sizes, margins, out[window], True)
    return out


@hot
def _count_bits(word: np.uint64) -> int:
    """Counts the bits that are set. It compiles to one instruction."""
    count = 0
    while word:
        word, count = word & word - np.uint64(1), count + 1
    return count
