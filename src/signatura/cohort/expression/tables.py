"""A matrix of expression, either way round, and a table of probes and their genes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from signatura.arrays import Floats
from signatura.cohort.expression.files import content_of, pieces, reading
from signatura.cohort.expression.geo import SERIES
from signatura.cohort.expression.names import sample_places
from signatura.cohort.grids import OLE, ZIP, decode, delimiter_of
from signatura.cohort.text import fold, is_missing
from signatura.problems import InputError, listing

MOST_VALUES = 200_000_000
_SYMBOLS = ("gene symbol", "gene_symbol", "genesymbol", "symbol", "hgnc_symbol", "gene_name")
_PREAMBLE = re.compile(rb'(?:(?:"?[#!^][^\n]*|[\s,;]*)\n)*+')


def read_matrix(file: Path, samples: Sequence[str]) -> tuple[list[str], list[int], Floats]:
    """The probes; the places in `samples` of those that the file has; and a row for each."""
    with reading(file, "expression matrix"):
        table = _table(file)
    down, across = ([str(name).strip() for name in axis] for axis in table.axes)
    if not (down and across):
        raise InputError(
            f"{file.name} has an empty table. GEO keeps the values of most RNA-seq series in "
            "supplementary files: download the counts from the series' page, and give them as the "
            "expression `file`. A series matrix can still be the sheet."
        )
    rows, columns = (sample_places(samples, axis, file.name) for axis in (down, across))
    if not (rows or columns):
        raise InputError(
            f"{file.name} has none of the samples {listing(samples, 3)}. Its columns are "
            f"{listing(across, 3)}, and its rows {listing(down, 3)}. Name the sheet's column of "
            "samples as the expression's `sample`."
        )
    # Patients numbered from 1 also match genes that go by number, but a far smaller share of them.
    if len(rows) / len(down) > len(columns) / len(across):
        return across, list(rows), _numbers(table.iloc[list(rows.values())], file)
    return down, list(columns), _numbers(table.iloc[:, list(columns.values())], file).T


def read_annotation(file: Path) -> dict[str, str]:
    """Each probe's gene symbol; empty where it has none, or several."""
    with reading(file, "annotation file"):
        text = _without_notes(file.name, content_of(file)).decode()
        delimiter = delimiter_of(text)
        rows = csv.reader(
            io.StringIO(text, newline=None),
            delimiter=delimiter,
            quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL,
        )
        header = [fold(name.strip('"')) for name in next(rows, [])]
        place = next((header.index(name) for name in _SYMBOLS if name in header[1:]), None)
        if place is None:
            raise InputError(
                f"{file.name} has no column 'Gene Symbol' after its column of probes, only "
                f"{listing(header)}. Rename the column of symbols."
            )
        genes: dict[str, set[str]] = {}
        for row in (row for row in rows if len(row) > place):
            symbols = {each.strip('" ') for each in re.split("///|[;,]", row[place])}
            genes.setdefault(row[0].strip('" '), set()).update(symbols - {"", "---", "NA"})
    return {probe: min(each) if len(each) == 1 else "" for probe, each in genes.items()}


def _table(file: Path) -> pd.DataFrame:
    # Counted before it is held, so that a file past a limit is refused in little memory.
    values, delimiter = 0, b""
    for piece in pieces(file) if file.stat().st_size > MOST_VALUES // 10 else ():
        delimiter = delimiter or max(b",", b"\t", b";", key=piece.count)
        values += piece.count(delimiter)
        _limit(file.name, values)
    content = content_of(file)
    if content.startswith((ZIP, OLE)) or content[257:262] == b"ustar":
        raise InputError(
            f"{file.name} is a workbook or an archive. Save the matrix as CSV, or unpack the CEL "
            "files and give their folder."
        )
    if content.startswith(b"PAR1"):
        return _parquet_table(file.name, content)
    if SERIES.match(content) and b"!series_matrix_table_end" not in content[-10_000:]:
        raise EOFError
    content = _without_notes(file.name, content)
    return _text_table(file.name, content)


def _without_notes(name: str, content: bytes) -> bytes:
    """As UTF-8, without the comments above the table, or GEO's lines around it."""
    if begun := re.search(rb"!\w+_table_begin.*\n", content[:100_000_000]):
        end = content.rfind(b"_table_end", begun.end())
        if end < 0:
            raise EOFError
        content = content[begun.end() : content.rfind(b"\n", 0, end) + 1]
    if not content.isascii() or b"\0" in content[:100]:
        content = str(decode(name, content)).encode()
    notes = _PREAMBLE.match(content)
    return content[notes.end() if notes else 0 :]


def _text_table(name: str, content: bytes) -> pd.DataFrame:
    start = content[:4_000_000].decode(errors="ignore")
    delimiter = delimiter_of(start)
    lines = csv.reader(io.StringIO(start, newline=None), delimiter=delimiter)
    header, first = next(lines, []), next(lines, [])
    if not first:
        return pd.DataFrame()
    values = content.count(delimiter.encode())
    _limit(name, values)
    table = pd.read_csv(
        io.BytesIO(content),
        sep=delimiter,
        header=None,
        skiprows=1,
        converters={0: str},
        decimal="," if delimiter != "," and _has_decimal_commas(start, delimiter) else ".",
        low_memory=False,
    ).set_index(0)
    # R leaves out the header's first cell.
    if len(header) - table.shape[1] not in (0, 1) or values < table.size + len(header) - 1:
        raise ValueError("its rows differ in length")
    return table.set_axis(header[len(header) - table.shape[1] :], axis=1)


def _has_decimal_commas(text: str, delimiter: str) -> bool:
    """Not if each comma could part thousands, and other numbers reach the hundreds without one."""
    cells = Counter(re.sub("[1-9]", "1", text[:200_000]).replace("\n", delimiter).split(delimiter))
    commas = [cell for cell in map(str.strip, cells) if re.fullmatch(r"-?\d+,\d+", cell)]
    thousands = all(re.fullmatch(r"1\d{0,2},\d{3}", cell) for cell in commas)
    return bool(commas) and not (thousands and "111" in cells)


def _parquet_table(name: str, content: bytes) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        stored = parquet.ParquetFile(io.BytesIO(content))
        _limit(name, stored.metadata.num_rows * stored.metadata.num_columns)
        table: pd.DataFrame = stored.read().to_pandas()
    except ArrowException as error:
        raise ValueError(error) from None
    unnamed = isinstance(table.index, pd.RangeIndex) and table.index.name is None
    return table.set_index(table.columns[0]) if unnamed and table.size else table


def _limit(name: str, values: int) -> None:
    if values > MOST_VALUES:
        raise InputError(
            f"{name} has more than {MOST_VALUES:,} values, which is the limit for a matrix. Leave "
            "out the samples that the study does not need."
        )


def _numbers(table: pd.DataFrame, file: Path) -> Floats:
    texts = np.array([kind.kind not in "fiu" for kind in table.dtypes])
    values = np.empty(table.shape)
    values[:, ~texts] = table.loc[:, ~texts].to_numpy(dtype=float, na_value=np.nan)
    for place in map(int, np.flatnonzero(texts)):
        cells = table.iloc[:, place].astype(str).fillna("")
        values[:, place] = pd.to_numeric(cells, errors="coerce")
        for row, cell in cells[np.isnan(values[:, place])].items():
            if not is_missing(cell):
                raise InputError(
                    f"{file.name}: '{cell:.40}' in row {row}, column {cells.name} is no number. "
                    "Correct it, or delete what is not expression."
                )
    values[np.isinf(values)] = np.nan
    return values
