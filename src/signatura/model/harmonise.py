"""ComBat's correction, applied to one row at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from signatura.arrays import Floats, Ints
from signatura.cohort.digests import Lookup
from signatura.measure.blocks import ColumnBlock
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.model.features import Features
from signatura.model.identity import FeatureList
from signatura.model.pipeline import Pipeline
from signatura.model.transforms import Columnwise
from signatura.parts import Array
from signatura.stats.combat import CombatFit
from signatura.text import normalise


class Harmonise(Columnwise):
    """Removes each row's batch effect. A row of an unseen batch, or of none, is only flagged."""

    kind = "combat"

    column: str | None
    """The column of batches; None for the cohort's `centre`, which a new sheet may lack."""
    batches: tuple[str, ...]
    """The batches that it can correct. In a locked model, a rare one is a digest.

    In a model that was adapted to one centre, the empty text stands for that centre too.
    """
    covariates: Pipeline
    scale: Array
    shift: Array
    effects: Array
    means: Array | None = None
    sds: Array | None = None
    """The mean and SD that a new batch is moved to, once the covariates' effects are taken out.

    They are NaN for a feature that stays as it is. A model of format 1 has neither.
    """
    mean_only: bool = False

    @model_validator(mode="after")
    def _has_both_moments(self) -> Self:
        shapes = {None if each is None else each.shape for each in (self.means, self.sds)}
        if shapes not in ({None}, {(len(self.inputs),)}):
            raise ValueError("ComBat's arrays do not fit together")
        return self

    @classmethod
    def neutral(cls, inputs: FeatureList, means: Floats, sds: Floats) -> Self:
        """Returns a correction that changes nothing until it is given a batch."""
        return cls(
            inputs=inputs,
            column=None,
            batches=(),
            covariates=Pipeline(inputs=(), transforms=(), outputs=()),
            scale=np.ones((1, len(inputs))),
            shift=np.zeros((1, len(inputs))),
            effects=np.zeros((0, len(inputs))),
            means=means,
            sds=sds,
        )

    def with_batch(
        self, names: Sequence[str], scale: Floats | float = 1, shift: Floats | float = 0
    ) -> Self:
        """Returns a copy that also knows these batches. By default it leaves them as they are."""
        if not names:
            return self
        seen, shape = len(self.batches), (len(names), len(self.inputs))
        more = {
            "batches": (*self.batches, *names),
            "scale": np.vstack([self.scale[:seen], np.broadcast_to(scale, shape)]),
            "shift": np.vstack([self.shift[:seen], np.broadcast_to(shift, shape)]),
        }
        return self.model_copy(update=more)

    def kept(self, dataset: Dataset) -> Floats:
        """Returns the part of each row's features that its covariates explain."""
        return np.asarray(self.covariates.features(dataset).values @ self.effects)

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
    return tuple(sorted(set(batch_texts(training, column)) - {""}))


def batch_numbers(dataset: Dataset, column: str | None, seen: Sequence[str]) -> Ints:
    """Returns the position of each row's batch in `seen`, or -1 if it is unseen or missing."""
    lookup = Lookup({batch: index for index, batch in enumerate(seen)}, [normalise])
    numbers = map(lookup.get, batch_texts(dataset, column))
    return np.array([-1 if number is None else number for number in numbers])


def batch_texts(dataset: Dataset, column: str | None) -> list[str]:
    """Returns each row's batch, as text to compare; empty where it has none."""
    columns = dataset.columns
    column = column or columns.centre
    if column is None:
        return [""] * len(dataset)
    if column in columns.categories:
        return [normalise(" ".join(cell or ())) for cell in columns.levels(column)]
    return ["" if np.isnan(each) else f"{each:.15g}" for each in columns.numbers([column])[:, 0]]
