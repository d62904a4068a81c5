"""The Gene Expression Omnibus: downloads by accession, and a series matrix's samples."""

import csv
import re
import tempfile
from collections import Counter
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from signatura.cache import cache_folder
from signatura.cohort.expression.names import numbered
from signatura.cohort.files import MOST_BYTES, Unpacked, decode, limit, reading
from signatura.problems import InputError
from signatura.text import normalise

SITE = "https://ftp.ncbi.nlm.nih.gov/geo"
ACCESSION = re.compile(r"(GSE[0-9]+)(?:-GPL[0-9]+)?|(GPL[0-9]+)")
SERIES = re.compile(rb'(\xef\xbb\xbf)?"?!Series_')
_MOST_HEADER_BYTES = 100_000_000
_NEXT_FIELD = re.compile(rb'[\r\n](?="?!)')  # A cell may hold line breaks of its own.
_CELL = re.compile(r'(?:"(.*?)"|([^\t]*))\t')
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_Field = tuple[str, list[str]]


def on_disk(path: Path) -> Path:
    """Returns `path` or, if it is a GEO accession and no file, its cached download."""
    if path.exists() or not (found := ACCESSION.fullmatch(path.name.upper())):
        return path
    record = found[1] or found[2]
    range_folder = re.sub(r"\d{1,3}$", "nnn", record)
    address = (
        f"{SITE}/series/{range_folder}/{record}/matrix/{found[0]}_series_matrix.txt.gz"
        if found[1]
        else f"{SITE}/platforms/{range_folder}/{record}/annot/{record}.annot.gz"
    )
    file = cache_folder() / "geo" / address.rpartition("/")[2]
    if not file.exists():
        try:
            _download(address, file)
        except (OSError, HTTPException) as error:
            several = f" Name a series of several platforms as {record}-GPL570." if found[1] else ""
            raise InputError(
                f"{found[0]} could not be downloaded from {address} ({error}). Check the "
                f"accession and the connection, or save the file and give its path.{several}"
            ) from None
    return file


def _download(address: str, file: Path) -> None:
    """Downloads a gzip file, and keeps it only if it is complete."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        partial = Path(folder, file.name)
        with urlopen(address, timeout=60) as response, partial.open("wb") as saved:
            if not response.peek(2).startswith(b"\x1f"):
                raise OSError("the answer is no gzip file")
            while saved.tell() <= MOST_BYTES and (piece := response.read(2**20)):
                saved.write(piece)
        with reading(partial, "GEO file"):
            for _ in Unpacked(partial):
                pass
        partial.replace(file)


def series_sheet(file: Path, encoding: str | None = None) -> tuple[list[list[str]], str]:
    """Returns a series matrix's samples as a header and rows, and the text's encoding.

    The columns are `geo_accession`, `title`, each characteristic, and the other fields that differ
    between samples.
    """
    with reading(file, "GEO series matrix"):
        lines = [line for line in _NEXT_FIELD.split(_header(file)) if b"!Sample_" in line[:9]]
        text, encoding = decode(file.name, b"\n".join(map(_unbroken, lines)), encoding)
        fields = _fields(text.split("\n") if lines else [])

    cells = [("geo_accession", dict(fields)["geo_accession"])]
    cells += [
        (field, each)
        for field, each in fields
        if field.startswith(("characteristics", "title"))
        or (field != "geo_accession" and len(set(each)) > 1)
    ]
    columns = _columns(cells)
    rows = [[each.get(row, "") for each in columns.values()] for row in range(len(cells[0][1]))]
    return [list(columns), *rows], encoding


def _header(file: Path) -> bytes:
    text = b""
    for piece in Unpacked(file):
        text, table, _ = (text + piece).partition(b"!series_matrix_table_begin")
        limit(file.name, len(text), _MOST_HEADER_BYTES, "bytes above its table")
        if table:
            return text
    raise EOFError


def _unbroken(line: bytes) -> bytes:
    return b" ".join(line.splitlines()).strip(b" ")


def _fields(lines: list[str]) -> list[_Field]:
    """Parses the `!Sample_` lines, with GEO's quoting or with that of a re-saved CSV file."""
    as_written = any(line.startswith('!Sample_geo_accession\t"') for line in lines)
    rows = map(_cells, lines) if as_written else csv.reader(lines, delimiter="\t")
    fields = [(name.removeprefix("!Sample_"), cells) for name, *cells in rows]
    count = sum(map(bool, dict(fields).get("geo_accession", ())))
    if not count or any(len(cells) < count or any(cells[count:]) for _, cells in fields):
        raise ValueError("its !Sample lines do not each have a value for every sample")
    return [(field, cells[:count]) for field, cells in fields]


def _cells(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _CELL.findall(line + "\t")]


def _columns(fields: list[_Field]) -> dict[str, dict[int, str]]:
    """Returns each column's cells by row. A name that a sample has twice becomes `name (2)`.

    Characteristics are matched by name, since a sample's others move up a line if it lacks one. The
    second channel is other material, so it never fills a gap in the first.
    """
    found: dict[tuple[str, bool, int], dict[int, str]] = {}
    spellings: dict[str, str] = {}
    repeats: Counter[tuple[int, str, bool]] = Counter()
    for field, cells in fields:
        second = field.endswith("_ch2")
        for row, cell in enumerate(cells):
            pairs = traits(cell) if field.startswith("characteristics") else [("", cell)]
            for tag, value in pairs if cell else ():
                name = spellings.setdefault(normalise(tag or field), tag or field)
                repeats[row, name, second] += 1
                found.setdefault((name, second, repeats[row, name, second]), {})[row] = value
    keys = sorted(found, key=lambda key: key[1])
    return dict(
        zip(numbered([name for name, *_ in keys]), map(found.__getitem__, keys), strict=True)
    )


def traits(cell: str) -> list[tuple[str, str]]:
    """The tags and values of `age: 61`, or of `age: 61; stage: II`. Plain text has no tag.

    Older series write `Clinical info: age: 61`, or `age=61`.
    """
    text = cell.removeprefix("Clinical info:").strip()
    # Marks in brackets belong to the tag, as in `status (0: alive, 1: dead): 1`.
    plain = _BRACKETS.sub(lambda found: "x" * len(found[0]), text)
    if not (first := re.search(": ?", plain) or re.search("(?<=[\\w ])=", plain)):
        return [("", cell)]
    # Further tags have the first one's mark: `mutated: TP53:R175H; KRAS:G12D` is one value.
    sign = first[0][0]
    mark = r":(?:\s|$|(?=[;,|]))" if first[0] == ": " else sign
    word = rf"(?:\d+[- ]?)?[^\W\d][^;,|{sign}]*"  # such as `5-year survival`
    tags = re.compile(rf"[;,|][;\s]*({word}){mark}").finditer(plain, first.end())
    pairs, tag, start = [], text[: first.start()], first.end()
    for found in tags:
        pairs.append((tag, text[start : found.start()]))
        tag, start = text[slice(*found.span(1))], found.end()
    pairs.append((tag, text[start:].rstrip(";") if pairs else text[start:]))
    pairs = [(tag.strip(), value.strip()) for tag, value in pairs]
    # `=` is not GEO's own mark and may be part of a plain text, so that is kept as well.
    return [("", cell), *pairs] if sign == "=" else pairs
