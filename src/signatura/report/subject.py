"""One outcome's results, with the names under which the report shows them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, isnan
from typing import Any, TypeVar

import pandas as pd

from signatura.model.signature import Signature
from signatura.outcomes import Outcome
from signatura.report import words
from signatura.report.figures.canvas import Series
from signatura.results.development import Development, OutcomeDevelopment
from signatura.results.outcome import OutsideOutcome, StudyOutcome
from signatura.results.patients import Flow, TableOne
from signatura.results.regression import RegressionTables
from signatura.results.signature import SignatureResult
from signatura.study.outcomes import OutcomeSpec
from signatura.study.study import APPARENT
from signatura.validate.development import describe_development
from signatura.validate.results import OutcomeResult, Results
from signatura.validate.summarise import outside_outcome, study_outcome

Item = TypeVar("Item")


@dataclass(frozen=True)
class Subject:
    results: Results
    name: str
    """The outcome's name."""
    subgroups: Sequence[str] = ()

    @cached_property
    def found(self) -> StudyOutcome:
        if self.results.plans:
            return study_outcome(self.results, self.name)
        return self.outside  # type: ignore[return-value]

    @cached_property
    def outside(self) -> OutsideOutcome:
        return outside_outcome(self.results, self.name, self.subgroups)

    @property
    def result(self) -> OutcomeResult:
        return self.results.outcomes[self.name]

    @property
    def spec(self) -> OutcomeSpec:
        return self.found.definition

    @property
    def signatures(self) -> dict[str, Signature]:
        return self.results.model.outcomes[self.name].signatures

    @cached_property
    def outcome(self) -> Outcome:
        return self.result.everyone.patient_outcome

    @property
    def characteristics(self) -> dict[str, TableOne]:
        return self.found.characteristics

    @property
    def regressions(self) -> RegressionTables:
        return self.found.regressions

    def flows(self) -> dict[str | None, Flow]:
        """The flow of the development cohort, under None, and of each external cohort."""
        own: dict[str | None, Flow] = {None: self.found.flow} if self.results.plans else {}
        return own | {name: each.flow for name, each in self.found.external.items()}

    @cached_property
    def development(self) -> Development:
        return describe_development(self.results)

    @property
    def developed(self) -> OutcomeDevelopment:
        return self.development.outcomes[self.name]

    @property
    def fitted(self) -> dict[str, SignatureResult]:
        """What was learned about each signature of this outcome."""
        return self.developed.signatures

    @property
    def has_time(self) -> bool:
        return not self.outcome.labels

    @property
    def metric(self) -> str:
        return words.METRICS[self.outcome.headline_metric]

    @property
    def ratio_title(self) -> str:
        return words.capital(self.outcome.ratio_name)

    @property
    def unit(self) -> str:
        return self.spec.unit or ("days" if self.spec.start else "")

    @property
    def time_label(self) -> str:
        return f"Time ({self.unit})" if self.unit else "Time"

    @cached_property
    def sets(self) -> dict[str, str]:
        """Each set's title: validation, the external cohorts, and last the apparent set."""
        return {name: each.scheme.title for name, each in self.found.sets.items()}

    def where(self, name: str) -> str:
        """The words that place a result in a tested set, such as "in cross-validation"."""
        return self.found.sets[name].scheme.where

    @property
    def tested_sets(self) -> list[str]:
        return [name for name in self.sets if name != APPARENT]

    @property
    def drawn_sets(self) -> list[str]:
        """The sets that get curves and figures of risk groups."""
        return [name for name, each in self.found.sets.items() if each.drawn]

    @property
    def yardsticks(self) -> list[str]:
        return [each.name for each in self.results.study.yardsticks]

    @cached_property
    def series(self) -> dict[str, Series]:
        """Each signature, then each yardstick. A signature has one colour for every outcome."""
        everyone = Series.by_name(self.results.labels)
        signatures = {name: each for name, each in everyone.items() if name in self.signatures}
        return signatures | {name: Series.grey(n, name) for n, name in enumerate(self.yardsticks)}

    def label(self, signature: str) -> str:
        return self.series[signature].label

    def of(self, signature: str) -> str:
        """The end of a title."""
        return f"of {self.label(signature)} for {self.name}"

    def feature_label(self, name: str) -> str:
        return self.found.feature_labels.of(name)

    def time(self, horizon: float) -> str:
        """`12 months`; empty for no horizon."""
        if isnan(horizon):
            return ""
        unit = self.unit.removesuffix("s") if horizon == 1 else self.unit
        return f"{horizon:g} {unit}" if unit else f"time {horizon:g}"

    @property
    def risk_labels(self) -> dict[str, str]:
        """By risk column."""
        labels = [f"Risk by {self.time(each)}" for each in self.spec.horizons] or ["Risk"]
        return dict(zip(self.outcome.risk_columns, labels, strict=False))

    def evaluated(self, table: str, sets: list[str] | None = None) -> pd.DataFrame:
        """One of `Evaluation`'s tables, for these sets or all, with a first column `set`."""
        parts = {
            name: getattr(self.found.sets[name].evaluation, table) for name in sets or self.sets
        }
        filled = {name: part for name, part in parts.items() if len(part)} or parts
        return stacked(filled, "set")

    @cached_property
    def headlines(self) -> pd.DataFrame:
        metrics = self.evaluated("metrics")
        return metrics[metrics["metric"] == self.outcome.headline_metric]

    @cached_property
    def shifts(self) -> dict[str, pd.DataFrame]:
        """The shift of the inputs in each external cohort that has a score."""
        return {name: each.shift for name, each in self.found.external.items() if len(each.shift)}


def stacked(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """One below the other, with their keys as a first column."""
    return pd.concat(tables, names=[column]).reset_index(level=0).reset_index(drop=True)


def records(table: pd.DataFrame) -> Iterator[Any]:
    """A table's rows, with its columns as attributes."""
    return iter(table.itertuples(index=False))


def first(table: pd.DataFrame) -> Any:
    return next(records(table))


def grouped(table: pd.DataFrame, *keys: str) -> Iterator[tuple[Any, pd.DataFrame]]:
    """In order of appearance, each with its tuple of keys. NaN is a key like any other."""
    return iter(table.groupby(list(keys), sort=False, dropna=False))


def parts(items: Sequence[Item], most: int) -> Iterator[tuple[str, Sequence[Item]]]:
    """What one figure cannot hold, in even parts, each after an ending for its title."""
    count = ceil(len(items) / most)
    for part in range(count):
        some = items[part * len(items) // count : (part + 1) * len(items) // count]
        yield (f" ({part + 1} of {count})" if count > 1 else ""), some
