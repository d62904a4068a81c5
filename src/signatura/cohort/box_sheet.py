"""Reads a sheet of boxes, which has a row for each lesion on each picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from signatura.cohort.grids import read_grids
from signatura.cohort.images.boxes import Box
from signatura.cohort.numbers import Notation, read_numbers
from signatura.cohort.sheets import Sheet, find_sheet
from signatura.problems import Findings, InputError, listing
from signatura.text import Headers, is_missing

CORNERS = ("x0", "y0", "x1", "y1")


@dataclass(frozen=True)
class BoxRow:
    place: str
    """The sheet and the row's number, to head a message."""
    image: str
    """The picture's path as it is written."""
    frame: str | None
    box: Box


def read_boxes(path: Path, encoding: str | None, findings: Findings) -> list[BoxRow]:
    """Returns the rows that can be read. What is wrong with the others goes to `findings`."""
    sheet = find_sheet(read_grids(path, encoding), path.name, ["Image"], findings)
    required = {name: _column(sheet, name) for name in ("Image", *CORNERS)}
    if absent := [name for name, cells in required.items() if not cells]:
        raise InputError(
            f"{sheet.name} has no column {listing(absent)}. It needs Image, x0, y0, x1 and y1, "
            f"and has {listing(sheet.columns)}."
        )
    frames = _column(sheet, "Frame") or [""] * len(sheet.lines)
    notation = Notation(sheet.typed, sheet.mark, sheet_group=sheet.group)
    numbers = read_numbers({cell for name in CORNERS for cell in required[name]}, notation).values
    rows = []
    for line, frame, image, *corners in zip(sheet.lines, frames, *required.values(), strict=True):
        place = f"{sheet.name}, row {line}"
        edges = (str(numbers.get(cell, cell)) for cell in corners)
        with findings.collecting(place):
            if is_missing(image):
                raise InputError("Image is empty. Name the picture, or delete the row.")
            if (box := Box.of_cells(dict(zip(CORNERS, edges, strict=True)))) is None:
                raise InputError(f"{image} has no box. Give one, or delete the row.")
            rows.append(BoxRow(place, image, frame or None, box))
    return rows


def _column(sheet: Sheet, name: str) -> Sequence[str]:
    """Returns a column's cells, or none if the sheet lacks it."""
    found = Headers(sheet.columns).named(name)
    if len(found) > 1:
        raise InputError(f"{sheet.name} has the columns {listing(found)}. Keep one as '{name}'.")
    if found and found[0] in sheet.clashes:
        raise InputError(sheet.clashes[found[0]])
    return sheet.columns[found[0]] if found else ()
