"""Inputs turn patients into features. Each is what a source became when it was fitted."""

from abc import abstractmethod
from collections.abc import Iterator, Set
from typing import ClassVar, Self

import numpy as np

from signatura.measure.blocks import ImageBlock
from signatura.measure.dataset import Dataset
from signatura.measure.measurement import Measurement
from signatura.measure.needs import Needs as Needs
from signatura.model.features import Features
from signatura.parts import AnyKindOf, Part
from signatura.problems import InputError, listing


class Input(Part):
    @property
    @abstractmethod
    def needs(self) -> Needs: ...

    @abstractmethod
    def features(self, patients: Dataset) -> Features:
        """One row for each row, computed from that row alone."""

    @abstractmethod
    def narrowed(self, names: Set[str]) -> Self | None:
        """The least of this input that still gives those of `names` that it has."""

    def flags(self, patients: Dataset) -> Iterator[tuple[int, str]]:
        """Rows, each with something that its doctor should know about its score."""
        return iter(())


class ImageFeatures(Input):
    """Values of one measurement, each named `image_feature`."""

    kind: ClassVar[str] = "image_features"

    measurement: AnyKindOf[Measurement]
    names: tuple[str, ...]

    @classmethod
    def all_of(cls, measurement: Measurement, patients: Dataset) -> Self:
        found = next(filter(None, patients.measure(measurement)), None)
        return cls(measurement=measurement, names=found.names if found else ())

    @property
    def needs(self) -> Needs:
        return Needs.of(ImageBlock, self.measurement.images, [self.measurement])

    @property
    def full_names(self) -> list[str]:
        return [self._full_name(name) for name in self.names]

    def features(self, patients: Dataset) -> Features:
        values = np.full((len(patients), len(self.names)), np.nan)
        results = patients.measure(self.measurement)
        # A measurement with no names, such as a crop, is no row of features.
        if self.names and (any_result := next(filter(None, results), None)):
            position = {name: index for index, name in enumerate(any_result.names)}
            if unknown := [name for name in self.names if name not in position]:
                raise InputError(f"The model asks for {listing(unknown)}, which is not measured.")
            wanted = np.array([position[name] for name in self.names], dtype=int)
            for row, result in enumerate(results):
                if result:
                    values[row] = result.values[wanted]
        values[np.isinf(values)] = np.nan
        return Features.of(values, self.full_names)

    def narrowed(self, names: Set[str]) -> Self | None:
        kept = tuple(name for name in self.names if self._full_name(name) in names)
        return self.model_copy(update={"names": kept}) if kept else None

    def _full_name(self, name: str) -> str:
        return f"{'+'.join(self.measurement.images)}_{name}"
