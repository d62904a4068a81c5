"""What an ultrasound picture says in colour: Doppler flow, and stiffness on an elastogram."""

from typing import Literal

import numpy as np
from pydantic import Field

from signatura.arrays import Bools, Floats
from signatura.cohort.images import Region
from signatura.cohort.images.raster import Colours
from signatura.measure.measurement import Measured, Measurement
from signatura.problems import InputError
from signatura.study.spec import OneOrMany, Spec

DARKEST_TISSUE = 24
TINT_REACH = 2
"""A tinted grey scale is not linear, so a pixel may have twice the tint that is usual."""


class ColourSpec(Spec):
    measures: OneOrMany[Literal["flow", "stiffness"]] = Field(("flow",), min_length=1)
    flow_threshold: float = Field(40, gt=0, lt=200)
    """How far a pixel's colour must lie from the B-mode's, as a distance in RGB."""


class ColourFeatures(Measurement):
    kind = "colour"

    settings: ColourSpec

    def measure(self, region: Region) -> Measured:
        return Measured.of(colour_features(region, self.settings))


def colour_features(region: Region, spec: ColourSpec) -> dict[str, float]:
    features = {}
    if "flow" in spec.measures:
        features["flow_share"] = flow_share(region, spec.flow_threshold)
    if "stiffness" in spec.measures:
        features |= stiffness_features(region)
    return features


def flow_share(region: Region, threshold: float) -> float:
    """Returns the share of the region's pixels that show flow. It is 0 in a grey picture."""
    if region.image.ndim != 2:
        raise InputError("Flow is measured on 2D ultrasound pictures, and this image is a volume.")
    if region.colour is None:
        return 0.0
    return float(_shows_flow(region.colour[region.mask], _tint(region.colour), threshold).mean())


def stiffness_features(region: Region) -> dict[str, float]:
    """Summarises the region's pixels that show a colour of the colour bar, in the bar's unit.

    `stiffness_sd` divides by n. `stiffness_coverage` is the share of the region that has a value.
    """
    if region.stiffness is None:
        raise InputError("Stiffness needs the image's `colour_bar`. Add it to the study.")
    inside = region.stiffness[region.mask].astype(np.float64)
    values = inside[np.isfinite(inside)]
    low, p10, median, p90, high = np.percentile(values, [0, 10, 50, 90, 100])
    summary = {
        "mean": values.mean(),
        "sd": values.std(),
        "min": low,
        "p10": p10,
        "median": median,
        "p90": p90,
        "max": high,
        "coverage": len(values) / len(inside),
    }
    return {f"stiffness_{name}": float(value) for name, value in summary.items()}


def _tint(colour: Colours) -> Floats:
    """Returns how far the B-mode's colour is from grey, per unit of brightness, in pale pixels."""
    pixels = colour[::2, ::2].reshape(-1, 3).astype(np.float64)
    brightness = pixels.mean(axis=1)
    pale = (brightness >= DARKEST_TISSUE) & (np.ptp(pixels, axis=1) < brightness)
    if not pale.any():
        return np.zeros(3)
    return np.asarray(np.median(pixels[pale] / brightness[pale, None], axis=0) - 1)


def _shows_flow(pixels: Colours, tint: Floats, threshold: float) -> Bools:
    brightness = pixels.mean(axis=1, keepdims=True)
    chroma = pixels - brightness
    amount = np.clip(chroma @ tint[:, None] / (tint @ tint or 1), 0, TINT_REACH * brightness)
    return np.asarray(np.linalg.norm(chroma - amount * tint, axis=1) > threshold)
