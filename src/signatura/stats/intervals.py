"""Confidence limits for small samples. `z` is the normal quantile of the confidence level."""

from collections.abc import Callable
from math import sqrt

from scipy.optimize import brentq
from scipy.special import betaincinv, ndtr, ndtri, stdtrit

Limits = tuple[float, float]

Z_95 = float(ndtri(0.975))
_FARTHEST_Z = 8.0
_TRIALS_FOR_WILSON = 10


def student(z: float, size: float) -> float:
    """Returns the quantile of Student's t at the level of `z`, for a sample of `size`."""
    return -float(stdtrit(size - 1, ndtr(-z)))


def binomial(share: float, trials: float, z: float = Z_95) -> Limits:
    """Returns Wilson's score interval of a proportion, or the exact one for under 10 trials."""
    if round(trials) < _TRIALS_FOR_WILSON:
        return clopper_pearson(share, trials, z)
    pull = z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(centre - half, share), 0.0), min(max(centre + half, share), 1.0)


def clopper_pearson(share: float, trials: float, z: float) -> Limits:
    """The exact interval of a proportion. The number of trials need not be whole."""

    def lower(hits: float) -> float:
        return float(betaincinv(hits, trials - hits + 1, ndtr(-z))) if hits > 0 else 0.0

    return lower(share * trials), 1 - lower((1 - share) * trials)


def newcombe(share: float, error: float, trials: float, pairs: float, z: float) -> Limits:
    """The score interval of a concordance, with a continuity correction of half a pair.

    Method 5 of "Confidence intervals for an effect size measure based on the Mann-Whitney
    statistic. Part 2". Its variance is written here in terms of that of a random score,
    1 / (4 trials), so that censored, weighted and stratified pairs have one too. It is scaled up
    where the observed `error` is larger.
    """

    def variance(true: float) -> float:
        overlap = 1.5 * ((1 - true) / (2 - true) + true / (1 + true))
        return true * (1 - true) * (overlap / trials + (1 - overlap) / pairs)

    def lower(seen: float) -> float:
        seen -= 0.5 / pairs
        if seen <= 0:
            return 0.0
        return float(brentq(lambda true: seen - true - z * sqrt(scale * variance(true)), 0, seen))

    # Half a pair from 0 or 1, the variance is that of the nearest result that could be seen.
    nearest = min(abs(share - 0.5), max(0.5 - 0.5 / pairs, 0))
    scale = max(error**2 / variance(0.5 + nearest), 1)
    return lower(share), 1 - lower(1 - share)


def recovered(first: Limits, second: Limits, correlation: float) -> Limits:
    """Returns the lower and upper margins of a difference, from the margins of its two terms.

    The method of variance estimates recovery, from "Construction of confidence limits about
    effect measures: a general approach".
    """

    def margin(one: float, other: float) -> float:
        return sqrt((one - other) ** 2 + 2 * (1 - correlation) * one * other)

    return margin(first[0], second[1]), margin(first[1], second[0])


def p_of(limits: Callable[[float], Limits]) -> float:
    """Returns the p-value at which the interval `limits(z)` just reaches 0."""

    def gap(z: float) -> float:
        low, high = limits(z)
        return max(low, -high)

    near, far = (Z_95, _FARTHEST_Z) if gap(Z_95) > 0 else (0.0, Z_95)
    z = near if gap(near) <= 0 else far if gap(far) > 0 else brentq(gap, near, far, xtol=1e-9)
    return float(2 * ndtr(-z))
