"""Calibration: the Brier score, and observed against predicted risk by group."""

from dataclasses import replace
from math import inf, nan

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.stats.estimate import Estimate
from signatura.stats.status import Status


def brier(status: Status, risk: Floats) -> Estimate:
    """The weighted mean of (status - risk)^2."""
    return replace(status.unbiased(status.mean((status.case - risk) ** 2)), bounds=(0, 1))


def scaled_brier(status: Status, model: Estimate) -> Estimate:
    """Returns the index of prediction accuracy (IPA): 1 - Brier score / that of the null model."""
    rate = status.mean(status.case.astype(float)).value
    null = brier(status, np.full(len(status.case), rate))
    ratio = model.value / null.value
    deviations = (ratio * null.deviations - model.deviations) / null.value
    return Estimate(1 - ratio, deviations, size=status.size, bounds=(-inf, 1))


def quantile_groups(risk: Floats, groups: int) -> Ints:
    """Returns each patient's quantile group, numbered from 0. Tied risks can leave groups empty.

    Groups are closed on the right, at R's type-7 quantiles.
    """
    return np.searchsorted(np.quantile(risk, np.arange(1, groups) / groups), risk)


def hosmer_lemeshow(status: Status, risk: Floats, groups: int) -> tuple[float, int]:
    """Returns the chi-square statistic and the number of groups that are not empty."""
    counted = status.weight > 0
    risk, weight, case = risk[counted], status.weight[counted], status.case[counted]
    _, group = np.unique(quantile_groups(risk, groups), return_inverse=True)
    mean_risk = np.bincount(group, weight * risk) / np.bincount(group, weight)
    excess = np.bincount(group, weight * (case - risk))
    variance = mean_risk * (1 - mean_risk) * np.bincount(group, weight**2)
    return float(np.sum(excess**2 / variance)) if variance.all() else nan, len(variance)
