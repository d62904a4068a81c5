"""A figure together with what is needed for its interval and for paired differences."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import isnan, nan, sqrt

import numpy as np
from scipy.special import ndtr, ndtri

from signatura.arrays import Floats, Ints

Z_95 = float(ndtri(0.975))


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value whose variance is the sum of its squared `deviations`.

    The deviations are each patient's influence on the value, or scaled departures of resamples
    from their mean. Either kind subtracts term by term, which gives a paired difference its
    variance. A value of NaN is not estimable, and `note` says why. `trials` is the denominator of
    a proportion.
    """

    value: float
    deviations: Floats = field(default_factory=lambda: np.empty(0))
    note: str = ""
    trials: float = nan

    @classmethod
    def missing(cls, why: str) -> Estimate:
        return cls(nan, note=why)

    @classmethod
    def from_error(cls, value: float, error: float, residuals: Floats) -> Estimate:
        """Share a model's standard error among the patients, in proportion to `residuals`."""
        shares = residuals if residuals.any() else np.ones(len(residuals))
        return cls(float(value), error * shares / np.linalg.norm(shares))

    @property
    def known(self) -> bool:
        return not isnan(self.value)

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.deviations)) if len(self.deviations) else nan

    @property
    def p(self) -> float:
        """Two-sided Wald test against 0; 1 for a value of exactly 0, NaN with no spread."""
        if self.error > 0:
            return float(2 * ndtr(-abs(self.value) / self.error))
        return 1.0 if self.value == 0 else nan

    def interval(self) -> tuple[float, float]:
        """Wald's 95% interval; for a proportion, Wilson's at the size that its variance implies."""
        if isnan(self.trials):
            return self.value - Z_95 * self.error, self.value + Z_95 * self.error
        share = min(max(self.value, 0.0), 1.0)
        binomial = share * (1 - share)
        return wilson(share, binomial / self.error**2 if binomial and self.error else self.trials)

    def grouped(self, group: Ints, groups: int) -> Estimate:
        """Add up the influence of patients who are not independent of each other."""
        if not self.known:
            return self
        return replace(self, deviations=np.bincount(group, self.deviations, groups).astype(float))

    def __sub__(self, other: Estimate) -> Estimate:
        note = self.note or other.note
        if not (self.known and other.known):
            return Estimate.missing(note)
        return Estimate(self.value - other.value, self.deviations - other.deviations, note)


def wilson(share: float, trials: float) -> tuple[float, float]:
    """Wilson's 95% score interval of a proportion."""
    pull = Z_95**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)


def effective_size(weight: Floats) -> float:
    """Kish's (sum w)^2 / sum w^2: the number of patients when every weight is 1."""
    return float(weight.sum() ** 2 / (weight @ weight))
