"""Adjusted p-values, as R's `p.adjust`. A missing p stays missing and is not counted."""

import numpy as np
from scipy.stats import false_discovery_control

from signatura.arrays import Floats


def bonferroni(p: Floats) -> Floats:
    return np.minimum(p * np.count_nonzero(~np.isnan(p)), 1.0)


def holm(p: Floats) -> Floats:
    adjusted, order = np.full(len(p), np.nan), np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def benjamini_hochberg(p: Floats) -> Floats:
    adjusted, known = np.full(len(p), np.nan), ~np.isnan(p)
    if known.any():
        adjusted[known] = false_discovery_control(p[known])
    return adjusted
