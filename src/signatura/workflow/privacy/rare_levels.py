"""Gives stand-in names, such as `rare value 1`, to rare levels before anything is fitted.

Features take these names, and so does the cohort that the results are computed from. So no table,
figure or sentence can show a rare text.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from signatura.arrays import Ints
from signatura.cohort.cohort import Cohort
from signatura.cohort.digests import Lookup
from signatura.cohort.rare import Holders, shown_names
from signatura.model.columns import SheetColumns
from signatura.model.model import Model
from signatura.parts import parts_within
from signatura.text import normalise


class StandInNames:
    """The stand-in names of rare levels. A level keeps its first one in every cohort."""

    def __init__(self) -> None:
        self._known: defaultdict[str, dict[str, str]] = defaultdict(dict)

    @classmethod
    def of(cls, model: Model) -> Self:
        """Returns the stand-in names that a locked model has already given."""
        stand_ins = cls()
        for columns in parts_within(model, SheetColumns):
            for name, factor in columns.factors.items():
                stand_ins._known[normalise(name)] |= factor.names
        return stand_ins

    def applied_to(self, cohort: Cohort, trained: Ints | None = None) -> Cohort:
        """Returns the cohort with a stand-in name for each rare level.

        The levels of the `trained` rows get their names from those rows alone, so that no test
        patient shapes the model.
        """
        columns, all_rows = dict(cohort.columns), np.arange(len(cohort.ids))
        for name, column in cohort.columns.items():
            if column.kind not in ("category", "several"):
                continue
            known, cells = self._known[normalise(name)], cohort.levels(name)
            declared = cohort.variable(name).levels
            for rows in [all_rows] if trained is None else [trained, all_rows]:
                levels = {level for row in rows for level in cells[row]}
                holders = Holders(((cohort.patients[row], cells[row]) for row in rows), declared)
                names = shown_names(levels, holders, known)
                known |= names
            hidden = {level: shown for level, shown in names.items() if shown != level}
            columns[name] = replace(column, hidden=hidden)
        return replace(cohort, columns=columns)


def redact_cohort(cohort: Cohort) -> Cohort:
    """Returns a copy of the cohort in which each rare level's name replaces its text."""
    table, columns = cohort.table.copy(deep=False), dict(cohort.columns)
    for name, column in cohort.columns.items():
        if not column.hidden:
            continue
        cells = [tuple(map(column.shown, cell)) for cell in cohort.levels(name)]
        if column.kind == "several":
            table[name] = pd.Series([cell or None for cell in cells], dtype=object)
        else:
            levels = sorted(table[name].cat.categories, key=column.hidden.__contains__)
            shown = list(dict.fromkeys(map(column.shown, levels)))
            table[name] = pd.Categorical([cell[0] if cell else None for cell in cells], shown)
        reference = column.reference and (
            Lookup(column.hidden).get(column.reference) or column.reference
        )
        columns[name] = replace(column, reference=reference)
    return replace(cohort, table=table, columns=columns)
