"""Runs the kernels of the chosen feature classes on a stack of regions."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.features.binning import Levels
from signatura.measure.radiomics.features.cooccurrence import cooccurrence
from signatura.measure.radiomics.features.histogram import Histograms, histograms
from signatura.measure.radiomics.features.lattice import Counts, Indices, Lattice, directions
from signatura.measure.radiomics.features.neighbourhood import neighbours, tone_difference
from signatura.measure.radiomics.features.sizes import dependence, runs, zone_links, zones
from signatura.measure.radiomics.scan import Roi
from signatura.measure.radiomics.settings import RadiomicsSettings

_NORMS = {"manhattan": 1.0, "euclidean": 2.0, "infinity": np.inf}


@dataclass(frozen=True)
class Texture:
    """Computes the texture features of a lattice's regions, for one filtered image at a time."""

    lattice: Lattice
    spacing: tuple[float, ...]
    settings: RadiomicsSettings

    def __call__(
        self, levels: Levels, held: Histograms, lesion: Histograms, chosen: Container[str]
    ) -> dict[str, Floats]:
        """Returns an array (regions, features) for each `chosen` class of features.

        `held` counts the `levels` of those regions, and `lesion` those of the whole lesion.
        """
        lattice, settings = self.lattice, self.settings
        grid, voxels, starts = stack = lattice.grid(levels), lattice.voxels, lattice.starts
        top = int(lesion.levels[-1])
        shift, merge = top.bit_length(), settings.weighting is not None
        steps, offsets, lengths = self._touching
        _, far, far_lengths = self._distant
        found = {}
        if "glcm" in chosen:
            weights = np.exp(-(far_lengths**2)) if settings.weighting in _NORMS else far_lengths
            mcc = "glcm_MCC" in settings.intensity_features
            found["glcm"] = cooccurrence(*stack, held, top, far, weights, merge, mcc)
            if len(lesion.levels) == 1:
                found["glcm"][:, -1] = 1
        if "glrlm" in chosen:
            found["glrlm"] = runs(
                *stack, held, shift, offsets, lengths, merge, lattice.shape, steps, settings.ibsi
            )
        if "glszm" in chosen:
            links = zone_links(len(self.spacing), settings.axes)
            found["glszm"] = zones(*stack, shift, offsets, links)
        if "gldm" in chosen or "ngtdm" in chosen:
            around = neighbours(grid, voxels, far, settings.dependence_tolerance)
        if "gldm" in chosen:
            found["gldm"] = dependence(levels, around[2], starts, shift, 2 * len(far))
        if "ngtdm" in chosen:
            found["ngtdm"] = tone_difference(levels, around, starts, held, top, not settings.ibsi)
        return found

    @cached_property
    def _touching(self) -> tuple[Ints, Indices, Counts]:
        return self._directions((1,))

    @cached_property
    def _distant(self) -> tuple[Ints, Indices, Counts]:
        distances = self.settings.distances
        return self._touching if distances == (1,) else self._directions(distances)

    def _directions(self, distances: tuple[int, ...]) -> tuple[Ints, Indices, Counts]:
        """Returns the steps, their flat offsets, and their lengths in mm (1 if unweighted)."""
        steps = directions(len(self.spacing), self.settings.axes, distances)
        norm = _NORMS.get(self.settings.weighting or "")
        lengths = (
            np.linalg.norm(steps * self.spacing, norm, 1) if norm else np.ones(len(steps), int)
        )
        return steps, self.lattice.offsets(steps), lengths


class RegionTexture:
    """Computes the texture of one region: as a whole, or as the mean over its slices."""

    def __init__(
        self, region: Roi, spacing: tuple[float, ...], settings: RadiomicsSettings
    ) -> None:
        masks = region.inside[None]
        self._order: Ints | slice = slice(None)
        if settings.average_slices and region.inside.ndim == 3:
            axis = settings.force_2d_axis
            self._order = np.argsort(np.nonzero(region.inside)[axis], kind="stable")
            slices = np.split(region.inside, region.inside.shape[axis], axis)
            masks = np.array([mask for mask in slices if mask.any()])
        self._texture = Texture(Lattice.of(masks, max(settings.distances)), spacing, settings)

    def __call__(
        self, levels: Levels, whole: Histograms, chosen: Container[str]
    ) -> dict[str, Floats]:
        levels, starts = levels[self._order], self._texture.lattice.starts
        held = histograms(levels, starts[:-1], starts[1:]) if len(starts) > 2 else whole
        found = self._texture(levels, held, whole, chosen)
        return {family: _mean_of_defined(rows) for family, rows in found.items()}


def _mean_of_defined(rows: Floats) -> Floats:
    if len(rows) == 1:
        return rows.ravel()
    defined = rows[~np.isnan(rows[:, 0])]
    return np.asarray((defined if len(defined) else rows).mean(axis=0))
