"""A published regression model, typed in from its coefficients and its baseline."""

from collections.abc import Mapping
from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator
from scipy.special import expit, logit

from signatura.arrays import Floats
from signatura.cohort.cohort import Cohort, Column
from signatura.cohort.digests import Lookup
from signatura.learn.terms import ShapeError, learn_shape
from signatura.outcomes import Outcome
from signatura.problems import InputError, did_you_mean, listing
from signatura.prose import count, series
from signatura.study.spec import OneOrMany, Text
from signatura.study.terms import ShapeSpec
from signatura.text import number_text
from signatura.validate.yardsticks.scores import Yardstick, column_of, numbers_of


class PublishedModel(Yardstick):
    """A linear predictor. With an `intercept` or a `baseline_survival`, it gives risks too."""

    coefficients: Annotated[dict[Text, dict[Text, float] | OneOrMany[float]], Field(min_length=1)]
    """By column: its coefficient, those of its term's columns, or that of each of its levels."""
    terms: dict[Text, ShapeSpec] = Field(default_factory=dict)
    """The shape of each column that does not enter as a straight line."""
    intercept: float | None = None
    """The log odds of a binary outcome at a linear predictor of 0."""
    baseline_survival: dict[PositiveFloat, Annotated[float, Field(gt=0, lt=1)]] = Field(
        default_factory=dict
    )
    """By horizon, the probability of no event at a linear predictor of 0, uncentred."""
    outcome: Text | None = None
    """The outcome whose risks it gives. It is needed only if it would suit several."""

    @model_validator(mode="after")
    def _is_one_model(self) -> Self:
        if self.intercept is not None and self.baseline_survival:
            raise ValueError("give `intercept` or `baseline_survival`, not both.")
        if self.outcome and not self._baseline_key:
            raise ValueError("`outcome` goes with `intercept` or `baseline_survival`.")
        if (np.diff([each for _, each in sorted(self.baseline_survival.items())]) > 0).any():
            raise ValueError(
                "`baseline_survival` cannot rise with time. If these are risks, give 1 minus each."
            )
        if self.higher_is_better and self._baseline_key:
            raise ValueError(
                "a higher linear predictor must mean a higher risk. Remove `higher_is_better`. If "
                "the paper predicts the opposite, change the signs of its coefficients."
            )
        return self

    @model_validator(mode="after")
    def _has_whole_terms(self) -> Self:
        numbers = {k: own for k, own in self.coefficients.items() if not isinstance(own, dict)}
        for name, term in self.terms.items():
            if name not in numbers:
                raise ValueError(
                    f"'{name}' is under `terms`, but is not a number under `coefficients`. "
                    f"{did_you_mean(name, numbers)}"
                )
            if isinstance(term.knots, int):
                raise ValueError(f"list the published knots of '{name}' in [ ], not their number.")
        for name, own in numbers.items():
            needed = self.terms[name].parameters if name in self.terms else 1
            if len(own) != needed:
                raise ValueError(f"'{name}' needs {count(needed, 'coefficient')}, not {len(own)}.")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.coefficients)

    def points(self, cohort: Cohort) -> Floats:
        effects = [
            _of_levels(cohort, name, own)
            if isinstance(own, dict)
            else self._of_number(cohort, name, own)
            for name, own in self.coefficients.items()
        ]
        # Unrounded, 0.7 + 0.1 would rank below 0.8, and miss a cut at 0.8.
        return np.asarray(np.sum(effects, axis=0).round(12))

    def describe(self, cohort: Cohort) -> str:
        parts = [self._term_in_words(column_of(cohort, name), name) for name in self.coefficients]
        if self.intercept is not None:
            parts.append(f"intercept {self.intercept:g}")
        parts += [f"baseline survival {s:g} at {t:g}" for t, s in self.baseline_survival.items()]
        return f"a published regression with these coefficients: {'; '.join(parts)}"

    def _term_in_words(self, column: Column, name: str) -> str:
        term, own = self.terms.get(name), self.coefficients[name]
        if isinstance(own, dict):
            hidden = Lookup(column.hidden)
            levels = (f"{hidden.get(level) or level} {each:g}" for level, each in own.items())
            return f"{column.label}, {series(levels)}"
        label = term.in_words(column.label) if term else column.label
        return f"{label}, {series(f'{each:g}' for each in own)}"

    def published_risks(self, scores: Floats, name: str, outcome: Outcome) -> Floats | None:
        if not self._predicts(name, outcome):
            return None
        if self.intercept is not None:
            return np.asarray(expit(scores + self.intercept))[:, None]
        survival = [self.baseline_survival.get(s.horizon or 0, np.nan) for s in outcome.statuses]
        return outcome.risk(scores[:, None] + outcome.link(1 - np.array(survival)))

    def check_outcomes(self, outcomes: Mapping[str, Outcome]) -> None:
        super().check_outcomes(outcomes)
        if self.outcome and self.outcome not in outcomes:
            raise InputError(f"no outcome '{self.outcome}'. {did_you_mean(self.outcome, outcomes)}")
        if not (key := self._baseline_key):
            return
        suited = [name for name, each in outcomes.items() if self._predicts(name, each)]
        if not suited:
            raise InputError(
                f"`{key}` does not suit {listing([self.outcome] if self.outcome else outcomes)}. A "
                "binary outcome takes `intercept`, and a time to an event `baseline_survival`."
            )
        if len(suited) > 1:
            raise InputError(f"`{key}` could be for {listing(suited)}. Say which with `outcome`.")
        horizons = [status.horizon for status in outcomes[suited[0]].statuses]
        if others := [f"{time:g}" for time in self.baseline_survival if time not in horizons]:
            raise InputError(
                f"`{key}` is at {listing(others)}, which is not among the `horizons` of "
                f"'{suited[0]}'. Add it there, or write the time in that outcome's unit."
            )

    def _cut(self, text: str, cohort: Cohort) -> float:
        cut = super()._cut(text, cohort)
        if self.intercept is None:
            return cut
        if not 0 < cut < 1:
            raise InputError(
                "with an `intercept`, `positive_from` is a risk between 0 and 1, such as 0.1."
            )
        return float(logit(cut)) - self.intercept

    @property
    def _baseline_key(self) -> str:
        """The key that turns the linear predictor into risks, or "" if neither is given."""
        if self.baseline_survival:
            return "baseline_survival"
        return "" if self.intercept is None else "intercept"

    def _predicts(self, name: str, outcome: Outcome) -> bool:
        suits = {"baseline_survival": outcome.has_time, "intercept": bool(outcome.classified)}
        return suits.get(self._baseline_key, False) and self.outcome in (None, name)

    def _of_number(self, cohort: Cohort, name: str, coefficients: tuple[float, ...]) -> Floats:
        if column_of(cohort, name).kind in ("category", "ordinal"):
            raise InputError(
                f"'{name}' is read as levels. Give each a coefficient, with 0 for the reference, "
                "as in {low: 0, high: 0.4}."
            )
        x, term = numbers_of(cohort, name), self.terms.get(name)
        try:
            basis = learn_shape(term, name, x).basis(x) if term else x[:, None]
        except ShapeError:
            constant = (term.log_plus if term else None) or 0
            patients = listing(cohort.ids[row] for row in np.flatnonzero(x + constant <= 0))
            raise InputError(
                f"'{name}' is too low for a logarithm in {patients}. Correct it, list it as "
                "`missing` under `variables`, or give the paper's constant, as in {log_plus: 1}."
            ) from None
        return np.asarray(basis @ np.array(coefficients))


def _of_levels(cohort: Cohort, name: str, coefficients: Mapping[str, float]) -> Floats:
    """Returns the sum of the coefficients of each row's levels. Every level must have one."""
    column = column_of(cohort, name)
    cells: list[tuple[str, ...]]
    if column.kind == "number":
        cells = [() if np.isnan(x) else (number_text(x),) for x in numbers_of(cohort, name)]
    else:
        # Results are computed from a cohort whose rare levels have stand-in names.
        texts = {shown: text for text, shown in column.hidden.items()}
        cells = [
            tuple(texts.get(each, each) for each in cell) for cell in cohort.levels(column.name)
        ]
    lookup = Lookup(coefficients)
    effects = {level: lookup.get(level) for cell in set(cells) for level in cell}
    if lacking := sorted(level for level, effect in effects.items() if effect is None):
        raise InputError(
            f"'{name}' has no coefficient for {listing(lacking)}. Give every level one, with 0 "
            "for the reference, or list the text as `missing` under `variables`."
        )
    return np.array(
        [sum(effects[each] or 0.0 for each in cell) if cell else np.nan for cell in cells]
    )
