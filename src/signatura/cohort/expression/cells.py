"""Converts a matrix's cells to numbers, a block at a time, and detects the decimal mark."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import compute

from signatura.arrays import Bools, Floats
from signatura.cohort.numbers import Notation, read_numbers
from signatura.text import is_missing

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"
_NOT_A_NUMBER = re.compile(r"none|#na|-?1\.#(ind|qnan)", re.IGNORECASE)
_OTHER = {".": ",", ",": "."}
_PART = 20_000  # cells
_LEAD = r"[1-9]\d{0,2}"


@dataclass(frozen=True)
class Marks:
    decimal: str = "."
    """The decimal mark, or "" if `1.250` could be a fraction or thousands."""
    groups: bool = False
    """Whether the other mark separates thousands."""


@dataclass(frozen=True)
class NumberBlock:
    numbers: Floats
    unread: Bools | None = None
    """Marks the cells that are neither a number nor missing. None if there is no such cell."""


def marks_of(blocks: Iterable[pa.StringArray], used: set[str]) -> Marks:
    """Detects the decimal mark among the marks `used`, from as few cells as possible."""
    seen: Counter[tuple[str, str]] = Counter()
    parts = (block[at : at + _PART] for block in blocks for at in range(0, len(block), _PART))
    for cells in map(compute.utf8_trim_whitespace, parts):
        for mark in used:
            for shape, pattern in _shapes(mark).items():
                matches = compute.match_substring_regex(cells, f"^-?({pattern})$")
                seen[mark, shape] += compute.sum(matches).as_py()
        for mark, other in _OTHER.items():
            if seen[other, "groups"]:
                return Marks(mark, groups=True)
            if other not in used and seen[mark, "decimal"] > seen[mark, "either"]:
                return Marks(mark)
        if "," not in used and seen[".", "either"] > _PART / 2 and not seen[".", "hundreds"]:
            return Marks(".")
    points, commas = (seen[mark, "decimal"] - seen[mark, "either"] for mark in ".,")
    if points or commas:
        return Marks("," if commas > points else ".")
    if seen[",", "either"] and not (seen[",", "whole"] or seen[".", "either"]):
        return Marks(",")
    # Beside 230, and with no 1.25 anywhere, 1.234 may be thousands.
    return Marks("" if 20 * seen[".", "hundreds"] > seen[".", "either"] else ".")


def _shapes(mark: str) -> dict[str, str]:
    this, other = f"[{mark}]", f"[{_OTHER[mark]}]"
    return {
        "decimal": rf"\d+{this}\d+([eE][+-]?\d+)?",
        "either": rf"{_LEAD}{this}\d{{3}}",
        "groups": rf"{_LEAD}{this}\d{{3}}(({this}\d{{3}})+|({this}\d{{3}})*{other}\d+)",
        "whole": _LEAD,
        "hundreds": r"[1-9]\d\d",
    }


def read_block(cells: pa.StringArray, width: int, marks: Marks) -> NumberBlock:
    texts = _with_decimal_points(cells, marks)
    try:
        return NumberBlock(_array(texts.cast(pa.float64()), width))
    except pa.ArrowInvalid:
        texts = compute.utf8_trim_whitespace(texts)
    is_number = compute.match_substring_regex(texts, _NUMBER)
    numbers = _array(compute.if_else(is_number, texts, None).cast(pa.float64()), width).copy()
    others = cells.filter(compute.invert(is_number)).dictionary_encode()
    words = [word.strip() for word in others.dictionary.to_pylist()]
    # Such as full-width digits, a typeset minus, or spaces between thousands.
    unusual = [word for word in words if not word.isascii() or " " in word or "'" in word]
    values = read_numbers(unusual, Notation(sheet_mark=marks.decimal or None)).values
    known = [w in values or is_missing(w) or bool(_NOT_A_NUMBER.fullmatch(w)) for w in words]
    places, codes = ~_array(is_number, width).astype(bool), others.indices.to_numpy()
    numbers[places] = np.array([values.get(word, np.nan) for word in words])[codes]
    unread = np.zeros_like(places)
    unread[places] = ~np.array(known, dtype=bool)[codes]
    return NumberBlock(numbers, unread if unread.any() else None)


def _with_decimal_points(cells: pa.StringArray, marks: Marks) -> pa.StringArray:
    """Rewrites the cells with a decimal point. Any other point is doubled, so that it fails."""
    if marks.groups:
        other, trimmed = _OTHER[marks.decimal], compute.utf8_trim_whitespace(cells)
        pattern = rf"^-?{_LEAD}([{other}]\d{{3}})+([{marks.decimal}]\d+)?$"
        grouped = compute.match_substring_regex(trimmed, pattern)
        cells = compute.if_else(grouped, compute.replace_substring(trimmed, other, ""), cells)
    if marks.decimal != ".":
        cells = compute.replace_substring(cells, ".", "..")
    return compute.replace_substring(cells, ",", ".") if marks.decimal == "," else cells


def _array(values: pa.Array, width: int) -> Floats:
    return np.asarray(values.to_numpy(zero_copy_only=False)).reshape(-1, width)
