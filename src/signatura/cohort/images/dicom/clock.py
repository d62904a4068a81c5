"""Times in seconds. A value up to `DAY` is a time of day, and a larger one includes its date."""

import re

import numpy as np

from signatura.arrays import Floats
from signatura.cohort.dates import readings
from signatura.cohort.images.body import supplied
from signatura.problems import InputError
from signatura.study.images import SuvFacts

DAY = 86400
_TIME = re.compile(
    r"(?:(.+?)(?:,? +|T))?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([AP]M)?"
)


def within_a_day(seconds: Floats | float) -> Floats:
    """Wraps a difference of times, in seconds, into the range from -12 to +12 hours."""
    return np.asarray((seconds + DAY / 2) % DAY - DAY / 2)


def on_day_of(dated: float, moment: float) -> float:
    """Gives a `moment` without a date the date that puts it within 12 hours of `dated`."""
    return dated + float(within_a_day(moment - dated)) if moment <= DAY < dated else moment


def supplied_time(facts: SuvFacts, key: str, scanned: float | None) -> float | None:
    """Returns the time that the user gave for `key`, or None. Midnight is `DAY`, never 0.

    Its date is read only if the time of the scan is given. That decides the order of day and month,
    as the two readings lie four weeks apart or more.
    """
    if (text := supplied(facts, key)) is None:
        return None
    if not (found := _TIME.fullmatch(text.strip().upper())):
        raise InputError(
            f"`{key}` is '{text}'. Write a time, such as 14:05 or 2024-01-28 14:05:30."
        )
    date, hours, minutes, seconds, half = found.groups()
    hour = int(hours) % 12 + 12 * (half == "PM") if half else int(hours)
    clock = 3600 * hour + 60 * int(minutes) + float(seconds or 0)
    if scanned is None or not date:
        return clock or DAY
    moments = {day.toordinal() * DAY + clock for day in readings(date, numbers=True).values()}
    if not moments or (len(moments) > 1 and scanned <= DAY):
        raise InputError(f"`{key}` is '{text}'. Write its date year first: 2024-01-28 14:05.")
    return min(moments, key=lambda moment: abs(moment - scanned))
