"""The lines of a table, whether it lies in a text file, between GEO's marks, or in a workbook."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from signatura.cohort.files import OLE, ZIP, Unpacked, delimiter_of, encoding_doubt
from signatura.cohort.grids import TextGrid, read_grids, split_tab
from signatura.problems import InputError, listing

_EXPORT = "Save its table as CSV"
_OTHER_FORMATS = {
    rb"(?s).{257}ustar": "an archive. Unpack it, and give the matrix or the folder of CEL files",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "packed, and not by gzip. Unpack it",
    rb"RD[XAB]\d\n|X\n\0\0\0": f"an object of R. {_EXPORT} with write.csv",
    rb"\x89HDF": f"an HDF5 file, such as h5ad, loom or gctx. {_EXPORT}",
    rb"ARROW1\0|\x80[\x04\x05]\x95": f"a Feather file or a pickle. {_EXPORT} or Parquet",
    rb"%%MatrixMarket": f"a sparse matrix without names. {_EXPORT}",
    rb"\s*<(\?xml|!DOCTYPE|html)": f"a web page or XML, such as GEO's MINiML. {_EXPORT}",
    rb"\[CEL\]|@\0\0\0\x04|;\x01\0\0": "a CEL file. Let its name end in .CEL",
}
_GEO = re.compile(r'"?(!Series_|\^(DATABASE|SERIES|PLATFORM|DATASET|SAMPLE|Annotation))', re.I)
_PLATFORM = re.compile(
    r'"?(!Sample_platform_id|!dataset_platform|!Annotation_platform|\^PLATFORM)\W+(GPL\d+)'
)
_FENCE = re.compile(r'"?!(\w+)_table_(begin|end)', re.IGNORECASE)
_COMMENT = re.compile(r'"?[#!^]|```')
_EMPTY = ' \t,;|"'


class Lines:
    """A table's lines, without empty ones and the comments above. It can be iterated again."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.name = path.name
        self.content = Unpacked(split_tab(path)[0], encoding=encoding)
        for start, what in _OTHER_FORMATS.items():
            if re.match(start, self.content.start):
                raise InputError(f"{self.name} is {what}.")
        self.is_parquet = self.content.start.startswith(b"PAR1")
        self._grid = _tab(path) if self.content.start.startswith((ZIP, OLE)) else None

    def doubt(self, names: Iterable[str]) -> str | None:
        """Returns a warning if the encoding was guessed and may have garbled these names."""
        if self._grid or self.is_parquet or self.content.stated:
            return None
        return encoding_doubt(self.name, self.content.encoding, names)

    @property
    def has_typed_numbers(self) -> bool:
        return bool(self._grid and self._grid.typed)

    @cached_property
    def preamble(self) -> list[str]:
        """The lines above the table: comments, or GEO's metadata."""
        return [] if self.is_parquet else self._parted()[0]

    @property
    def platform(self) -> str:
        """The GEO accession of the array platform, or "" if the file states none."""
        return next((found[2] for line in self.preamble if (found := _PLATFORM.match(line))), "")

    def __iter__(self) -> Iterator[str]:
        return self._parted()[1]

    def _parted(self) -> tuple[list[str], Iterator[str]]:
        lines = (line for line in self._all() if line.strip(_EMPTY))
        above: list[str] = []
        from_geo = False
        for line in lines:
            from_geo |= bool(_GEO.match(line))
            # A series may have a table of its own, such as clinical data, above its platform's.
            if (fence := _FENCE.match(line)) and fence[1].lower() != "series":
                return above, _until_fence(lines)
            if not (from_geo or _COMMENT.match(line)):
                return above, _after_comments(above[-1] if above else "", line, lines)
            above.append(line[:200] if from_geo else line)
        if from_geo:
            raise EOFError
        return above, lines

    def _all(self) -> Iterator[str]:
        if not self._grid:
            return self.content.lines()
        rows = self._grid.rows.values()
        return ("\t".join(" ".join(cell.replace('"', "").split()) for cell in row) for row in rows)


def _tab(path: Path) -> TextGrid:
    grids = [grid for grid in read_grids(path) if grid.rows]
    if len(grids) != 1:
        raise InputError(
            f"{path.name} has {len(grids)} tabs that hold anything. Name the one to read, as in "
            f"{listing([grid.name for grid in grids] or [path.name + '#Tab'], 3)}."
        )
    if grids[0].layout.uncalculated:
        raise InputError(
            f"{grids[0].name} has formulas that were never calculated. Open it in Excel, and save "
            "it again."
        )
    return grids[0]


def _until_fence(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if _FENCE.match(line):
            return
        yield line
    raise EOFError


def _after_comments(comment: str, first: str, rest: Iterator[str]) -> Iterator[str]:
    """Yields the table's lines, with the last comment first if it is the header (Xena's `#id`)."""
    delimiter = delimiter_of(first)
    cells = comment.split(delimiter)
    fewest = 2 if re.match(r"#\w", comment) else 3
    if comment[:1] == "#" and all(cells) and len(cells) == first.count(delimiter) + 1 >= fewest:
        yield comment[1:]
    yield first
    yield from (line for line in rest if not line.startswith("```"))
