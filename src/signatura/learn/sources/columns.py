"""Columns of the sheet."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field

from signatura.learn.fitted import Fit
from signatura.learn.steps import MOST_NAMED, Labeller, Schema, Source, SourceFit
from signatura.learn.training import Training
from signatura.measure.blocks import ColumnBlock
from signatura.measure.needs import Needs
from signatura.model.columns import SheetColumns
from signatura.problems import Findings, InputError, did_you_mean
from signatura.prose import series
from signatura.study.spec import OneOrMany, Text
from signatura.text import normalise


class Columns(Source):
    """Columns of the sheet as features. A category gives an indicator for each level."""

    shorthand = "names"
    tabular = True

    names: Annotated[OneOrMany[Text], Field(min_length=1)]

    @property
    def needs(self) -> Needs:
        return Needs.of(ColumnBlock, self.names)

    def bind(self, schema: Schema) -> Self:
        findings = Findings()
        names: list[str] = []
        for given in self.names:
            with findings.collecting():
                names += _predictors(given, schema)
        findings.raise_errors()
        return type(self)(names=tuple(dict.fromkeys(names)))

    def fit(self, training: Training, upstream: Mapping[str, Fit]) -> list[SourceFit]:
        columns = SheetColumns.learn(training.dataset.columns, self.names, orders={})
        return [SourceFit(columns, columns.features(training.dataset))]

    def describe(self) -> str:
        return self.summary(str)

    def summary(self, label: Labeller) -> str:
        if len(self.names) > MOST_NAMED:
            return f"{len(self.names):,} recorded variables"
        return series(map(label, self.variables))


def _predictors(given: str, schema: Schema) -> list[str]:
    sheet = schema.columns
    names = sheet.matching(given)
    if [normalise(name) for name in names] != [normalise(given)]:
        names = [name for name in names if name not in schema.reserved]
    if not names:
        raise InputError(f"no column matches '{given}'. {did_you_mean(given, sheet.kinds)}")
    for name in names:
        if name in sheet.of_outcomes:
            raise InputError(
                f"'{name}' is part of an outcome, so it cannot be a predictor. Remove it."
            )
        if sheet.kinds[name] == "date":
            raise InputError(f"'{name}' holds dates. Put a number, such as an age, in its place.")
        if name in sheet.identifying:
            raise InputError(
                f"'{name}' is or comes from the ID, so it cannot be a predictor. Remove it."
            )
    return names
