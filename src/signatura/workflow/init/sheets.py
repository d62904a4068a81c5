"""Reads the sheets that a study starts from, and finds the column that names their rows."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from signatura.cohort.cohort import Cohort
from signatura.cohort.grids import read_grids
from signatura.cohort.load import load_cohort
from signatura.cohort.names import words
from signatura.cohort.sheets import read_sheet
from signatura.problems import Findings, InputError, listing
from signatura.study.cohort import CohortSpec
from signatura.text import Headers
from signatura.workflow.init.vocabulary import ID, ROW_NUMBER, is_time


def with_tab(sheet: Path, encoding: str | None = None) -> Path:
    """Returns the sheet's path, naming the tab with the most rows if it has several."""
    grids = read_grids(sheet, encoding)
    return sheet.with_name(max(grids, key=lambda g: len(g.rows)).name) if len(grids) > 1 else sheet


def read_cohort(sheets: Sequence[Path], encoding: str | None) -> Cohort:
    """Reads the sheets, and joins them on the column that looks most like an ID."""
    first, *others = (read_sheet(sheet, encoding=encoding, findings=Findings()) for sheet in sheets)
    shared = [
        name for name in first.columns if all(Headers(each.columns).named(name) for each in others)
    ]

    if others:  # Each sheet numbers its rows in its own order.
        shared = [name for name in shared if not ROW_NUMBER.fullmatch(words(name))]

    def preference(name: str) -> tuple[bool, bool]:
        distinct = first[name].nunique()
        named = bool(ID.search(words(name))) and distinct > len(first) / 10
        return named, distinct == len(first)

    candidates = (name for name in shared if may_identify(first[name]) and not is_time(name))
    key = max(candidates, key=preference, default=None)
    if key is None or not any(preference(key)):
        raise InputError(
            f"{listing(sheet.name for sheet in sheets)}: no column identifies the rows. Give each "
            "sheet a column `ID`."
        )
    paths = tuple(str(sheet.absolute()) for sheet in sheets)
    spec = CohortSpec(sheet=paths, id=key, encoding=encoding)
    return load_cohort(spec, {}, Path(), Findings())


def may_identify(cells: "pd.Series[str]") -> bool:
    """Whether the cells could be IDs. Numbers with decimals are measurements."""
    decimals = cells.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?").any()
    return bool(len(cells) and not decimals)
