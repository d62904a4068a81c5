"""Rounds the numbers that a figure draws for each patient, before they are saved."""

import numpy as np
from numpy.typing import ArrayLike

from signatura.arrays import Floats

_BITS = 9


def as_drawn(values: ArrayLike) -> Floats:
    """Rounds the values of one axis to between 256 and 512 steps, about as a figure shows them.

    With the model's coefficients, an exact score or SHAP value would give a patient's own values.
    The step is a power of two, so that it does not tell the largest value.
    """
    exact = np.asarray(values, dtype=float)
    _, exponent = np.frexp(np.abs(exact).max(initial=0))
    step = 2.0 ** (exponent - _BITS)
    return np.asarray(np.round(exact / step) * step)
