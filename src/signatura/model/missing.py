"""That a value is missing, as a feature of its own."""

from collections.abc import Set
from typing import ClassVar, Self

import numpy as np

from signatura.measure.dataset import Dataset
from signatura.model.features import Features
from signatura.model.transforms import Transform


class MarkMissing(Transform):
    kind: ClassVar[str] = "mark_missing"

    marks: dict[str, str]
    """Each indicator's name, and the feature whose absence it marks."""

    def apply(self, features: Features, patients: Dataset) -> Features:
        absent = np.isnan(features.named(list(self.marks.values())).values).astype(float)
        marks = Features.of(absent, list(self.marks), "indicator")
        return Features.joined([features.named(self.names), marks], len(patients))

    def narrowed(self, names: Set[str]) -> Self:
        marks = {mark: name for mark, name in self.marks.items() if mark in names}
        needed = {*names, *marks.values()}
        return type(self)(names=tuple(name for name in self.names if name in needed), marks=marks)
