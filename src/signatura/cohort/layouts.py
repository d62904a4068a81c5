"""Reads what calamine omits of an xlsx or ODS tab: hidden rows, formats and stale formulas."""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import product
from typing import TypeAlias
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from signatura.cohort.dates import EXCEL_EPOCH

Cell: TypeAlias = tuple[int, int]
"""A row as a spreadsheet numbers it, and a column from 0."""

_MOST_ROWS = 1_048_576
_TRUE = ("1", "true")
_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}
_NO_RESULT = ("0", "", None)
_ZEROS_BY_CHANCE = 10
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_MAC_EPOCH = date(1904, 1, 1)


@dataclass
class SheetLayout:
    """What a workbook says of one tab beside its values."""

    merged: dict[Cell, Cell] = field(default_factory=dict)
    """The last cell of each merged range, by its first."""
    hidden: set[int] = field(default_factory=set)
    struck: set[Cell] = field(default_factory=set)
    percents: set[Cell] = field(default_factory=set)
    padded: dict[Cell, int] = field(default_factory=dict)
    """How many digits each cell shows, where a format such as `000` pads it with zeros."""
    uncalculated: dict[int, set[int]] = field(default_factory=dict)
    """The rows in each column whose formula has no stored result, or only a placeholder."""
    epoch: date = EXCEL_EPOCH
    """Day zero of the workbook's dates."""


@dataclass(frozen=True)
class _Style:
    percent: bool
    digits: int
    struck: bool


def read_layouts(content: bytes, tabs: Collection[str]) -> dict[str, SheetLayout]:
    """Returns the layouts of a zipped workbook's `tabs`. Calamine reads an xlsx's merged cells."""
    with ZipFile(io.BytesIO(content)) as archive:
        parts = _Parts(archive)
        if "content.xml" in parts.names:
            return _ods_layouts(parts.read("content.xml"), tabs)
        return _xlsx_layouts(parts, tabs) if "xl/workbook.xml" in parts.names else {}


class _Parts:
    """The files in a zipped workbook, found in any letter case and with either kind of slash."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.names = {name.replace("\\", "/").lower(): name for name in archive.namelist()}

    def read(self, name: str) -> bytes:
        found = self.names.get(name.lower())
        return self._archive.read(found) if found else b"<absent/>"


def _xlsx_layouts(parts: _Parts, tabs: Collection[str]) -> dict[str, SheetLayout]:
    book = fromstring(parts.read("xl/workbook.xml"))
    targets = {
        link.get("Id"): posixpath.normpath(posixpath.join("/xl", link.get("Target", "")))[1:]
        for link in fromstring(parts.read("xl/_rels/workbook.xml.rels"))
    }
    styles = _styles(fromstring(parts.read("xl/styles.xml")))
    calculation = next((each.attrib for each in book.iterfind("{*}calcPr")), {})
    in_1904 = any(each.get("date1904") in _TRUE for each in book.iterfind("{*}workbookPr"))
    layouts = {}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        if (name := sheet.get("name", "")) in tabs:
            link = next((to for key, to in sheet.items() if key.endswith("}id")), None)
            layouts[name] = _xlsx_layout(parts.read(targets.get(link, "")), styles, calculation)
            layouts[name].epoch = _MAC_EPOCH if in_1904 else EXCEL_EPOCH
    return layouts


def _styles(root: Element) -> dict[str, _Style]:
    """Returns, by their index, the cell styles that matter for reading."""
    formats = _PERCENT_FORMATS | {
        each.get("numFmtId", ""): each.get("formatCode", "")
        for each in root.iterfind("{*}numFmts/{*}numFmt")
    }
    struck = {
        str(index)
        for index, font in enumerate(root.iterfind("{*}fonts/{*}font"))
        if any(strike.get("val", "1") in _TRUE for strike in font.iterfind("{*}strike"))
    }
    styles = {}
    for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = formats.get(style.get("numFmtId", ""), "")
        percent = "%" in re.sub(r'"[^"]*"|[\\_*].', "", code)  # A quoted % scales nothing.
        digits = len(code) if re.fullmatch("00+", code) else 0
        if (is_struck := style.get("fontId") in struck) or percent or digits:
            styles[str(index)] = _Style(percent, digits, is_struck)
    return styles


def _xlsx_layout(xml: bytes, styles: dict[str, _Style], calculation: dict[str, str]) -> SheetLayout:
    layout = SheetLayout()
    if not styles and not re.search(rb"[<:]f[ />]| hidden=.[1t]| ht=.0", xml):
        return layout  # A large table of plain values is not gone through twice.
    results: dict[Cell, str | None] = {}
    line = 0
    for row in _elements(xml, "row"):
        line, column = int(row.get("r") or line + 1), -1
        if row.get("hidden") in _TRUE or row.get("ht") == "0":
            layout.hidden.add(line)
        space = row.tag.removesuffix("row")
        for cell in row:
            column = _column(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
            if style := styles.get(cell.get("s", "0")):
                _note_style(layout, (line, column), style)
            if cell.find(f"{space}f") is not None:
                result = cell.findtext(f"{space}v", cell.findtext(f"{space}is"))
                is_text = cell.get("t") in ("str", "inlineStr")
                results[line, column] = result if result or is_text else None
    layout.uncalculated = _uncalculated(results, calculation)
    return layout


def _note_style(layout: SheetLayout, cell: Cell, style: _Style) -> None:
    if style.percent:
        layout.percents.add(cell)
    if style.digits:
        layout.padded[cell] = style.digits
    if style.struck:
        layout.struck.add(cell)


def _uncalculated(
    results: dict[Cell, str | None], calculation: dict[str, str]
) -> dict[int, set[int]]:
    """Returns the rows in each column whose formulas were never calculated.

    openpyxl stores no result. XlsxWriter stores 0 and asks for a calculation on opening, and
    LibreOffice drops that request without calculating.
    """
    asked = calculation.get("fullCalcOnLoad") in _TRUE or calculation.get("calcMode") == "manual"
    only_zeros = len(results) >= _ZEROS_BY_CHANCE and set(results.values()) == {"0"}
    saved_stale = calculation.get("calcCompleted", "1") not in _TRUE
    with_results = {column for (_, column), result in results.items() if result not in _NO_RESULT}
    found = defaultdict(set)
    for (line, column), result in results.items():
        if result is None or saved_stale or ((asked or only_zeros) and column not in with_results):
            found[column].add(line)
    return dict(found)


@cache
def _column(letters: str) -> int:
    """Returns the index of a column, such as 27 for `AB`."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _elements(xml: bytes, name: str) -> Iterator[Element]:
    """Yields each element of this name, and then empties it to save memory."""
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.rpartition("}")[2] == name:
            yield element
            element.clear()


def _ods_layouts(xml: bytes, tabs: Collection[str]) -> dict[str, SheetLayout]:
    stated = re.search(rb"null-date [^>]*date-value=.(\d{4}-\d\d-\d\d)", xml)
    epoch = date.fromisoformat(stated[1].decode()) if stated else EXCEL_EPOCH
    return {
        name: _ods_layout(table, epoch)
        for table in _elements(xml, "table")
        if (name := table.get(f"{_ODS_TABLE}name", "")) in tabs
    }


def _ods_layout(table: Element, epoch: date) -> SheetLayout:
    def count(element: Element, what: str) -> int:
        return min(int(element.get(f"{_ODS_TABLE}number-{what}", 1)), _MOST_ROWS)

    layout, line = SheetLayout(epoch=epoch), 1
    results: dict[Cell, str | None] = {}
    for row in table.iter(f"{_ODS_TABLE}table-row"):
        lines, column = range(line, line + count(row, "rows-repeated")), 0
        if row.get(f"{_ODS_TABLE}visibility", "visible") != "visible" and any(map(len, row)):
            layout.hidden.update(lines)
        for cell in row:
            columns = range(column, column + count(cell, "columns-repeated"))
            down, across = count(cell, "rows-spanned"), count(cell, "columns-spanned")
            if down * across > 1:
                layout.merged[line, column] = (line + down - 1, column + across - 1)
            if cell.get(f"{_ODS_OFFICE}value-type") == "percentage":
                layout.percents.update(product(lines, columns))
            if cell.get(f"{_ODS_TABLE}formula"):
                results[line, column] = _ods_result(cell)
            column = columns.stop
        line = lines.stop
    layout.uncalculated = _uncalculated(results, {})
    return layout


def _ods_result(cell: Element) -> str | None:
    """Returns a formula's stored result, or None if the cell has neither a type nor a paragraph."""
    if not (len(cell) or cell.get(f"{_ODS_OFFICE}value-type")):
        return None
    return cell.get(f"{_ODS_OFFICE}value", "".join(cell.itertext()))
