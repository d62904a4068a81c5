"""A time to an event, censored on the right."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from signatura.arrays import Floats
from signatura.outcomes.base import Outcome
from signatura.stats import cox, firth, penalised, screen
from signatura.stats.regression import Regression


@dataclass(frozen=True, kw_only=True, eq=False)
class Survival(Outcome):
    time: Floats
    unit: str
    horizons: tuple[float, ...]

    regression_name: ClassVar[str] = "cox"
    ratio_name: ClassVar[str] = "hazard ratio"

    @property
    def risk_columns(self) -> tuple[str, ...]:
        return tuple(f"risk_{horizon:g}" for horizon in self.horizons)

    def regress(self, x: Floats) -> Regression:
        fit = cox.fit_cox(x, self.time, self.event, self.weight)
        return firth.fit_firth_cox(x, self.time, self.event, self.weight) if fit.separated else fit

    def screen(self, x: Floats) -> screen.Screen:
        return screen.screen_cox(x, self.time, self.event, self.weight)

    def family(self) -> penalised.Family:
        return penalised.Cox(self.time, self.event, self.weight)

    def baseline(self, score: Floats) -> Floats:
        horizons = np.array(self.horizons, dtype=float)
        log_hazard = cox.log_baseline_hazard(score, self.time, self.event, self.weight, horizons)
        estimable = np.isfinite(log_hazard) & (horizons <= self.time.max())
        return np.where(estimable, log_hazard, np.nan)

    @staticmethod
    def risk(shifted_score: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return -np.expm1(-np.exp(shifted_score))
