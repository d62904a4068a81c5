"""Reads dates. The order of day and month comes from a whole column, never from one cell."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, timedelta

import numpy as np

from signatura.cohort.parsed import REMEDY, ParsedColumn
from signatura.problems import Problem
from signatura.text import normalise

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
EITHER_ORDER = Problem(
    "the order of day, month and year is ambiguous.",
    "Set `date_order` in the cohort to dmy, mdy or ymd.",
)
SWAPPED = (
    "these stayed text while every other date has a day up to 12, so a spreadsheet has probably "
    "swapped day and month in the others. Enter the dates again as 2021-03-31."
)


def read_dates(
    cells: Sequence[str], texts: Collection[str], beyond: Callable[[], list[str]], epoch: date
) -> ParsedColumn:
    """Reads a column of dates, whose distinct cells that are not missing are `texts`.

    `beyond` gives the orders of day and month that the study or the other columns allow.
    """
    found = {text: readings(text, numbers=True, epoch=epoch) for text in texts}
    orders = best_orders(found.values())
    unordered = {text for text, fitting in found.items() if _depends_on_order(fitting)}
    if unordered:
        orders = beyond() or orders
    values: dict[str, date] = {}
    odd: dict[str, str] = {}
    for text, fitting in found.items():
        days = {fitting.get(order) for order in orders}
        if not fitting:
            odd[text] = Problem("not a date such as 2021-03-31.", f"{REMEDY}.")
        elif None in days:
            odd[text] = "day and month are not in the order of the other dates. Correct it."
        elif len(days) > 1:
            odd[text] = EITHER_ORDER
        else:
            values[text] = fitting[orders[0]]
    if _half_converted(values, set(values) - unordered):
        odd |= dict.fromkeys(unordered, SWAPPED)
    order = f", {ORDER_WORDS[orders[0]]}" if len(orders) == 1 else ""
    read = np.array([values.get(cell) for cell in cells], dtype="datetime64[s]")
    return ParsedColumn("date", "date", read, f"dates{order}", odd)


def _half_converted(days: dict[str, date], converted: set[str]) -> bool:
    """Whether Excel has swapped day and month: it converts just the dates with a day up to 12."""
    early = {text for text, day in days.items() if day.day <= 12}
    return early == converted and min(len(early), len(days) - len(early)) > 3


def _depends_on_order(fitting: dict[str, date]) -> bool:
    return len({fitting.get(order) for order in ORDERS}) > 1


def readings(text: str, *, numbers: bool = False, epoch: date = EXCEL_EPOCH) -> dict[str, date]:
    """Returns the date that `text` is under each order that fits it, without the time of day.

    With `numbers`, 20210304 and a workbook's count of days since `epoch` are dates too.
    """
    plain = normalise(text)
    if numbers and re.fullmatch(r"[1-5]\d{4}(\.\d+)?", plain):
        return dict.fromkeys(ORDERS, epoch + timedelta(int(plain[:5])))
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", plain) if numbers else None
    if not (found := compact or DATE.fullmatch(plain)):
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
    """Returns the orders of day, month and year that fit the most dates."""
    counts = dict.fromkeys(ORDERS, 0)
    for fitting in dates:
        for order in fitting:
            counts[order] += 1
    return [order for order in ORDERS if counts[order] == max(counts.values())]
