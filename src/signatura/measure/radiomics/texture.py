"""Runs the kernels of the chosen feature classes on a stack of regions."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.binning import Levels
from signatura.measure.radiomics.cooccurrence import cooccurrence
from signatura.measure.radiomics.first_order import first_order
from signatura.measure.radiomics.lattice import Indices, Lattice, directions
from signatura.measure.radiomics.names import FAMILY
from signatura.measure.radiomics.neighbourhood import neighbours, tone_difference
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.measure.radiomics.sizes import dependence, runs, zones

_NORMS = {"manhattan": 1.0, "euclidean": 2.0, "infinity": np.inf}


def intensity_features(
    ordered: Floats,
    levels: Levels,
    starts: Ints,
    spacing: tuple[float, ...],
    settings: RadiomicsSettings,
) -> Floats:
    """The first-order class, one row a region, from values that rise within each region."""
    top, normal = int(levels.max()), 3.0 if settings.ibsi else 0.0
    return first_order(
        ordered, levels, starts, top, settings.intensity_shift, prod(spacing), normal
    )


@dataclass(frozen=True)
class Texture:
    """The texture classes of a lattice's regions, for one image after another."""

    lattice: Lattice
    spacing: tuple[float, ...]
    settings: RadiomicsSettings
    features: Collection[str]

    def __call__(self, levels: Levels, top: int, flat: bool) -> dict[str, Floats]:
        """Each class that holds a chosen feature, one row a region.

        `top` is the highest grey level of the whole lesion, and `flat` says that it is the only.
        """
        lattice, settings, chosen = self.lattice, self.settings, self._families
        stack = lattice.grid(levels), lattice.voxels, lattice.starts
        shift, merge = top.bit_length(), settings.weighting is not None
        steps, offsets, lengths = self._touching
        _, far_offsets, far_lengths = self._distant
        found = {}
        if "glcm" in chosen:
            weights = np.exp(-(far_lengths**2)) if settings.weighting in _NORMS else far_lengths
            with_mcc = "glcm_MCC" in self.features
            found["glcm"] = cooccurrence(*stack, top, shift, far_offsets, weights, merge, with_mcc)
            found["glcm"][:, -1] += flat
        if "glrlm" in chosen:
            found["glrlm"] = runs(
                *stack, shift, offsets, lengths, merge, lattice.shape, steps, settings.ibsi
            )
        if "glszm" in chosen:
            found["glszm"] = zones(*stack, shift, offsets)
        if "gldm" in chosen or "ngtdm" in chosen:
            around = neighbours(*stack[:2], far_offsets, settings.dependence_tolerance)
        if "gldm" in chosen:
            keys = (around[2] + 1) << shift | levels
            found["gldm"] = dependence(keys, lattice.starts, shift, 2 * len(far_offsets) + 1)
        if "ngtdm" in chosen:
            found["ngtdm"] = tone_difference(levels, around, lattice.starts, top, not settings.ibsi)
        return found

    @cached_property
    def _families(self) -> set[str]:
        return {FAMILY[name] for name in self.features}

    @cached_property
    def _touching(self) -> tuple[Ints, Indices, Floats]:
        return self._directions((1,))

    @cached_property
    def _distant(self) -> tuple[Ints, Indices, Floats]:
        return self._directions(self.settings.distances)

    def _directions(self, distances: tuple[int, ...]) -> tuple[Ints, Indices, Floats]:
        """Steps, their flat offsets, and their lengths in mm by the weighting's norm, or else 1."""
        steps = directions(len(self.spacing), self.settings.axes, distances)
        norm = _NORMS.get(self.settings.weighting or "")
        lengths = np.linalg.norm(steps * self.spacing, norm, 1) if norm else np.ones(len(steps))
        return steps, self.lattice.offsets(steps), lengths
