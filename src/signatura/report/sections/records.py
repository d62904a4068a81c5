"""What the steps of a fit recorded. A new named table needs a function and a line in `SHOWN`."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pandas as pd

from signatura.report import words
from signatura.report.figures.features import penalty
from signatura.report.outline import Block, Figure, Table
from signatura.report.subject import Subject, records

_MOST_ROWS = 30


def _penalty(subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    validation = tables["penalty_validation"]
    chosen = next(records(validation[validation["chosen"]]))
    return Figure(
        f"Penalty {of}",
        f"The dashed line is the chosen λ of {words.significant(chosen.penalty)}, which keeps "
        f"{words.count(chosen.features, 'feature')}. Dotted: the least loss, or one standard "
        "error from it. Bars are standard errors.",
        partial(penalty, validation, tables["penalty_path"]),
    )


def _screen(step: str, subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    table = tables[step].sort_values("p")
    rows = [
        [subject.feature_label(row.variable), words.p_value(row.p), "yes" if row.kept else "no"]
        for row in records(table.head(_MOST_ROWS))
    ]
    notes = ["These p-values served to select, and test nothing."]
    notes += [f"The workbook has all {len(table):,}."] * (len(table) > _MOST_ROWS)
    title = f"{words.capital(step)} selection {of}"
    return Table(title, ["Variable", "p", "Kept"], rows, notes, table, folded=True)


SHOWN: dict[str, Callable[[Subject, str, Mapping[str, pd.DataFrame]], Block]] = {
    "univariable": partial(_screen, "univariable"),
    "multivariable": partial(_screen, "multivariable"),
    "penalty_path": _penalty,
}


def recorded(subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Iterator[Block]:
    """In the order of the steps. `of` ends a title, as in `of radiomics for pfs`."""
    return (SHOWN[name](subject, of, tables) for name in tables if name in SHOWN)
