"""A yes-or-no outcome."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from signatura.arrays import Floats, Ints
from signatura.outcomes.base import Estimates, Outcome
from signatura.outcomes.curves import KaplanMeierTables
from signatura.stats import cutpoints, firth, logistic, penalised, screen
from signatura.stats.concordance import Pairs
from signatura.stats.estimate import Estimate
from signatura.stats.regression import Regression
from signatura.stats.status import Status


@dataclass(frozen=True, kw_only=True, eq=False)
class Binary(Outcome):
    regression_name: ClassVar[str] = "logistic"
    ratio_name: ClassVar[str] = "odds ratio"
    headline_metric: ClassVar[str] = "auc"
    calibration_groups: ClassVar[int] = 10

    @property
    def risk_columns(self) -> tuple[str, ...]:
        return ("risk",)

    def regress(self, x: Floats) -> Regression:
        return firth.fit_finite(logistic.LogisticLikelihood(x, self.event, self.weight))

    def screen(self, x: Floats) -> screen.Screen:
        return screen.screen_logistic(x, self.event, self.weight)

    def family(self) -> penalised.Family:
        return penalised.Binomial(self.event, self.weight)

    def baseline(self, score: Floats) -> Floats:
        return np.array([logistic.fit_intercept(score, self.event, self.weight)])

    @staticmethod
    def risk(shifted_score: Floats) -> Floats:
        return np.asarray(expit(shifted_score))

    @staticmethod
    def link(risk: Floats) -> Floats:
        return np.asarray(logit(risk))

    def best_cut(self, score: Floats) -> float:
        return self.youden_cut(score)

    def youden_cut(self, score: Floats) -> float:
        return cutpoints.youden_cut(score, self.statuses[0])

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of_labels(self.event, self.weight)

    @cached_property
    def statuses(self) -> tuple[Status, ...]:
        return (Status(case=self.event, weight=self.weight),)

    @property
    def labels(self) -> tuple[Status, ...]:
        return self.statuses

    @property
    def follow_up(self) -> Floats:
        return np.full(len(self), np.nan)

    @property
    def residuals(self) -> Floats:
        return self.event - np.average(self.event, weights=self.weight)

    def discrimination(self, score: Floats, fold: Ints) -> Estimates:
        return {("auc", None): self.statuses[0].auc(score, fold)}

    def until(self, status: Status) -> Self:
        return self

    def mean_calibration(self, status: Status, risk: Floats) -> tuple[Estimate, Estimate]:
        """The intercept's error is `glm`'s; that of the ratio is the observed rate's."""
        linear = self.link(risk)
        (intercept,) = self.baseline(linear)
        fitted = self.risk(linear + intercept)
        information = self.weight * fitted * (1 - fitted)
        error = np.sqrt(self.weight @ information) / information.sum()
        rate = status.mean(self.event.astype(float))
        return (
            Estimate.from_error(intercept, error, self.weight * (self.event - fitted)),
            Estimate(np.log(rate.value / status.mean(risk).value), rate.deviations / rate.value),
        )

    def over_time(self) -> Self:
        return self

    def kaplan_meier(self, group: pd.Categorical[Any]) -> KaplanMeierTables:
        return KaplanMeierTables.empty()
