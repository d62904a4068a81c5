"""PyRadiomics' Laplacian of Gaussian, which is ITK's: Deriche's approximation, in single precision.

ITK filters the whole image recursively. The same impulse response, as one matrix for each axis,
gives just the region's box.
"""

from functools import lru_cache
from math import ceil, prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from signatura.arrays import Floats
from signatura.measure.radiomics.scan import LazyScan, Pixels, Roi, refuse_too_many, shape_of

# Two damped waves: frequency and decay, then the cosine's and sine's share in the Gaussian and in
# its second derivative. These are the constants of ITK's RecursiveGaussianImageFilter.
_WAVES = (
    (0.6681, -1.3932, (1.3530, 1.8151), (-1.3563, 5.2318)),
    (2.0787, -1.3732, (-0.3531, 0.0902), (0.3446, -2.2355)),
)
_REACH = 16
"""The filter's radius in sigmas. Beyond it, the response is far below single precision."""


def laplacian_of_gaussian(scan: LazyScan, region: Roi, sigma: float) -> Pixels | None:
    """Returns the region's filtered values, or None if the image is too thin for ITK.

    The values are scaled by sigma squared, and the image's edge is repeated.
    """
    widths = [sigma / step for step in scan.spacing]
    if any(n < max(ceil(w) + 1, 4) for n, w in zip(scan.stored.shape, widths, strict=True)):
        return None
    box = scan.around(region.box, [ceil(_REACH * width) for width in widths])
    refuse_too_many(shape_of(box), f"Choose a smaller sigma than {sigma} mm.")
    window = np.asarray(scan.read(box), np.float64)
    matrices = [_matrices(sigma, *along) for along in zip(widths, region.box, box, strict=True)]
    axes = range(window.ndim)[::-1]
    total = np.zeros(region.size, np.float32)
    for curved in axes:
        term = _applied(matrices[curved][1], window, curved)
        for axis in axes:
            if axis != curved:
                term = _applied(matrices[axis][0], term.astype(np.float64), axis)
        total += term[region.inside].astype(np.float64) / scan.spacing[curved] ** 2
    return total


def _applied(matrix: Floats, window: Floats, axis: int) -> Pixels:
    before, size, after = window.shape[:axis], window.shape[axis], window.shape[axis + 1 :]
    if after:
        result = matrix @ window.reshape(prod(before), size, -1)
    else:
        result = window.reshape(-1, size) @ matrix.T
    return result.astype(np.float32).reshape(*before, -1, *after)


def _matrices(sigma: float, width: float, wanted: slice, given: slice) -> Floats:
    """Smoothing and scaled second derivative, each as (wanted position, given position)."""
    responses, tails = _responses(width) * np.array([[1], [sigma**2]])
    last = responses.shape[1] - 1
    rows = np.arange(wanted.start, wanted.stop) - given.start
    size = given.stop - given.start
    line = responses.take(np.abs(np.arange(-rows[-1], size - rows[0])), axis=1, mode="clip")
    matrices = sliding_window_view(line, size, axis=1)[:, ::-1].copy()
    matrices[:, :, 0] = tails[:, rows.clip(max=last)]
    matrices[:, :, -1] = tails[:, (size - 1 - rows).clip(max=last)]
    return matrices


@lru_cache(maxsize=32)
def _responses(width: float) -> Floats:
    """One side of both impulse responses, and their sums from each distance outwards."""
    steps = np.arange(ceil(2 * _REACH * width) + 3)
    x = steps / width
    smooth, curved = np.sum(
        [
            np.exp(decay * x) * (np.array(shares) @ [np.cos(frequency * x), np.sin(frequency * x)])
            for frequency, decay, *shares in _WAVES
        ],
        axis=0,
    )
    smooth /= 2 * smooth.sum() - smooth[0]
    curved -= smooth * (2 * curved.sum() - curved[0])
    curved /= curved @ steps**2
    responses = np.array([smooth, curved])
    responses[:, -1] = 0
    return np.array([responses, responses[:, ::-1].cumsum(axis=1)[:, ::-1]])
