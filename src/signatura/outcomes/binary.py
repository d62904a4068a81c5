"""A yes-or-no outcome."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

from signatura.arrays import Floats
from signatura.outcomes.base import Outcome
from signatura.stats import firth, logistic, penalised, screen
from signatura.stats.regression import Regression


@dataclass(frozen=True, kw_only=True, eq=False)
class Binary(Outcome):
    regression_name: ClassVar[str] = "logistic"
    ratio_name: ClassVar[str] = "odds ratio"

    @property
    def risk_columns(self) -> tuple[str, ...]:
        return ("risk",)

    def regress(self, x: Floats) -> Regression:
        fit = logistic.fit_logistic(x, self.event, self.weight)
        return firth.fit_firth_logistic(x, self.event, self.weight) if fit.separated else fit

    def screen(self, x: Floats) -> screen.Screen:
        return screen.screen_logistic(x, self.event, self.weight)

    def family(self) -> penalised.Family:
        return penalised.Binomial(self.event, self.weight)

    def baseline(self, score: Floats) -> Floats:
        return np.array([logistic.fit_intercept(score, self.event, self.weight)])

    @staticmethod
    def risk(shifted_score: Floats) -> Floats:
        return np.asarray(expit(shifted_score))
