"""Lays a region's windows out along a strip, so that neighbouring windows share their voxels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from signatura.arrays import Bools, Ints
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.features.histogram import Histograms, histograms
from signatura.measure.radiomics.features.lattice import Indices

_MOST_WINDOWS, _MOST_WINDOW_VOXELS = 2048, 1 << 18


class Strip(NamedTuple):
    """Rows of the region, each one window thick, laid end to end as a stack of flattened slabs.

    A slab is a cross-section of a window. Window w is the `width` slabs from `firsts[w]` on, and
    `held` has its histogram.
    """

    numbers: Indices
    levels: Levels
    firsts: Ints
    width: int
    held: Histograms


@dataclass(frozen=True)
class Windows:
    """The windows around all voxels of a region.

    `numbers` is the flattened, padded box, with the region's voxels numbered from 1 at `centres`.
    Windows extend along the axes that have these `strides`, and slide along the last one.
    """

    numbers: Indices
    centres: Ints
    strides: Ints
    width: int

    @classmethod
    def of(cls, inside: Bools, axes: tuple[int, ...], radius: int) -> Self:
        # Only the pages that hold the region are ever touched.
        numbers = np.zeros([size + 2 * radius for size in inside.shape], np.uint32)
        corners = np.unravel_index(np.flatnonzero(inside), inside.shape)
        centres = np.ravel_multi_index([along + radius for along in corners], numbers.shape)
        numbers.ravel()[centres] = np.arange(1, len(centres) + 1)
        strides = np.take(numbers.strides, axes) // numbers.itemsize
        return cls(numbers.ravel(), centres, strides, 2 * radius + 1)

    @property
    def slab(self) -> Ints:
        """The offsets of a slab's voxels from its centre, as (voxels, axes)."""
        across = [self.width] * (len(self.strides) - 1)
        return np.argwhere(np.ones(across)) - self.width // 2

    def strips(self, levels: Levels) -> Iterator[Strip]:
        """Yields every window, in the region's order. `levels` is indexed by a voxel's number."""
        width, step, slab = self.width, self.strides[-1], self.slab @ self.strides[:-1]
        at_once = min(_MOST_WINDOWS, _MOST_WINDOW_VOXELS // (width * len(slab)))
        for start in range(0, len(self.centres), at_once):
            centres = self.centres[start : start + at_once]
            fresh = np.append(width, np.where(np.diff(centres) == step, 1, width))
            firsts = np.cumsum(fresh) - width
            middles = np.repeat(centres - (firsts + width // 2) * step, fresh)
            middles += np.arange(len(middles)) * step
            numbers = self.numbers.take(middles[:, None] + slab)
            own = levels.take(numbers)
            held = histograms(own.ravel(), firsts * len(slab), (firsts + width) * len(slab))
            yield Strip(numbers, own, firsts, width, held)
