"""PyRadiomics' undecimated wavelet transform."""

from collections.abc import Iterator
from math import prod

import numpy as np
import pywt

from signatura.measure.radiomics.compiled import kernel
from signatura.measure.radiomics.filter_settings import Wavelet
from signatura.measure.radiomics.scan import LazyScan, Pixels, Roi


def wavelet_bands(
    scan: LazyScan, region: Roi, chosen: Wavelet, axes: tuple[int, ...]
) -> Iterator[Pixels]:
    """Yields the region's values in each band.

    As in PyRadiomics, the image is padded to an even size and wraps round, and every level uses the
    same filter taps.
    """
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
    """Convolves in PyWavelets' order of addition, as rounding can decide a flat patch's bin."""
    for row in range(len(rows)):
        target = out[row]
        target[:] = 0
        for tap in range(len(taps)):
            weight, source = taps[tap], rows[row, (len(taps) - 1 - tap) * stride :]
            for at in range(len(target)):
                target[at] += weight * source[at]
