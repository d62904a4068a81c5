"""Tables as CSV files that Excel opens as they are."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from signatura.problems import InputError

_FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]*$)")
_ROWS_AT_ONCE = 20_000


def write_csv(table: pd.DataFrame, file: Path) -> None:
    """Writes a table. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    texts = [table.columns, *(cells for _, cells in table.select_dtypes(exclude="number").items())]
    file.parent.mkdir(parents=True, exist_ok=True)
    # Excel needs the byte-order mark to read more than ASCII; some other programs trip on it.
    is_ascii = all(str(cell).isascii() for each in texts for cell in each)
    with file.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as written:
        for start in range(0, len(table) or 1, _ROWS_AT_ONCE):
            written.write(_lines(table.iloc[start : start + _ROWS_AT_ONCE], header=not start))


def _lines(table: pd.DataFrame, header: bool) -> str:
    texts = table.select_dtypes(["object", "string"]).columns
    table = table.astype(object)  # Python's floats are written much faster than NumPy's.
    table[texts] = table[texts].map(_as_text)
    return table.rename(columns=_as_text).to_csv(index=False, header=header, lineterminator="\n")


def refuse_to_replace(file: Path, unless_it_has: Sequence[str]) -> None:
    """Refuses to overwrite a file, unless its columns show that this command wrote it."""
    if file.suffix.lower() != ".csv":
        raise InputError(f"{file}: the table is written as CSV. Give a name that ends in .csv.")
    if file.exists() and file.stat().st_size:
        with file.open(encoding="utf-8-sig", errors="replace") as existing:
            header = existing.readline().rstrip().split(",")
        if not unless_it_has or not set(unless_it_has) <= set(header):
            raise InputError(f"{file} exists already. Remove it, or choose another name.")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
