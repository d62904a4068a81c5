"""Joins a cohort's sheets on their ID column."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from signatura.cohort.cohort import Exclusion
from signatura.cohort.sheets import Sheet, with_columns
from signatura.problems import Findings, InputError, did_you_mean, listing
from signatura.text import Headers, is_missing, is_no_id, meaning, natural_order, normalise


@dataclass(frozen=True)
class Joined:
    ids: Sequence[str]
    cells: dict[str, Sequence[str]]
    homes: dict[str, Sheet]
    """The sheet that each column came from, with its rows in the order of `ids`."""
    clashes: dict[str, str]
    """Why each column cannot be trusted, as in `Sheet.clashes`."""
    exclusions: tuple[Exclusion, ...]


def identifiers(cells: Sequence[str]) -> list[str]:
    """Returns the IDs as text, with Excel's `7.0` as `7`.

    IDs that differ only in spelling, such as `P1` and `p1`, all take the first spelling.
    """
    if not any(re.fullmatch(r"\d+\.\d*[1-9]\d*", cell) for cell in cells):
        cells = [re.sub(r"^(\d+)[.,]0+$", r"\1", cell) for cell in cells]
    spellings: dict[str, str] = {}
    return [spellings.setdefault(normalise(cell), cell) for cell in cells]


def renamed(sheet: Sheet, rename: dict[str, str]) -> Sheet:
    headers = Headers(sheet.columns)
    names = {header: new for old, new in rename.items() for header in headers.named(old)}
    clashes = {names.get(name, name): clash for name, clash in sheet.clashes.items()}
    columns = [(names.get(name, name), cells) for name, cells in sheet.columns.items()]
    return with_columns(replace(sheet, clashes=clashes), columns)


def renamed_by_alias(sheet: Sheet, names: Iterable[str]) -> Sheet:
    """Returns the sheet with each column renamed to its alias, if that is among `names`."""
    called = {normalise(name): name for name in names}
    rename = {
        name: called[alias]
        for alias, name in sheet.aliases.items()
        if alias in called and normalise(name) not in called
    }
    return renamed(sheet, rename) if rename else sheet


def join(sheets: Sequence[Sheet], key: str, findings: Findings, *, may_repeat: bool) -> Joined:
    """Joins the sheets on the IDs that all have. One sheet may have several rows for an ID."""
    keyed = Findings()
    usable = []
    for sheet in sheets:
        with keyed.collecting():
            usable.append(_with_ids(sheet, key, findings))
    keyed.raise_errors()
    places = [_places(sheet.columns[key]) for sheet in usable]
    repeats = _check_repeats(usable, key, findings, may_repeat=may_repeat or len(sheets) > 1)
    shared = [each for each in places[0] if all(each in other for other in places)]
    exclusions = _unmatched(usable, key, set(shared), findings)
    if not shared:
        examples = "; ".join(f"{s.name} has {listing(s.columns[key], 3)}" for s in usable)
        raise InputError(f"No '{key}' is in every sheet: {examples}. Write the IDs alike.")
    most = None if len(repeats) < 2 else 1
    rows = [r for each in shared for r in product(*(place[each][:most] for place in places))]
    aligned = [sheet.take([row[i] for row in rows]) for i, sheet in enumerate(usable)]
    joined = Joined(aligned[0].columns[key], {}, {}, {}, exclusions)
    for sheet in aligned:
        _add_columns(joined, sheet, key, findings)
    return joined


def _places(ids: Sequence[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for row, each in enumerate(ids):
        places.setdefault(normalise(each), []).append(row)
    return places


def _with_ids(sheet: Sheet, key: str, findings: Findings) -> Sheet:
    sheet = renamed(sheet, {key: key})
    if key not in sheet.columns:
        raise InputError(
            f"{sheet.name} has no ID column '{key}'. {did_you_mean(key, sheet.columns)} "
            "Correct `id`, or `rename` the column."
        )
    if key in sheet.clashes:
        raise InputError(sheet.clashes[key])
    ids = ["" if is_no_id(each) else each for each in identifiers(sheet.columns[key])]
    if blank := [line for line, each in zip(sheet.lines, ids, strict=True) if not each]:
        findings.error(
            f"{sheet.name}: no '{key}' in row {listing(blank)}. Fill it or delete the row."
        )
    if rounded := [each for each in ids if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", each)]:
        findings.error(
            f"{sheet.name}: a spreadsheet has rounded the IDs {listing(rounded)}. Format the "
            f"column '{key}' as text, and enter them again."
        )
    sheet = replace(sheet, columns=sheet.columns | {key: ids})
    return sheet.take([row for row, each in enumerate(ids) if each])


def _check_repeats(
    sheets: list[Sheet], key: str, findings: Findings, *, may_repeat: bool
) -> list[str]:
    repeats = []
    for sheet in sheets:
        if twice := [each for each, n in Counter(sheet.columns[key]).items() if n > 1]:
            repeats.append(f"{sheet.name} repeats the '{key}' {listing(twice)}.")
    if len(repeats) > 1:
        findings.error(f"{' '.join(repeats)} Only one sheet may have several rows for an ID.")
    elif repeats and may_repeat:
        findings.warn(f"{repeats[0]} These are read as several rows of one patient.")
    elif repeats:
        findings.error(
            f"{repeats[0]} Correct the IDs or, if these are several rows of one patient, set "
            f"`patient: {key}`."
        )
    return repeats


def _unmatched(
    sheets: list[Sheet], key: str, shared: set[str], findings: Findings
) -> tuple[Exclusion, ...]:
    left = {
        normalise(each): each
        for s in sheets
        for each in s.columns[key]
        if normalise(each) not in shared
    }
    alike: dict[str, list[str]] = {}
    for plain, each in left.items():
        alike.setdefault(re.sub(r"(?<!\d)0+(?=\d)|[ _-]", "", plain), []).append(each)
    if pairs := [" and ".join(spellings) for spellings in alike.values() if len(spellings) > 1]:
        findings.error(
            f"The sheets write some IDs differently: {listing(pairs)}. Write them alike; Excel "
            "drops leading zeros unless the column is formatted as text."
        )
    exclusions = []
    for number, sheet in enumerate(sheets, 1):
        absent = left.keys() - set(map(normalise, sheet.columns[key]))
        if ids := sorted((left.pop(each) for each in absent), key=natural_order):
            findings.warn(f"{sheet.name} lacks the '{key}' {listing(ids)}. They are left out.")
            exclusions.append(Exclusion(f"not in sheet {number}", tuple(ids), len(ids)))
    return tuple(exclusions)


def _add_columns(joined: Joined, sheet: Sheet, key: str, findings: Findings) -> None:
    """Adds a sheet's columns. One that is in two sheets becomes one, if the two agree."""
    earlier = Headers(joined.cells)
    joined.clashes.update(sheet.clashes)
    for name, cells in sheet.columns.items():
        same = next((n for n in earlier.named(name) if n == name or n not in sheet.columns), None)
        if same is None:
            joined.cells[name], joined.homes[name] = cells, sheet
        elif name != key:
            pairs = list(zip(joined.cells[same], cells, strict=True))
            differing = [
                f"{each} ('{a}', '{b}')"
                for each, (a, b) in zip(joined.ids, pairs, strict=True)
                if a != b and not (is_missing(a) or is_missing(b)) and meaning(a) != meaning(b)
            ]
            if not differing:
                joined.cells[same] = [b if is_missing(a) else a for a, b in pairs]
                continue
            clash = (
                f"'{name}' is in both {joined.homes[same].name} and {sheet.name}, and differs "
                f"for {listing(differing, 4)}. Correct it, or rename the column in one sheet."
            )
            if name == same:
                joined.clashes[name] = clash
            else:
                findings.warn(clash)
                joined.cells[name], joined.homes[name] = cells, sheet
