"""Fills missing values, and drops what does not vary."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from signatura.arrays import Bools, Floats
from signatura.learn.steps import Preparer
from signatura.learn.training import Training
from signatura.model.features import Features
from signatura.model.neighbours_fill import FillFromNeighbours
from signatura.model.transforms import Fill, Transform
from signatura.stats.blocks import by_blocks


class Impute(Preparer):
    """Fills in missing values. A category gets each level's share, and so the average risk."""

    shorthand = "method"
    purpose = "filling"

    method: Literal["median", "mean", "knn"] = "median"
    neighbours: PositiveInt = 5

    def fit(self, features: Features, training: Training) -> Transform:
        x, varying = features.values, _varies(features.values)
        if self.method == "knn":
            return FillFromNeighbours.of(features.columns(varying), self.neighbours)
        fill = by_blocks(_mean, x)
        if self.method == "median":
            fill = np.where(features.roles == "number", by_blocks(_median, x), fill)
        return Fill(inputs=tuple(features.identities[varying]), values=fill[varying])

    def describe(self) -> str:
        if self.method == "knn":
            return f"the mean of the {self.neighbours} nearest training rows"
        return f"the training {self.method} (for a category, each level's share in training)"


def _varies(x: Floats) -> Bools:
    """Says which columns hold values that differ by more than rounding."""
    low, high = np.fmin.reduce(x), np.fmax.reduce(x)
    return np.asarray(high - low > 1e-12 * np.fmax(np.abs(low), np.abs(high)))


def _mean(x: Floats) -> Floats:
    """Does what `np.nanmean` does, but gives no warning for an empty column."""
    return np.asarray(np.nansum(x, axis=0) / np.count_nonzero(~np.isnan(x), axis=0).clip(min=1))


def _median(x: Floats) -> Floats:
    """Does what `np.nanmedian` does, but many times faster on thousands of columns."""
    ordered, known = np.sort(x, axis=0), np.count_nonzero(~np.isnan(x), axis=0)
    columns = np.arange(x.shape[1])
    return np.asarray((ordered[(known - 1) // 2, columns] + ordered[known // 2, columns]) / 2)
