"""Local binary patterns: which points on a circle or sphere are no darker than its centre."""

from itertools import combinations, product
from math import ceil, floor

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.compiled import kernel
from signatura.measure.radiomics.filter_settings import BinaryPattern2D, BinaryPattern3D
from signatura.measure.radiomics.scan import SPLINE_REACH, LazyScan, Pixels, Roi


def flat_pattern(scan: LazyScan, region: Roi, chosen: BinaryPattern2D, across: int) -> Ints:
    """Returns scikit-image's LBP codes, in slices across the axis `across`, padded with 0."""
    margin = ceil(chosen.radius)
    box = scan.around(region.box, margin)
    window = np.pad(scan.read(box).astype(np.float64), margin)
    centres = np.flatnonzero(np.pad(region.mask(box), margin))
    plane = [0, 1] if window.ndim == 2 else [[1, 2], [0, 2], [1, 0]][across]
    angles = 2 * np.pi * np.arange(chosen.samples) / chosen.samples
    circle = (chosen.radius * np.array([-np.sin(angles), np.cos(angles)])).round(5)
    strides = np.array(window.strides)[plane] // window.itemsize
    codes = _circle_codes(window.ravel(), centres, region.coordinates()[plane], circle, strides)
    samples, full = chosen.samples, (1 << chosen.samples) - 1
    if chosen.method == "uniform":
        changes = np.bitwise_count((codes ^ (codes >> 1)) & (full >> 1))
        return np.where(changes <= 2, np.bitwise_count(codes), samples + 1)
    if chosen.method == "ror":
        turns = [(codes >> turn | codes << (samples - turn)) & full for turn in range(samples)]
        return np.asarray(np.min(turns, axis=0))
    return codes


@kernel
def _circle_codes(window: Floats, centres: Ints, at: Ints, circle: Floats, strides: Ints) -> Ints:
    """Returns the LBP codes. `at` has whole-image coordinates, to round ties as scikit-image."""
    codes = np.zeros(len(centres), np.int64)
    for sample in range(circle.shape[1]):
        dy, dx = circle[0, sample], circle[1, sample]
        up, down = floor(dy) * strides[0], ceil(dy) * strides[0]
        left, right = floor(dx) * strides[1], ceil(dx) * strides[1]
        for k, centre in enumerate(centres):
            y, x = at[0, k] + dy, at[1, k] + dx
            y, x = y - np.floor(y), x - np.floor(x)
            top = (1 - x) * window[centre + up + left] + x * window[centre + up + right]
            bottom = (1 - x) * window[centre + down + left] + x * window[centre + down + right]
            codes[k] |= ((1 - y) * top + y * bottom >= window[centre]) << sample
    return codes


def spherical_patterns(scan: LazyScan, region: Roi, chosen: BinaryPattern3D) -> list[Pixels]:
    """The pattern's norm in each degree of spherical harmonics, then the samples' kurtosis."""
    from scipy.ndimage import map_coordinates, spline_filter

    box = scan.around(region.box, ceil(chosen.radius) + SPLINE_REACH)
    window = scan.read(box)
    spline = spline_filter(window, mode="constant")
    sphere = _icosphere(chosen.subdivision)
    degrees = [_harmonics(sphere, degree) for degree in range(chosen.levels)]
    centres = region.coordinates() - [[side.start] for side in box]
    parts = []
    for part in np.array_split(centres, ceil(region.size / 10_000), axis=1):
        points = part[:, :, None] + chosen.radius * sphere.T[:, None, :]
        samples = map_coordinates(spline, points, window.dtype, prefilter=False)
        pattern = samples >= window[tuple(part)][:, None]
        norms = [np.sqrt(np.square(pattern @ y @ y.T).sum(axis=1)).real for y in degrees]
        squares = np.square(samples - samples.mean(axis=1, keepdims=True, dtype=np.float64))
        with np.errstate(invalid="ignore"):
            kurtosis = np.square(squares).mean(axis=1) / squares.mean(axis=1) ** 2 - 3
        parts.append([*norms, kurtosis])
    return list(np.concatenate(parts, axis=1))


def _icosphere(subdivisions: int) -> Floats:
    """The unit icosahedron's corners, with the middle of every edge added so many times."""
    golden = (1 + np.sqrt(5)) / 2
    corners = product((-1, 1), (-golden, golden), (0,))
    points = np.array([np.roll(corner, turn) for corner in corners for turn in range(3)])
    points /= np.hypot(1, golden)
    for _ in range(subdivisions):
        first, second = np.array(list(combinations(points, 2))).swapaxes(0, 1)
        lengths = np.linalg.norm(first - second, axis=1)
        middles = (first + second)[lengths < 1.3 * lengths.min()]
        points = np.vstack([points, middles / np.linalg.norm(middles, axis=1, keepdims=True)])
    return points


def _harmonics(sphere: Floats, degree: int) -> Pixels:
    """Returns the harmonics as (points, orders), with the two angles swapped as in PyRadiomics."""
    from scipy.special import sph_harm_y

    polar, azimuth = np.arccos(sphere[:, 2:]), np.arctan2(sphere[:, 1:2], sphere[:, :1])
    return np.asarray(sph_harm_y(degree, np.arange(-degree, degree + 1), np.abs(azimuth), polar))
