"""Reads an expression matrix, with its samples in rows or in columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress, dropwhile
from operator import not_
from pathlib import Path
from typing import Self

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.cohort.expression import labels
from signatura.cohort.expression.barcodes import Barcode
from signatura.cohort.expression.matching import Match, Samples
from signatura.cohort.expression.names import without_dates
from signatura.cohort.expression.tables import MatrixTable, open_table
from signatura.cohort.files import STATE_ENCODING, reading
from signatura.cohort.grids import split_tab
from signatura.cohort.numbers import EITHER
from signatura.problems import Findings, InputError, listing
from signatura.text import normalise

_JOIN = "Join the samples' files into one table, with a column for each sample."
_ONE_SAMPLE = {
    "unstranded": "the GDC's counts",
    "numreads": "Salmon's counts",
    "estcounts": "kallisto's counts",
    "expectedcount": "RSEM's counts",
    "value": "GEO's values",
}
_FRACTION = re.compile(r"-?\d+[.,]\d+")
_FEWEST_IDS = 10  # Fewer small counts may well all differ.
_MOST_TEXTS = 30  # More would be no annotation, and each takes a pass through the file.


@dataclass(frozen=True, eq=False)
class Matrix:
    probes: list[str]
    symbols: list[str]
    """Each probe's gene symbol, or an empty list if the file has no such column."""
    values: Floats
    """Shape (cohort's rows, probes). A row that has no sample is NaN."""
    match: Match
    platform: str = ""
    """The GEO accession of the platform, if the file states one."""

    def taking(self, kept: Bools) -> Self:
        if kept.all():
            return self
        probes, symbols = (list(compress(each, kept)) for each in (self.probes, self.symbols))
        return replace(self, probes=probes, symbols=symbols, values=self.values[:, kept])


@dataclass(frozen=True)
class _Layout:
    match: Match
    in_rows: bool
    """Whether each sample is a row."""
    names: list[str]
    """The probes' names: of the columns if the samples are rows, and otherwise of the rows."""
    symbols: list[str]
    counted: bool
    """Whether the samples' names look like mere numbers of rows or columns."""


def read_matrix(
    path: Path,
    samples: Samples,
    findings: Findings,
    needed: Collection[str] = (),
    encoding: str | None = None,
) -> Matrix:
    """Reads the samples' values. Totals are left out, unless a model has them in `needed`."""
    with reading(split_tab(path)[0], "expression matrix"):
        table = open_table(path, encoding, samples)
        _check_names(table, findings)
        layout = _layout(table, samples, findings)
        places = layout.match.resolve(table.name, findings)
        names = without_dates(layout.names, table.name, findings)
        if tallies := {name: 0 for name in names if labels.is_tally(name) and name not in needed}:
            findings.warn(f"{table.name}: left out, as totals and not genes: {listing(tallies)}.")
        probes = [place for place, name in enumerate(names) if name and name not in tallies]
        values = np.full((len(samples.names), len(probes)), np.nan)
        worded = _fill(values, table, layout, places, probes)
    if layout.counted:
        _refuse_other_ids(table.name, values, [names[place] for place in probes], samples)
    symbols = [layout.symbols[place] for place in probes] if layout.symbols else []
    matrix = Matrix(
        [names[place] for place in probes], symbols, values, layout.match, table.lines.platform
    )
    if texts := list(compress(matrix.probes, worded)):
        findings.warn(f"{table.name}: left out, as text and not expression: {listing(texts)}.")
    return matrix.taking(~worded)


def _check_names(table: MatrixTable, findings: Findings) -> None:
    if len(table.header) < 2 or not table.column(0):
        raise InputError(
            f"{table.name} has an empty table. Export it again or, if it is from GEO, download the "
            "counts from the series' page: most RNA-seq series keep them in supplementary files. "
            "A series matrix can still be the sheet."
        )
    names = [*table.header[1:], *table.column(0)]
    if garbled := [name for name in names if "\ufffd" in name]:
        raise InputError(
            f"{table.name}: the text encoding of {listing(garbled, 3)} is unknown: "
            f"{STATE_ENCODING}."
        )
    if doubt := table.lines.doubt(names):
        findings.warn(doubt)


def _layout(table: MatrixTable, samples: Samples, findings: Findings) -> _Layout:
    header = table.header
    place, down = _samples_down(table, samples)
    # The corner is a label. It is a sample only where the genes' names stand further right.
    across = samples.among(["", *header[1:]] if labels.are_words(table.column(0)) else header)
    if not (down.candidates or across.candidates):
        raise InputError(_none_found(table, down, across))
    if _are_in_rows(table, header[place], down, across, findings):
        if any(labels.names_genes(n) and at != place for at, n in enumerate(header)):
            raise InputError(
                f"{table.name} has a column of genes beside its column of samples, and so a row "
                "for each value. Pivot it into a matrix, with a column for each sample."
            )
        numbered = labels.are_row_numbers(header[0], table.column(0))
        names = ["" if at == place or (numbered and not at) else n for at, n in enumerate(header)]
        _check_gene_names(header[place + 1 :], table.name, findings)
        return _Layout(down, True, names, [], counted=numbered and not place)

    taken = {at for each in across.candidates.values() for at in each}
    place = _genes_column(table, taken)
    symbols = labels.symbol_column(["" if at in taken else n for at, n in enumerate(header)])
    if symbols is not None and (symbols == place or not _are_symbols(table.column(symbols))):
        symbols = None
    names = table.column(place)
    if nameless := sum(not name for name in names):
        findings.warn(f"{table.name}: left out, as they have no name: {nameless:,} rows.")
    across = replace(across, names=["" if at == place else n for at, n in enumerate(across.names)])
    counted = labels.are_row_numbers(header[0], header[1:])
    return _Layout(across, False, names, [] if symbols is None else table.column(symbols), counted)


def _check_gene_names(header: list[str], file: str, findings: Findings) -> None:
    named = [name for name in header if name]
    if 2 * sum(bool(_FRACTION.fullmatch(name)) for name in named) > len(named):
        raise InputError(
            f"{file} has the values {listing(named, 3)} where the genes' names belong. Put these "
            "in its first row, with no `#` or `!` before them."
        )
    # Empty cells after the last name are a spreadsheet's padding.
    if nameless := list(dropwhile(not_, reversed(header))).count(""):
        findings.warn(f"{file}: left out, as they have no name: {nameless:,} columns.")


def _samples_down(table: MatrixTable, samples: Samples) -> tuple[int, Match]:
    """Returns the column that best names the samples, and their match.

    A column with the sheet's own header is preferred, and one of names is preferred to row numbers.
    """
    header = table.header
    places = [at for at, name in enumerate(header) if at and samples.is_label(name)][:3]
    if samples.is_own(header[0]) or not labels.are_row_numbers(header[0], table.column(0)):
        places.insert(0, 0)
    elif not any(table.column(0)):
        places.insert(0, 1)
    elif not places:
        named = samples.among(table.column(1)).candidates and labels.are_words(table.column(1))
        places = [1 if named else 0]
    if any(map(Barcode.of, samples.names)):  # A column of patients would not tell normal tissue.
        places = [at for at in places if _has_sample_barcodes(table.column(at))] or places
    matches = {place: samples.among(table.column(place)) for place in places}
    own = [at for at in places if samples.is_own(header[at])]
    best = max(
        [at for at in own if matches[at].candidates] or places,
        key=lambda place: len(matches[place].candidates),
    )
    return best, matches[best]


def _has_sample_barcodes(cells: Sequence[str]) -> bool:
    return any(barcode.kind for barcode in map(Barcode.of, cells) if barcode)


def _refuse_other_ids(file: str, values: Floats, probes: list[str], samples: Samples) -> None:
    """Refuses a match by row numbers if one of the first "genes" holds the patients' real IDs."""
    ids = np.array([float(name) if name.isdecimal() else np.nan for name in samples.names])
    for probe, column in zip(probes[:3], values.T, strict=False):
        cells, own = column[known := ~np.isnan(column)], ids[known]
        are_ids = len(set(cells)) == len(cells) >= _FEWEST_IDS and np.isin(cells, ids).mean() > 0.5
        if are_ids and (cells != own).any():
            raise InputError(
                f"{file} counts its samples, and has other numbers of patients under '{probe}'. "
                f"If those are the right ones, rename it '{samples.column}', or else delete it."
            )


def _are_in_rows(
    table: MatrixTable, label: str, down: Match, across: Match, findings: Findings
) -> bool:
    """Whether the samples are rows. If both sides match, the larger share of matches decides."""
    in_rows = down.share > across.share
    if len(down.candidates) == len(across.candidates):
        if labels.names_genes(label) or labels.names_samples(label):
            # Xena heads its genes with `sample`, for the row that it stands in.
            return in_rows if labels.bare(label) == "sample" else labels.names_samples(label)
        findings.warn(
            f"{table.name} has the samples' names on both sides, and is read with a sample in each "
            f"{'row' if in_rows else 'column'}. To be certain, head its first column `gene` or "
            "`patient`."
        )
    return in_rows


def _genes_column(table: MatrixTable, samples: Collection[int]) -> int:
    """Returns the column of gene names: the first, unless that is a sample or row numbers."""
    header = table.header
    if 0 not in samples and not labels.are_row_numbers(header[0], table.column(0)):
        return 0
    others = [at for at in range(1, len(header)) if at not in samples]
    labelled = [at for at in others if labels.names_genes(header[at])]
    ends = [
        at for at in (1, len(header) - 1) if at in others and labels.are_words(table.column(at))
    ]
    if found := sorted(labelled + ends):
        return found[0]
    if 0 in samples:
        raise InputError(
            f"{table.name} begins with the sample {header[0]}. Put the names of the genes or "
            "probes in its first column."
        )
    return 0 if any(table.column(0)) else 1


def _are_symbols(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return labels.are_words(filled) and 2 * sum(" " in cell for cell in filled) < len(filled)


def _none_found(table: MatrixTable, down: Match, across: Match) -> str:
    header, first = [labels.bare(name) for name in table.header], table.column(0)
    if kind := next((_ONE_SAMPLE[name] for name in header if name in _ONE_SAMPLE), None):
        return f"{table.name} holds {kind} of one sample. {_JOIN}"
    if normalise(table.header[0]) == "n_unmapped" or (
        len(header) == 2 and first[-1].startswith("__")
    ):
        return f"{table.name} holds STAR's or HTSeq's counts of one sample. {_JOIN}"
    return (
        f"{table.name} has none of the samples {listing(down.samples.names, 3)}. Its columns are "
        f"{listing(table.header[1:], 3)}, and its rows {listing(first, 3)}. "
        + max(across.advice(), down.advice(), key=len)
    )


def _fill(
    values: Floats, table: MatrixTable, layout: _Layout, samples: dict[int, int], probes: list[int]
) -> Bools:
    """Fills `values`, and marks the probes that hold only text. Refuses any other non-number."""
    if not probes:
        return np.zeros(0, dtype=bool)
    sides = samples, dict(enumerate(probes))
    rows, columns = sides if layout.in_rows else sides[::-1]
    order, done = sorted(rows, key=rows.__getitem__), 0
    unread: dict[int, int] = {}  # from a probe to one of its samples
    for block in table.blocks([rows[row] for row in order], list(columns.values())):
        some = order[done : done + len(block.numbers)]
        (values if layout.in_rows else values.T)[np.ix_(some, list(columns))] = block.numbers
        done += len(some)
        if block.unread is not None:
            down, across = np.nonzero(block.unread)
            cells = np.array(some)[down].tolist(), np.array(list(columns))[across].tolist()
            unread = dict(zip(*(cells[::-1] if layout.in_rows else cells), strict=True)) | unread

    for count, (probe, sample) in enumerate(sorted(unread.items())):
        row, column = (samples[sample], probes[probe])[:: 1 if layout.in_rows else -1]
        cell = table.column(column)[row]
        if count >= _MOST_TEXTS or not (
            labels.are_words([cell]) and np.isnan(values[:, probe]).all()
        ):
            names = layout.match.names[samples[sample]], layout.names[probes[probe]]
            raise InputError(_no_number(table, cell, *names[:: 1 if layout.in_rows else -1]))
    return np.isin(np.arange(len(probes)), list(unread))


def _no_number(table: MatrixTable, cell: str, row: str, column: str) -> str:
    where = f"{table.name}: '{cell:.40}' in row {row}, column {column}"
    if EITHER.fullmatch(cell):
        return (
            f"{where} may have a decimal mark or a mark between thousands. Save the file with one "
            "kind of decimal mark, and none between thousands."
        )
    return f"{where} is not a number. Correct it, or delete what is not expression."
