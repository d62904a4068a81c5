"""Rounds training ranges outward, since an exact end would be one patient's own value."""

from decimal import ROUND_CEILING, Context, Decimal
from math import floor, log10

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.cohort.rare import FEWEST_PATIENTS

_LARGEST_CODE = 10


def rounded_up(value: float) -> float:
    """Rounds a value up to two significant digits."""
    return float(Context(2, ROUND_CEILING).create_decimal(repr(float(value))))


def rounded_ranges(x: Floats, first_rows: Ints) -> tuple[Floats, Floats]:
    """Returns each column's lowest and highest value, rounded outward.

    `first_rows` has the first row of each patient.
    """
    return 0 - _tops(-x, first_rows), _tops(x, first_rows)


def _tops(x: Floats, first_rows: Ints) -> Floats:
    """Rounds each column's highest value up, unless it is a small code or many patients have it."""
    tops, spans = x.max(axis=0).astype(float), np.ptp(x, axis=0)
    shared = np.logical_or.reduceat(x == tops, first_rows).sum(axis=0) >= FEWEST_PATIENTS
    coded = ((x == x.round()) & (np.abs(x) <= _LARGEST_CODE)).all(axis=0)
    for column in np.flatnonzero(~shared & ~coded & (tops != 0) & np.isfinite(spans)):
        tops[column] = _above(float(tops[column]), float(spans[column]))
    return np.asarray(tops)


def _above(value: float, span: float) -> float:
    """Returns the next round number, in steps of a tenth of the span or more. It never passes 0."""
    least = (span or abs(value)) / 10
    power = Decimal(10) ** floor(log10(least))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= least)
    exact = Decimal(repr(value))
    if value < 0:
        step = min(step, Decimal(10) ** (-exact).next_minus().adjusted())
    return float((floor(exact / step) + 1) * step)
