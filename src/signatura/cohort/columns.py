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
from signatura.cohort.parsed import REMEDY, ParsedColumn
from signatura.problems import Problem
from signatura.study.cohort import VariableSpec
from signatura.text import BROKEN, YES_NO, is_missing, normalise, stage_of

SIGN = re.compile(r"\(?\d?\++\)?")
GRADE = re.compile(r"\d ?([a-d]\d?|\+)")
ALMOST_NUMBER = re.compile(r"[<>≤≥~=约( ]*-?\d[\d.,]*\D{0,12}\d?")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
NO_VALUE = re.compile(r"#{4,}|=.*\b[A-Z]{1,3}\$?\d+\b.*")
NOT_A_NUMBER = Problem("not a number.", f"{REMEDY}, or set `type: category`.")
NOT_A_PERCENTAGE = Problem("not a percentage such as 45%.", f"{REMEDY}.")
EITHER_MARK = Problem(
    "either a decimal or thousands.",
    "Set `decimal` in the cohort to ',' or '.', or write the numbers without a thousands "
    "separator.",
)
YES_AND_NO = "yes and no, read as 1 and 0"
STRAY_COMMA = "read with a decimal comma, though other cells have a point."
NOT_SAVED = "a formula, or the #### of a narrow column, in place of its value. Export it again."
BROKEN_FORMULA = "the error of a broken formula, read as missing. Correct the formula."
TURNED_INTO_DATE = "a date among categories. Excel turns a value such as 3-4 into one. Check it."


def read_column(
    cells: Sequence[str],
    variable: VariableSpec,
    notation: Notation,
    date_orders: Callable[[], list[str]],
    epoch: date,
) -> ParsedColumn:
    """Reads recoded cells as the variable's type, or as the type that the cells suggest.

    `date_orders` gives the orders of day and month that the study or the other columns allow, and
    `epoch` is the day from which the sheet counts dates.
    """
    texts = set(cells)
    lost = dict.fromkeys(filter(NO_VALUE.fullmatch, texts), NOT_SAVED)
    kept = ["" if cell in lost else cell for cell in cells] if lost else cells
    parsed = _read(kept, variable, notation, date_orders, epoch)
    doubtful = {
        t: BROKEN_FORMULA for t in texts if t[:1] in "#E" and BROKEN.fullmatch(normalise(t))
    }
    if parsed.kind == "category" and not (variable.type or variable.levels):
        doubtful |= dict.fromkeys(filter(ISO_DATE.fullmatch, texts), TURNED_INTO_DATE)
    return replace(parsed, odd={**parsed.odd, **lost}, doubtful={**parsed.doubtful, **doubtful})


def _read(
    cells: Sequence[str],
    variable: VariableSpec,
    notation: Notation,
    date_orders: Callable[[], list[str]],
    epoch: date,
) -> ParsedColumn:
    wanted = variable.type or ("category" if variable.names_levels else None)
    if (
        wanted in (None, "number", "quantity")
        and (plain := plain_numbers(cells, notation)) is not None
    ):
        return ParsedColumn("number", "number", plain, "numbers")
    counts = Counter(cells)
    counts = Counter({text: n for text, n in counts.items() if not is_missing(text)})
    if wanted == "date" or (wanted is None and _most(counts, set(filter(dates.readings, counts)))):
        return dates.read_dates(cells, counts, date_orders, epoch)
    if wanted not in ("category", "signs"):
        numbers = read_numbers(counts, notation)
        percents = [text for text in counts if text.endswith(("%", "％"))]
        if wanted == "percent" or (wanted is None and 0 < len(percents) == len(counts)):
            parsed = _percents(cells, counts, notation)
            if wanted or len(parsed.odd) < len(counts) / 2:
                return parsed
        elif wanted or _looks_numeric(counts, numbers):
            return _numbers(cells, counts, numbers, with_words=wanted != "quantity")
    signs = wanted == "signs" or any(SIGN.fullmatch(normalise(text)) for text in counts)
    return read_categories(cells, variable, "signs" if signs else "category")


def _most(counts: Counter[str], texts: set[str]) -> bool:
    """Whether these are most of the cells, or most of the distinct texts."""
    return 2 * sum(counts[text] for text in texts) > counts.total() or 2 * len(texts) > len(counts)


def _answers(texts: set[str], numbers: set[float]) -> dict[str, float]:
    """Returns yes and no among `texts` as 1 and 0, unless the column has other `numbers`."""
    answers = {text: float(YES_NO[normalise(text)]) for text in texts if normalise(text) in YES_NO}
    return answers if numbers <= {0, 1} else {}


def _stages(texts: set[str], numbers: set[float]) -> dict[str, float]:
    """Returns the roman stages among `texts` as numbers, if the `numbers` could be stages too."""
    stages = {text: float(stage[0]) for text in texts if (stage := stage_of(text))}
    grades = all(GRADE.fullmatch(normalise(text)) for text in stages)
    return stages if numbers <= set(range(7)) and not grades else {}


def _stages_in_words(stages: dict[str, float]) -> str:
    lettered = any(letter for _, letter in filter(None, map(stage_of, stages)))
    words = f"roman stages, read as 1 to {max(4, *stages.values()):g}"
    return f"{words} (IIIA is 3)" if lettered else words


def _looks_numeric(counts: Counter[str], numbers: Numbers) -> bool:
    """Whether a column holds numbers, perhaps with a few errors. A grade like 4a is no error."""
    exact = set(numbers.values) | numbers.ambiguous
    others = set(counts) - exact
    plain = set(numbers.values.values())
    answers = _answers(others, plain)
    stages = {} if answers else _stages(others, plain)
    if others == set(answers or stages):
        return True
    if len(set(stages.values())) > 1:
        return _most(counts, exact | set(stages))
    small = plain <= set(range(10))
    if small and any(GRADE.fullmatch(normalise(text)) or SIGN.fullmatch(text) for text in others):
        return False
    almost = {text for text in others if ALMOST_NUMBER.fullmatch(normalise(text))}
    return (bool(exact) or len(almost) > 10) and _most(counts, exact | almost)


def _numbers(
    cells: Sequence[str], counts: Counter[str], numbers: Numbers, with_words: bool
) -> ParsedColumn:
    others = set(counts) - set(numbers.values)
    texts, plain = others if with_words else set(), set(numbers.values.values())
    answers = _answers(texts, plain)
    worded = answers or _stages(texts, plain)
    words = YES_AND_NO if answers else _stages_in_words(worded) if worded else "numbers"
    values = numbers.values | worded
    odd = {
        text: EITHER_MARK if text in numbers.ambiguous else NOT_A_NUMBER
        for text in others - set(worded)
    }
    doubtful = dict.fromkeys(numbers.stray_commas, STRAY_COMMA)
    read = np.array([values.get(cell, np.nan) for cell in cells])
    return ParsedColumn("number", "number", read, words, odd, doubtful, yes_no=bool(answers))


def _percents(cells: Sequence[str], counts: Counter[str], notation: Notation) -> ParsedColumn:
    """Reads 45% as 0.45, which is also what a workbook stores for it."""
    bare = {text: text.rstrip("%％").rstrip() for text in counts}
    numbers = read_numbers(set(bare.values()), notation).values
    values = {
        text: numbers[digits] / (1 if digits == text else 100)
        for text, digits in bare.items()
        if digits in numbers and (digits != text or (notation.typed and numbers[digits] <= 1))
    }
    odd = dict.fromkeys(set(counts) - set(values), NOT_A_PERCENTAGE)
    read = np.array([values.get(cell, np.nan) for cell in cells])
    return ParsedColumn("percent", "number", read, "percentages, read as fractions of 1", odd)
