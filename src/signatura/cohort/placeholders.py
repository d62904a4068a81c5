"""Finds dates that stand for "none" or "not known", as 2099-12-31 does for one who is alive."""

from collections.abc import Collection, Mapping
from datetime import date
from itertools import product

import numpy as np

from signatura.arrays import Floats

YEAR = 365.25
FEWEST_DATES = 5
MOST_STRAY_DATES = 3
EPOCHS = np.array(
    ["1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01", "1960-01-01", "1970-01-01"],
    dtype="datetime64[D]",
).astype(float)
"""The days that spreadsheets, SAS, Stata, R and databases print for a date of zero."""


def placeholder_dates(
    columns: Mapping[str, Floats], events: Collection[str]
) -> dict[str, dict[float, str]]:
    """Returns the doubtful days of each column, counted from 1970, with the reason for each."""
    stray, future = _stray(_distinct(columns)), future_dates(columns)
    found = {}
    for name, days in columns.items():
        heaps = _heaps(days).items()
        if name in events:
            shared = {day: f"is the day of the event for {n} patients" for day, n in heaps}
        else:  # Many may well be last seen on the day when the data were closed.
            shared = {day: f"{future[day]} for {n} patients" for day, n in heaps if day in future}
        found[name] = shared | stray
    return found


def future_dates(columns: Mapping[str, Floats]) -> dict[float, str]:
    """Returns the days in the future, unless most are: some databases shift all their dates."""
    distinct = _distinct(columns)
    future = distinct[distinct > (date.today() - date(1970, 1, 1)).days + 1]
    return dict.fromkeys(future if 2 * len(future) < len(distinct) else (), "lies in the future")


def _distinct(columns: Mapping[str, Floats]) -> Floats:
    days = np.concatenate(list(columns.values()))
    return np.unique(days[~np.isnan(days)])


def _stray(distinct: Floats) -> dict[float, str]:
    """Returns the few days at either end that lie far from all others."""
    ends = range(MOST_STRAY_DATES + 1)
    stray: set[float] = set()
    for early, late in product(ends, ends):
        before, rest, after = np.split(distinct, [early, max(early, len(distinct) - late)])
        if len(rest) >= FEWEST_DATES:
            far = max(10 * YEAR, np.ptp(rest))
            if early and rest[0] - before[-1] > (YEAR if before[-1] in EPOCHS else far):
                stray.update(before)
            if late and after[0] - rest[-1] > far:
                stray.update(after)
    return dict.fromkeys(stray, "lies far from all other dates")


def _heaps(days: Floats) -> dict[float, int]:
    """Returns the day that far more patients have than any other, if any, with their number."""
    distinct, counts = np.unique(days[~np.isnan(days)], return_counts=True)
    second, most = np.sort([1, 1, *counts])[-2:]
    return {distinct[counts.argmax()]: int(most)} if most > 3 * second else {}
