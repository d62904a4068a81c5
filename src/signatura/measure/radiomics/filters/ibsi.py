"""The Laplacian of Gaussian and the undecimated wavelet as IBSI defines them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations, product

import numpy as np
import pywt

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.filter_settings import LaplacianOfGaussian, Wavelet
from signatura.measure.radiomics.scan import Box, LazyScan, Roi
from signatura.measure.radiomics.settings import RadiomicsSettings

_MODES = {"mirror": "reflect", "nearest": "nearest", "periodic": "wrap", "zero": "constant"}


def reach(settings: RadiomicsSettings, spacing: Sequence[float] | Floats) -> Ints:
    """Returns how many voxels beyond a region the chosen filters read, along each axis."""
    voxels = np.ones(len(spacing))
    for chosen in settings.filters or ():
        if isinstance(chosen, LaplacianOfGaussian):
            voxels = np.maximum(voxels, 4 * max(chosen.sigma) / np.array(spacing))
        elif isinstance(chosen, Wavelet):
            taps = pywt.Wavelet(chosen.wavelet).dec_len
            voxels = np.maximum(voxels, taps * 2 ** (chosen.start_level + chosen.level - 1))
        elif radius := getattr(chosen, "radius", 0):
            voxels = np.maximum(voxels, radius + 8)
    return np.ceil(voxels).astype(np.int64)


def _window(scan: LazyScan, region: Roi, settings: RadiomicsSettings) -> tuple[Floats, Box]:
    margins = reach(settings, scan.spacing) * [a in settings.axes for a in range(len(region.box))]
    box = scan.around(region.box, margins.tolist())
    if settings.padding == "periodic":
        box = tuple(
            slice(0, size) if side.start == 0 or side.stop == size else side
            for side, size in zip(box, scan.stored.shape, strict=True)
        )
    return scan.read(box).astype(np.float64), box


def _convolved(window: Floats, kernel: Floats, axis: int, settings: RadiomicsSettings) -> Floats:
    from scipy.ndimage import convolve1d

    return np.asarray(convolve1d(window, kernel, axis, mode=_MODES[settings.padding]))


def laplacian_of_gaussian(
    scan: LazyScan, region: Roi, sigma: float, settings: RadiomicsSettings
) -> Floats:
    """Returns the region's filtered values, with the finest voxel side as the unit of length.

    The kernel is cut off at 4 sigma, and is not scaled by sigma squared.
    """
    window, box = _window(scan, region, settings)
    finest = min(scan.spacing[axis] for axis in settings.axes)
    total = np.zeros(region.size)
    for curved in settings.axes:
        term = window
        for axis in settings.axes:
            width = sigma / scan.spacing[axis]
            z = np.arange(-int(4 * width + 0.5), int(4 * width + 0.5) + 1) / width
            kernel = np.exp(-z * z / 2) / (np.sqrt(2 * np.pi) * width)
            if axis == curved:
                kernel *= (z * z - 1) * (finest / sigma) ** 2
            term = _convolved(term, kernel, axis, settings)
        total += region.pick(term, box)
    return total


def wavelet_bands(
    scan: LazyScan, region: Roi, chosen: Wavelet, settings: RadiomicsSettings
) -> Iterator[Floats]:
    """Yields the region's values in each band of the stationary (à trous) transform.

    With rotation invariance, a band is the mean over all right-angle rotations.
    """
    window, box = _window(scan, region, settings)
    wavelet, axes = pywt.Wavelet(chosen.wavelet), settings.axes[::-1]
    taps = {"L": wavelet.dec_lo, "H": wavelet.dec_hi}
    rotations = _rotations(len(axes))[: None if chosen.rotation_invariant else 1]
    for level, band in chosen.bands(len(axes)):
        depth = chosen.start_level + level
        turned = Counter((tuple(band[a] for a in order), signs) for order, signs in rotations)
        total = np.zeros(region.size)
        for (letters, signs), count in turned.items():
            term = window
            for step, (axis, letter, sign) in product(
                range(depth), zip(axes, letters, signs, strict=True)
            ):
                kernel = np.zeros(wavelet.dec_len * 2**step + 1)
                kernel[: -1 : 2**step] = taps[letter if step == depth - 1 else "L"]
                term = _convolved(term, kernel[::sign], axis, settings)
            total += count * region.pick(term, box)
        yield total / len(rotations)


def _rotations(axes: int) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Each right-angle rotation as an order of the axes and their signs, the identity first."""
    return [
        (order, signs)
        for order, signs in product(permutations(range(axes)), product((1, -1), repeat=axes))
        if np.linalg.det(np.eye(axes)[list(order)] * signs) > 0
    ]
