"""What learning and evaluation may ask of an outcome of either type."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.estimate import Estimate

if TYPE_CHECKING:
    import pandas as pd

    from signatura.outcomes.curves import KaplanMeierTables
    from signatura.outcomes.survival import Survival
    from signatura.stats.concordance import Pairs
    from signatura.stats.penalised import Family
    from signatura.stats.regression import Regression
    from signatura.stats.screen import Screen
    from signatura.stats.status import Status

Estimates: TypeAlias = dict[tuple[str, float | None], Estimate]
"""Estimates by metric and horizon."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome(ABC):
    """One value for each row. Indexing takes rows, as it does of an array."""

    event: Bools
    weight: Floats

    regression_name: ClassVar[str]
    ratio_name: ClassVar[str]
    headline_metric: ClassVar[str]
    calibration_groups: ClassVar[int]

    def __len__(self) -> int:
        return len(self.event)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        taken: dict[str, Any] = {
            name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)
        }
        return replace(self, **taken)

    def weighted(self, weight: Floats) -> Self:
        return replace(self, weight=weight)

    @property
    def case_weight(self) -> Floats:
        """How many patients each row is, before any weight for censoring."""
        return self.weight

    def recounted(self, case_weight: Floats) -> Self:
        """With these case weights, and any weight for censoring learned from these rows alone."""
        return self.weighted(case_weight)

    @property
    def survival(self) -> Survival | None:
        """The time to an event that this outcome is, or comes from."""
        return None

    @property
    @abstractmethod
    def risk_columns(self) -> tuple[str, ...]:
        """`risk` for a label; `risk_12`, ... for survival, one for each horizon."""

    @abstractmethod
    def regress(self, x: Floats) -> Regression:
        """Plain regression on the columns of `x`, by Firth's method under separation."""

    @abstractmethod
    def screen(self, x: Floats) -> Screen:
        """One univariable regression for each column of `x`."""

    @abstractmethod
    def family(self) -> Family:
        """The likelihood that a penalised path maximises."""

    @abstractmethod
    def baseline(self, score: Floats) -> Floats:
        """For each risk column, the offset that turns a log odds or log hazard into a risk.

        NaN marks a horizon that these rows cannot estimate.
        """

    @staticmethod
    @abstractmethod
    def risk(shifted_score: Floats) -> Floats:
        """The risk of a score to which its `baseline` was added."""

    @staticmethod
    @abstractmethod
    def link(risk: Floats) -> Floats:
        """The inverse of `risk`."""

    @abstractmethod
    def best_cut(self, score: Floats) -> float:
        """Youden's cut for a label; for survival, the one with the largest log-rank statistic.

        The high group is `score > cut`. With no cut to be had, everyone is low.
        """

    @abstractmethod
    def youden_cut(self, score: Floats) -> float:
        """The cut with the largest sensitivity + specificity; otherwise as `best_cut`."""

    def concordance(self, score: Floats) -> float:
        """The headline metric, weighted; 0.5 where no pair of rows can be compared."""
        return float(np.nan_to_num(self.pairs.share(score), nan=0.5))

    @property
    @abstractmethod
    def pairs(self) -> Pairs:
        """The pairs behind the headline metric."""

    @property
    @abstractmethod
    def statuses(self) -> tuple[Status, ...]:
        """Cases and controls, for each risk column."""

    @property
    @abstractmethod
    def labels(self) -> tuple[Status, ...]:
        """The statuses that have a yes-or-no call and a Hosmer-Lemeshow test."""

    @property
    @abstractmethod
    def follow_up(self) -> Floats:
        """The time of each row's event or censoring; NaN for a label."""

    @property
    @abstractmethod
    def residuals(self) -> Floats:
        """Observed less expected events, under a model with no columns."""

    @abstractmethod
    def discrimination(self, score: Floats, fold: Ints) -> Estimates:
        """Every metric that needs only ranks, from the pairs within each fold."""

    @abstractmethod
    def until(self, status: Status) -> Self:
        """This outcome as it stood at the status's horizon."""

    @abstractmethod
    def mean_calibration(self, status: Status, risk: Floats) -> tuple[Estimate, Estimate]:
        """The intercept at a slope of 1, and the log of observed over expected events."""

    @abstractmethod
    def over_time(self) -> Self:
        """This outcome with horizons spread over the follow-up, beside its own."""

    @abstractmethod
    def kaplan_meier(self, group: pd.Categorical[Any]) -> KaplanMeierTables:
        """Curves and their summaries by group; tables with no rows for a label."""

    def log_ratios(self, x: Floats) -> list[Estimate]:
        """`regress`'s coefficients and standard errors. Unequal weights widen the errors."""
        fit = self.regress(x)
        errors = fit.standard_errors * np.sqrt(self.weight @ self.weight / self.weight.sum())
        shares = (x - x.mean(axis=0)).T * self.weight * self.residuals
        note = "Firth's method was used where the outcome was separated" if fit.firth else ""
        return [
            Estimate.missing("the predictor is constant")
            if aliased
            else replace(Estimate.from_error(*each), note=note)
            for aliased, *each in zip(fit.aliased, fit.coefficients, errors, shares, strict=True)
        ]
