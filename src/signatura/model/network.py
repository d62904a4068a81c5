"""A trained network as an input: its score, or its pooled features."""

from collections.abc import Iterator, Sequence, Set
from functools import partial
from typing import ClassVar, Self

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.cache import cached, code_version, digest
from signatura.measure.backbones import Backbone
from signatura.measure.blocks import ImageBlock
from signatura.measure.crops import Crop
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.model.features import Features
from signatura.model.inputs import Input
from signatura.model.scorers import Linear
from signatura.nets.settings import Pictures
from signatura.parts import AnyKindOf
from signatura.problems import InputError


def stacked(crops: Sequence[Crop], patients: Dataset) -> tuple[Pictures, Bools]:
    """The crops as channels, blank where a row lacks that image; and the rows that have any."""
    x = np.zeros((len(patients), len(crops), *crops[0].shape), np.float16)
    for channel, crop in enumerate(crops):
        for row, measured in enumerate(patients.measure(crop)):
            if measured:
                x[row, channel] = measured.values
    known = patients.block(ImageBlock).known([crop.image for crop in crops])
    return x, np.asarray(known.any(axis=1))


class NetworkFeatures(Input):
    kind: ClassVar[str] = "network"

    crops: tuple[AnyKindOf[Crop], ...]
    backbone: Backbone
    head: AnyKindOf[Linear] | None
    """Gives the score, in SDs of the training rows' scores. With none, features come out."""
    names: dict[str, int]
    """Of what comes out, with each one's place among the pooled features."""

    @property
    def needs(self) -> Needs:
        return Needs.of(ImageBlock, [crop.image for crop in self.crops], self.crops)

    def features(self, patients: Dataset) -> Features:
        x, seen = stacked(self.crops, patients)
        values = np.full((len(patients), len(self.names)), np.nan)
        for row in np.flatnonzero(seen):
            pooled = pooled_features(self.backbone, x[row])
            self._require_width(len(pooled))
            values[row] = (
                self.head.score(pooled[None]) if self.head else pooled[list(self.names.values())]
            )
        return Features.of(values, list(self.names), "score" if self.head else "number")

    def _require_width(self, width: int) -> None:
        """Only the built network tells its width, and loading a model needs no PyTorch."""
        in_range = all(0 <= place < width for place in self.names.values())
        if not in_range or (self.head and len(self.head.centres) != width):
            raise InputError(f"The model's features do not fit '{self.backbone.architecture}'.")

    def narrowed(self, names: Set[str]) -> Self | None:
        kept = {name: place for name, place in self.names.items() if name in names}
        return self.model_copy(update={"names": kept}) if kept else None

    def flags(self, patients: Dataset) -> Iterator[tuple[int, str]]:
        images = self.needs[ImageBlock]
        for row, channel in np.argwhere(~patients.block(ImageBlock).known(images)):
            yield int(row), f"the network saw a blank for the image '{images[channel]}'"


def pooled_features(backbone: Backbone, row: Pictures) -> Floats:
    """Cached, since a run asks for each patient's score many times."""
    key = digest(code_version("nets"), backbone.key, row)
    return cached("measurements", key, partial(backbone.features, row))
