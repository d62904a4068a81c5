"""Reads categories, and applies a variable's `map`, `missing`, `levels` and `split`."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from signatura.cohort.digests import Lookup
from signatura.cohort.parsed import REMEDY, ParsedColumn
from signatura.problems import Problem, listing
from signatura.study.cohort import ColumnType, VariableSpec
from signatura.text import PLAIN_NUMBER, is_missing, meaning, natural_order, normalise


def recode(cells: Sequence[str], variable: VariableSpec) -> Sequence[str]:
    """Returns the cells with the variable's `missing` and `map` applied."""
    changes = variable.map | dict.fromkeys(variable.missing, "")
    if not changes:
        return cells
    changed = _lookup(changes, set(cells))
    return [changed.get(cell, cell) for cell in cells]


def _lookup(table: dict[str, str], texts: set[str]) -> dict[str, str]:
    lookup = Lookup(table)
    return {text: value for text in texts if (value := lookup.get(text)) is not None}


def read_categories(
    cells: Sequence[str], variable: VariableSpec, as_type: ColumnType
) -> ParsedColumn:
    parts = {cell: _parts(cell, variable) for cell in set(cells)}
    texts = {part for each in parts.values() for part in each}
    named = [*variable.map.values(), *filter(None, [variable.reference]), *variable.levels]
    labels = _lookup({level: level for level in variable.levels or named if level}, texts)
    free = {
        text: meaning(text) if PLAIN_NUMBER.fullmatch(normalise(text)) else " ".join(text.split())
        for text in sorted(texts - set(labels))
        if not is_missing(text) or (as_type == "signs" and normalise(text) == "-")
    }
    odd = {}
    if variable.levels:
        problem = Problem(
            f"not one of the levels {listing(variable.levels, 12)}.", f"{REMEDY} or `levels`."
        )
        odd = {cell: problem for cell, each in parts.items() if free.keys() & set(each)}
    else:
        # Of several spellings, the commonest is shown.
        uses = Counter(part for cell in cells for part in parts[cell])
        shown = {normalise(free[text]): free[text] for text in sorted(free, key=uses.__getitem__)}
        labels |= {text: shown[normalise(label)] for text, label in free.items()}
    levels = list(variable.levels) or sorted(set(labels.values()), key=natural_order)
    if variable.split:
        held = {
            cell: tuple(sorted({labels[p] for p in each if p in labels}, key=normalise)) or None
            for cell, each in parts.items()
        }
        several = np.fromiter((held[cell] for cell in cells), dtype=object, count=len(cells))
        return ParsedColumn(
            as_type, "several", several, f"several values, cut at '{variable.split}'", odd
        )
    values = pd.Categorical([labels.get(cell) for cell in cells], levels, ordered=variable.ordered)
    if variable.ordered:
        return ParsedColumn(as_type, "ordinal", values, f"ordered: {' < '.join(levels)}", odd)
    alike = {} if variable.levels else _look_alikes(labels)
    return ParsedColumn(as_type, "category", values, "categories", odd, alike)


def _look_alikes(labels: dict[str, str]) -> dict[str, str]:
    """Returns a warning for each level that equals a shorter one but for punctuation or an s."""
    shortest: dict[str, str] = {}
    alike = {}
    for text, label in sorted(labels.items(), key=lambda pair: len(pair[1])):
        letters = re.sub(
            r"(?<=[a-z])[ .,_-]+(?=[a-z])|[.,;]$|(?<=[a-z]{4})s$", "", normalise(label)
        )
        if (other := shortest.setdefault(letters, label)) != label:
            alike[text] = f"read as another level than '{other}'. If it is the same, use `map`."
    return alike


def _parts(cell: str, variable: VariableSpec) -> Sequence[str]:
    if not variable.split or is_missing(cell):
        return [cell]
    wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in variable.split)
    parts = cell.replace(wide, variable.split).split(variable.split)
    return recode([part.strip() for part in parts], variable) if len(parts) > 1 else parts
