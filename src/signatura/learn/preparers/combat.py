"""Removes the differences between centres or scanners."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from signatura.arrays import Bools
from signatura.learn.preparers.impute import Impute
from signatura.learn.sources.columns import Columns
from signatura.learn.steps import FitError, Labeller, Preparer, Schema
from signatura.learn.training import Training
from signatura.measure.blocks import ColumnBlock
from signatura.measure.needs import Needs
from signatura.model.features import Features
from signatura.model.harmonise import Harmonise, batch_numbers, batches_in
from signatura.model.identity import COLUMN, Feature
from signatura.model.pipeline import Pipeline
from signatura.model.transforms import Transform
from signatura.problems import InputError
from signatura.prose import series
from signatura.stats.combat import CombatFit, fit_combat, winsorised_moments
from signatura.study.spec import OneOrMany, Text
from signatura.text import normalise


class Combat(Preparer):
    """Harmonises measured features. A sheet's own columns are harmonised only in a signature
    that has nothing else, such as a table of features; `leave` spares some of them."""

    shorthand = "batch"
    purpose = "harmonising"

    batch: Text | None = None
    """The column that gives the batch; by default the cohort's `centre`."""
    covariates: OneOrMany[Text] = ()
    """Columns whose effect is kept."""
    reference: Text | None = None
    """The batch that the others are moved to; by default all move to their pooled mean."""
    mean_only: bool = False
    leave: OneOrMany[Text] = ()

    @property
    def needs(self) -> Needs:
        return Needs.of(ColumnBlock, [*filter(None, [self.batch]), *self.covariates])

    def bind(self, schema: Schema) -> Self:
        def columns(names: tuple[str, ...]) -> tuple[str, ...]:
            return Columns(names=names).bind(schema).names if names else ()

        centre = schema.columns.centre
        if not (self.batch or centre):
            raise InputError("name the `batch` column, or give the cohort a `centre`.")
        batch = columns((self.batch or centre or "",))[0]
        bound = {"covariates": columns(self.covariates), "leave": columns(self.leave)}
        return self.model_copy(update={**bound, "batch": None if batch == centre else batch})

    def fit(self, features: Features, training: Training) -> Transform:
        dataset = training.dataset
        batches = batches_in(dataset, self.batch)
        number = batch_numbers(dataset, self.batch, batches)
        known = number >= 0
        covariates = self._covariates(training)
        kept = covariates.features(dataset).values

        shift = np.zeros((max(len(batches), 1), features.width))
        scale = np.ones_like(shift)
        effects = np.zeros((kept.shape[1], features.width))
        moved = self._moved(features, training)
        if len(batches) > 1 and moved.any():
            # A split that holds none of the reference batch moves all to their pooled mean.
            reference = normalise(self.reference or "")
            try:
                scale[:, moved], shift[:, moved], effects[:, moved] = fit_combat(
                    features.values[np.ix_(known, moved)],
                    number[known],
                    kept[known],
                    reference=batches.index(reference) if reference in batches else None,
                    mean_only=self.mean_only,
                )
            except InputError as error:
                raise FitError(str(error)) from None
        rest = features.values - kept @ effects
        rest = CombatFit(scale, shift, effects).apply(rest, number)[known if batches else ~known]
        means, sds = np.where(moved, winsorised_moments(rest), np.nan)
        return Harmonise(
            inputs=tuple(features.identities),
            column=self.batch,
            batches=batches,
            covariates=covariates,
            scale=scale,
            shift=shift,
            effects=effects,
            means=means,
            sds=sds,
            mean_only=self.mean_only,
        )

    def _moved(self, features: Features, training: Training) -> Bools:
        spared = {Feature(COLUMN, name) for name in (*self.covariates, *self.leave)}
        movable = (features.roles == "number") & ~features.among(spared)
        movable &= ~((features.values == 0) | (features.values == 1)).all(axis=0)
        measured = movable & [each.source != COLUMN for each in features.identities]
        return np.asarray(measured if measured.any() else movable)

    def _covariates(self, training: Training) -> Pipeline:
        if not self.covariates:
            return Pipeline(inputs=(), transforms=(), outputs=())
        [fitted] = Columns(names=self.covariates).fit(training, {})
        fill = Impute().fit(fitted.features, training)
        return Pipeline(inputs=(fitted.input,), transforms=(fill,), outputs=fill.inputs)

    def describe(self) -> str:
        return self.summary(str)

    def summary(self, label: Labeller) -> str:
        def named(columns: Iterable[str]) -> str:
            return series(label(Feature(COLUMN, name)) for name in columns)

        given = [
            f"keeping the effects of {named(self.covariates)}" if self.covariates else "",
            f"leaving {named(self.leave)} unchanged" if self.leave else "",
            "with one batch as the reference" if self.reference else "",
        ]
        settings = f" ({text})" if (text := "; ".join(filter(None, given))) else ""
        means = " of the means alone" if self.mean_only else ""
        batches = f"the levels of {named([self.batch])}" if self.batch else "centres"
        return f"ComBat{means} across {batches}{settings}"
