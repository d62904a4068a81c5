"""Synthetic B-mode pictures: a dark lesion in layered tissue, under speckle."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from signatura.arrays import Bools, Floats

SIZE = 160


def smooth_noise(rng: np.random.Generator, sigma: float | tuple[float, float]) -> Floats:
    """A picture of unit variance whose blobs are about `sigma` pixels wide."""
    field = gaussian_filter(rng.standard_normal((SIZE, SIZE)), sigma)
    return np.asarray(field / field.std())


def lesion_mask(rng: np.random.Generator) -> Bools:
    """A lobed oval of random size and place."""
    y, x = np.mgrid[:SIZE, :SIZE] - rng.uniform(0.42, 0.58, (2, 1, 1)) * SIZE
    angle = np.arctan2(y, x)
    lobes = sum(rng.uniform(0, 0.08) * np.cos(k * angle + rng.uniform(0, 7)) for k in (3, 4, 5))
    return np.asarray(np.hypot(y / rng.uniform(0.6, 0.9), x) < rng.uniform(28, 46) * (1 + lobes))


def bmode(rng: np.random.Generator, mask: Bools, unevenness: float) -> NDArray[np.uint8]:
    """`unevenness`, about -3 to 3, sets how patchy the lesion's echo is."""
    tissue = np.exp(0.3 * smooth_noise(rng, (2, 14)))
    lesion = rng.uniform(0.25, 0.35) * np.exp(0.9 * expit(unevenness) * smooth_noise(rng, 3))
    inside = gaussian_filter(mask.astype(float), 1.2)
    speckle = np.hypot(smooth_noise(rng, (0.5, 1.1)), smooth_noise(rng, (0.5, 1.1)))
    echo = (inside * lesion + (1 - inside) * tissue) * speckle
    return np.asarray(np.clip(135 + 45 * np.log(echo + 0.02), 0, 255), dtype=np.uint8)
