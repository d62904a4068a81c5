"""Synthetic ultrasound: a dark lesion in layered tissue, under speckle and colour overlays."""

from typing import Any, TypeAlias

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation, gaussian_filter
from scipy.special import expit

from signatura.arrays import Bools, Floats

BytePicture: TypeAlias = NDArray[np.uint8]

SIZE = 160
COLOUR_BAR: dict[str, Any] = {"low_at": [155, 70], "high_at": [155, 6], "high": 180, "opacity": 0.6}
"""The colour bar that `elastogram` draws, in the form of a study file's setting."""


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


def bmode(rng: np.random.Generator, mask: Bools, unevenness: float) -> BytePicture:
    """Returns a B-mode picture. `unevenness` (about -3 to 3) sets how patchy the lesion is."""
    tissue = np.exp(0.3 * smooth_noise(rng, (2, 14)))
    lesion = rng.uniform(0.25, 0.35) * np.exp(0.9 * expit(unevenness) * smooth_noise(rng, 3))
    inside = gaussian_filter(mask.astype(float), 1.2)
    speckle = np.hypot(smooth_noise(rng, (0.5, 1.1)), smooth_noise(rng, (0.5, 1.1)))
    echo = (inside * lesion + (1 - inside) * tissue) * speckle
    return np.asarray(np.clip(135 + 45 * np.log(echo + 0.02), 0, 255), dtype=np.uint8)


def doppler(
    rng: np.random.Generator, grey: BytePicture, mask: Bools, flow: float, *, micro: bool = False
) -> BytePicture:
    """Returns `grey` in RGB, with vessels that cover about the fraction `flow` of the lesion.

    Colour Doppler shows broad vessels in red and blue; `micro` shows fine ones in amber.
    """
    distance = np.abs(smooth_noise(rng, 3.5 if micro else 8))
    vessels = (distance < np.quantile(distance[mask], flow)) & binary_dilation(mask, iterations=4)
    velocity = smooth_noise(rng, 6)[..., None]
    towards, away = ((255, 190, 40),) * 2 if micro else ((255, 70, 30), (30, 110, 255))
    colours = np.where(velocity > 0, towards, away) * (0.75 + 0.25 * np.tanh(np.abs(velocity)))
    return np.where(vessels[..., None], colours, grey[..., None]).astype(np.uint8)


def elastogram(rng: np.random.Generator, grey: BytePicture, kilopascals: Floats) -> BytePicture:
    """Returns `grey` in RGB, overlaid with a noisy stiffness map and its colour bar."""
    scale = colormaps["jet"]
    share = kilopascals * np.exp(0.12 * smooth_noise(rng, 3)) / COLOUR_BAR["high"]
    opacity = COLOUR_BAR["opacity"]
    picture = opacity * scale(share, bytes=True)[..., :3] + (1 - opacity) * grey[..., None]
    (x, bottom), (_, top) = COLOUR_BAR["low_at"], COLOUR_BAR["high_at"]
    bar = scale(np.linspace(1, 0, bottom - top + 1), bytes=True)
    picture[top : bottom + 1, x - 3 : x + 4] = bar[:, None, :3]
    return np.asarray(picture, dtype=np.uint8)
