"""Texture in a window that slides along a strip, with each slab's share worked out only once.

The kernels fill the same matrices as for a lesion, and hand them to the same formulas.
"""

import numpy as np

from signatura.arrays import Floats
from signatura.measure.radiomics.binning import Levels
from signatura.measure.radiomics.compiled import hot, inner, kernel
from signatura.measure.radiomics.lattice import Indices
from signatura.measure.radiomics.names import columns
from signatura.measure.radiomics.neighbourhood import set_tone_features
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.measure.radiomics.sizes import add_size_features, empty_matrix
from signatura.measure.radiomics.sliding_pairs import pairs_and_runs, tally_of
from signatura.measure.radiomics.strips import Strip, Windows

_MOST_LEVELS, _WIDEST = 255, 7
"""Beyond these, the table of pairs grows too large, and a slab no longer fits in a word."""

_ONE_VOXEL = 1 << 16


class SlidingTexture:
    """The chosen `classes` that can slide under these settings, for one strip after another."""

    def __init__(self, windows: Windows, levels: Levels, settings: RadiomicsSettings) -> None:
        names, self._ibsi, self._top = settings.intensity_features, settings.ibsi, int(levels.max())
        # A slab's voxels, numbered as if each of its rows had an empty place at its end.
        across = (windows.width + 1) ** np.arange(len(windows.strides) - 1)[::-1]
        self._slots = ((windows.slab + windows.width // 2) @ across).astype(np.uint32)
        small = windows.width <= _WIDEST and self._top <= _MOST_LEVELS
        self.classes = columns(names).keys() & {"glcm", "glrlm", "glszm", "ngtdm"}
        if not small or settings.weighting or settings.distances != (1,):
            self.classes = set()
        if "glcm_MCC" in names:
            self.classes -= {"glcm"}
        self._by_level = any(name.startswith("glrlm") and "GrayLevel" in name for name in names)
        if self.classes & {"glcm", "glrlm"}:
            self._tally = tally_of(windows, levels, self._top)

    def __call__(self, strip: Strip) -> dict[str, Floats]:
        """Each class, one row a window."""
        found, pairs, runs = {}, "glcm" in self.classes, "glrlm" in self.classes
        if pairs or runs:
            found["glcm"], found["glrlm"] = pairs_and_runs(
                strip, self._tally, self._ibsi, pairs, runs, self._by_level
            )
        if "glszm" in self.classes:
            found["glszm"] = _zones(strip, self._slots, self._top)
        if "ngtdm" in self.classes:
            found["ngtdm"] = _tones(strip, self._slots, self._top, self._ibsi)
        return {name: found[name] for name in self.classes}


@kernel
def _zones(strip: Strip, slots: Indices, top: int) -> Floats:
    """GLSZM. A slab's voxels of one level are the bits of a word, so a zone grows by shifting."""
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
    """This compiles to one instruction."""
    count = 0
    while word:
        word, count = word & word - np.uint64(1), count + 1
    return count


@kernel
def _tones(strip: Strip, slots: Indices, top: int, without_isolated: bool) -> Floats:
    """NGTDM, from each slab's sums by level as a window's first, inner and last slab."""
    _, levels, firsts, width, held = strip
    out, counts, gaps = np.zeros((len(firsts), 5)), np.zeros(top + 1), np.zeros(top + 1)
    around, done = _sums_in_slabs(levels, slots, width), 0
    # By slab, in a ring, then level and role: the gaps, and the voxels without a neighbour.
    sums = np.empty((_WIDEST + 1, top + 1, 3, 2))
    for window, first in enumerate(firsts):
        for at in range(done, first + width):
            own = sums[at % (_WIDEST + 1)]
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
                at, role = (first + depth) % (_WIDEST + 1), (depth > 0) + (depth == width - 1)
                count, gap = count - sums[at, level, role, 1], gap + sums[at, level, role, 0]
            counts[level], gaps[level] = count, gap
        set_tone_features(present, counts, gaps, out[window])
    return out


@inner
def _sums_in_slabs(levels: Levels, slots: Indices, width: int) -> Indices:
    """By slab, from 1, and slot: the voxel and all that touch it in its slab, summed.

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
