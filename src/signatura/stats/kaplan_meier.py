"""Kaplan-Meier curves and the log-rank test, with the conventions of R's `survival`."""

from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Self

import numpy as np
from scipy.special import chdtrc

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.intervals import Z_95, binomial

_EVENTS_FOR_GREENWOOD = 10


def risk_table(time: Floats, event: Bools, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct times, the weight at risk (time >= t) and the weight of events at each.

    `weights` has a row for each patient, and may have a column for each of several subsets.
    """
    order = np.argsort(time)
    times, starts = np.unique(time[order], return_index=True)
    at_risk = np.cumsum(weights[order[::-1]], axis=0)[::-1][starts]
    events = np.add.reduceat((weights.T * event).T[order], starts, axis=0)
    return times, at_risk, events


def hazard(events: Floats, at_risk: Floats) -> Floats:
    """Returns `events / at_risk`, and 0 where nobody is at risk."""
    return events / np.where(at_risk > 0, at_risk, np.inf)


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """A Kaplan-Meier curve, with one entry for each distinct time of an event or a censoring."""

    time: Floats
    at_risk: Floats
    events: Floats

    @classmethod
    def fit(cls, time: Floats, event: Bools, weight: Floats) -> Self:
        return cls(*risk_table(time, event, weight))

    @property
    def censored(self) -> Floats:
        return -np.diff(self.at_risk, append=0) - self.events

    @cached_property
    def band(self) -> Floats:
        """Shape (3, times): survival and its 95% limits (Greenwood, log scale; NaN at 0)."""
        survival = np.cumprod(1 - hazard(self.events, self.at_risk))
        width = np.where(survival > 0, np.exp(Z_95 * np.sqrt(np.cumsum(self._greenwood))), nan)
        return np.array([survival, survival / width, np.minimum(survival * width, 1)])

    @property
    def _greenwood(self) -> Floats:
        return hazard(self.events, self.at_risk * (self.at_risk - self.events))

    def at(self, time: float) -> Floats:
        """Survival and its limits; NaN past the end of follow-up, unless survival has reached 0.

        After few events, or with no survivor, the limits are binomial, for the number of patients
        who were not censored earlier. Greenwood's would be too narrow, or have no width at all.
        """
        if time > self.time[-1] and self.band[0, -1] > 0:
            return np.full(3, nan)
        passed = np.searchsorted(self.time, time, side="right")
        if not (time or passed):
            return np.ones(3)
        survival = self.band[0, passed - 1] if passed else 1.0
        if survival > 0 and self.events[:passed].sum() >= _EVENTS_FOR_GREENWOOD:
            return self.band[:, passed - 1]
        known = self.at_risk[0] - self.censored[self.time < time].sum()
        return np.array([survival, *binomial(survival, known)])

    def at_risk_at(self, times: Floats) -> Floats:
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, times)]

    def median(self) -> Floats:
        """Returns the median survival time and its 95% limits, each NaN if not reached.

        Where a curve stays at exactly 0.5, the middle of that stretch is taken.
        """
        return np.array([self._crossing(curve) for curve in self.band])

    def _crossing(self, curve: Floats) -> float:
        reached, passed = self.time[curve <= 0.5 + 1e-9], self.time[curve < 0.5 - 1e-9]
        if not len(reached):
            return nan
        return float(reached[0] + (passed[0] if len(passed) else self.time[-1])) / 2

    def restricted_mean(self, until: float) -> Floats:
        """The area under the curve from 0 to `until`, and its 95% limits if it has any spread."""
        within = self.time <= until
        widths = np.diff(self.time[within], prepend=0, append=until)
        areas = widths * np.append(1, self.band[0, within])
        remaining = np.cumsum(areas[::-1])[::-1]
        error = np.sqrt(remaining[1:] ** 2 @ self._greenwood[within])
        half = Z_95 * error or nan
        limits: Floats = remaining[0] + np.array([0, -half, half])
        return limits.clip(0, until)


def log_rank(time: Floats, event: Bools, weight: Floats, group: Ints) -> tuple[float, int, float]:
    """Chi-square, degrees of freedom and p; NaN unless two groups are at risk at some event."""
    members = group[:, None] == np.unique(group)
    _, at_risk, events = risk_table(time, event, members * weight[:, None])
    everyone, failed = at_risk.sum(axis=1), events.sum(axis=1)
    share = hazard(at_risk, everyone[:, None])
    spread = hazard(failed * (everyone - failed), everyone - 1)
    excess = events.sum(axis=0) - failed @ share
    covariance = np.diag(spread @ share) - (share.T * spread) @ share
    freedom = int(np.count_nonzero(covariance.diagonal() > 1e-12)) - 1
    if freedom < 1:
        return nan, 0, nan
    statistic = float(excess @ np.linalg.pinv(covariance, rtol=1e-10, hermitian=True) @ excess)
    return statistic, freedom, float(chdtrc(freedom, statistic))


def log_rank_scores(time: Floats, event: Bools, weight: Floats) -> Floats:
    """Returns each patient's event minus cumulative hazard, with ties ranked as in `maxstat`."""
    times, at_risk, events = risk_table(time, event, weight)
    cumulative = np.cumsum(events / (np.append(at_risk[1:], 0) + 1))
    return np.asarray(event - cumulative[np.searchsorted(times, time)])
