"""Finds columns that are a part or a consequence of an outcome, whatever they are called.

Only patterns that record-keeping causes count: equal times, a bound that nobody passes, an empty
cell in a cross table, or a copy with a few errors. A pattern can only exclude a column. No column
is included for predicting well, because these patients include those that validation will hold out.
"""

from collections.abc import Collection, Iterator
from itertools import combinations, product
from math import lgamma, log
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from signatura.arrays import Bools, Floats
from signatura.cohort.outcomes import DAYS

CHANCE = log(1e-5)
"""A pattern counts if its log probability for an unrelated column is below this."""
FEW_VALUES = 12
NEAR_COPY, NEAR_COPY_OF_FLAG = 0.98, 0.93
"""AUCs that are too good for a real predictor: for a number, and for a yes/no column."""
SAME_RANKS = 0.95
SHORTER, MUCH_SHORTER = 0.65, 0.9
"""The AUCs with which a short time predicts its event, at hazard ratios of 2 and 9."""
UNIT_RATIOS = np.unique([a / b for a, b in product(DAYS.values(), repeat=2)])


class LeakFinder:
    """Tests columns against the outcomes' times and states, for signs that they leak them."""

    def __init__(self, table: pd.DataFrame, times: Collection[str], states: Collection[str]):
        """`times` and `states` name the columns that are known to belong to outcomes."""
        self.times = {name: table[name].to_numpy(float) for name in times}
        self.states = {name: _codes(table[name]) for name in states}
        # Where one follow-up ends before another, an event has ended it.
        for (first, a), (second, b) in combinations(self.times.items(), 2):
            if _often_equal(a, b):
                self.states[f"{first} and {second}"] = np.where(np.isnan(a + b), np.nan, a != b)

    def is_follow_up(self, values: "pd.Series[Any]") -> bool:
        """Whether the column is one of the times in another unit, or is bounded by one."""
        if not is_duration(values):
            return False
        own = values.to_numpy()
        pairs = (_both_known(own, time) for time in self.times.values())
        return any(
            _often_equal(a, b) or _never_above(a, b) or _never_above(b, a) or _same_order(a, b)
            for a, b in pairs
            if len(a) > FEW_VALUES
        )

    def filled_by(self, values: "pd.Series[Any]") -> str | None:
        """Returns the outcome that decides who has a value, as death does for its cause."""
        filled = np.where(values.notna(), 1.0, 0.0)
        if filled.mean() > 0.95:
            return None
        for name, time in self.times.items():  # Only survivors have a value at one year.
            own, theirs = _both_known(filled, time)
            if _lower_in(theirs, own == 0, NEAR_COPY):
                return name
        for name, state in self.states.items():
            own, theirs = _both_known(filled, state)
            if any(_never_together(*cell) for cell in product(_sides(own), _sides(theirs))):
                return name
        return None

    def nested_in(self, values: "pd.Series[Any]") -> str | None:
        """Returns the outcome that the column recodes, or that one of its values rules out."""
        if (levels := values.nunique()) > FEW_VALUES:
            return None
        for name, state in self.states.items():
            own, theirs = _both_known(_codes(values), state)
            restates = len(set(zip(own, theirs, strict=True))) == len(set(own))
            cells = product(_sides(own), _sides(theirs))
            if (levels == 2 or restates) and any(_never_together(*cell) for cell in cells):
                return name
        return None

    def copy_of(self, values: "pd.Series[Any]") -> str | None:
        """Returns the outcome that the column predicts almost without error."""
        numbers = values.dtype == float
        own = values.to_numpy() if numbers else _codes(values)
        area = NEAR_COPY if values.nunique() > 2 else NEAR_COPY_OF_FLAG
        for name, state in self.states.items():
            a, theirs = _both_known(own, state)
            for side in (theirs == code for code in np.unique(theirs)):
                # Categories have no order but that of their shares of the outcome.
                score = a if numbers else pd.Series(side).groupby(a).transform("mean").to_numpy()
                if any(_lower_in(score, group, area) for group in (side, ~side)):
                    return name
        times = self.times.items() if numbers else ()
        return next((name for name, time in times if abs(spearman(own, time)) >= SAME_RANKS), None)

    def event_of(self, values: "pd.Series[Any]") -> str | None:
        """Returns the time that is much shorter for one value of this two-valued column."""
        for name, time in self.times.items() if values.nunique() == 2 else ():
            own, theirs = _both_known(_codes(values), time)
            if any(_lower_in(theirs, own == code, MUCH_SHORTER) for code in (0, 1)):
                return name
        return None


def spearman(a: Floats, b: Floats) -> float:
    """Spearman's correlation, or 0 where there are too few values to tell."""
    a, b = _both_known(a, b)
    if len(a) < 20 or min(len(np.unique(a)), len(np.unique(b))) < 5:
        return 0
    return float(np.corrcoef(_ranks(a), _ranks(b))[0, 1])


def may_be_time_to(event: "pd.Series[Any]", values: "pd.Series[Any]") -> bool:
    """Whether `values` could be the time to `event`: they are shorter where the event is 1."""
    if not (is_duration(values) and event.dtype == float):
        return False
    own, theirs = _both_known(values.to_numpy(), event.to_numpy())
    return _lower_in(own, theirs == 1, SHORTER)


def is_duration(values: "pd.Series[Any]") -> bool:
    """Whether the column could be a duration: many different numbers, none of them negative."""
    return bool(values.dtype == float and values.nunique() > FEW_VALUES and values.min() >= 0)


def _ranks(values: Floats) -> Floats:
    return np.asarray(pd.Series(values).rank(), float)


def _lower_in(values: Floats, group: Bools, area: float) -> bool:
    """Whether `group` has lower values, with an AUC of at least `area` and beyond chance."""
    inside, outside = int(group.sum()), int((~group).sum())
    if min(inside, outside) < max(5, len(group) / 20):
        return False
    found = (_ranks(values)[~group].mean() - (outside + 1) / 2) / inside
    z = (found - 0.5) * np.sqrt(12 * inside * outside / (len(group) + 1))
    return bool(found >= area and log_ndtr(-z) < CHANCE)


def _codes(values: "pd.Series[Any]") -> Floats:
    codes = pd.factorize(values)[0]
    return np.where(codes < 0, np.nan, codes)


def _both_known(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    known = ~np.isnan(a + b)
    return a[known], b[known]


def _sides(codes: Floats) -> Iterator[Bools]:
    for code in np.unique(codes):
        yield codes == code
        yield codes != code


def _never_together(a: Bools, b: Bools) -> bool:
    """Whether nobody is in both groups, beyond chance by the hypergeometric distribution."""
    if (a & b).any():
        return False
    rows, drawn, others = len(a), int(a.sum()), int((~b).sum())
    ways = lgamma(others + 1) - lgamma(others - drawn + 1)
    return ways - (lgamma(rows + 1) - lgamma(rows - drawn + 1)) < CHANCE


def _often_equal(a: Floats, b: Floats) -> bool:
    """Whether two times are often equal in some unit, as in patients with neither event."""
    a, b = _both_known(a, b)
    scaled, ordered = np.outer(UNIT_RATIOS, a), np.sort(b)
    low, high = 0.98 * scaled, 1.02 * scaled
    equal = ((low < b) & (b < high)).sum(axis=1)
    near = np.searchsorted(ordered, high) - np.searchsorted(ordered, low)
    by_chance = near.sum(axis=1) / max(len(b), 1)
    return bool((equal >= np.maximum(len(b) / 5, 8 + 3 * by_chance)).any())


def _never_above(a: Floats, b: Floats) -> bool:
    """Whether `a` never exceeds `b`, beyond chance. A relapse never follows the last visit."""
    if (a > b).any():
        return False
    # From the largest down, each value of `a` has these partners left that are no smaller.
    taken = np.arange(len(a))
    fitting = len(b) - np.searchsorted(np.sort(b), np.sort(a)[::-1]) - taken
    return bool(np.log(fitting / (len(a) - taken)).sum() < 2 * CHANCE)


def _same_order(a: Floats, b: Floats) -> bool:
    """Whether `b` orders the patients as `a` does, like a rounded or log-transformed copy."""
    return len(set(a)) > FEW_VALUES and bool((np.diff(a[np.lexsort((a, b))]) >= 0).all())
