"""Tables of numbers in text or Parquet, read a block at a time, so that none is held twice."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from signatura.cohort.expression import labels
from signatura.cohort.expression.cells import Marks, NumberBlock, marks_of, read_block
from signatura.cohort.expression.formats import Lines
from signatura.cohort.expression.matching import Samples
from signatura.cohort.files import delimiter_of, limit
from signatura.problems import InputError

MOST_VALUES = 200_000_000
_BLOCK = 500_000  # cells
_OPEN_QUOTE = re.compile(r'(^|[,;\t|])"[^"]*(""[^"]*)*$')
_MOST_BREAKS = 50  # of lines within one row
_INSIDE = "\x1f"  # stands for a delimiter between quotes
_NUMERAL = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_GCT = re.compile(r'"?#1\.[23]\W*')

MatrixTable: TypeAlias = "TextTable | ParquetTable"


def open_table(path: Path, encoding: str | None, samples: Samples) -> MatrixTable:
    """Opens a table in text or Parquet. The names of the `samples` help to find its header."""
    lines = Lines(path, encoding)
    if lines.is_parquet:
        return ParquetTable(lines)
    if any(re.match(r"\^(SERIES|PLATFORM|SAMPLE|Annotation)", line) for line in lines.preamble):
        raise InputError(
            f"{lines.name} is a SOFT file of GEO, with a platform or a table for each sample. Give "
            "the series matrix, or the series' accession, as `file`. A platform is `annotation`."
        )
    return TextTable(lines, samples)


class TextTable:
    """A table in text. It is read once for its names, and again for the wanted numbers."""

    def __init__(self, lines: Lines, samples: Samples) -> None:
        self.lines, self.name = lines, lines.name
        self.header: list[str] = []
        self._columns: dict[int, list[str]] = {0: []}
        self._marks: set[str] = set()
        self._fills_last = False
        first = _first(whole_rows(lines))
        if len(first) > 1:
            self._delimiter = delimiter_among(first)
            split = (self._unquoted(line).split(self._delimiter) for line in first)
            rows = [list(map(self._restored, cells)) for cells in split]
            shape = _gct_shape(lines, rows[0])
            place = 1 if shape else _header_among(rows, samples)
            self._above = place + 1 + (shape[3] if shape else 0)
            header = rows[place]
            self._width = len(next((row for row in rows[place + 1 :] if len(row) > 1), header))
            self._read_names()
            self._name_columns(header, rows[place + 1 :], samples)
            if shape:
                self._require_shape(*shape[:3])

    def column(self, place: int) -> list[str]:
        if place not in self._columns:
            cells = (line.split(self._delimiter, place + 1)[place] for line in self._body())
            self._columns[place] = [self._restored(cell) for cell in cells]
        return self._columns[place]

    def blocks(self, rows: Sequence[int], columns: Sequence[int]) -> Iterator[NumberBlock]:
        """The numbers of these rows, which are sorted, in these columns."""
        marks = Marks()
        in_doubt = self._marks - {"."} if self._delimiter == "," else self._marks
        if in_doubt and not self.lines.has_typed_numbers:
            marks = marks_of(self._texts(rows, columns), self._marks)
        for cells in self._texts(rows, columns):
            yield read_block(cells, len(columns), marks)

    def _read_names(self) -> None:
        names, read, longest = self._columns[0], 0, 0
        comma = _INSIDE if self._delimiter == "," else ","
        for line in self._body():
            name, _, rest = line.partition(self._delimiter)
            names.append(self._restored(name))
            self._marks.update(mark for mark, sign in ((".", "."), (",", comma)) if sign in rest)
            self._fills_last |= bool(rest.rpartition(self._delimiter)[2].strip())
            # Rows of zeros are short, so the rows to come are taken to be as long as any so far.
            read, longest = read + len(line), max(longest, len(line))
            rows = len(names) + read * (self.lines.content.scale - 1) / longest
            limit(self.name, rows * (self._width - 1), MOST_VALUES, "values")

    def _name_columns(self, header: list[str], body: list[list[str]], samples: Samples) -> None:
        if self._lacks_corner(header, body, samples):
            header = ["", *header]
        if len(header) < self._width - 1 or any(header[self._width :]):
            raise InputError(
                f"{self.name}: its header and its rows differ in length ({len(header):,} and "
                f"{self._width:,} cells). Give each column one name."
            )
        self.header = [*header, ""][: self._width]

    def _lacks_corner(self, header: list[str], body: list[list[str]], samples: Samples) -> bool:
        """Whether the header lacks its first cell, so that each name stands one column too far
        left.

        R leaves that cell out, and Excel then adds an empty one at the other end. But the last
        column may also have no name. A wrong guess would give each sample its neighbour's values.
        """
        if any(header[self._width - 1 :]) or len(header) < self._width - 1 or not header[0]:
            return False
        first, second, last = ([row[at] for row in body if len(row) > 1] for at in (0, 1, -1))
        alike = len(header) > 1 and len({re.sub(r"\d+", "0", cell) for cell in header[:2]}) == 1
        if alike or samples.count_in(header[:1]):
            return self._fills_last or (len(header) < self._width and labels.are_words(first))
        if not self._fills_last:  # Its rows end in a delimiter.
            return False
        heads_names = labels.names_genes(header[0]) or labels.names_samples(header[0])
        if len(header) < self._width:
            if labels.are_words(second) or not (heads_names and "." in "".join(second)):
                return True
        elif labels.are_words(last) or (heads_names and not labels.are_words(second)):
            return False
        raise InputError(
            f"{self.name}: its last column has values and no name, so the names may stand one "
            "column too far left, as when Excel opens a table from R. Move them, or name it."
        )

    def _require_shape(self, genes: int, samples: int, annotations: int) -> None:
        found = len(self.column(0)), sum(map(bool, self.header[1:])) - annotations
        if found != (genes, samples):
            raise InputError(
                f"{self.name} states {genes:,} rows and {samples:,} samples, but has {found[0]:,} "
                f"and {found[1]:,}. Copy it again or, if it was edited, correct its second line."
            )

    def _body(self) -> Iterator[str]:
        """Each row with `_width` cells, no quotes, and no delimiter inside a cell."""
        delimiter = self._delimiter
        for line in map(self._unquoted, islice(whole_rows(self.lines), self._above, None)):
            surplus = line.count(delimiter) + 1 - self._width
            if not surplus:
                yield line
            elif surplus > 0 and line.rstrip(" ").endswith(delimiter * surplus):
                yield line.rstrip(" ")[:-surplus]
            elif not _is_note(line, delimiter):
                raise InputError(
                    f"{self.name} is damaged: its rows differ in length, from "
                    f"{line.partition(delimiter)[0]!r:.40} on ({self._width + surplus:,} cells for "
                    f"{self._width:,}). Correct that row, or copy or export the file again."
                )

    def _texts(self, rows: Sequence[int], columns: Sequence[int]) -> Iterator[pa.StringArray]:
        times = Counter(rows)
        lines = (line for row, line in enumerate(self._body()) for _ in range(times[row]))
        for some in _batches(rows, self._width):
            texts = pa.array(list(islice(lines, len(some))), pa.string())
            places = np.arange(len(some))[:, None] * self._width + np.array(columns)
            cells = compute.split_pattern(texts, self._delimiter).flatten().take(places.ravel())
            if self._delimiter == "," and "," in self._marks:
                cells = compute.replace_substring(cells, _INSIDE, ",")
            yield cells

    def _cells(self, line: str) -> list[str]:
        cells = next(csv.reader([line], delimiter=self._delimiter, skipinitialspace=True), [])
        return [cell.strip() for cell in cells] or [""]

    def _unquoted(self, line: str) -> str:
        """Removes a line's quotes. Only the part that has quotes is parsed, since that is slow."""
        if (delimiter := self._delimiter) == " ":
            line = " ".join(line.split())
        if (last := line.rfind('"')) < 0:
            return line
        end = end if (end := line.find(delimiter, last)) >= 0 else len(line)
        cells = (cell.replace(delimiter, _INSIDE) for cell in self._cells(line[:end]))
        return delimiter.join(cells) + line[end:]

    def _restored(self, cell: str) -> str:
        return cell.replace(_INSIDE, self._delimiter).strip()


class ParquetTable:
    def __init__(self, lines: Lines) -> None:
        self.lines, self.name = lines, lines.name
        try:
            stored = parquet.ParquetFile(io.BytesIO(lines.content.whole()))
            values = stored.metadata.num_rows * stored.metadata.num_columns
            limit(self.name, values, MOST_VALUES, "values")
            table: pd.DataFrame = stored.read().to_pandas()
        except pa.ArrowException as error:
            raise ValueError(error) from None
        unnamed = isinstance(table.index, pd.RangeIndex) and table.index.name is None
        self._index = table.index.to_frame().iloc[:, : 0 if unnamed else None]
        self._table = table
        names = [*([] if unnamed else table.index.names), *table.columns]
        self.header = ["" if label is None else str(label).strip() for label in names]

    def column(self, place: int) -> list[str]:
        return [cell.strip() for cell in self._taking([place]).astype(str).fillna("").iloc[:, 0]]

    def blocks(self, rows: Sequence[int], columns: Sequence[int]) -> Iterator[NumberBlock]:
        """The numbers of these rows in these columns."""
        table = self._taking(columns)
        for some in _batches(rows, len(columns)):
            block = table.iloc[list(some)]
            if all(kind.kind in "fiu" for kind in block.dtypes):
                yield NumberBlock(block.to_numpy(dtype=float, na_value=np.nan))
            else:
                cells = block.astype(str).fillna("").to_numpy().ravel()
                yield read_block(pa.array(cells), len(columns), Marks())

    def _taking(self, columns: Sequence[int]) -> pd.DataFrame:
        return pd.concat([self._index, self._table], axis=1).iloc[:, list(columns)]


def whole_rows(text: Iterable[str]) -> Iterator[str]:
    """Yields the rows, and joins the lines of a quoted cell that runs over several."""
    lines = iter(text)
    row, breaks = next(lines, None), 0
    while row is not None:
        line = next(lines, None)
        if line is not None and breaks < _MOST_BREAKS and _runs_on(row, line):
            row, breaks = f"{row} {line}", breaks + 1
        else:
            yield row
            row, breaks = line, 0


def _runs_on(row: str, line: str) -> bool:
    """Whether `line` continues a quoted cell of `row`. If both are full rows, it does not."""
    is_open = '"' in row and row.count('"') % 2 and _OPEN_QUOTE.search(row)
    return bool(is_open) and not any(row.count(mark) == line.count(mark) > 2 for mark in "\t,;")


def delimiter_among(lines: Sequence[str]) -> str:
    """Returns the lines' delimiter, or a space (as in R's `write.table`) if they have no other."""
    delimiter = delimiter_of("\n".join(lines))
    has_delimiter = sum(delimiter in re.sub('"[^"]*"', "", line) for line in lines)
    return delimiter if has_delimiter or " " not in lines[-1].strip() else " "


def _first(lines: Iterator[str]) -> list[str]:
    """Returns the first twenty lines, or fewer if they are very long."""
    first: list[str] = []
    for line in lines:
        first.append(line)
        if len(first) == 20 or (len(first) > 2 and sum(map(len, first)) > 2_000_000):
            break
    return first


def _header_among(rows: list[list[str]], samples: Samples) -> int:
    """Finds the header: the row above the numbers that names most samples, or the first full one.

    A row of column numbers is skipped if names follow, as when R or pandas transposed a table.
    """
    filled = [len(row) - row.count("") for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    wide = [n for n, row in enumerate(rows[:-1]) if 2 * filled[n] >= usual and any(row[1:])]
    start = wide[0] if wide else 0
    label, cells = _label_and_cells(rows[start], len(rows[-1]))
    if labels.are_row_numbers(label, cells) and not samples.is_own(label):
        for n in wide[1:]:
            if samples.is_label(rows[n][0]):
                return n
    below = takewhile(lambda n: not _has_numbers(rows[n]), range(start + 1, len(rows) - 1))
    heads = [start, *range(start), *below]
    named = {n: samples.count_in(_label_and_cells(rows[n], len(rows[-1]))[1]) for n in heads}
    titles = [n for n in heads if n >= start and not samples.count_in(rows[n][:1])]
    if not any(named.values()) and titles:  # The samples may be in rows, under names of genes.
        return max(titles, key=lambda n: len(set(rows[n][1:]) - {""}))
    return max(heads, key=named.__getitem__)


def _label_and_cells(row: list[str], width: int) -> tuple[str, list[str]]:
    """Splits a header into its corner cell, which R leaves out, and the other cells."""
    return (row[0], row[1:]) if len(row) == width else ("", row)


def _has_numbers(row: list[str]) -> bool:
    """Whether a row holds values. Numbers after a label such as `Sample` are names."""
    return not labels.names_no_probe(row[0]) and any(map(_NUMERAL.fullmatch, row[1:]))


def _is_note(line: str, delimiter: str) -> bool:
    """Whether a line is a comment or a remark under the table, rather than a truncated row."""
    return line.startswith("#") or (delimiter not in line and " " in line.strip())


def _gct_shape(lines: Lines, sizes: list[str]) -> list[int] | None:
    """A GCT file's genes, samples, columns of annotation, and rows of annotation."""
    if not any(map(_GCT.fullmatch, lines.preamble[:1])):
        return None
    shape = [int(size) for size in " ".join(sizes).split()]
    return [*shape, 1, 0][:4] if len(shape) in (2, 4) else None


def _batches(rows: Sequence[int], width: int) -> Iterator[Sequence[int]]:
    size = _BLOCK // width + 1
    return (rows[start : start + size] for start in range(0, len(rows), size))
