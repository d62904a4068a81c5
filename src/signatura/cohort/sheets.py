"""Finds the table in a file: its tab, its header, and where its rows end."""

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import Self

import pandas as pd

from signatura.cohort.dates import EXCEL_EPOCH
from signatura.cohort.files import encoding_doubt
from signatura.cohort.grids import TextGrid, read_grids
from signatura.cohort.headers import VALUE, Header, cell_at, filled, find_header, header_line
from signatura.cohort.layouts import SheetLayout
from signatura.cohort.numbers import usual_marks
from signatura.problems import Findings, InputError, listing, located
from signatura.text import is_missing, is_no_id, normalise

TOTAL = re.compile(
    r"(grand |sub-?)?totals?|\S+ total|(zwischen|gesamt)?summe|gesamt(ergebnis)?|итого|всего"
    r"|[合总總小][计計]|\S+ 汇总|mean|average|median|mittelwert|moyenne|平均[值数]?|均值|中位数"
)
# These may also be a patient's name or initials, so they count only at the end.
SUMMARY = re.compile(
    rf"{TOTAL.pattern}|sum|avg|sd|std|stdev|iqr|range|count|n ?= ?\d+|(min|max)(imum)?"
    r"|mean ?± ?sd|标准差|最[大小]值"
)
NOTE = re.compile(r"\W+|[#*†(].*|.*: .*|[注备].*:.*|\S+ \S+ .+|\d+ (rows|records|patients|cases)")
WORDS = re.compile(r"\D+|.*[^\W\d].* .*")


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, Sequence[str]]
    lines: Sequence[int]
    """The number that a spreadsheet shows beside each row."""
    typed: bool
    mark: str | None
    """The decimal mark that most of its numbers show."""
    clashes: dict[str, str] = field(default_factory=dict)
    """Why each column cannot be trusted. That is an error only if the study uses the column."""
    group: str | None = None
    """The thousands separator, if some of its numbers prove one."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The column that each alias (normalised) from a header of several rows stands for."""
    epoch: date = EXCEL_EPOCH
    """The day from which it counts a date that is stored as a number."""

    def take(self, rows: Sequence[int]) -> Self:
        if list(rows) == list(range(len(self.lines))):
            return self
        columns: dict[str, Sequence[str]] = {
            name: [cells[row] for row in rows] for name, cells in self.columns.items()
        }
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows])


def read_sheet(
    path: Path,
    *,
    key: Collection[str] = (),
    encoding: str | None = None,
    findings: Findings | None = None,
) -> pd.DataFrame:
    """Reads a CSV, TSV, gzipped CSV or workbook as trimmed text, with `""` for an empty cell.

    `book.xlsx#Tab` names a tab. `key` holds the names that one expected column may have, which help
    to find the header and the tab. Skipped rows and a guessed encoding are warnings in `findings`
    or, without those, Python warnings.
    """
    found = findings or Findings()
    sheet = find_sheet(read_grids(path, encoding), path.name, key, found)
    for clash in sheet.clashes.values():
        found.warn(clash)
    for message in () if findings else found.warnings:
        warnings.warn(message, stacklevel=2)
    return pd.DataFrame(sheet.columns, dtype=object)


def find_sheet(grids: list[TextGrid], file: str, key: Collection[str], findings: Findings) -> Sheet:
    keys = {normalise(name) for name in key}
    grid = _choose_tab([grid for grid in grids if grid.rows], file, keys, findings)
    header = find_header(grid, keys)
    if doubt := grid.guessed and encoding_doubt(
        grid.name, grid.guessed, chain(*grid.rows.values())
    ):
        if header.key_at is None and not all(map(str.isascii, keys)):
            raise InputError(f"No column '{listing(key)}' was found. {doubt}")
        findings.warn(doubt)
    if header.remarks:
        remarks = listing((f"{name}: '{text:.30}'" for name, text in header.remarks.items()), 12)
        findings.warn(f"{grid.name}: the header goes on with units or descriptions: {remarks}.")
    body = _body(grid, header, findings)
    _check_widths(grid.name, body, header.names, findings)
    _check_marked_rows(grid, body, header.key_at, findings)
    width = len(header.names)
    rows = [row[:width] + [""] * (width - len(row)) for row in body.values()]
    names = [name or f"column {number}" for number, name in enumerate(header.names, 1)]
    named, clashes = [], dict[str, str]()
    for column, cells in enumerate(map(list, zip(*rows, strict=True))):
        if header.names[column] or any(cells):
            named.append((names[column], cells))
        if problem := _distrusted(grid.layout, column, list(body), cells):
            clashes[names[column]] = located(problem, file=grid.name, column=names[column])
    mark, group = usual_marks(rows)
    aliases = {alias: names[column] for alias, column in header.aliases.items()}
    epoch = grid.layout.epoch
    sheet = Sheet(grid.name, {}, list(body), grid.typed, mark, clashes, group, aliases, epoch)
    return with_columns(sheet, named)


def with_columns(sheet: Sheet, named: Sequence[tuple[str, Sequence[str]]]) -> Sheet:
    """Returns the sheet with these columns. A second column of one name becomes `name (2)`."""
    columns: dict[str, Sequence[str]] = {}
    clashes = dict(sheet.clashes)
    for name, cells in named:
        unique, number = name, 1
        while unique in columns and columns[unique] != cells:
            number += 1
            unique = f"{name} ({number})"
            clashes[name] = f"{sheet.name} has two columns '{name}'. Rename one in the sheet."
        columns[unique] = cells
    return replace(sheet, columns=columns, clashes=clashes)


def _choose_tab(grids: list[TextGrid], file: str, keys: set[str], findings: Findings) -> TextGrid:
    if not grids:
        raise InputError(f"{file} is empty. Give a header, and one row for each case.")
    if len(grids) == 1:
        return grids[0]
    keyed = [
        grid for grid in grids if keys & set(map(normalise, grid.rows[header_line(grid, set())]))
    ]
    if len(keyed) != 1:
        names = listing(f"'{grid.name}'" for grid in keyed or grids)
        raise InputError(f"{file} has several tabs. Name one as the sheet: {names}.")
    findings.warn(
        f"{file} has several tabs. '{keyed[0].name}' was read, as the only one with the ID "
        "column. Give that as the sheet to say so."
    )
    return keyed[0]


def _body(grid: TextGrid, header: Header, findings: Findings) -> dict[int, list[str]]:
    """Returns the rows of cases, without repeated headers, lines of dashes, totals and notes."""
    formulas = grid.layout.uncalculated.get(header.key_at or 0, set())
    if unseen := sorted(line for line in formulas - grid.rows.keys() if line > header.lines[-1]):
        raise InputError(f"{grid.name}: {_never_calculated(unseen)}")
    repeats = [grid.rows[line] for line in header.lines]
    body = {
        line: row
        for line, row in grid.rows.items()
        if line > header.lines[-1] and row not in repeats and not _is_void(row, header.key_at)
    }
    skipped = sorted(
        {*_footer(body, header.key_at), *_subtotals(body, header.key_at), *_headings(body)}
    )
    if skipped and len(header.names) > 1:
        first = [f"row {line} ('{filled(body.pop(line))[0]:.40}')" for line in skipped]
        findings.warn(f"{grid.name}: skipped as totals or notes: {listing(first)}.")
    if not body:
        raise InputError(f"{grid.name} has no rows below its header. Give one row for each case.")
    return body


def _is_void(row: list[str], key_at: int | None) -> bool:
    """Whether a row has no ID and no value, like a line of dashes or of failed formulas."""
    return len(row) > 1 and is_no_id(cell_at(row, key_at or 0)) and all(map(is_missing, row))


def _check_widths(
    name: str, body: dict[int, list[str]], names: list[str], findings: Findings
) -> None:
    width = len(names)
    if long := [line for line, row in body.items() if any(row[width:])]:
        raise InputError(
            f"{name}: more cells than the header's {width} in row {listing(long)}. Put "
            "quotation marks around a value that holds the separator, give every column a name, "
            "or save the sheet as xlsx."
        )
    if short := [line for line, row in body.items() if len(row) < width and any(names[len(row) :])]:
        findings.warn(
            f"{name}: fewer cells than the header's {width} in row {listing(short)}. "
            "The last columns are read as empty there."
        )


def _check_marked_rows(
    grid: TextGrid, body: dict[int, list[str]], key_at: int | None, findings: Findings
) -> None:
    """Warns of hidden, struck and merged rows, which are not read as a spreadsheet shows them."""
    layout = grid.layout
    struck = {line for line, at in layout.struck if cell_at(body.get(line, []), at)}
    for state, lines in (("hidden or filtered out", layout.hidden), ("struck through", struck)):
        if found := sorted(lines & body.keys()):
            cases = (f"{line} ('{cell_at(body[line], key_at or 0):.20}')" for line in found)
            findings.warn(
                f"{grid.name}: what is {state} in row {listing(cases)} is read like the rest. To "
                "leave patients out, delete their rows or use `keep`."
            )
    if across := [
        line
        for (line, left), (_, right) in sorted(layout.merged.items())
        if right > left and not is_missing(cell_at(body.get(line, []), left))
    ]:
        findings.warn(
            f"{grid.name}: a cell is merged across columns in row {listing(across)}. It counts "
            "for the first of them, and the others are read as empty."
        )


def _never_calculated(lines: list[int]) -> str:
    return (
        f"the formulas in row {listing(lines)} were never calculated, or not since the last "
        "change. Open the file in Excel, press Ctrl+Alt+F9 (in LibreOffice, Ctrl+Shift+F9) and "
        "save it, or replace the formulas by their values."
    )


def _distrusted(layout: SheetLayout, column: int, lines: list[int], cells: list[str]) -> str | None:
    """Returns why a workbook's column does not hold what its user sees in it, or None."""
    if rows := sorted(layout.uncalculated.get(column, set()).intersection(lines)):
        return _never_calculated(rows)
    if not layout.percents:
        return None
    numbers = {line: c for line, c in zip(lines, cells, strict=True) if VALUE.fullmatch(c)}
    plain = {line: c for line, c in numbers.items() if (line, column) not in layout.percents}
    whole = [line for line, cell in plain.items() if re.fullmatch(r"(?!1$)[1-9][\d.]*", cell)]
    if whole and len(plain) < len(numbers):
        return (
            f"some cells are percentages, where 45% is stored as 0.45, but row {listing(whole)} "
            f"has a plain number such as {plain[whole[0]]}. Write them all in one way."
        )
    return None


def _subtotals(body: dict[int, list[str]], key_at: int | None) -> list[int]:
    """Returns the rows that say `Total` in place of an ID, or have no ID and start with it."""
    if key_at is None:
        return []
    labels = {line: cell_at(row, key_at) or row[0] for line, row in body.items()}
    return [line for line, label in labels.items() if TOTAL.fullmatch(normalise(label))]


def _headings(body: dict[int, list[str]]) -> list[int]:
    """Returns the rows like `Group A`, which have only words in a first column of codes."""
    firsts = [row[0] for row in body.values() if any(row[1:])]
    if not firsts or any(map(WORDS.fullmatch, firsts)):
        return []
    return [line for line, row in body.items() if not any(row[1:]) and WORDS.fullmatch(row[0])]


def _footer(body: dict[int, list[str]], key_at: int | None) -> list[int]:
    """Returns the last rows, as far as they are totals or notes."""
    lines: list[int] = []
    model = next(iter(body.values()), [])
    for line, row in islice(reversed(body.items()), max(len(body) - 1, 0)):
        first, *others = filled(row)
        above = cell_at(model, row.index(first))
        keyless = key_at is None or cell_at(row, key_at) in ("", first)
        total = keyless and _is_total(first) and not _is_total(above)
        note = (
            not others and NOTE.fullmatch(normalise(first)) and not NOTE.fullmatch(normalise(above))
        )
        if not (total or note):
            break
        lines.insert(0, line)
    return lines


def _is_total(text: str) -> bool:
    return bool(SUMMARY.fullmatch(re.split(" ?[:(]", normalise(text))[0]))
