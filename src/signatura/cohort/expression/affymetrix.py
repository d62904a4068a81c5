"""Affymetrix CEL files (text, binary and Calvin) and CDF files (text and binary)."""

import io
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Ints
from signatura.cohort.files import Unpacked, reading

MOST_BYTES = 500_000_000
_CEL_CELL = np.dtype([("mean", "<f4"), ("sd", "<f4"), ("pixels", "<i2")])
_CDF_CELL = np.dtype("<i4, <u2, <u2, <i4, S1, S1")
_TURNED = re.compile(r"^(Axis-?invert[XY]|swapXY|Offset[XY])=-?[1-9].*", re.MULTILINE | re.I)
_COMPLEMENTS = [b"AT", b"TA", b"CG", b"GC"]


@dataclass(frozen=True, eq=False)
class Cel:
    chip: str
    intensities: NDArray[np.float32]
    """The mean of each cell, at [y, x]. Masked cells keep their values, as in Bioconductor."""


@dataclass(frozen=True, eq=False)
class Cdf:
    shape: tuple[int, int]
    probe_sets: dict[str, Ints]
    """Each probe set's perfect-match cells, as indices into the flattened intensities."""


def read_cel(file: Path) -> Cel:
    with reading(file, "CEL file"):
        content = Unpacked(file, MOST_BYTES).whole()
        parse = {b"@": _binary_cel, b";": _calvin_cel}.get(content[:1], _text_cel)
        chip, rows, columns, means = parse(content)
        if rows < 1 or len(means) != rows * columns:
            raise ValueError(f"it has {len(means):,} cells in place of {rows} by {columns}")
        if not ((means >= 0) & (means < 1e9)).all():
            raise ValueError("an intensity is missing or impossible")
        return Cel(chip, means.astype(np.float32).reshape(rows, columns))


def read_cdf(file: Path) -> Cdf:
    with reading(file, "CDF file"):
        content = Unpacked(file, MOST_BYTES).whole()
        parse = _binary_cdf if content.startswith(b"C\0\0\0") else _text_cdf
        rows, columns, blocks = parse(content)
        probe_sets = {}
        for name, x, y, bases in blocks:
            if (x >= columns).any() or (y >= rows).any() or name in probe_sets:
                raise ValueError(f"the probe set {name!r} is off the chip, or given twice")
            if (perfect := np.isin(bases, _COMPLEMENTS)).any():
                probe_sets[name] = (y.astype(int) * columns + x)[perfect]
        if not probe_sets:
            raise ValueError("it has no probe set for expression")
        return Cdf((rows, columns), probe_sets)


class _Fields(io.BytesIO):
    """Reads a binary file's fields in turn. `order` is `struct`'s sign for its byte order."""

    def __init__(self, content: bytes, order: str) -> None:
        super().__init__(content)
        self.order = order

    def take(self, count: int) -> bytes:
        if count < 0 or len(taken := self.read(count)) < count:
            raise EOFError
        return taken

    def numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(self.order + layout, self.take(struct.calcsize(self.order + layout)))

    def sized(self, unit: int = 1) -> bytes:
        return self.take(self.numbers("i")[0] * unit)

    def wide(self) -> str:
        return self.sized(2).decode("utf-16-be")

    def array(self, kind: Any, count: int) -> NDArray[Any]:
        return np.frombuffer(self.take(count * np.dtype(kind).itemsize), kind)

    def parameters(self) -> dict[str, bytes]:
        triples = ((self.wide(), self.sized(), self.wide()) for _ in range(self.numbers("i")[0]))
        return {name: value for name, value, _ in triples}


def _value(text: str, key: str) -> str:
    if not (found := re.search(f"^{key}=(.*)", text, re.MULTILINE)):
        raise ValueError(f"it has no {key}")
    return found[1].strip()


def _chip_type(header: str) -> str:
    """Returns the chip's name from a CEL header. Refuses a grid that is turned or shifted."""
    if turned := _TURNED.search(header):
        raise ValueError(f"it states {turned[0].strip()}, so its cells do not lie as in a CDF")
    found = re.search(r"([\w-]+)\.1sq", header)
    return found[1] if found else ""


def _text_cel(content: bytes) -> tuple[str, int, int, NDArray[Any]]:
    header, _, body = content.decode("latin-1").partition("[INTENSITY]")
    rows, columns = int(_value(header, "Rows")), int(_value(header, "Cols"))
    if _value(body, "CellHeader").split() != ["X", "Y", "MEAN", "STDV", "NPIXELS"]:
        raise ValueError("its columns are not X, Y, MEAN, STDV and NPIXELS")
    table, end, _ = body.partition("NPIXELS")[2].partition("[MASKS]")
    if not (end and table.strip()):
        raise EOFError
    x, y, means = np.loadtxt(table.splitlines(), usecols=(0, 1, 2), ndmin=2).T
    order = np.argsort(places := y * columns + x)
    if not np.array_equal(places[order], np.arange(len(places))):
        raise ValueError("a cell is missing or given twice")
    return _chip_type(header), rows, columns, means[order]


def _binary_cel(content: bytes) -> tuple[str, int, int, NDArray[Any]]:
    fields = _Fields(content, "<")
    _, version, _, _, cells = fields.numbers("5i")
    if version != 4:
        raise ValueError(f"its version is {version}, not 4")
    header = fields.sized().decode("latin-1")
    fields.sized(), fields.sized(), fields.numbers("4i")  # the algorithm, and counts of odd cells
    rows, columns = int(_value(header, "Rows")), int(_value(header, "Cols"))
    return _chip_type(header), rows, columns, fields.array(_CEL_CELL, cells)["mean"]


def _calvin_cel(content: bytes) -> tuple[str, int, int, NDArray[Any]]:
    fields = _Fields(content, ">")
    first_group = fields.numbers("BBiI")[3]
    if fields.sized() != b"affymetrix-calvin-intensity":
        raise ValueError("it holds no intensities of one channel")
    fields.sized(), fields.wide(), fields.wide()  # its ID, date and locale
    header = fields.parameters()
    rows, columns = (
        int.from_bytes(header.get(f"affymetrix-cel-{side}", b"")[:4]) for side in ("rows", "cols")
    )
    chip = header.get("affymetrix-array-type", b"").decode("utf-16-be").partition("\0")[0]
    fields.seek(first_group)
    fields.seek(fields.numbers("II")[1])
    start = fields.numbers("II")[0]
    if fields.wide() != "Intensity":
        raise ValueError("it does not begin with the intensities")
    fields.seek(start - 4)
    return chip, rows, columns, fields.array(">f4", fields.numbers("I")[0])


_Block = tuple[str, NDArray[Any], NDArray[Any], NDArray[Any]]
"""A probe set's name, then each cell's x, y, and its probe's and target's base."""


def _text_cdf(content: bytes) -> tuple[int, int, list[_Block]]:
    header, *units = re.split(r"\n\[Unit\d+\]", content.decode("latin-1"))
    if len(units) != int(_value(header, "NumberOfUnits")):
        raise ValueError(f"it has {len(units):,} units, which is not the number that it states")
    blocks = []
    for unit in units:
        head, *parts = unit.split("\n[")
        for part in parts if _value(head, "UnitType") == "3" else ():
            cells = _text_cell(_value(part, "CellHeader")).findall(part)
            if not cells or len(cells) != int(_value(part, "NumCells")):
                raise ValueError(f"cells of {_value(part, 'Name')!r} are missing")
            x, y, probe, target = np.array(cells, dtype=bytes).T
            bases = np.strings.upper(probe + target)
            blocks.append((_value(part, "Name"), x.astype(int), y.astype(int), bases))
    return int(_value(header, "Rows")), int(_value(header, "Cols")), blocks


def _text_cell(header: str) -> re.Pattern[str]:
    """Returns a pattern for a cell's X, Y, PBASE and TBASE, which other columns may separate."""
    columns = header.split("\t")
    between = columns.index("PBASE") - 2 if "\tPBASE\tTBASE" in header else -1
    if columns[:2] != ["X", "Y"] or between < 0:
        raise ValueError("its cells lack X, Y, PBASE or TBASE")
    return re.compile(rf"(?m)^Cell\d+=(\d+)\t(\d+)\t(?:[^\t\n]*\t){{{between}}}(\w)\t(\w)\t")


def _binary_cdf(content: bytes) -> tuple[int, int, list[_Block]]:
    fields = _Fields(content, "<")
    _, version, columns, rows, units, controls = fields.numbers("iiHHii")
    if version != 1:
        raise ValueError(f"its version is {version}, and expression arrays have 1")
    fields.sized(), fields.take(64 * units), fields.take(4 * controls)  # a sequence, names, places
    blocks = []
    for start in fields.array("<u4", units).tolist():
        if start < fields.tell():
            raise ValueError("its units overlap")
        fields.seek(start)
        kind, _, _, count, *_ = fields.numbers("HBiiiiB")
        for _ in range(count if kind == 1 else 0):
            _, size, *_, name = fields.numbers("iiBBii64s")
            cells = fields.array(_CDF_CELL, size)
            bases = np.strings.upper(cells["f4"] + cells["f5"])
            blocks.append((name.partition(b"\0")[0].decode(), cells["f1"], cells["f2"], bases))
    return rows, columns, blocks
