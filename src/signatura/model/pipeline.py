"""From patients to the features that a scorer takes."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.model.features import Features
from signatura.model.inputs import Input
from signatura.model.transforms import Transform
from signatura.parts import AnyKindOf, Part
from signatura.problems import listing


class Pipeline(Part):
    inputs: tuple[AnyKindOf[Input], ...]
    transforms: tuple[AnyKindOf[Transform], ...]
    names: tuple[str, ...]
    """The features that come out, in order."""

    @property
    def needs(self) -> Needs:
        return Needs.of_all([each.needs for each in self.inputs + self.transforms])

    def raw_features(self, patients: Dataset) -> Features:
        return Features.joined([each.features(patients) for each in self.inputs], len(patients))

    def features(self, patients: Dataset) -> Features:
        features = self.raw_features(patients)
        for transform in self.transforms:
            features = transform.apply(features, patients)
        return features.named(self.names)

    def narrowed(self, names: Sequence[str]) -> Self:
        """Without all that `names` do not depend on, so that new patients need not have it."""
        wanted = set(names)
        transforms: list[Transform] = []
        for transform in reversed(self.transforms):
            transforms.insert(0, transform.narrowed(wanted))
            wanted = set(transforms[0].names)
        inputs = (each.narrowed(wanted) for each in self.inputs)
        return type(self)(
            inputs=tuple(each for each in inputs if each is not None),
            transforms=tuple(transforms),
            names=tuple(names),
        )

    def flags(self, patients: Dataset) -> Iterator[tuple[int, str]]:
        for each in self.inputs + self.transforms:
            yield from each.flags(patients)
        raw = self.raw_features(patients)
        for row, missing in enumerate(np.isnan(raw.values)):
            if missing.any():
                yield row, f"imputed: {listing(dict.fromkeys(raw.terms[missing]), 5)}"
