"""ComBat's correction, applied to one row at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from signatura.arrays import Ints
from signatura.cohort.digests import Lookup
from signatura.cohort.text import normalise
from signatura.measure.blocks import ColumnBlock
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.model.features import Features
from signatura.model.pipeline import Pipeline
from signatura.model.transforms import Columnwise
from signatura.parts import Array
from signatura.stats.combat import CombatFit


class Harmonise(Columnwise):
    """Removes each row's batch effect. A row of an unseen batch, or of none, is only flagged."""

    kind = "combat"

    column: str | None
    """The column of batches; None for the cohort's `centre`, which a new sheet may lack."""
    batches: tuple[str, ...]
    """The batches that training saw. In a locked model, a rare one is a digest."""
    covariates: Pipeline
    scale: Array
    shift: Array
    effects: Array

    @property
    def needs(self) -> Needs:
        own = Needs.of(ColumnBlock, [self.column] if self.column else [])
        return Needs.of_all([own, self.covariates.needs])

    def apply(self, features: Features, dataset: Dataset) -> Features:
        taken, covariates = features.taking(self.inputs), self.covariates.features(dataset).values
        combat = CombatFit(self.scale, self.shift, self.effects)
        return replace(taken, values=combat.apply(taken.values, self._batch(dataset), covariates))

    def flags(self, dataset: Dataset) -> Iterator[tuple[int, str]]:
        for row in np.flatnonzero(self._batch(dataset) < 0):
            yield int(row), f"not harmonised: training never saw this {self.column or 'centre'}"

    def _batch(self, dataset: Dataset) -> Ints:
        return batch_numbers(dataset, self.column, self.batches)


def batches_in(training: Dataset, column: str | None) -> tuple[str, ...]:
    """Returns the batches that a fit to these rows sees, sorted."""
    return tuple(sorted(set(_batch_texts(training, column)) - {""}))


def batch_numbers(dataset: Dataset, column: str | None, seen: Sequence[str]) -> Ints:
    """Returns the position of each row's batch in `seen`, or -1 if it is unseen or missing."""
    lookup = Lookup({batch: index for index, batch in enumerate(seen)}, [normalise])
    numbers = map(lookup.get, _batch_texts(dataset, column))
    return np.array([-1 if number is None else number for number in numbers])


def _batch_texts(dataset: Dataset, column: str | None) -> list[str]:
    """Returns each row's batch, as text to compare; empty where it has none."""
    columns = dataset.columns
    column = column or columns.centre
    if column is None:
        return [""] * len(dataset)
    if column in columns.categories:
        return [normalise(" ".join(cell or ())) for cell in columns.levels(column)]
    return ["" if np.isnan(each) else f"{each:.15g}" for each in columns.numbers([column])[:, 0]]
