"""An outline's tables as a workbook, one to a sheet. No cell is ever a formula."""

from math import isfinite
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from signatura.report.outline import Outline, Table

_FORMATS: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 12},
    "header": {"bold": True, "top": 1, "bottom": 1, "text_wrap": True},
    "heading": {"bold": True},
    "cell": {"text_wrap": True, "valign": "top"},
    "note": {"font_color": "#5d6672"},
}


def write_workbook(outline: Outline, file: Path) -> None:
    tables = {f"Table {n}": each for each, n in outline.numbers.items() if isinstance(each, Table)}
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": outline.title, "author": "Signatura"})
        formats = {name: book.add_format(settings) for name, settings in _FORMATS.items()}
        contents = book.add_worksheet("Contents")
        contents.set_column(0, 0, 11)
        contents.write_string(0, 0, outline.title, formats["title"])
        for row, (name, table) in enumerate(tables.items(), 2):
            contents.write_url(row, 0, f"internal:'{name}'!A1", string=name)
            contents.write_string(row, 1, table.title)
            _write_table(book.add_worksheet(name), f"{name}. {table.title}", table, formats)


def _write_table(sheet: Any, title: str, table: Table, formats: dict[str, Any]) -> None:
    lines = [([title], "title"), ([], ""), (table.header, "header")]
    lines += [(row, "cell" if len(row) > 1 else "heading") for row in table.rows]
    lines += [([note], "note") for note in table.notes]
    if table.numbers is not None:
        lines += [([], ""), (["Before rounding"], "heading")]
        lines += [(list(map(str, table.numbers.columns)), "header")]
        _write_numbers(sheet, len(lines), table.numbers)
    for row, (cells, style) in enumerate(lines):
        for column, cell in enumerate(cells):
            sheet.write_string(row, column, cell, formats[style])
    full = [row for row in table.rows if len(row) > 1]
    for column, cells in enumerate(zip(table.header, *full, strict=True)):
        sheet.set_column(column, column, min(max(*map(len, cells), 10) + 2, 60))


def _write_numbers(sheet: Any, first: int, numbers: pd.DataFrame) -> None:
    for row, values in enumerate(numbers.to_numpy(dtype=object).tolist(), first):
        for column, value in enumerate(values):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float) and isfinite(value):
                sheet.write_number(row, column, value)
            elif pd.notna(value):
                sheet.write_string(row, column, str(value))
