"""Fills the contours of one slice. Each is two rows, x and y, in voxel indices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from signatura.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class _Patch:
    """The voxels of one contour, as sorted indices into the flattened slice."""

    voxels: Ints
    outline: Ints
    area: float
    """The signed area, whose sign gives the direction of the contour."""

    @classmethod
    def of(cls, contour: Floats, width: int, *, traced: bool) -> Self:
        x, y = contour - contour[:, :1]
        area = float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
        voxels, outline = _enclosed(contour, width), np.zeros(0, np.int64)
        if traced:
            outline = _outline(contour.astype(np.int64), width)
            voxels = np.union1d(voxels, outline)
        return cls(voxels, outline, area)

    @property
    def interior(self) -> Ints:
        return np.setdiff1d(self.voxels, self.outline, assume_unique=True)

    def holds(self, other: "_Patch") -> bool:
        if other.voxels[0] < self.voxels[0] or other.voxels[-1] > self.voxels[-1]:
            return False
        return np.array_equal(self.voxels[self.voxels.searchsorted(other.voxels)], other.voxels)

    def repeats(self, other: "_Patch", width: int) -> bool:
        """Whether `other`, which this patch holds, is the same contour again.

        A ring that is one voxel wide is also traced twice, once in each direction, and is no
        repeat.
        """
        same_size = len(self.voxels) == len(other.voxels)
        if not (same_size and np.isclose(abs(self.area), abs(other.area), rtol=1e-3)):
            return False
        if self.outline.size and self.area * other.area < 0:
            beside = self.interior[:, None] + [-1, 1, -width, width]
            return not np.isin(self.outline, beside).all()
        return True


def fill(contours: Sequence[Floats], shape: tuple[int, ...], *, traced: bool, xor: bool) -> Bools:
    """Returns the mask of the voxels whose centres lie inside the contours.

    A contour within another is a hole, contours that cross unite, and a repeat counts once.
    `traced` contours run through the centres of the region's own border voxels, also around a hole.
    With `xor`, every overlap is a hole.
    """
    width = shape[1]
    patches = [_Patch.of(contour, width, traced=traced) for contour in contours]
    patches = [patch for patch in patches if patch.voxels.size]
    patches.sort(key=lambda patch: (len(patch.voxels), abs(patch.area)), reverse=True)
    inside = np.zeros(shape[0] * width, bool)
    drawn: list[tuple[_Patch, bool]] = []
    for patch in patches:
        if xor:
            inside[patch.interior] ^= True
            continue
        around, in_solid = next(
            (each for each in drawn[::-1] if each[0].holds(patch)), (None, False)
        )
        if around is None or not patch.repeats(around, width):
            inside[patch.voxels] = not in_solid
            drawn.append((patch, not in_solid))
    for patch in patches:
        inside[patch.outline] = True
    return inside.reshape(shape)


def _enclosed(contour: Floats, width: int) -> Ints:
    """Returns the flat indices of the voxel centres inside a contour, by the even-odd rule."""
    x, y = contour
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    rows = np.arange(np.ceil(y.min()), y.max())[:, None]
    row, edge = np.nonzero((y <= rows) != (next_y <= rows))
    along = (rows[row, 0] - y[edge]) / (next_y - y)[edge]
    columns = np.ceil(x[edge] + along * (next_x - x)[edge])
    starts, stops = np.sort(rows[row, 0] * width + columns).astype(np.int64).reshape(-1, 2).T
    return np.repeat(starts, stops - starts) + _counting(stops - starts)


def _outline(contour: Ints, width: int) -> Ints:
    """The voxels nearest to each edge, as Bresenham's line from its left end has them."""
    following = np.roll(contour, -1, axis=1)
    leftwards = following[0] < contour[0]
    start = np.where(leftwards, following, contour)
    span = np.where(leftwards, contour, following) - start
    steps = np.abs(span).max(axis=0)
    edge = np.repeat(np.arange(len(steps)), steps + 1)
    gone = np.abs(span[:, edge]) * _counting(steps + 1) / np.maximum(steps[edge], 1)
    x, y = start[:, edge] + np.sign(span[:, edge]) * np.ceil(gone - 0.5).astype(np.int64)
    return np.unique(y * width + x)


def _counting(lengths: Ints) -> Ints:
    """Returns `np.arange(n)` for each of the `lengths`, concatenated."""
    starts = np.repeat(lengths.cumsum() - lengths, lengths)
    return np.asarray(np.arange(len(starts)) - starts)
