"""The metabolic measures of all of a patient's lesions together."""

import math
from itertools import product
from typing import ClassVar, Literal, TypeAlias, get_args

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import pdist

from signatura.arrays import Floats
from signatura.cohort.images import Region
from signatura.cohort.images.lesions import lesions_in
from signatura.measure.measurement import Measured, Measurement

PetMeasure: TypeAlias = Literal[
    "suv_max", "suv_mean", "suv_peak", "mtv", "tlg", "smtv", "stlg", "lesions", "dmax", "sdmax"
]
PET_MEASURES: tuple[PetMeasure, ...] = get_args(PetMeasure)
PEAK_RADIUS_MM = (3000 / (4 * math.pi)) ** (1 / 3)
_SUBSAMPLES = 9


class PetMeasures(Measurement):
    """docs/pet.md defines each, with its unit."""

    kind: ClassVar[str] = "pet"

    measures: tuple[PetMeasure, ...] = PET_MEASURES

    def measure(self, region: Region) -> Measured:
        suv = region.image[region.mask].astype(float)
        mtv = len(suv) * math.prod(region.spacing) / 1000
        sphere, centroids, peaks = _sphere(region.spacing), [], []
        for box, inside in lesions_in(region.mask):
            corner = np.array([side.start for side in box])
            voxels = corner + np.argwhere(inside)
            centroids.append(voxels.mean(axis=0) * region.spacing)
            peaks.append(_peak(region, voxels, sphere))
        dmax = pdist(np.array(centroids)).max(initial=0)
        weight, height = (each or math.nan for each in region.body)
        found = {
            "suv_max": suv.max(),
            "suv_mean": suv.mean(),
            "suv_peak": max(peaks),
            "mtv": mtv,
            "tlg": mtv * suv.mean(),
            "smtv": mtv / weight,
            "stlg": mtv * suv.mean() / weight,
            "lesions": len(centroids),
            "dmax": dmax,
            "sdmax": dmax / 1000 / math.sqrt(weight * height / 3600),
        }
        notes = []
        if lacking := [name for name in self.measures if math.isnan(found[name])]:
            unknown = " and ".join(f"`{k}`" for k, v in region.body._asdict().items() if not v)
            notes.append(f"Without {unknown}, there is no {', '.join(lacking)}.")
        values = np.array([found[name] for name in self.measures], float)
        return Measured(values, self.measures, tuple(notes))


def _sphere(spacing: tuple[float, ...]) -> Floats:
    """The share of each voxel that lies in a sphere of 1 mL around the middle one."""
    reach = np.ceil(PEAK_RADIUS_MM / np.array(spacing) - 0.5).astype(int)
    centres = np.ogrid[tuple(slice(-each, each + 1) for each in reach)]
    steps = (np.arange(_SUBSAMPLES) + 0.5) / _SUBSAMPLES - 0.5
    inside = [
        sum(((c + s) * mm) ** 2 for c, s, mm in zip(centres, shift, spacing, strict=True))
        <= PEAK_RADIUS_MM**2
        for shift in product(steps, repeat=len(spacing))
    ]
    return np.asarray(np.mean(inside, axis=0))


def _peak(region: Region, voxels: Floats, sphere: Floats) -> float:
    """The highest mean of the spheres around these voxels, as far as the image reaches."""
    reach = np.array(sphere.shape) // 2
    start = np.maximum(voxels.min(axis=0) - reach, 0)
    window = region.image[tuple(map(slice, start, voxels.max(axis=0) + reach + 1))].astype(float)
    total, weight = (
        ndimage.correlate(each, sphere, mode="constant") for each in (window, np.ones_like(window))
    )
    return float((total / weight)[tuple((voxels - start).T)].max())
