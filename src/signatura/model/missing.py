"""Indicators that a value is missing, as features of their own."""

from collections.abc import Set
from typing import Self

import numpy as np

from signatura.measure.dataset import Dataset
from signatura.model.features import Features
from signatura.model.identity import Feature, FeatureList
from signatura.model.transforms import Transform


def mark_of(feature: Feature) -> Feature:
    """Returns the indicator that this feature's variable is missing."""
    return feature._replace(level="", missing=True)


class MarkMissing(Transform):
    kind = "mark_missing"

    marked: FeatureList
    """The features whose absence gets an indicator."""

    @property
    def outputs(self) -> FeatureList:
        return (*self.inputs, *map(mark_of, self.marked))

    def apply(self, features: Features, dataset: Dataset) -> Features:
        absent = np.isnan(features.taking(self.marked).values).astype(float)
        marks = Features.of(absent, list(map(mark_of, self.marked)))
        return Features.joined([features.taking(self.inputs), marks], len(dataset))

    def narrowed(self, wanted: Set[Feature]) -> Self:
        marked = tuple(each for each in self.marked if mark_of(each) in wanted)
        needed = {*wanted, *marked}
        inputs = tuple(each for each in self.inputs if each in needed)
        return type(self)(inputs=inputs, marked=marked)
