"""Stacks, groups and divides the rows of results, to lay them out."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import Any, TypeVar

import pandas as pd

Item = TypeVar("Item")


def stacked(tables: Mapping[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """Returns the tables one below the other, with their keys as a first column."""
    return pd.concat(tables, names=[column]).reset_index(level=0).reset_index(drop=True)


def rows_of(table: pd.DataFrame) -> Iterator[Any]:
    """Returns a table's rows, with its columns as attributes."""
    return iter(table.itertuples(index=False))


def first_row(table: pd.DataFrame) -> Any:
    return next(rows_of(table))


def grouped(table: pd.DataFrame, *keys: str) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Returns each group's tuple of keys and its rows, in order of appearance. NaN is a key too."""
    return iter(table.groupby(list(keys), sort=False, dropna=False))


def in_parts(items: Sequence[Item], most: int) -> Iterator[tuple[str, Sequence[Item]]]:
    """Divides items evenly among figures. Yields a suffix for each title, and its items."""
    count = ceil(len(items) / most)
    for part in range(count):
        some = items[part * len(items) // count : (part + 1) * len(items) // count]
        yield (f" ({part + 1} of {count})" if count > 1 else ""), some
