"""Estimates with their variance, confidence interval and p-value."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import inf, isnan, nan
from typing import Self

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.small_samples import FEWEST, LARGE, NO_INTERVAL
from signatura.stats import intervals
from signatura.stats.intervals import Z_95, Limits


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value whose variance is the sum of its squared `deviations`.

    The deviations are each patient's influence on the value, or scaled departures of resamples
    from their mean. Either kind subtracts term by term, which gives a paired difference its
    variance. A value of NaN is not estimable, and `note` says why.

    The interval is Wald's in a large sample, Student's in a small one, and NaN in a tiny one.
    """

    value: float
    deviations: Floats = field(default_factory=lambda: np.empty(0))
    note: str = ""
    size: float = inf
    """The number of patients with the event or without it, whichever is smaller."""
    bounds: Limits = (-inf, inf)
    trials: float = nan
    """For a `Share`, the effective number of independent trials."""
    pairs: float = nan
    """For a `Concordance`, the effective number of comparable pairs."""

    @staticmethod
    def missing(why: str) -> Estimate:
        return Estimate(nan, note=why)

    @classmethod
    def from_error(cls, value: float, error: float, residuals: Floats) -> Estimate:
        """Divides a model's standard error among the patients, in proportion to `residuals`."""
        shares = residuals if residuals.any() else np.ones(len(residuals))
        return cls(float(value), error * shares / np.linalg.norm(shares))

    @property
    def known(self) -> bool:
        return not isnan(self.value)

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.deviations)) if len(self.deviations) else nan

    @property
    def has_interval(self) -> bool:
        """Whether an interval can be given. A variance of 0 is accepted only for a value of 0.

        That is the difference between two equal sets of predictions.
        """
        return self.known and self.size >= FEWEST and (self.error > 0 or self.value == 0)

    @property
    def remarks(self) -> list[str]:
        """Notes for the reader on why the value or its interval is missing or partial."""
        bare = self.known and not self.has_interval
        return list(filter(None, [self.note, NO_INTERVAL if bare else ""]))

    @property
    def p(self) -> float:
        """The two-sided p-value against 0. It is below 0.05 just when the interval excludes 0."""
        if not self.has_interval:
            return nan
        return intervals.p_of(self._limits) if self.value else 1.0

    def interval(self) -> Limits:
        """The 95% limits, within the bounds."""
        if not self.has_interval:
            return nan, nan
        low, high = self._limits(Z_95)
        return max(low, self.bounds[0]), min(high, self.bounds[1])

    def grouped(self, group: Ints, groups: int) -> Self:
        """Sums the deviations within each group (cluster) of dependent patients."""
        if not self.known:
            return self
        members = len(group) / np.count_nonzero(np.bincount(group))
        deviations = np.bincount(group, self.deviations, groups).astype(float)
        return replace(self.discounted(members), deviations=deviations, size=self.size / members)

    def discounted(self, factor: float) -> Self:
        """Returns a copy with `factor` times fewer trials and pairs, for an inflated variance."""
        return replace(self, trials=self.trials / factor, pairs=self.pairs / factor)

    def __sub__(self, other: Estimate) -> Estimate:
        note = self.note or other.note
        if not (self.known and other.known):
            return Estimate.missing(note)
        return Estimate(
            self.value - other.value,
            self.deviations - other.deviations,
            note,
            min(self.size, other.size),
            (self.bounds[0] - other.bounds[1], self.bounds[1] - other.bounds[0]),
        )

    def _limits(self, z: float) -> Limits:
        return self._wald(z if self.size >= LARGE else intervals.student(z, self.size))

    def _wald(self, z: float) -> Limits:
        return self.value - z * self.error, self.value + z * self.error


@dataclass(frozen=True, eq=False)
class Share(Estimate):
    """A mean that lies between two bounds.

    Its variance follows from its value, so it always has an interval: the exact one, unless the
    normal approximation holds.
    """

    bounds: Limits = (0.0, 1.0)

    @property
    def has_interval(self) -> bool:
        return True

    @property
    def normal(self) -> bool:
        """Whether the sample is large and Wald's interval lies inside the bounds."""
        low, high = self._wald(Z_95)
        return self.size >= LARGE and self.bounds[0] < low and high < self.bounds[1]

    def __sub__(self, other: Estimate) -> Estimate:
        plain = super().__sub__(other)
        if isinstance(other, Share) and not (self.normal and other.normal):
            return Difference(**vars(plain), terms=(self, other))
        return plain

    def margins(self, z: float) -> Limits:
        """How far the limits lie below and above the value."""
        low, high = self._limits(z)
        return max(self.value - low, 0), max(high - self.value, 0)

    def _limits(self, z: float) -> Limits:
        if self.normal:
            return self._wald(z)
        least, span = self.bounds[0], self.bounds[1] - self.bounds[0]
        share = min(max((self.value - least) / span, 0.0), 1.0)
        low, high = self._share_limits(share, self.error / span, z)
        return least + span * low, least + span * high

    def _share_limits(self, share: float, error: float, z: float) -> Limits:
        return intervals.clopper_pearson(share, self._implied_trials(share, error), z)

    def _implied_trials(self, share: float, error: float) -> float:
        """Returns `trials`, or fewer if the variance is larger than the binomial variance."""
        binomial = share * (1 - share)
        return min(binomial / error**2, self.trials) if binomial > 1e-12 and error else self.trials


class ExactShare(Share):
    """A share that has the exact interval in large samples too, as its variance may be near 0."""

    @property
    def normal(self) -> bool:
        return False


class Proportion(ExactShare):
    """A proportion, such as a sensitivity. Wilson's interval suffices, but in a tiny sample."""

    def _share_limits(self, share: float, error: float, z: float) -> Limits:
        return intervals.binomial(share, self._implied_trials(share, error), z)


class Concordance(Share):
    """A C-index or AUC. In small samples it has Newcombe's interval."""

    def _share_limits(self, share: float, error: float, z: float) -> Limits:
        return intervals.newcombe(share, error, self.trials, self.pairs, z)


@dataclass(frozen=True, eq=False, kw_only=True)
class Difference(Estimate):
    """The paired difference of two shares. Its limits are recovered from theirs (MOVER)."""

    terms: tuple[Share, Share]

    @property
    def has_interval(self) -> bool:
        return self.size >= FEWEST

    def _limits(self, z: float) -> Limits:
        first, second = self.terms
        below, above = intervals.recovered(first.margins(z), second.margins(z), self._correlation)
        return self.value - below, self.value + above

    @property
    def _correlation(self) -> float:
        """The correlation of the two terms, lowered to widen the interval as Student's t would."""
        first, second = self.terms
        spread = first.error * second.error
        seen = float(first.deviations @ second.deviations) / spread if spread > 1e-12 else 0.0
        widening = (intervals.student(Z_95, self.size) / Z_95) ** 2
        return max(1 - (1 - min(seen, 1)) * widening, -1)


def effective_size(weight: Floats) -> float:
    """Kish's (sum w)^2 / sum w^2: the number of patients when every weight is 1."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0
