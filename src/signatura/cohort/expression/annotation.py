"""A table of probes and their genes."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from signatura.cohort.expression import labels
from signatura.cohort.expression.formats import Lines
from signatura.cohort.expression.names import (
    Places,
    is_unnamed,
    symbol_in,
    unguarded,
    unversioned,
    without_dates,
)
from signatura.cohort.expression.tables import delimiter_among
from signatura.cohort.files import STATE_ENCODING, reading
from signatura.cohort.grids import split_tab
from signatura.problems import Findings, InputError, listing

_MOST_TITLES = 20
_LONGEST_ID = 60


def annotate(
    probes: Sequence[str],
    path: Path,
    findings: Findings,
    encoding: str | None = None,
    platform: str = "",
) -> list[str]:
    """Returns each probe's gene symbol, or "" if it has none or several.

    `platform` is the GEO platform that the matrix states.
    """
    # Related arrays share their probes' names, but unrelated ones share their numbers as well.
    numbered = all(map(str.isdecimal, probes))
    symbols = read_annotation(path, probes, encoding, platform if numbered else "")
    places, known = Places(symbols), list(symbols.values())
    found = [places.get(probe, places.get(unversioned(probe))) for probe in probes]
    genes = ["" if place is None else known[place] for place in found]
    genes = without_dates(genes, path.name, findings)
    if not any(genes):
        raise InputError(
            f"{path.name} gives a gene for none of the probes {listing(probes, 3)}. Its own are "
            f"{listing(symbols, 3) or 'none'}. Give the annotation of this platform, or none if "
            "these are genes already."
        )
    absent = [probe for probe, place in zip(probes, found, strict=True) if place is None]
    if absent := [probe for probe in absent if not probe.startswith("AFFX")]:
        findings.warn(
            f"{path.name} lacks {len(absent):,} of the {len(probes):,} probes "
            f"({listing(absent, 3)}), which are left out. Check that it is this platform's."
        )
    return genes


def read_annotation(
    path: Path, probes: Sequence[str] = (), encoding: str | None = None, platform: str = ""
) -> dict[str, str]:
    """Maps each probe of the file to its gene symbol. `probes` help to find their column."""
    with reading(split_tab(path)[0], "annotation file"):
        lines = Lines(path, encoding)
        _require_platform(lines, platform)
        header, titles = _header(lines)
        place = labels.symbol_column(header) or 0
        key = _key_column(lines, header, titles, place, probes)
        genes: dict[str, set[str]] = {}
        for row in _rows(lines, titles):
            if len(row) > key and row[key]:
                cell = row[place] if len(row) > place else ""
                genes.setdefault(row[key], set()).update(symbols_in(cell))
    named = [symbol for each in genes.values() for symbol in each]
    if garbled := [name for name in (*genes, *named) if "\ufffd" in name]:
        raise InputError(
            f"{path.name}: the text encoding of {listing(garbled, 3)} is unknown: {STATE_ENCODING}."
        )
    if 2 * sum(" " in symbol or symbol.isdecimal() for symbol in named) > len(named):
        raise InputError(
            f"{path.name}: the column '{header[place]}' holds no gene symbols, but "
            f"{listing(named, 3)}. Head the column of symbols 'Gene Symbol'."
        )
    # The versions of one ID are one gene, and a matrix may have yet another.
    versions = Counter(map(unversioned, genes))
    for probe in [probe for probe in genes if versions[unversioned(probe)] > 1]:
        genes[unversioned(probe)] = genes.get(unversioned(probe), set()) | genes[probe]
    return {probe: min(each) if len(each) == 1 else "" for probe, each in genes.items()}


def gene_of(probe: str, cell: str) -> str:
    """Returns a probe's gene without annotation: the one symbol in `cell`, or else its name."""
    symbols = symbols_in(cell)
    gene = symbols.pop() if len(symbols) == 1 else symbol_in(unguarded(probe))
    return "" if is_unnamed(gene) else gene


def symbols_in(cell: str) -> set[str]:
    """Returns the gene symbols in a cell, such as `NM_000546 // TP53 // ... /// ...`."""
    symbols: set[str] = set()
    for entry in cell.split("///"):
        fields = entry.split("//")
        symbols.update(fields[1:2] if len(fields) > 2 else re.split(r"//|[;,|]", entry))
    return {each for symbol in symbols if not is_unnamed(each := symbol.strip('" '))}


def _require_platform(lines: Lines, platform: str) -> None:
    if len(found := [line for line in lines.preamble if "!Series_platform_id =" in line]) > 1:
        platforms = listing(line.partition("=")[2].strip() for line in found)
        raise InputError(f"{lines.name} has the platforms {platforms}. Give the table of one.")
    if platform and lines.platform not in ("", platform):
        raise InputError(
            f"{lines.name} is of the platform {lines.platform}, but the matrix is of {platform}, "
            f"whose probes' numbers may mean other genes. Give the annotation of {platform}."
        )


def _rows(lines: Lines, start: int = 0) -> Iterator[list[str]]:
    """Yields the cells of each row. Tabs split even within quotes, as GEO leaves quotes open."""
    delimiter = delimiter_among(list(islice(lines, _MOST_TITLES)) or [""])
    rows = (
        (line.split("\t") for line in lines)
        if delimiter == "\t"
        else csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    )
    return ([cell.strip('" ') for cell in row] for row in islice(rows, start, None))


def _header(lines: Lines) -> tuple[list[str], int]:
    """Returns the header's cells, and the number of rows above the probes."""
    rows = list(islice(_rows(lines), _MOST_TITLES))
    for number, row in enumerate(rows, 1):
        # R leaves out the header's first cell.
        below = rows[number:]
        short = {len(each) for each in below} == {len(row) + 1} and any(each[-1] for each in below)
        header = ["", *row] if short else row
        if len(header) > 1 and labels.symbol_column(header) is not None:
            return header, number
    raise InputError(
        f"{lines.name} has no column 'Gene Symbol' beside its column of probes, only "
        f"{listing(max(rows[:1], default=['nothing']))}. Rename the column of symbols."
    )


def _key_column(
    lines: Lines, header: list[str], titles: int, symbols: int, probes: Sequence[str]
) -> int:
    """Returns the index of the column of probe IDs.

    It is the first column, unless that lacks most of the probes or only numbers the rows, and
    another has most of them. A few matches prove nothing, as numeric IDs also match by chance.
    """
    first = int(symbols == 0)
    wanted, cells = Places(probes), [row[first] for row in _rows(lines, titles) if row[first:]]
    numbered = labels.are_row_numbers(header[first], cells)
    if not probes or (not numbered and 2 * len(set(map(wanted.get, cells)) - {None}) > len(wanted)):
        return first
    found: list[set[int]] = [set() for _ in header]
    for row in _rows(lines, titles):
        for each, cell in zip(found, row, strict=False):
            if len(cell) <= _LONGEST_ID and cell in wanted:
                each.add(wanted[cell])
    others = [place for place in range(first + 1, len(header)) if place != symbols]
    best = max(others, key=lambda place: len(found[place]), default=first)
    return best if 2 * len(found[best]) > len(wanted) else first
