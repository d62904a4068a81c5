"""Reads numbers in the notations of different countries, and refuses to guess between them."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from signatura.arrays import Floats
from signatura.text import DASHES, is_missing

# Not `normalise`, which would turn 10² into 102.
NARROW = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | DASHES
SPACES = dict.fromkeys(map(ord, "\u00a0\u2009\u202f'’"), " ")
UNGROUPED = re.compile(r"[+-]?(?=[.,]?\d)\d*(?P<mark>[.,])?\d*([eE][+-]?\d+)?")
GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<group>[., ])\d{3}((?P=group)\d{3})*((?!(?P=group))(?P<mark>[.,])\d+)?"
)
EITHER = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,])\d{3}")
NUMERIC = dict.fromkeys(map(ord, "0123456789eE+-.,"))


@dataclass(frozen=True)
class Notation:
    """What decides whether `1,234` has a decimal mark, when its own column does not show it."""

    typed: bool = False
    sheet_mark: str | None = None
    declared_mark: str | None = None
    sheet_group: str | None = None


def usual_marks(rows: Iterable[Sequence[str]]) -> tuple[str | None, str | None]:
    """Returns a sheet's decimal mark and its thousands separator, each None if it is unclear.

    Only cells that can be read in one way count. The decimal mark is that of most of them. The
    separator must stand between thousands in some of them, and before decimals in none.
    """
    text = "\n".join("\n".join(row) for row in rows)
    if "," not in text:
        return "." if re.search(with_sure_mark(".", ","), text) else None, None
    points, commas = (len(re.findall(with_sure_mark(*marks), text)) for marks in (".,", ",."))
    if points == commas:
        return None, None
    mark, group = ".," if points > commas else ",."
    grouped = with_sure_group(mark, group)
    return mark, group if not min(points, commas) and re.search(grouped, text) else None


def with_sure_group(mark: str, group: str) -> str:
    """The pattern of a line whose number leaves no doubt about its mark between thousands."""
    return rf"(?m)^-?[1-9]\d{{0,2}}[{group}]\d{{3}}([{group}]\d{{3}}|[{mark}]\d+)+$"


def with_sure_mark(mark: str, group: str) -> str:
    """The pattern of a line whose number leaves no doubt about its decimal mark."""
    either = rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}$"
    return rf"(?m)^-?(?!{either})\d+(?:[{group}]\d{{3}})*[{mark}]\d+$"


def plain_numbers(cells: Sequence[str], notation: Notation) -> Floats | None:
    """Reads a column fast if each cell is missing or in the sheet's notation, or returns None."""
    text = "\n".join(cells)
    for mark in ".,":
        if mark in text and (
            mark != notation.sheet_mark or notation.declared_mark not in (None, mark)
        ):
            return None
    if text.count("\n") >= len(cells):
        return None
    lines = np.array(text.replace(",", ".").split("\n"), dtype=object)
    rests = text.translate(NUMERIC).split("\n")
    words = {"", "-", "."} | set(compress(lines, rests))
    if not all(map(is_missing, words)):
        return None
    lines[[line in words for line in lines]] = "nan"
    try:
        numbers = lines.astype(np.float64)
    except ValueError:
        return None
    return None if np.isinf(numbers).any() else numbers


@dataclass(frozen=True)
class Numbers:
    values: dict[str, float]
    ambiguous: set[str]
    stray_commas: list[str]
    """The texts read with a decimal comma, though their column or sheet has decimal points."""


def read_numbers(texts: Collection[str], notation: Notation) -> Numbers:
    """Reads those of a column's distinct texts that are numbers."""
    sure: dict[str, re.Match[str]] = {}
    either: dict[str, re.Match[str]] = {}
    for text in texts:
        narrow = text.translate(NARROW | SPACES) if not text.isascii() or "'" in text else text
        if found := EITHER.fullmatch(narrow):
            either[text] = found
        elif found := GROUPED.fullmatch(narrow) or UNGROUPED.fullmatch(narrow):
            sure[text] = found
    marks = {found["mark"] for found in sure.values()} - {None}
    groups = {found.groupdict().get("group") for found in sure.values()}
    values = {text: _value(found[0], found["mark"]) for text, found in sure.items()}
    # 1.250 beside a bare 230 is more likely thousands than a fixed number of decimals.
    padded = bool(sure) and any(text.endswith("0") for text in either)
    for text, found in either.items():
        decimal = _is_decimal(found["mark"], marks, groups, notation, None if padded else ".")
        if decimal is not None:
            values[text] = _value(found[0], found["mark"] if decimal else None)
    finite = {text: value for text, value in values.items() if math.isfinite(value)}
    pointed = "." in marks or notation.sheet_mark == "."
    strays = [text for text, found in sure.items() if pointed and found["mark"] == ","]
    return Numbers(finite, set(either) - set(values), strays)


def _value(text: str, mark: str | None) -> float:
    digits = "".join(letter for letter in text if letter == mark or letter not in "., ")
    return float(digits.replace(",", "."))


def _is_decimal(
    mark: str, marks: set[str], groups: set[str | None], notation: Notation, usual: str | None
) -> bool | None:
    """Whether the mark in `1,234` is a decimal mark, or None if nothing decides it."""
    if marks == {mark} or (notation.typed and mark == "."):
        return True
    if mark in groups:
        return False
    if notation.declared_mark == mark:
        return True
    if notation.declared_mark:
        return None if notation.sheet_mark == mark else False
    if mark == notation.sheet_group:
        return False
    return True if not marks and mark == (notation.sheet_mark or usual) else None
