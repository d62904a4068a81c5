"""How large an image, its pixels and its lesion are, and which sizes no scan of a patient has."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from signatura.cohort.images.raster import bounding_box
from signatura.cohort.images.region import Region
from signatura.study.images import Modality


class _SizeLimits(NamedTuple):
    """Limits in mm that every scanner keeps, and that a wrong unit of length breaks."""

    finest: float
    fine: float
    narrowest: float
    """Pixels under `fine` are refused only in an image that is also smaller than this."""
    coarsest: float
    deepest: float


_CROSS_SECTION = _SizeLimits(finest=0.02, fine=0.1, narrowest=55, coarsest=8, deepest=1500)
_LIMITS: dict[Modality | None, _SizeLimits] = {
    "us": _SizeLimits(finest=0.008, fine=0.015, narrowest=9, coarsest=1.5, deepest=450),
    "ct": _CROSS_SECTION,
    "mr": _CROSS_SECTION,
    "pet": _SizeLimits(finest=0.2, fine=0.6, narrowest=100, coarsest=15, deepest=1500),
    None: _SizeLimits(finest=0.008, fine=0.015, narrowest=9, coarsest=15, deepest=1500),
}
_COARSEST_3D_ULTRASOUND = 3
_CONVERTED = (1, 25.4 / 72, 25.4 / 96)
"""The pixel sizes in mm that converting a JPG or PNG leaves: 1, or a screen's DPI."""


def is_converted(region: Region, modality: Modality | None) -> bool:
    """Whether the pixel size of what may be an ultrasound picture is only a converter's default."""
    steps = [step for step, size in zip(region.spacing, region.mask.shape, strict=True) if size > 1]
    if modality not in ("us", None) or region.affine is None or len(steps) != 2:
        return False
    return any(np.allclose(steps, each, rtol=1e-5) for each in _CONVERTED)


@dataclass(frozen=True)
class Sizes:
    """The sizes of an image and its lesion in mm, or in pixels if it has no pixel size."""

    pixel: float
    """The side of a square as large as a voxel's smallest face, which lies in the slice."""
    sides: tuple[float, ...]
    """The sides of the whole image, shortest first."""
    lesion: float
    """The longest side of the box around the region, or 0 if there is no lesion."""

    @classmethod
    def of(cls, region: Region) -> Self:
        spacing = region.spacing
        box = bounding_box(region.mask) if region.mask.any() else [slice(0, 0)] * len(spacing)
        sides = [count * step for count, step in zip(region.mask.shape, spacing, strict=True)]
        return cls(
            pixel=math.sqrt(math.prod(sorted(spacing)[:2])),
            sides=tuple(sorted(sides)),
            lesion=max((s.stop - s.start) * step for s, step in zip(box, spacing, strict=True)),
        )

    @property
    def depth(self) -> float:
        """The second longest side: a panorama or a whole body may be long, but only one way."""
        return self.sides[-2]

    def absurdity(self, modality: Modality | None) -> str | None:
        """Returns "too small" or "too large" if no scan of a patient has these sizes in mm."""
        limits = _LIMITS[modality]
        if modality == "us" and len(self.sides) == 3:
            limits = limits._replace(coarsest=_COARSEST_3D_ULTRASOUND)
        tiny = self.pixel < limits.fine and self.sides[1] < limits.narrowest
        if tiny or self.pixel < limits.finest:
            return "too small"
        return "too large" if self.pixel > limits.coarsest or self.depth > limits.deepest else None
