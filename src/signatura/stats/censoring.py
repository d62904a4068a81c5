"""Inverse probability of censoring weights, as in R's `riskRegression::Score`."""

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.kaplan_meier import hazard, risk_table


class Censoring:
    """G(t), the Kaplan-Meier estimate of staying uncensored. At a tied time, events leave first."""

    def __init__(self, time: Floats, event: Bools, weight: Floats) -> None:
        self.time, self.event, self.weight = time, event, weight
        self._times, self._at_risk, events = risk_table(time, event, weight)
        self._place = np.searchsorted(self._times, time)
        self._censored = np.bincount(self._place, weight * ~event).astype(float)
        self._staying = np.append(1, np.cumprod(1 - hazard(self._censored, self._at_risk - events)))

    def before_own_time(self) -> Floats:
        """1 / G(T-) for each patient."""
        return hazard(np.ones(len(self.time)), self._staying[self._place])

    def weights(self, horizon: float) -> Floats:
        """1 / G(T-) for an event by the horizon, 1 / G(horizon) for those beyond it, else 0."""
        known = self.event | (self.time > horizon)
        return hazard(self.weight * known, self._staying[self._steps(horizon)])

    def influence(self, through_weight: Floats, horizon: float) -> Floats:
        """Returns each patient's influence on an estimate through the estimation of G.

        `through_weight` is the estimate's derivative in each patient's log weight. The result is
        the integral of the patient's censoring martingale against the derivatives of all patients
        whose weight depends on that step of G.
        """
        by_steps = np.bincount(self._steps(horizon), through_weight, len(self._times) + 1)
        dependent = np.cumsum(by_steps[::-1], dtype=float)[::-1][1:]
        jump = hazard(dependent, self._at_risk)
        expected = np.cumsum(jump * hazard(self._censored, self._at_risk))
        own = jump[self._place] * ~self.event - expected[self._place]
        return np.asarray(self.weight * own)

    def _steps(self, horizon: float) -> Ints:
        """How many steps of G enter each patient's weight."""
        return np.minimum(self._place, np.searchsorted(self._times, horizon, side="right"))
