"""Established scores: any column, or a lymphoma index computed from its parts.

The indices follow "A predictive model for aggressive non-Hodgkin's lymphoma" (IPI), "The revised
International Prognostic Index (R-IPI) is a better predictor of outcome than the standard IPI for
patients with diffuse large B-cell lymphoma treated with R-CHOP", and "An enhanced International
Prognostic Index (NCCN-IPI) for patients with diffuse large B-cell lymphoma treated in the
rituximab era". A patient who lacks a part has no index.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from signatura.arrays import Floats
from signatura.cohort.cohort import Cohort, Column
from signatura.cohort.digests import Lookup
from signatura.measure.blocks.columns import as_numbers
from signatura.outcomes import Outcome
from signatura.problems import InputError, did_you_mean, listing, locating
from signatura.prose import series
from signatura.study.spec import Spec, Text
from signatura.text import PLAIN_NUMBER, meaning

_RANGES = {
    "age": (0, 120),
    "stage": (1, 4),
    "ecog": (0, 4),
    "extranodal_sites": (0, 30),
    "major_extranodal": (0, 1),
    "ldh_raised": (0, 1),
    "ldh_ratio": (0, 100),
    "ldh": (0, np.inf),
    "column": (-np.inf, np.inf),
}
_VERDICTS = {
    "age": "{0: 50, 1: 70}",
    "stage": "{0: 2, 1: 3}",
    "ecog": "{0: 1, 1: 2}",
    "extranodal_sites": "{0: 1, 1: 2}",
}
"""The `map` that turns a yes or no into a value on the right side of the index's bound."""


class Yardstick(Spec, ABC):
    """An established score, a reader's grade or a published model."""

    higher_is_better: bool = False
    positive_from: Text | None = None
    """The grade or score from which a patient is called positive."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @property
    def uncut_columns(self) -> tuple[str, ...]:
        """The columns whose values count in full, and are not only compared with a limit."""
        return self.columns

    @abstractmethod
    def points(self, cohort: Cohort) -> Floats:
        """Returns each row's value on the score's own scale, or NaN if a part is missing."""

    @abstractmethod
    def describe(self, cohort: Cohort) -> str:
        """Returns what it is, as a phrase for the Methods."""

    def scores(self, cohort: Cohort) -> Floats:
        """Returns each row's points, turned so that a higher score means a higher risk."""
        return self._rising(self.points(cohort))

    def calls(self, cohort: Cohort) -> Floats | None:
        """Returns 1 for each positive row, 0 for a negative one and NaN for one with no score.

        It returns None if the yardstick has no cut.
        """
        if self.positive_from is None:
            return None
        scores, cut = self.scores(cohort), self._cut(self.positive_from, cohort)
        return np.where(np.isnan(scores), np.nan, scores >= self._rising(np.array(cut)))

    def published_risks(self, scores: Floats, name: str, outcome: Outcome) -> Floats | None:
        """Returns the risks that it states for the outcome `name`, or None if it states none."""
        return None

    def check_outcomes(self, outcomes: Mapping[str, Outcome]) -> None:
        """Raises an `InputError` if one of its settings suits none of these outcomes."""
        if self.positive_from is not None and not any(o.classified for o in outcomes.values()):
            raise InputError(
                "`positive_from` needs a binary outcome. Add one, or remove the cut-off."
            )

    def _rising(self, points: Floats) -> Floats:
        return -points if self.higher_is_better else points

    def _cut(self, text: str, cohort: Cohort) -> float:
        if not PLAIN_NUMBER.fullmatch(number := meaning(text)):
            raise InputError(f"`positive_from` must be a number here, not '{text}'.")
        return float(number)


class ColumnYardstick(Yardstick):
    column: Text

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def points(self, cohort: Cohort) -> Floats:
        return numbers_of(cohort, self.column)

    def describe(self, cohort: Cohort) -> str:
        return f"the recorded value of {column_of(cohort, self.column).label}"

    def _cut(self, text: str, cohort: Cohort) -> float:
        column = column_of(cohort, self.column)
        if column.kind != "ordinal":
            return super()._cut(text, cohort)
        levels = list(cohort.table[column.name].cat.categories)
        if not (rank := Lookup({each: n for n, each in enumerate(levels, 1)}).get(text)):
            raise InputError(
                f"`positive_from` is '{text}', which is not a level of '{self.column}'. "
                f"{did_you_mean(text, levels)}"
            )
        return rank


class _LymphomaIndex(Yardstick):
    """An index that is added up from parts. Each of its own texts names a column."""

    title: ClassVar[str]

    age: Text
    stage: Text
    ecog: Text
    ldh_ratio: Text | None = None
    """LDH over the upper limit of normal."""
    ldh: Text | None = None
    ldh_upper_limit: PositiveFloat | None = None

    @model_validator(mode="after")
    def _has_one_ldh(self) -> Self:
        forms = [
            key for key in ("ldh_ratio", "ldh", "ldh_raised") if key in type(self).model_fields
        ]
        given = [key for key in forms if getattr(self, key)]
        if len(given) != 1 or (self.ldh is None) != (self.ldh_upper_limit is None):
            raise ValueError(f"give one of {listing(forms)}; `ldh` goes with `ldh_upper_limit`.")
        return self

    @property
    def _parts(self) -> dict[str, str]:
        return {key: name for key, name in self if key in _RANGES and name}

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._parts.values())

    @property
    def uncut_columns(self) -> tuple[str, ...]:
        return ()

    def points(self, cohort: Cohort) -> Floats:
        parts = {key: numbers_of(cohort, name, key) for key, name in self._parts.items()}
        return np.where(np.isnan(list(parts.values())).any(axis=0), np.nan, self.total(parts))

    def describe(self, cohort: Cohort) -> str:
        parts = series(column_of(cohort, name).label for name in self.columns)
        limit = self.ldh_upper_limit
        normal = f", with {limit:g} as the upper limit of normal LDH" if limit else ""
        return f"the {self.title}, computed from {parts}{normal}"

    @abstractmethod
    def total(self, parts: dict[str, Floats]) -> Floats: ...

    def _ldh_ratio(self, parts: dict[str, Floats]) -> Floats:
        if self.ldh_upper_limit:
            return parts["ldh"] / self.ldh_upper_limit
        if np.isin(parts["ldh_ratio"], (0, 1)).sum() == np.isfinite(parts["ldh_ratio"]).sum() > 5:
            raise InputError(f"'{self.ldh_ratio}' holds only 0 and 1, so it is not a ratio of LDH.")
        return parts["ldh_ratio"]


class Ipi(_LymphomaIndex):
    """0 to 5: age over 60, stage III or IV, ECOG 2 or more, raised LDH, 2+ extranodal sites."""

    title = "International Prognostic Index"

    extranodal_sites: Text
    ldh_raised: Text | None = None

    def total(self, parts: dict[str, Floats]) -> Floats:
        raised = parts["ldh_raised"] == 1 if self.ldh_raised else self._ldh_ratio(parts) > 1
        factors = [parts["age"] > 60, parts["stage"] >= 3, parts["ecog"] >= 2, raised]
        return np.asarray(np.sum([*factors, parts["extranodal_sites"] > 1], axis=0, dtype=float))


class RevisedIpi(Ipi):
    """0 (very good) for an IPI of 0, 1 (good) for 1 or 2, and 2 (poor) for 3 to 5."""

    title = "revised IPI"

    def total(self, parts: dict[str, Floats]) -> Floats:
        return np.searchsorted([0, 2], super().total(parts)).astype(float)


class NccnIpi(_LymphomaIndex):
    """0 to 8: a point for each of the ages 40, 60 and 75 and the LDH ratios 1 and 3 that is
    exceeded, for stage III or IV, for ECOG 2 or more, and for `major_extranodal`."""

    title = "National Comprehensive Cancer Network IPI"

    major_extranodal: Text
    """Yes or no: disease in marrow, central nervous system, liver, gut or lung."""

    def total(self, parts: dict[str, Floats]) -> Floats:
        age = np.searchsorted([40, 60, 75], parts["age"])
        ldh = np.searchsorted([1, 3], self._ldh_ratio(parts))
        others = [parts["stage"] >= 3, parts["ecog"] >= 2, parts["major_extranodal"]]
        return np.asarray(np.sum([age, ldh, *others], axis=0, dtype=float))


INDICES: dict[str, type[Yardstick]] = {"IPI": Ipi, "R-IPI": RevisedIpi, "NCCN-IPI": NccnIpi}


def _is_verdict(column: Column, values: Floats, key: str) -> bool:
    """Whether a column holds a yes or no, such as `Age > 60`, in place of the value itself.

    An ECOG that is only ever 0 or 1 may be the value itself.
    """
    says_so = column.yes_no or not set(">≥").isdisjoint(column.name)
    return set(values[~np.isnan(values)]) == {0, 1} and (says_so or key in ("age", "stage"))


def column_of(cohort: Cohort, name: str) -> Column:
    """Returns the one column that `name` matches, or raises an `InputError`."""
    found = cohort.matching(name)
    if len(found) > 1:
        raise InputError(f"'{name}' matches the columns {listing(found)}. Name one of them.")
    if not found and (index := INDICES.get(name.upper())):
        parts = listing((key for key in index.model_fields if key not in Yardstick.model_fields), 9)
        raise InputError(f"there is no column '{name}'. To compute it, name its columns: {parts}.")
    return cohort.columns[cohort.header(name)]


def numbers_of(cohort: Cohort, name: str, key: str = "column") -> Floats:
    """Returns a column's numbers or ranks. `key` says which part of an index they are."""
    column = column_of(cohort, name)
    with locating("", column=column.name):
        return _values(cohort, key, name, column)


def _values(cohort: Cohort, key: str, name: str, column: Column) -> Floats:
    """Returns the numbers of the column `name`, and refuses any that cannot serve as `key`."""
    if column.kind not in ("number", "ordinal"):
        raise InputError(
            f"'{name}' is not read as numbers. Under `variables`, give it `levels` from low to "
            "high with `ordered: true`, or list the texts that mean `missing`."
        )
    if key != "column" and column.kind == "ordinal":
        raise InputError(f"'{name}' must hold numbers, not ordered levels. Use `map` instead.")
    values, (low, high) = as_numbers(cohort.table[column.name]), _RANGES[key]
    if key in _VERDICTS and _is_verdict(column, values, key):
        raise InputError(
            f"'{name}' holds yes and no, but {key} must be the value itself. Name that column, or "
            f"put `map: {_VERDICTS[key]}` under this one's `variables`."
        )
    if (odd := (values < low) | (values > high)).any():
        rows = listing(f"{cohort.ids[row]} ({values[row]:g})" for row in np.flatnonzero(odd))
        raise InputError(
            f"'{name}' as {key} must lie from {low} to {high}, but does not for {rows}. "
            "Correct it, or list the code as `missing` under `variables`."
        )
    return values
