"""Regions as flat arrays, in which a voxel's neighbour is its index plus an offset."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Bools, Ints
from signatura.measure.radiomics.features.binning import Levels

Indices: TypeAlias = NDArray[np.uint32]
"""Flat indices. They are unsigned, so that the kernels need no test for a negative index."""

Counts: TypeAlias = NDArray[Any]
"""Matrix entries: integers, which are faster, or floats if directions are weighted."""


@dataclass(frozen=True)
class Lattice:
    """A stack of regions: one lesion, its slices, or the windows of a map.

    Roi r has the flat indices `voxels[starts[r]:starts[r + 1]]`, in rising order. An empty
    margin surrounds each, so no step to a neighbour leaves the array or reaches the next region.
    """

    shape: Ints
    voxels: Indices
    starts: Ints

    @classmethod
    def of(cls, masks: Bools, margin: int) -> Self:
        """Builds the lattice from a stack of masks, with one region for each index of axis 0."""
        # The margin before a row also serves as the one after the row above it.
        shape = np.array([len(masks), *(size + margin for size in masks.shape[1:])])
        padded = np.zeros(shape, bool)
        padded[(slice(None), *(slice(margin, None) for _ in shape[1:]))] = masks
        voxels = np.flatnonzero(padded)
        starts = np.searchsorted(voxels, np.arange(len(masks) + 1) * padded[0].size)
        return cls(shape, voxels.astype(np.uint32), starts)

    def grid(self, levels: Levels) -> Levels:
        """Returns the flat array with each voxel's grey level, and 0 outside the regions."""
        grid = np.zeros(self.shape.prod() + self.voxels[0] + 1, np.uint16)
        grid.put(self.voxels, levels)
        return grid

    def offsets(self, steps: Ints) -> Indices:
        strides = np.cumprod([1, *self.shape[:1:-1]])[::-1]
        return np.asarray(steps @ strides, np.uint32)


@cache
def directions(dimensions: int, axes: tuple[int, ...], distances: tuple[int, ...]) -> Ints:
    """Returns the steps to a voxel's neighbours, with one of each pair of opposite steps.

    A step moves only along `axes`, and its Chebyshev length is one of `distances`.
    """
    far = max(distances)
    parts = [range(-far, far + 1) if axis in axes else (0,) for axis in range(dimensions)]
    zero = (0,) * dimensions
    return np.array([s for s in product(*parts) if s > zero and max(map(abs, s)) in distances])
