"""Reads one column's text as numbers, categories or dates."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from signatura.cohort import dates
from signatura.cohort.cohort import Kind
from signatura.cohort.numbers import Notation, Numbers, plain_numbers, read_numbers
from signatura.cohort.text import (
    PLAIN_NUMBER,
    YES_NO,
    fold,
    is_missing,
    meaning,
    natural_order,
    stage_of,
)
from signatura.problems import listing
from signatura.study.cohort import ColumnType, VariableSpec

Values: TypeAlias = "NDArray[Any] | pd.Categorical"

SIGN = re.compile(r"\(?\d?\++\)?")
GRADE = re.compile(r"\d ?([a-d]\d?|\+)")
ALMOST_NUMBER = re.compile(r"[<>≤≥~=约 ]*-?\d[\d.,]*\D{0,12}\d?")
MEND = "Correct it, or give it under the variable's `map` or `missing`"
NOT_A_NUMBER = f"not a number. {MEND}, or set `type: category`."
EITHER_MARK = (
    "either a decimal or thousands. Set `decimal` in the cohort to ',' or '.', or write "
    "the numbers without a thousands separator."
)
EITHER_ORDER = "day and month could be either way round. Set `date_order` to dmy, mdy or ymd."


@dataclass(frozen=True)
class Reading:
    type: ColumnType
    kind: Kind
    values: Values
    words: str
    odd: dict[str, str] = field(default_factory=dict)
    """What is wrong with each text that could not be read. Its value is missing."""
    doubtful: dict[str, str] = field(default_factory=dict)
    """Why a text that was read deserves a look."""


def recode(cells: Sequence[str], variable: VariableSpec) -> Sequence[str]:
    """The cells after the study's `missing` and `map`."""
    changes = variable.map | dict.fromkeys(variable.missing, "")
    if not changes:
        return cells
    changed = _lookup(changes, set(cells))
    return [changed.get(cell, cell) for cell in cells]


def _lookup(table: dict[str, str], texts: set[str]) -> dict[str, str]:
    """Each text's entry, by its spelling if possible and else by its meaning."""
    spelt = {fold(key): value for key, value in table.items()}
    meant = {meaning(key): value for key, value in table.items()}
    found = {text: spelt.get(fold(text), meant.get(meaning(text))) for text in texts}
    return {text: value for text, value in found.items() if value is not None}


def read_column(
    cells: Sequence[str],
    variable: VariableSpec,
    notation: Notation,
    date_orders: Callable[[], list[str]],
) -> Reading:
    """Read recoded cells as the variable's type, or as the type that the cells suggest.

    `date_orders` gives the orders of day and month that hold beyond this column.
    """
    wanted = variable.type or ("category" if variable.names_levels else None)
    if wanted in (None, "number") and (plain := plain_numbers(cells, notation)) is not None:
        return Reading("number", "number", plain, "numbers")
    counts = Counter(cells)
    counts = Counter({text: n for text, n in counts.items() if not is_missing(text)})
    if wanted == "date" or (wanted is None and _most(counts, set(filter(dates.readings, counts)))):
        return _dates(cells, counts, date_orders)
    if wanted not in ("category", "signs"):
        numbers = read_numbers(counts, notation)
        percents = [text for text in counts if text.endswith(("%", "％"))]
        if wanted == "percent" or (wanted is None and 0 < len(percents) == len(counts)):
            reading = _percents(cells, counts, notation)
            if wanted or len(reading.odd) < len(counts) / 2:
                return reading
        elif wanted or _looks_numeric(counts, numbers):
            return _numbers(cells, counts, numbers)
    signs = wanted == "signs" or any(SIGN.fullmatch(fold(text)) for text in counts)
    return _categories(cells, variable, "signs" if signs else "category")


def _most(counts: Counter[str], texts: set[str]) -> bool:
    """Whether these are most of the cells, or most of the distinct texts."""
    return 2 * sum(counts[text] for text in texts) > counts.total() or 2 * len(texts) > len(counts)


def _worded_numbers(texts: set[str], numbers: set[float]) -> tuple[dict[str, float], str]:
    """Yes and no, or stages, among `texts`, where the column's `numbers` allow them."""
    answers = {text: float(YES_NO[fold(text)]) for text in texts if fold(text) in YES_NO}
    if answers and numbers <= {0, 1}:
        return answers, "yes and no, read as 1 and 0"
    stages = {text: stage for text in texts if (stage := stage_of(text))}
    if numbers <= set(range(7)) and not all(GRADE.fullmatch(fold(text)) for text in stages):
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
    if small and any(GRADE.fullmatch(fold(text)) or SIGN.fullmatch(text) for text in others):
        return False
    almost = {text for text in others if ALMOST_NUMBER.fullmatch(fold(text))}
    return (bool(exact) or len(almost) > 10) and _most(counts, exact | almost)


def _numbers(cells: Sequence[str], counts: Counter[str], numbers: Numbers) -> Reading:
    others = set(counts) - set(numbers.values)
    worded, words = _worded_numbers(others, set(numbers.values.values()))
    values = numbers.values | worded
    odd = {
        text: EITHER_MARK if text in numbers.ambiguous else NOT_A_NUMBER
        for text in others - set(worded)
    }
    commas = [text for text in numbers.values if "," in text] if len(numbers.marks) > 1 else []
    doubtful = dict.fromkeys(commas, "read with a decimal comma, though other cells have a point.")
    read = np.array([values.get(cell, np.nan) for cell in cells])
    return Reading("number", "number", read, words, odd, doubtful)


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


def _dates(cells: Sequence[str], counts: Counter[str], beyond: Callable[[], list[str]]) -> Reading:
    found = {text: dates.readings(text, numbers=True) for text in counts}
    orders = dates.best_orders(found.values())
    if any(len(set(fitting.values())) > 1 for fitting in found.values()) and len(orders) > 1:
        orders = [order for order in beyond() if order in orders] or orders
    values, odd = {}, {}
    for text, fitting in found.items():
        days = {fitting.get(order) for order in orders}
        if not fitting:
            odd[text] = f"not a date such as 2021-03-31. {MEND}."
        elif days == {None} or (None in days and len(days) > 1):
            odd[text] = "day and month are the other way round in other rows. Correct the dates."
        elif len(days) > 1:
            odd[text] = EITHER_ORDER
        else:
            values[text] = days.pop()
    order = "".join(f", {dates.ORDER_WORDS[o]}" for o in orders) if len(orders) == 1 else ""
    read = np.array([values.get(cell) for cell in cells], dtype="datetime64[s]")
    return Reading("date", "date", read, f"dates{order}", odd)


def _categories(cells: Sequence[str], variable: VariableSpec, as_type: ColumnType) -> Reading:
    parts = {cell: _parts(cell, variable) for cell in set(cells)}
    texts = {part for each in parts.values() for part in each}
    named = [*variable.map.values(), *filter(None, [variable.reference]), *variable.levels]
    labels = _lookup({level: level for level in variable.levels or named if level}, texts)
    free = {
        text: meaning(text) if PLAIN_NUMBER.fullmatch(fold(text)) else " ".join(text.split())
        for text in sorted(texts - set(labels))
        if not is_missing(text) or (as_type == "signs" and fold(text) == "-")
    }
    odd = {}
    if variable.levels:
        problem = f"not one of the levels {listing(variable.levels, 12)}. {MEND} or `levels`."
        odd = {cell: problem for cell, each in parts.items() if free.keys() & set(each)}
    else:
        # Of several spellings, the commonest is shown.
        uses = Counter(part for cell in cells for part in parts[cell])
        shown = {fold(free[text]): free[text] for text in sorted(free, key=uses.__getitem__)}
        labels |= {text: shown[fold(label)] for text, label in free.items()}
    levels = list(variable.levels) or sorted(set(labels.values()), key=natural_order)
    if variable.split:
        held = {
            cell: tuple(sorted({labels[p] for p in each if p in labels}, key=fold)) or None
            for cell, each in parts.items()
        }
        several = np.fromiter((held[cell] for cell in cells), dtype=object, count=len(cells))
        return Reading(
            as_type, "several", several, f"several values, cut at '{variable.split}'", odd
        )
    values = pd.Categorical([labels.get(cell) for cell in cells], levels, ordered=variable.ordered)
    if variable.ordered:
        return Reading(as_type, "ordinal", values, f"ordered: {' < '.join(levels)}", odd)
    return Reading(as_type, "category", values, "categories", odd)


def _parts(cell: str, variable: VariableSpec) -> Sequence[str]:
    if not variable.split or is_missing(cell):
        return [cell]
    wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in variable.split)
    parts = cell.replace(wide, variable.split).split(variable.split)
    return recode([part.strip() for part in parts], variable) if len(parts) > 1 else parts
