"""Reads a text file, a workbook or a DataFrame as rows of trimmed text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from signatura.cohort.expression.geo import SERIES, on_disk, series_sheet
from signatura.cohort.files import (
    DELIMITERS,
    OLE,
    ZIP,
    Unpacked,
    decode,
    delimiter_of,
    limit,
    split_rows,
)
from signatura.cohort.layouts import SheetLayout, read_layouts
from signatura.cohort.numbers import EITHER
from signatura.folders import inside
from signatura.problems import InputError, did_you_mean
from signatura.text import INVISIBLE, Headers, number_text

MOST_BYTES = 300_000_000
MOST_CELLS = 20_000_000
SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
WITH_TAB = re.compile(r"(.+\.(?:xls[xmb]?|ods))#(.+)", re.IGNORECASE)
# By how they start. Hospital systems often export a web page or XML under the name .xls.
OTHER_FORMATS = {
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table|meta|head|style)"
    rb"|MIME-Version:",
    "an SPSS file": rb"\$FL[23]",
    "a Stata file": rb"<stata_dta>|[n-s][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[AX][23]\n|X\n\0\0\0",
    "a Parquet or Arrow file": rb"PAR1\x15|ARROW1\0",
    "a PDF": rb"%PDF-",
    "a formatted document": rb"\{\\rtf",
}
# Exports write ="007" or '007 so that Excel keeps the zeros.
KEPT_AS_TEXT = re.compile(r"""^="(.*)"$|^'(\d[\d.]*X?)$""")
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n?|\n)', re.IGNORECASE)
_DAMAGE = (
    *(OSError, EOFError, ValueError, zlib.error, csv.Error),
    *(zipfile.BadZipFile, CalamineError, ParseError),
)


@dataclass(frozen=True)
class TextGrid:
    name: str
    rows: dict[int, list[str]]
    """The rows that hold anything, by the number that a spreadsheet shows beside them."""
    typed: bool
    """Whether every `1.234` was stored as a number, so that its point is a decimal point."""
    guessed: str | None = None
    """The encoding that was guessed for a text file. It is None if the study states one."""
    layout: SheetLayout = field(default_factory=SheetLayout)


def split_tab(path: Path) -> tuple[Path, str | None]:
    """Splits `book.xlsx#Tab` into its file and its tab."""
    found = WITH_TAB.fullmatch(path.name)
    return (path.with_name(found[1]), found[2]) if found else (path, None)


def read_grids(path: Path, encoding: str | None = None) -> list[TextGrid]:
    """Returns the file's only grid, the tab that `path` names, or else each visible tab."""
    inside(split_tab(path)[0])
    file, tab = split_tab(on_disk(inside(path)))
    if not file.is_file():
        raise InputError(f"{file}: there is no such file. Correct the path of the sheet.")
    try:
        content = Unpacked(file, MOST_BYTES, encoding)
        if SERIES.match(content.start):
            rows, used = series_sheet(file, encoding)
            return [TextGrid(file.name, _numbered(rows), False, None if encoding else used)]
        if content.start.startswith((ZIP, OLE)):
            return _tabs(file.name, content.whole(), tab)
        for kind, start in OTHER_FORMATS.items():
            if re.match(start, content.start):
                raise InputError(
                    f"{file.name} is {kind}, and not a sheet. Open it in Excel or in the program "
                    "that wrote it, and save its table as xlsx or 'CSV UTF-8'."
                )
        return [_text_grid(file.name, content)]
    except _DAMAGE as error:
        raise InputError(
            f"{file.name} cannot be read ({error}). Save it again as xlsx or CSV, without a "
            "password, and close it."
        ) from None


def frame_grid(frame: pd.DataFrame) -> TextGrid:
    name = "the DataFrame"
    limit(name, frame.size, MOST_CELLS, "cells")
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    header = [list(frame.columns.get_level_values(n)) for n in range(frame.columns.nlevels)]
    rows = np.where(frame.isna(), "", frame.to_numpy(dtype=object)).tolist()
    return _typed_grid(name, [*header, *rows], 1 - len(header), SheetLayout())


def _numbered(rows: Iterable[Iterable[str]], start: int = 1) -> dict[int, list[str]]:
    trimmed = (list(map(str.strip, row)) for row in rows)
    trimmed = (
        row if "".join(row).isascii() else [cell.strip(INVISIBLE).strip() for cell in row]
        for row in trimmed
    )
    return {number: row for number, row in enumerate(trimmed, start) if any(row)}


def _typed_grid(
    name: str, rows: Sequence[Sequence[object]], start: int, layout: SheetLayout
) -> TextGrid:
    texts = {cell.strip() for row in rows for cell in row if type(cell) is str}
    typed = not any("." in text and EITHER.fullmatch(text) for text in texts)
    return TextGrid(
        name, _numbered((map(_cell_text, r) for r in rows), start), typed, layout=layout
    )


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return value.value if isinstance(value, CellError) else str(value)


def _tabs(name: str, content: bytes, tab: str | None) -> list[TextGrid]:
    if content.startswith(ZIP):
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        limit(name, unpacked, MOST_BYTES, "bytes when unpacked")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if tab is None:
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        tabs = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown]
    elif not (tabs := Headers(book.sheet_names).named(tab)):
        raise InputError(f"{name} has no tab '{tab}'. {did_you_mean(tab, book.sheet_names)}")
    is_ods = b"opendocument.spreadsheet" in content[:100]
    sheets = [book.get_sheet_by_name(each, load_merged_cells=not is_ods) for each in tabs]
    for sheet in sheets:
        limit(name, (sheet.total_height + 1) * (sheet.total_width + 1), MOST_CELLS, "cells")
    layouts = read_layouts(content, tabs) if content.startswith(ZIP) else {}
    grids = []
    for sheet in sheets:
        layout = layouts.get(sheet.name, SheetLayout())
        for (top, left), (bottom, right) in () if is_ods else sheet.merged_cell_ranges:
            layout.merged[top + 1, left] = (bottom + 1, right)
        own = f"{name}#{sheet.name}" if len(book.sheet_names) > 1 else name
        grids.append(_tab_grid(own, sheet, layout))
    return grids


def _tab_grid(name: str, tab: CalamineSheet, layout: SheetLayout) -> TextGrid:
    rows: list[list[Any]] = tab.to_python(skip_empty_area=False, preserve_errors=True)
    # An ID that is shown as 007 is 007, as it would be in the CSV that Excel saves.
    for (line, column), digits in layout.padded.items():
        for row in rows[line - 1 : line]:
            if column < len(row) and (text := _cell_text(row[column])).isdecimal():
                row[column] = text.zfill(digits)
    # A cell merged over several rows, such as a patient's name, belongs to each of them.
    for (top, left), (bottom, _) in layout.merged.items():
        for row in rows[top:bottom]:
            row[left : left + 1] = rows[top - 1][left : left + 1]
    return _typed_grid(name, rows, 1, layout)


def _text_grid(name: str, content: Unpacked) -> TextGrid:
    pieces, cells = [], 0
    commonest = max(DELIMITERS.encode(), key=content.start[:100_000].count)
    for piece in content:
        pieces.append(piece)
        cells += piece.count(commonest) + piece.count(b"\n")
        limit(name, cells * content.scale, MOST_CELLS, "cells")
    text, encoding = decode(name, b"".join(pieces), content.stated)
    if stated := SEPARATOR_LINE.match(text):
        text, delimiter = text[stated.end() :], stated[1]
    else:  # R's `write.table` puts spaces between quoted names.
        delimiter = " " if re.match(r'"[^"\n]*"( "[^"\n]*")+\r?\n', text) else delimiter_of(text)
    limit(name, text.count(delimiter), MOST_CELLS, "cells")
    rows = _numbered(split_rows(text, delimiter))
    _check_quotes(name, text, rows, delimiter)
    if '="' in text or "'" in text:
        rows = {n: [KEPT_AS_TEXT.sub(r"\1\2", cell) for cell in row] for n, row in rows.items()}
    if delimiter in "\t " and text.startswith('"') and _has_row_names(list(rows.values())):
        next(iter(rows.values())).insert(0, "")
    return TextGrid(name, rows, typed=False, guessed=None if content.stated else encoding)


def _check_quotes(name: str, text: str, rows: dict[int, list[str]], delimiter: str) -> None:
    """Refuses an unclosed quotation mark, but accepts a quoted note of several lines."""
    gaps = max(map(len, rows.values()), default=0) - 1
    notes = [
        (number, cell)
        for number, row in rows.items()
        if "\n" in "".join(row)
        for cell in row
        if "\n" in cell and cell.count(delimiter) >= gaps > 0
    ]
    well_formed = bool(notes) and _is_well_formed(text, delimiter)
    for number, cell in notes:
        like_rows = cell.count(delimiter) / gaps - cell.count("\n") in (0, 1)
        if like_rows or not well_formed:
            raise InputError(
                f'{name}, row {number}: a quotation mark (") is not closed, so the rows below it '
                "are read as one cell. Close or delete it."
            )


def _is_well_formed(text: str, delimiter: str) -> bool:
    """Whether each quotation closes at the end of its cell, and all rows are equally wide."""
    try:
        return len({len(row) for row in split_rows(text, delimiter, strict=True) if row}) == 1
    except csv.Error:
        return False


def _has_row_names(rows: list[list[str]]) -> bool:
    """Whether the rows start with names that have no header, as R's `write.table` writes them."""
    header, *body = rows or [[]]
    longer = len(header) > 1 and all(len(row) == len(header) + 1 for row in body)
    return longer and any(row[-1] for row in body) and len({row[0] for row in body}) == len(body)
