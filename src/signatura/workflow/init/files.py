"""Finds the patterns, such as `scans/{Case}.png`, by which a sheet's cells name files."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from pathlib import Path

from signatura.cohort.cohort import Cohort
from signatura.cohort.images.files import CHOICES, OUTLINED
from signatura.cohort.images.raster import reading_file
from signatura.cohort.names import words
from signatura.folders import is_inside
from signatura.study.images import PLACEHOLDER, cell_for
from signatura.workflow.init.file_words import mask_role

MOST_FILES = 100_000
FEWEST_SLICES = 8
PICTURE = re.compile(r"\.(png|jpe?g|bmp|tiff?)$", re.IGNORECASE)
VOLUME = re.compile(r"\.(nii|nii\.gz|nrrd|nhdr|mh[ad])$", re.IGNORECASE)
DICOM = re.compile(r"(\.dcm|\.ima|\.\d+|(^|/)[^./]+)$", re.IGNORECASE)
_PADDED = re.compile(r"[0-9]{2,9}")
_PART = re.compile(r"(\{[^{}]*\}|(?<![^/])[^/{}]+(?=/)|[^\W\d_]+)")
_NUMBERED = re.compile(r"(?<=[^\W\d_])[ _-]?\d(?=(\.\w+)+$)")
_WORD = re.compile(r"\d+|[^\W\d_]+|[()\[\]]")


@dataclass(frozen=True)
class Pattern:
    text: str
    column: str
    files: frozenset[str]


def path_from(folder: Path, path: Path) -> str:
    """Returns `path` relative to `folder`, or absolute if it is on another Windows drive."""
    folder, path = folder.resolve(), path.parent.resolve() / path.name
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def walk(folder: Path) -> Iterator[Path]:
    """Yields the files under a folder, and also each folder that holds a DICOM series.

    Hidden files and folders, and the folders that Signatura wrote, are skipped.
    """
    for parent, folders, names in os.walk(folder):
        held = {*names, *folders}
        written = {CHOICES, OUTLINED} & held or {"report.html", ".signatura"} <= held
        if written and Path(parent) != folder:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        names = sorted(name for name in names if not name.startswith((".", "~$")))
        slices = set(filter(DICOM.search, names))
        if len(slices) >= FEWEST_SLICES and not any(map(PICTURE.search, names)):
            yield Path(parent)
        yield from (Path(parent, name) for name in names)


def files_under(folder: Path, origin: Path) -> list[str]:
    """Lists the files as paths from `origin`. A DICOM series is listed as its folder only."""
    start, series, found = Path(path_from(origin, folder / "x")).parent, None, []
    for path in islice(walk(folder), 10 * MOST_FILES):
        if path.parent != series or not DICOM.search(path.name):
            found.append((start / path.relative_to(folder)).as_posix())
            series = path if path != folder and path.is_dir() else series
    return found[:MOST_FILES]


def find_patterns(cohort: Cohort, files: Sequence[str]) -> list[Pattern]:
    """Returns the patterns, the one with the most files first. No file belongs to two."""
    columns_of: dict[str, list[str]] = {}
    paths = {name for name in files if _is_image(name) or _may_be_read(cohort.folder / name)}
    for name, column in cohort.columns.items():
        cells = {cell.replace("\\", "/") for cell in cohort.cells[name]} - {""}
        named = {cell for cell in cells if PICTURE.search(cell) or VOLUME.search(cell)}
        distinct = len(cells) > 0.8 * (cohort.cells[name] != "").sum() and column.kind == "category"
        if (distinct or named or name == cohort.spec.id) and not {"{", "}"} & set(name):
            paths |= {cell for cell in named if os.path.isfile(cohort.folder / cell)}  # noqa: PTH113
            for cell in cells:
                columns_of.setdefault(cell, []).append(name)

    matched: dict[tuple[str, str], dict[str, str]] = {}
    paths_of: dict[str, set[str]] = {}
    for path in paths:
        for cell, padding, pieces in _cuts(path, columns_of):
            for name in columns_of[cell] if not set("{}*") & set("".join(pieces)) else ():
                matched.setdefault((f"{{{name}{padding}}}".join(pieces), name), {})[path] = cell
                paths_of.setdefault(cell, set()).add(path)
    matched |= _across_classes(matched, paths_of)

    def rank(candidate: tuple[str, str]) -> tuple[object, ...]:
        """Sorts by most files, then prefers the ID column, fewer `*` and less fixed text."""
        text, name = candidate
        own = len(text.replace(name, ""))
        return -len(matched[candidate]), name != cohort.spec.id, text.count("*"), own, text

    # `x_mask_1.png` outlines a further lesion beside `x_mask.png`.
    firsts = {
        path: first
        for path in paths
        if (first := _NUMBERED.sub("", path)) != path and mask_role(words(path)) == "mask"
    }
    patterns, taken = [], set[str]()
    for text, name in sorted(matched, key=rank):
        if len((own := matched[text, name].keys()) - taken) >= 3:
            further = {path for path, first in firsts.items() if first in own}
            patterns.append(Pattern(starred(text) if further else text, name, frozenset(own)))
            taken |= own | further
    return patterns


def starred(pattern: str) -> str:
    """Returns the pattern with a `*` before its file suffix."""
    return re.sub(r"\*?((\.\w+)+)$", r"*\1", pattern, count=1)


def _across_classes(
    matched: Mapping[tuple[str, str], Mapping[str, str]], paths_of: Mapping[str, Collection[str]]
) -> dict[tuple[str, str], dict[str, str]]:
    """Merges `benign/{ID}.png` and `malignant/{ID}.png` to `*/{ID}.png`, if that is unambiguous.

    `matched` maps (pattern, column) to the files that the pattern finds, each with its cell.
    """
    alike: dict[tuple[str, str, str | None], list[Mapping[str, str]]] = {}
    for (text, name), files in matched.items():
        for wild in _with_stars(text) if len(files) > 1 else ():
            alike.setdefault((wild, name, mask_role(words(text))), []).append(files)
    united = {}
    for (wild, name, _), members in alike.items():
        cells = {cell for each in members for cell in each.values()}
        if len(members) > 1 and len(cells) == sum(map(len, members)):
            found = {cell: _fitting(wild, {name: cell}, paths_of[cell]) for cell in cells}
            if all(len(paths) == 1 for paths in found.values()):
                united[wild, name] = {path: cell for cell, [path] in found.items()}
    return united


def _fitting(wild: str, cells: Mapping[str, str], paths: Collection[str]) -> list[str]:
    filled = PLACEHOLDER.sub(lambda found: cell_for(found, cells), wild)
    shape = re.compile("[^/]*".join(map(re.escape, filled.split("*"))))
    return list(filter(shape.fullmatch, paths))


def _with_stars(text: str) -> Iterator[str]:
    """Yields the pattern with one or two of its folders or words replaced by `*`."""
    parts = _PART.split(text)
    own = [part for part in dict.fromkeys(parts[1::2]) if not part.startswith(("{", ".."))][-8:]
    for some in (*combinations(own, 1), *combinations(own, 2)):
        yield "".join("*" if part in some else part for part in parts)


def is_labelme(path: Path) -> bool:
    """Whether a JSON file is LabelMe's, and not another kind such as dcm2niix writes."""
    if path.suffix.lower() != ".json" or not (is_inside(path) and path.is_file()):
        return False
    with reading_file(path), path.open("rb") as file:
        return b'"shapes"' in file.read(4096)


def _may_be_read(path: Path) -> bool:
    return path.is_dir() or is_labelme(path)


def _is_image(name: str) -> bool:
    return bool(PICTURE.search(name) or VOLUME.search(name) or DICOM.search(name))


def _cuts(path: str, cells: Collection[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Yields each cell found in the path, its padding, and the pieces of the path around it.

    P1 is not found in P10. The padding is `:03` for the cell 1 in `case001`.
    """
    edges = sorted({0, len(path)}.union(*(word.span() for word in _WORD.finditer(path))))
    spans: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for start, end in combinations(edges, 2):
        text = path[start:end]
        if text in cells:
            spans.setdefault((text, ""), []).append((start, end))
        if _PADDED.fullmatch(text) and (number := str(int(text))) in cells:
            spans.setdefault((number, f":0{len(text)}"), []).append((start, end))
    for (cell, padding), found in spans.items():
        for some in [found, *([span] for span in found)]:
            ends = [0, *(edge for span in some for edge in span), len(path)]
            yield cell, padding, [path[a:b] for a, b in zip(ends[::2], ends[1::2], strict=True)]
