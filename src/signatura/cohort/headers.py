"""Finds a table's header, which may fill several rows, and names the columns after it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from signatura.cohort.grids import TextGrid
from signatura.text import is_missing, normalise

HEADER_WITHIN = 50
MOST_LEVELS = 3
# A number or a date, also as `<5` or `12%`. `10^9/L` and `1=yes` are none.
VALUE = re.compile(r"[<>≤≥~(+−-]* ?[.,]?\d[\d.,:/ -]*([eE][+-]?\d+)?[%)]?")


@dataclass(frozen=True)
class Header:
    lines: list[int]
    """The header's rows, from the one that names the key column to the last before the cases."""
    names: list[str]
    aliases: dict[str, int]
    """The column that each other name stands for, such as `OS Months` for `Months` below `OS`."""
    key_at: int | None
    remarks: dict[str, str]
    """The unit or description that stands below each column's name."""


def filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell]


def cell_at(row: Sequence[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def header_line(grid: TextGrid, keys: set[str]) -> int:
    """Returns the row that names the key column, or else the first that is more than a title."""
    first = _without_comments(dict(islice(grid.rows.items(), HEADER_WITHIN)))
    widths = {line: len(filled(row)) for line, row in first.items()}
    wide = [line for line in first if 2 * widths[line] > max(widths.values())]
    keyed = (line for line in (*wide, *first) if keys & set(map(normalise, first[line])))
    return next(keyed, wide[0])


def _without_comments(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Drops the rows that start with `#` above the names, in which cBioPortal has descriptions."""
    comments = list(takewhile(lambda line: rows[line][0].startswith("#"), rows))
    rest = {line: row for line, row in rows.items() if line not in comments}
    named = rest and not any(map(VALUE.fullmatch, next(iter(rest.values()))))
    return rest if named and len(comments) > 1 and len(rest) > 1 else rows


def find_header(grid: TextGrid, keys: set[str]) -> Header:
    line = header_line(grid, keys)
    row = grid.rows[line]
    key_at = next((column for column, name in enumerate(row) if normalise(name) in keys), None)
    near = list(islice((each for each in grid.rows if each >= line), HEADER_WITHIN))
    lines = near[: _depth([grid.rows[each] for each in near], key_at)]
    earlier = [each for each in grid.rows if each < line][:-MOST_LEVELS:-1]
    above = takewhile(lambda each: _may_group(grid.rows[each]), earlier)
    levels = [*reversed(list(above)), *(each for each in lines if not _is_codes(grid.rows[each]))]
    width = max(len(grid.rows[each]) for each in lines)
    paths = _paths(grid, levels, width)
    own = levels.index(line)
    chosen = [_name(path, own, is_key=column == key_at) for column, path in enumerate(paths)]
    full = [" ".join(dict.fromkeys(level.text for level in path if level.text)) for path in paths]
    # A name that several columns share takes its group's name before it.
    uses, full_uses = Counter(chosen), Counter(full)
    names = [
        whole if name and uses[name] > 1 and full_uses[whole] == 1 else name
        for name, whole in zip(chosen, full, strict=True)
    ]
    remarks = {
        name: path[-1].text
        for name, path in zip(chosen, paths, strict=True)
        if len(path) > own + 1 and path[-1].text not in ("", name)
    }
    return Header(lines, names, _aliases(names, full, paths), key_at, remarks)


def _may_group(row: list[str]) -> bool:
    """Whether a row above the names may name groups of columns, and is no title or comment."""
    return any(row[1:]) and not row[0].startswith("#")


def _is_codes(row: list[str]) -> bool:
    """Whether this is the row of `CDE_ID` codes that ends a TCGA header."""
    return all(cell.startswith("CDE_ID") for cell in filled(row))


def _depth(rows: list[list[str]], key_at: int | None) -> int:
    """Returns how many of these rows, from the first, are the header."""
    codes = (depth for depth, row in enumerate(rows[1:MOST_LEVELS], 2) if _is_codes(row))
    depth = next(codes, 1)
    while depth < min(len(rows), MOST_LEVELS) and _continues(rows, depth, key_at):
        depth += 1
    return depth


def _continues(rows: list[list[str]], at: int, key_at: int | None) -> bool:
    """Whether the row `at` still belongs to the header. A row with an ID or a value is a case."""
    above, row, cases = rows[at - 1], rows[at], rows[at + 1 :]
    anchor = min(each.index(filled(each)[0]) for each in rows) if key_at is None else key_at
    own, names = cell_at(row, anchor), filled([cell_at(each, anchor) for each in rows[:at]])
    columns = [column for column, cell in enumerate(row) if not is_missing(cell)]
    if (own in names and key_at is not None) or (not own and _lie_under_groups(above, columns)):
        return True
    if any(VALUE.fullmatch(row[column]) or _recurs(row, cases, column) for column in columns):
        return False
    if filled(row) == row[:1] and above[0]:
        return False  # A heading, such as `Group A`.
    ids = filled([cell_at(case, anchor) for case in cases])
    is_a_name = not _has_digit(own) and (not names or all(map(_has_digit, ids)))
    if not (is_missing(own) or own in names or is_a_name):
        return False
    # pandas gives the name of its index a row of its own.
    return (filled(row) == [own] and not names and len(row) > 1) or any(
        _holds_values(cases, column) for column in columns if column != anchor
    )


def _recurs(row: list[str], cases: list[list[str]], column: int) -> bool:
    """Whether this cell is among the values below it, which a unit or a description never is."""
    return any(cell_at(case, column) == row[column] for case in cases if case != row)


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _lie_under_groups(above: list[str], columns: list[int]) -> bool:
    """Whether these columns lie under merged cells, which a CSV has as a text and then blanks."""
    under_blank = {column for column in columns if not cell_at(above, column)}
    return bool(under_blank) and all(
        column in under_blank or column + 1 in under_blank for column in columns
    )


def _holds_values(rows: list[list[str]], column: int) -> bool:
    cells = [cell for row in rows if not is_missing(cell := cell_at(row, column))]
    return 2 * sum(bool(VALUE.fullmatch(cell)) for cell in cells) > len(cells)


@dataclass(frozen=True)
class _Level:
    text: str
    shared: bool
    """Whether the text stands over several columns, and so names their group."""


def _paths(grid: TextGrid, lines: list[int], width: int) -> list[list[_Level]]:
    """Returns for each column the texts that stand over it in these rows."""
    levels = []
    for depth, line in enumerate(lines, 1):
        texts = [" ".join(cell_at(grid.rows[line], column).split()) for column in range(width)]
        if below := [grid.rows[each] for each in lines[depth:]]:
            texts = _spread(texts, grid, line, below)
        beside = ["", *texts, ""]
        levels.append(
            [
                _Level(text, bool(text) and text in (beside[column], beside[column + 2]))
                for column, text in enumerate(texts)
            ]
        )
    return [list(path) for path in zip(*levels, strict=True)]


def _spread(texts: list[str], grid: TextGrid, line: int, below: list[list[str]]) -> list[str]:
    """Repeats a group's name over its columns: as far as it is merged, or else up to the next."""
    spans = [
        range(left + 1, right + 1)
        for (top, left), (_, right) in grid.layout.merged.items()
        if top == line and right > left
    ]
    if not spans and _is_centred(texts, below[-1]):
        return texts
    for column in range(1, len(texts)):
        named = any(cell_at(row, column) for row in below)
        within = any(column in span for span in spans) if spans else named
        if within and not texts[column]:
            texts[column] = texts[column - 1]
    return texts


def _is_centred(groups: list[str], names: list[str]) -> bool:
    """Whether the first group's name stands inside a run of names that repeats, not at its start.

    Nothing then tells where one group ends and the next begins.
    """
    pairs = list(pairwise(names))
    for column, (before, name) in enumerate(pairs[: len(groups) - 1], 1):
        if groups[column] and before and name and not groups[column - 1]:
            return names.index(name) == column and pairs.count((before, name)) > 1
    return False


def _name(path: list[_Level], own: int, *, is_key: bool) -> str:
    """Returns a column's name: its text in the key column's row, unless that is empty or shared."""
    if is_key:
        return path[own].text
    lower = [level for level in path[own:] if level.text]
    names = [level.text for level in lower if not level.shared] or [e.text for e in lower[-1:]]
    upper = [level.text for level in reversed(path[:own]) if level.text and not level.shared]
    return next(iter([*names, *upper]), "")


def _aliases(names: list[str], full: list[str], paths: list[list[_Level]]) -> dict[str, int]:
    """Returns the other names that the header gives to one column alone, with that column."""
    owners: dict[str, set[int]] = {}
    for column, (name, whole, path) in enumerate(zip(names, full, paths, strict=True)):
        texts = list(dict.fromkeys(level.text for level in path if level.text))
        for text in (name, whole, " ".join(texts[-2:]), *texts):
            owners.setdefault(normalise(text), set()).add(column)
    return {
        alias: column
        for alias, (column, *others) in owners.items()
        if alias and not others and alias != normalise(names[column])
    }
