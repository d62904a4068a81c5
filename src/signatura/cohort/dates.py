"""Reads dates. The order of day and month comes from a whole column, never from one cell."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from signatura.cohort.text import fold

ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
ORDERS = tuple(ORDER_WORDS)
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
BETWEEN = r"(?:[-/., 年月]+|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d))"
CLOCK = r"(?:[ t:]\d\d?:\d\d[\d:.]* ?(?:[ap]m|z|[+-]\d\d:?\d\d)?)?"
DATE = re.compile(rf"{PART}{BETWEEN}{PART}{BETWEEN}{PART}[日.]?{CLOCK}")
EXCEL_EPOCH = date(1899, 12, 30)


def readings(text: str, *, numbers: bool = False) -> dict[str, date]:
    """The date that `text` is under each order that fits it. The time of day is dropped.

    With `numbers`, 20210304 and Excel's count of days (1927 to 2064) are dates too.
    """
    folded = fold(text)
    if numbers and re.fullmatch(r"[1-5]\d{4}(\.\d+)?", folded):
        return dict.fromkeys(ORDERS, EXCEL_EPOCH + timedelta(int(folded[:5])))
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", folded) if numbers else None
    if not (found := compact or DATE.fullmatch(folded)):
        return {}
    fitting = {
        order: day
        for order in ORDERS
        if (day := _date(dict(zip(order, found.groups(), strict=True))))
    }
    if found[2].isalpha() and "dmy" in fitting:  # Excel's own 04-Mar-21
        return dict.fromkeys(ORDERS, fitting["dmy"])
    if fitting and (len(found[1]) == 4 or found[1].isalpha() or found[2].isalpha()):
        return dict.fromkeys(ORDERS, next(iter(fitting.values())))
    return fitting


def _date(parts: dict[str, str]) -> date | None:
    if len(parts["y"]) not in (2, 4) or len(parts["d"]) > 2:
        return None
    try:
        year = int(parts["y"])
        if len(parts["y"]) == 2:
            year += 2000 if year <= date.today().year % 100 + 1 else 1900
        day = date(year, MONTH_NUMBERS.get(parts["m"]) or int(parts["m"]), int(parts["d"]))
    except ValueError:
        return None
    return day if 1850 < year < 2200 else None


def best_orders(dates: Iterable[dict[str, date]]) -> list[str]:
    """The orders that fit the most of these readings."""
    counts = dict.fromkeys(ORDERS, 0)
    for fitting in dates:
        for order in fitting:
            counts[order] += 1
    return [order for order in ORDERS if counts[order] == max(counts.values())]
