"""A time to an event, censored on the right."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from signatura.arrays import Floats, Ints
from signatura.outcomes.base import Estimates, Outcome
from signatura.outcomes.curves import KaplanMeierTables
from signatura.stats import cox, cutpoints, firth, penalised, screen
from signatura.stats.censoring import Censoring
from signatura.stats.concordance import Pairs
from signatura.stats.estimate import Estimate
from signatura.stats.kaplan_meier import log_rank_scores
from signatura.stats.regression import Regression
from signatura.stats.status import Status, StatusAtHorizon


@dataclass(frozen=True, kw_only=True, eq=False)
class Survival(Outcome):
    time: Floats
    unit: str
    horizons: tuple[float, ...]

    regression_name: ClassVar[str] = "cox"
    ratio_name: ClassVar[str] = "hazard ratio"
    headline_metric: ClassVar[str] = "c_index"
    calibration_groups: ClassVar[int] = 5

    @property
    def survival(self) -> Survival:
        return self

    @property
    def risk_columns(self) -> tuple[str, ...]:
        return tuple(f"risk_{horizon:g}" for horizon in self.horizons)

    def regress(self, x: Floats) -> Regression:
        return firth.fit_finite(cox.CoxLikelihood(x, self.time, self.event, self.weight))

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

    @staticmethod
    def link(risk: Floats) -> Floats:
        return np.log(-np.log1p(-risk))

    def best_cut(self, score: Floats) -> float:
        return cutpoints.log_rank_cut(score, self.time, self.event, self.weight)

    def youden_cut(self, score: Floats) -> float:
        """At the middle horizon (the later of two); if that fails, at the median event time."""
        middle = sorted(self.horizons)[len(self.horizons) // 2 :][:1]
        fallback = [float(np.median(self.time[self.event]))] if self.event.any() else []
        for horizon in (*middle, *fallback):
            status = StatusAtHorizon.at(horizon, self._censoring)
            if not status.problem:
                return cutpoints.youden_cut(score, status)
        return float(score.max())

    @cached_property
    def _censoring(self) -> Censoring:
        return Censoring(self.time, self.event, self.weight)

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs.of_times(self.time, self.event, self.weight)

    @cached_property
    def statuses(self) -> tuple[Status, ...]:
        return tuple(StatusAtHorizon.at(horizon, self._censoring) for horizon in self.horizons)

    @property
    def labels(self) -> tuple[Status, ...]:
        return ()

    @property
    def follow_up(self) -> Floats:
        return self.time

    @property
    def residuals(self) -> Floats:
        return log_rank_scores(self.time, self.event, self.weight)

    def discrimination(self, score: Floats, fold: Ints) -> Estimates:
        """Uno's C weighs the pairs whose event falls by the horizon by 1 / G(T-)^2."""
        figures: Estimates = {("c_index", None): self.pairs.estimate(score, fold)}
        uno = self._censoring.before_own_time() ** 2
        for status in self.statuses:
            figures["uno_c", status.horizon] = (
                Estimate.missing(status.problem)
                if status.problem
                else self.pairs.reweighted(uno * status.case).estimate(score, fold)
            )
            figures["auc", status.horizon] = status.auc(score, fold)
        return figures

    def until(self, status: Status) -> Self:
        return replace(self, time=self.time.clip(max=status.horizon or np.inf), event=status.case)

    def mean_calibration(self, status: Status, risk: Floats) -> tuple[Estimate, Estimate]:
        """The intercept is the shift of log hazard that makes the mean risk Kaplan-Meier's.

        The log ratio has the Poisson error, 1 / sqrt(events by the horizon).
        """
        rate, linear = status.mean(status.case.astype(float)), self.link(risk)
        share = self.weight / self.weight.sum()
        shifts = self.link(np.array(rate.value)) - linear
        shift = brentq(
            lambda a: share @ self.risk(linear + a) - rate.value, shifts.min() - 1, shifts.max() + 1
        )
        fitted = self.risk(linear + shift)
        steepness = share @ (np.exp(linear + shift) * (1 - fitted))
        excess = rate.deviations - share * (fitted - rate.value)
        log_ratio, events = np.log(rate.value / (share @ risk)), float(self.weight @ status.case)
        return (
            Estimate(shift, excess / steepness),
            Estimate.from_error(log_ratio, events**-0.5, excess),
        )

    def over_time(self) -> Self:
        """From a tenth of the events to nine tenths, or to the last tenth of the patients."""
        if not self.event.any():
            return self
        first, last = np.quantile(self.time[self.event], [0.1, 0.9])
        times = np.linspace(first, min(last, np.quantile(self.time, 0.9)), 12)
        return replace(self, horizons=tuple(sorted({*self.horizons, *times.tolist()})))

    def kaplan_meier(self, group: pd.Categorical[Any]) -> KaplanMeierTables:
        return KaplanMeierTables.of(self, group)
