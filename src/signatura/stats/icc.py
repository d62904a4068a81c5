"""Agreement between readers: the intraclass correlation ICC(2,1), as R's `irr::icc`."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from signatura.arrays import Floats
from signatura.stats.regression import ROUNDING


class IntraclassCorrelation(NamedTuple):
    """The ICC of each feature, with its 95% limits."""

    icc: Floats
    low: Floats
    high: Floats


def icc(ratings: Floats) -> IntraclassCorrelation:
    """Returns the ICC for two-way random effects, absolute agreement and a single reader.

    `ratings` is patients by readers by features. A patient who lacks a reading is left out for
    that feature alone. A feature that is constant, or has under two patients, gives NaN.
    """
    k = ratings.shape[1]
    complete = np.isfinite(ratings).all(axis=1, keepdims=True)
    n = complete.sum(axis=(0, 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        x = np.where(complete, ratings, 0.0)
        x /= np.abs(x).max(axis=(0, 1), initial=0)
        x = (x - x.sum(axis=(0, 1)) / (n * k)) * complete
        by_patient, by_reader = x.mean(axis=1, keepdims=True), x.sum(axis=0) / n
        patients = k * (by_patient**2).sum(axis=(0, 1)) / (n - 1)
        readers = n * (by_reader**2).sum(axis=0) / (k - 1)
        residuals = (x - by_patient - by_reader) * complete
        error = (residuals**2).sum(axis=(0, 1)) / ((n - 1) * (k - 1))
        value = (patients - error) / (patients + (k - 1) * error + k * (readers - error) / n)

        # Satterthwaite's degrees of freedom for the mixture of the readers' and error's squares.
        a, b = k * value * readers, (n * (1 - value) + k * value * (n - 1)) * error
        df = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)))
        noise = k * readers + (k * n - k - n) * error
        low, high = (
            n * (patients * f - error) / (noise + n * patients * f)
            for f in (1 / fdtri(n - 1, df, 0.975), fdtri(df, n - 1, 0.975))
        )
    estimable = (n > 1) & (np.abs(x).max(axis=(0, 1), initial=0) > ROUNDING)
    perfect = value > 1 - ROUNDING
    return IntraclassCorrelation(
        *(np.where(estimable, np.where(perfect, 1.0, each), np.nan) for each in (value, low, high))
    )
