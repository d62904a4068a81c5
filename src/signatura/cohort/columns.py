"""Decides whether a column holds numbers, categories or dates, and reads it so."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from signatura.cohort import dates
from signatura.cohort.categories import read_categories
from signatura.cohort.numbers import Notation, Numbers, plain_numbers, read_numbers
from signatura.cohort.reading import MEND, Reading
from signatura.cohort.text import BROKEN, YES_NO, is_missing, normalise, stage_of
from signatura.study.cohort import VariableSpec

SIGN = re.compile(r"\(?\d?\++\)?")
GRADE = re.compile(r"\d ?([a-d]\d?|\+)")
ALMOST_NUMBER = re.compile(r"[<>≤≥~=约( ]*-?\d[\d.,]*\D{0,12}\d?")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
NO_VALUE = re.compile(r"#{4,}|=.*\b[A-Z]{1,3}\$?\d+\b.*")
NOT_A_NUMBER = f"not a number. {MEND}, or set `type: category`."
EITHER_MARK = (
    "either a decimal or thousands. Set `decimal` in the cohort to ',' or '.', or write "
    "the numbers without a thousands separator."
)
YES_AND_NO = "yes and no, read as 1 and 0"
STRAY_COMMA = "read with a decimal comma, though other cells have a point."
NOT_SAVED = "a formula, or the #### of a narrow column, in place of its value. Export it again."
BROKEN_FORMULA = "the error of a broken formula, read as missing. Mend the formula."
TURNED_INTO_DATE = "a date among categories. Excel turns a value such as 3-4 into one. Check it."


def read_column(
    cells: Sequence[str],
    variable: VariableSpec,
    notation: Notation,
    date_orders: Callable[[], list[str]],
    epoch: date,
) -> Reading:
    """Read recoded cells as the variable's type, or as the type that the cells suggest.

    `date_orders` gives the orders of day and month that hold beyond this column, and `epoch` is
    the day from which its sheet counts dates.
    """
    texts = set(cells)
    lost = dict.fromkeys(filter(NO_VALUE.fullmatch, texts), NOT_SAVED)
    kept = ["" if cell in lost else cell for cell in cells] if lost else cells
    reading = _read(kept, variable, notation, date_orders, epoch)
    doubtful = {
        t: BROKEN_FORMULA for t in texts if t[:1] in "#E" and BROKEN.fullmatch(normalise(t))
    }
    if reading.kind == "category" and not (variable.type or variable.levels):
        doubtful |= dict.fromkeys(filter(ISO_DATE.fullmatch, texts), TURNED_INTO_DATE)
    return replace(reading, odd=reading.odd | lost, doubtful=reading.doubtful | doubtful)


def _read(
    cells: Sequence[str],
    variable: VariableSpec,
    notation: Notation,
    date_orders: Callable[[], list[str]],
    epoch: date,
) -> Reading:
    wanted = variable.type or ("category" if variable.names_levels else None)
    if (
        wanted in (None, "number", "quantity")
        and (plain := plain_numbers(cells, notation)) is not None
    ):
        return Reading("number", "number", plain, "numbers")
    counts = Counter(cells)
    counts = Counter({text: n for text, n in counts.items() if not is_missing(text)})
    if wanted == "date" or (wanted is None and _most(counts, set(filter(dates.readings, counts)))):
        return dates.read_dates(cells, counts, date_orders, epoch)
    if wanted not in ("category", "signs"):
        numbers = read_numbers(counts, notation)
        percents = [text for text in counts if text.endswith(("%", "％"))]
        if wanted == "percent" or (wanted is None and 0 < len(percents) == len(counts)):
            reading = _percents(cells, counts, notation)
            if wanted or len(reading.odd) < len(counts) / 2:
                return reading
        elif wanted or _looks_numeric(counts, numbers):
            return _numbers(cells, counts, numbers, with_words=wanted != "quantity")
    signs = wanted == "signs" or any(SIGN.fullmatch(normalise(text)) for text in counts)
    return read_categories(cells, variable, "signs" if signs else "category")


def _most(counts: Counter[str], texts: set[str]) -> bool:
    """Whether these are most of the cells, or most of the distinct texts."""
    return 2 * sum(counts[text] for text in texts) > counts.total() or 2 * len(texts) > len(counts)


def _worded_numbers(texts: set[str], numbers: set[float]) -> tuple[dict[str, float], str]:
    """Yes and no, or stages, among `texts`, where the column's `numbers` allow them."""
    answers = {text: float(YES_NO[normalise(text)]) for text in texts if normalise(text) in YES_NO}
    if answers and numbers <= {0, 1}:
        return answers, YES_AND_NO
    stages = {text: stage for text in texts if (stage := stage_of(text))}
    if numbers <= set(range(7)) and not all(GRADE.fullmatch(normalise(text)) for text in stages):
        top = max(4, *(number for number, _ in stages.values()))
        letters = " (IIIA is 3)" if any(letter for _, letter in stages.values()) else ""
        values = {text: float(number) for text, (number, _) in stages.items()}
        return values, f"roman stages, read as 1 to {top}{letters}"
    return {}, "numbers"


def _looks_numeric(counts: Counter[str], numbers: Numbers) -> bool:
    """A few odd cells never turn numbers into categories, but a grade such as 4a is not odd."""
    exact = set(numbers.values) | numbers.ambiguous
    others = set(counts) - exact
    worded, words = _worded_numbers(others, set(numbers.values.values()))
    if others == set(worded):
        return True
    if words.startswith("roman") and len(set(worded.values())) > 1:
        return _most(counts, exact | set(worded))
    small = set(numbers.values.values()) <= set(range(10))
    if small and any(GRADE.fullmatch(normalise(text)) or SIGN.fullmatch(text) for text in others):
        return False
    almost = {text for text in others if ALMOST_NUMBER.fullmatch(normalise(text))}
    return (bool(exact) or len(almost) > 10) and _most(counts, exact | almost)


def _numbers(
    cells: Sequence[str], counts: Counter[str], numbers: Numbers, with_words: bool
) -> Reading:
    others = set(counts) - set(numbers.values)
    worded, words = (
        _worded_numbers(others, set(numbers.values.values())) if with_words else ({}, "numbers")
    )
    values = numbers.values | worded
    odd = {
        text: EITHER_MARK if text in numbers.ambiguous else NOT_A_NUMBER
        for text in others - set(worded)
    }
    doubtful = dict.fromkeys(numbers.stray_commas, STRAY_COMMA)
    read = np.array([values.get(cell, np.nan) for cell in cells])
    return Reading("number", "number", read, words, odd, doubtful, yes_no=words == YES_AND_NO)


def _percents(cells: Sequence[str], counts: Counter[str], notation: Notation) -> Reading:
    """45% is 0.45, which is also what a workbook stores for it."""
    bare = {text: text.rstrip("%％").rstrip() for text in counts}
    numbers = read_numbers(set(bare.values()), notation).values
    values = {
        text: numbers[digits] / (1 if digits == text else 100)
        for text, digits in bare.items()
        if digits in numbers and (digits != text or (notation.typed and numbers[digits] <= 1))
    }
    odd = dict.fromkeys(set(counts) - set(values), f"not a percentage such as 45%. {MEND}.")
    read = np.array([values.get(cell, np.nan) for cell in cells])
    return Reading("percent", "number", read, "percentages, read as fractions of 1", odd)
