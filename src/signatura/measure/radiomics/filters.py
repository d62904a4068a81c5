"""Filtered intensities of a region, computed from as small a window as gives the whole's values."""

from collections.abc import Callable, Iterator
from math import prod

import numpy as np
import pywt

from signatura.arrays import Floats
from signatura.measure.radiomics import ibsi_filters
from signatura.measure.radiomics.binary_patterns import flat_pattern, spherical_patterns
from signatura.measure.radiomics.compiled import kernel
from signatura.measure.radiomics.filter_settings import (
    BinaryPattern2D,
    BinaryPattern3D,
    Filter,
    Gradient,
    LaplacianOfGaussian,
    Wavelet,
)
from signatura.measure.radiomics.laplacian import laplacian
from signatura.measure.radiomics.scan import Pixels, Region, Scan
from signatura.measure.radiomics.settings import RadiomicsSettings

# Each is scaled so that the whole image's largest magnitude, its peak, stays what it is.
_CURVES: dict[str, Callable[[Floats, float], Floats]] = {
    "square": lambda x, peak: np.square(1 / np.sqrt(peak) * x),
    "squareroot": lambda x, peak: np.copysign(np.sqrt(np.abs(x) * peak), x),
    "logarithm": lambda x, peak: np.copysign(np.log(np.abs(x) + 1) * (peak / np.log(peak + 1)), x),
    "exponential": lambda x, peak: np.exp(np.log(peak) / peak * x),
}


def filtered(
    scan: Scan, region: Region, chosen: Filter, settings: RadiomicsSettings
) -> Iterator[Pixels | None]:
    """The region's values in each of `chosen.images`; None where the image is too small."""
    match chosen:
        case Wavelet() if settings.ibsi:
            yield from ibsi_filters.wavelet_bands(scan, region, chosen, settings)
        case Wavelet():
            yield from _wavelet_bands(scan, region, chosen, settings.axes)
        case LaplacianOfGaussian() if settings.ibsi:
            yield from (ibsi_filters.laplacian(scan, region, s, settings) for s in chosen.sigma)
        case LaplacianOfGaussian():
            yield from (laplacian(scan, region, sigma) for sigma in chosen.sigma)
        case Gradient():
            yield _gradient(scan, region, chosen.use_spacing)
        case BinaryPattern2D():
            yield flat_pattern(scan, region, chosen, settings.force_2d_axis)
        case BinaryPattern3D():
            yield from spherical_patterns(scan, region, chosen)
        case _ if chosen.name == "original":
            yield scan.values(region)
        case _:
            values = scan.values(region).astype(np.float64)
            yield _CURVES[chosen.name](values, scan.peak) if scan.peak else values


def _gradient(scan: Scan, region: Region, use_spacing: bool) -> Pixels:
    """Central differences, with the edge repeated, in single precision as ITK returns them."""
    positions = [
        np.arange(side.start - 1, side.stop + 1).clip(0, size - 1)
        for side, size in zip(region.box, scan.stored.shape, strict=True)
    ]
    window = scan.gather(positions)
    squares = np.zeros(region.size)
    for axis in reversed(range(window.ndim)):
        ahead, behind = (
            window[tuple(side if a == axis else slice(1, -1) for a in range(window.ndim))]
            for side in (slice(2, None), slice(-2))
        )
        slope = np.subtract(ahead[region.inside], behind[region.inside], dtype=np.float64)
        squares += np.square(slope * (0.5 / scan.spacing[axis] if use_spacing else 0.5))
    return np.sqrt(squares).astype(np.float32)


def _wavelet_bands(
    scan: Scan, region: Region, chosen: Wavelet, axes: tuple[int, ...]
) -> Iterator[Pixels]:
    """PyRadiomics' transform: periodic over the image made even, with the same taps each level."""
    wavelet = pywt.Wavelet(chosen.wavelet)
    half, rounds = wavelet.dec_len // 2, chosen.start_level + chosen.level
    positions = []
    for axis, (side, size) in enumerate(zip(region.box, scan.stored.shape, strict=True)):
        before, after = (rounds * (half - 1), rounds * half) if axis in axes else (0, 0)
        positions.append(
            np.arange(side.start - before, side.stop + after) % (size + size % 2) % size
        )
    smooth = scan.gather(positions)
    smooth = np.ascontiguousarray(smooth, np.float32 if smooth.dtype == np.float32 else np.float64)
    # PyWavelets' single-precision taps are not its double ones rounded, so ask it for them.
    impulse = np.eye(2 * half, dtype=smooth.dtype)[half]
    taps = np.array(pywt.swt(impulse, wavelet, level=1)[0])
    for remaining in reversed(range(rounds)):
        core = tuple(
            slice(skip := remaining * (half - 1) * (axis in axes), skip + size)
            for axis, size in enumerate(region.inside.shape)
        )
        bands = _split(smooth, taps, axes[::-1])
        smooth = next(bands)
        if remaining < chosen.level:
            yield from (band[core][region.inside] for band in bands)
    yield smooth[region.inside]


def _split(window: Pixels, taps: Pixels, axes: tuple[int, ...]) -> Iterator[Pixels]:
    """Every band, one at a time, from all low-pass to all high-pass."""
    if not axes:
        yield window
        return
    axis, shape = axes[0], list(window.shape)
    shape[axis] -= taps.shape[1] - 1
    for row in taps:
        band = np.empty(shape, window.dtype)
        outer = prod(shape[:axis])
        _convolve(window.reshape(outer, -1), row, prod(shape[axis + 1 :]), band.reshape(outer, -1))
        yield from _split(band, taps, axes[1:])


@kernel
def _convolve(rows: Pixels, taps: Pixels, stride: int, out: Pixels) -> None:
    """Adds in PyWavelets' order: in a flat patch, the sign of the rounding error picks the bin."""
    for row in range(len(rows)):
        target = out[row]
        target[:] = 0
        for tap in range(len(taps)):
            weight, source = taps[tap], rows[row, (len(taps) - 1 - tap) * stride :]
            for at in range(len(target)):
                target[at] += weight * source[at]
