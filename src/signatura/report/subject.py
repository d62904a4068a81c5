"""One outcome's results, with the names under which the report shows them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, isnan
from typing import Any, TypeVar

import pandas as pd

from signatura.cohort.cohort import Column
from signatura.model.inputs import Needs
from signatura.report import words
from signatura.report.figures.canvas import Series
from signatura.results.development import Development
from signatura.study.study import APPARENT, VALIDATION
from signatura.validate.describe import TableOne
from signatura.validate.development import describe_development
from signatura.validate.measures import measure_columns
from signatura.validate.outside import input_shift
from signatura.validate.overview import Overview

Item = TypeVar("Item")


@dataclass(frozen=True)
class Subject(Overview):
    @cached_property
    def development(self) -> Development:
        return describe_development(self.results)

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

    @property
    def external_sets(self) -> list[str]:
        return [name for name in self.result.sets if name not in (APPARENT, VALIDATION)]

    @cached_property
    def sets(self) -> dict[str, str]:
        """Each set's title: validation, the external cohorts, and last the apparent set."""
        names = sorted(self.result.sets, key=lambda name: name == APPARENT)
        return {name: self.result.sets[name].scheme.description.title for name in names}

    def where(self, name: str) -> str:
        """A tested set, in a sentence."""
        return self.result.sets[name].scheme.description.where

    @cached_property
    def characteristics(self) -> dict[str, TableOne]:
        """Table 1 by `outcome` and by `set`, where there is something to show."""
        by_outcome = self.by_outcome("Censored" if self.has_time else "No event", "Event")
        tables = {"outcome": by_outcome, "set": self.by_set()}
        return {by: table for by, table in tables.items() if table and len(table.summaries)}

    @property
    def tested_sets(self) -> list[str]:
        return [name for name in self.sets if name != APPARENT]

    @property
    def drawn_sets(self) -> list[str]:
        """The sets that get curves and figures of risk groups."""
        sets = self.result.sets
        return [
            n for n in self.sets if sets[n].scheme.description.drawn and len(sets[n].predictions)
        ]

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
        """Where two features would be printed alike, each keeps its own name."""
        label = self._printed(name)
        return name if self._times_printed[label] > 1 else label

    def _printed(self, name: str) -> str:
        columns = self._predictors
        if name in columns:
            return columns[name].label
        if name.endswith(" score") and (signature := name.removesuffix(" score")) in self.series:
            return f"{self.label(signature)} score"
        for end in (place for place, sign in enumerate(name) if sign == "="):
            if name[:end] in columns:
                return f"{columns[name[:end]].label}: {name[end + 1 :]}"
        return name

    @cached_property
    def _predictors(self) -> dict[str, Column]:
        """A column that no signature takes lends its label to no feature."""
        results = self.results
        needs = Needs.of_all([results.needs, results.model.needs])
        names = {*needs.columns, *measure_columns(needs)}
        return {name: each for name, each in results.cohort.columns.items() if name in names}

    @cached_property
    def _times_printed(self) -> Counter[str]:
        """The most features of one signature that have each label."""
        times: Counter[str] = Counter()
        for name, signature in self.signatures.items():
            pipeline, plan = signature.pipeline, self.results.plans.get(name)
            names = {*pipeline.names, *(plan or pipeline).needs.columns}
            names.update(each for choice in self.result.choices(name) for each in choice.features)
            times |= Counter(map(self._printed, names))
        return times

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
            name: getattr(self.result.sets[name].evaluation, table) for name in sets or self.sets
        }
        filled = {name: part for name, part in parts.items() if len(part)} or parts
        return stacked(filled, "set")

    @cached_property
    def headlines(self) -> pd.DataFrame:
        metrics = self.evaluated("metrics")
        return metrics[metrics["metric"] == self.outcome.headline_metric]

    @cached_property
    def shifts(self) -> dict[str, pd.DataFrame]:
        """By external cohort that has a score: see `input_shift`."""
        model, sets = self.results.model.outcomes[self.name], self.result.sets
        return {n: input_shift(model, sets[n]) for n in self.external_sets if n in self.drawn_sets}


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
        yield f" ({part + 1} of {count})" * (count > 1), some
