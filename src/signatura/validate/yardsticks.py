"""Yardsticks are established scores: any column, or a lymphoma index computed from its parts.

The indices follow "A predictive model for aggressive non-Hodgkin's lymphoma" (IPI), "The revised
International Prognostic Index (R-IPI) is a better predictor of outcome than the standard IPI for
patients with diffuse large B-cell lymphoma treated with R-CHOP", and "An enhanced International
Prognostic Index (NCCN-IPI) for patients with diffuse large B-cell lymphoma treated in the
rituximab era". A patient who lacks a part has no index.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from signatura.arrays import Floats
from signatura.cohort.cohort import Cohort, Column
from signatura.measure.blocks.columns import as_numbers
from signatura.problems import Findings, InputError, listing, locating
from signatura.study.signatures import Named
from signatura.study.spec import Spec, Text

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
    """An established score. Each of its settings that is a text names a column."""

    higher_is_better: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(value for _, value in self if isinstance(value, str))

    def scores(self, cohort: Cohort) -> Floats:
        """Returns each row's score: higher for a higher risk, and NaN if a part is missing."""
        parts = {key: _part(cohort, key, name) for key, name in self if isinstance(name, str)}
        points = -self.points(parts) if self.higher_is_better else self.points(parts)
        return np.where(np.isnan(list(parts.values())).any(axis=0), np.nan, points)

    @abstractmethod
    def points(self, parts: dict[str, Floats]) -> Floats: ...


class ColumnYardstick(Yardstick):
    column: Text

    def points(self, parts: dict[str, Floats]) -> Floats:
        return parts["column"]


class _LymphomaIndex(Yardstick):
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

    def _ldh_ratio(self, parts: dict[str, Floats]) -> Floats:
        if self.ldh_upper_limit:
            return parts["ldh"] / self.ldh_upper_limit
        if np.isin(parts["ldh_ratio"], (0, 1)).sum() == np.isfinite(parts["ldh_ratio"]).sum() > 5:
            raise InputError(f"'{self.ldh_ratio}' holds only 0 and 1, so it is no ratio of LDH.")
        return parts["ldh_ratio"]


class Ipi(_LymphomaIndex):
    """0 to 5: age over 60, stage III or IV, ECOG 2 or more, raised LDH, 2+ extranodal sites."""

    extranodal_sites: Text
    ldh_raised: Text | None = None

    def points(self, parts: dict[str, Floats]) -> Floats:
        raised = parts["ldh_raised"] == 1 if self.ldh_raised else self._ldh_ratio(parts) > 1
        factors = [parts["age"] > 60, parts["stage"] >= 3, parts["ecog"] >= 2, raised]
        return np.asarray(np.sum([*factors, parts["extranodal_sites"] > 1], axis=0, dtype=float))


class RevisedIpi(Ipi):
    """0 (very good) for an IPI of 0, 1 (good) for 1 or 2, and 2 (poor) for 3 to 5."""

    def points(self, parts: dict[str, Floats]) -> Floats:
        return np.searchsorted([0, 2], super().points(parts)).astype(float)


class NccnIpi(_LymphomaIndex):
    """0 to 8: a point for each of the ages 40, 60 and 75 and the LDH ratios 1 and 3 that is
    exceeded, for stage III or IV, for ECOG 2 or more, and for `major_extranodal`."""

    major_extranodal: Text
    """Yes or no: disease in marrow, central nervous system, liver, gut or lung."""

    def points(self, parts: dict[str, Floats]) -> Floats:
        age = np.searchsorted([40, 60, 75], parts["age"])
        ldh = np.searchsorted([1, 3], self._ldh_ratio(parts))
        others = [parts["stage"] >= 3, parts["ecog"] >= 2, parts["major_extranodal"]]
        return np.asarray(np.sum([age, ldh, *others], axis=0, dtype=float))


INDICES: dict[str, type[Yardstick]] = {"IPI": Ipi, "R-IPI": RevisedIpi, "NCCN-IPI": NccnIpi}


def check_yardsticks(
    yardsticks: Mapping[str, Yardstick], cohort: Cohort, findings: Findings
) -> dict[str, Yardstick]:
    """Returns the yardsticks that this cohort's columns can give, and reports the others."""
    usable = {}
    for name, yardstick in yardsticks.items():
        with findings.collecting(place=("yardsticks", name)):
            yardstick.scores(cohort)
            usable[name] = yardstick
    return usable


def parse_yardstick(given: Named) -> Yardstick:
    """Reads a bare name as a column, and an index's name with settings as that index."""
    place, settings = ("yardsticks", given.name), given.settings or {}
    if not isinstance(settings, dict):
        settings = {"column": settings}
    if given.name.upper() in INDICES and settings.keys() - ColumnYardstick.model_fields.keys():
        return INDICES[given.name.upper()].parse(settings, *place)
    return ColumnYardstick.parse({"column": given.name, **settings}, *place)


def _is_verdict(column: Column, values: Floats, key: str) -> bool:
    """Whether a column holds a yes or no, such as `Age > 60`, in place of the value itself.

    An ECOG that is only ever 0 or 1 may be the value itself.
    """
    says_so = column.yes_no or not set(">≥").isdisjoint(column.name)
    return set(values[~np.isnan(values)]) == {0, 1} and (says_so or key in ("age", "stage"))


def _part(cohort: Cohort, key: str, name: str) -> Floats:
    found = cohort.matching(name)
    if len(found) > 1:
        raise InputError(f"'{name}' matches the columns {listing(found)}. Name one of them.")
    if not found and (index := INDICES.get(name.upper())):
        parts = listing((key for key in index.model_fields if key not in Yardstick.model_fields), 9)
        raise InputError(f"there is no column '{name}'. To compute it, name its columns: {parts}.")
    column = cohort.columns[cohort.header(name)]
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
