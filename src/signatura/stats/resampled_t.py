"""The corrected resampled t-test, from "Inference for the Generalization Error"."""

from math import nan, sqrt

import numpy as np
from scipy.special import stdtr, stdtrit

from signatura.arrays import Floats


def corrected_t_test(differences: Floats, test_over_train: float) -> tuple[float, ...]:
    """The mean of paired differences over J folds, its 95% limits, and a two-sided p.

    Folds share training patients, so the mean's variance is `(1/J + n_test/n_train) * s^2` and
    not `s^2 / J`, on J - 1 degrees of freedom. A NaN fold is left out. With no spread, p is 1 for
    a mean of 0 and otherwise NaN.
    """
    known = differences[~np.isnan(differences)]
    if len(known) < 2:
        return float(known[0]) if len(known) else nan, nan, nan, nan
    mean, freedom = float(known.mean()), len(known) - 1
    error = sqrt((1 / len(known) + test_over_train) * known.var(ddof=1))
    half = float(stdtrit(freedom, 0.975)) * error
    p = 2 * stdtr(freedom, -abs(mean) / error) if np.ptp(known) else nan if mean else 1
    return mean, mean - half, mean + half, float(p)
