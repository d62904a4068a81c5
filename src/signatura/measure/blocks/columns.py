"""The columns of a sheet, as an input block."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from signatura.arrays import Bools, Floats, Ints
from signatura.cache import digest
from signatura.cohort.cohort import Cohort
from signatura.cohort.parsed import Kind
from signatura.measure.blocks.base import InputBlock, Loading, taken
from signatura.problems import Findings, InputError, listing
from signatura.text import Headers, meaning

CellLevels: TypeAlias = tuple[str, ...] | None
"""A row's value of a category, or its values of a `several` column; None where missing."""


@dataclass(frozen=True)
class ColumnSchema:
    """Every column of the sheet, by its header."""

    kinds: dict[str, Kind]
    of_outcomes: frozenset[str]
    """The columns that an outcome is read from, and those derived from them."""
    identifying: frozenset[str]
    """The columns of IDs and of patients, and those derived from them."""
    centre: str | None

    @cached_property
    def _headers(self) -> Headers:
        return Headers(self.kinds)

    def matching(self, name_or_pattern: str) -> list[str]:
        """Returns the column of that name, or else those that match it as a pattern."""
        return self._headers.matching(name_or_pattern)


@dataclass(frozen=True)
class CategoryColumn:
    """A column of texts, which knows only the levels that its own rows hold."""

    cells: tuple[CellLevels, ...]
    several: bool
    reference: str | None
    """The level that the study names as the reference."""
    hidden: dict[str, str]
    """Each level that few patients hold, with its name in shareable files."""

    @property
    def levels(self) -> set[str]:
        return {level for cell in self.cells for level in cell or ()}

    def shown(self, level: str) -> str:
        return self.hidden.get(level, level)

    def take(self, rows: Ints) -> Self:
        own = replace(self, cells=taken(self.cells, rows))
        held = own.levels if self.hidden else set()
        return replace(
            own, hidden={text: name for text, name in own.hidden.items() if text in held}
        )


@dataclass(frozen=True, eq=False)
class ColumnBlock(InputBlock[ColumnSchema]):
    """The predictors and the centre. No other column is here, so no step can find an outcome."""

    kind = "columns"
    title = "columns"
    change_words = "A sheet has changed"

    names: tuple[str, ...]
    centre: str | None
    values: Floats
    """The table of all columns of numbers. An ordinal is its rank, from 1."""
    positions: dict[str, int]
    """The place of each column of numbers in `values`."""
    categories: dict[str, CategoryColumn]

    @classmethod
    def load(cls, names: Sequence[str], like: None, loading: Loading) -> Self:
        cohort = loading.cohort
        block = cls.of(cohort, names := [name for name in names if cohort.matching(name)])
        if loading.purpose != "validation":
            return block
        known = block.known(names)[list(cohort.rows_with_an_outcome)]
        return cls.of(cohort, compress(names, known.sum(axis=0)))

    @classmethod
    def of(cls, cohort: Cohort, names: Iterable[str]) -> Self:
        """Takes these columns and the centre from every row of the cohort."""
        centres = cohort.matching(cohort.spec.centre) if cohort.spec.centre else []
        columns = {name: cohort.columns[cohort.header(name)] for name in (*names, *centres)}
        numeric = [name for name, each in columns.items() if each.kind in ("number", "ordinal")]
        values = np.empty((len(cohort.ids), len(numeric)))
        for position, name in enumerate(numeric):
            values[:, position] = as_numbers(cohort.table[columns[name].name])
        categories = {
            name: CategoryColumn(
                cells=tuple(cell or None for cell in cohort.levels(each.name)),
                several=each.kind == "several",
                reference=each.reference,
                hidden=each.hidden,
            )
            for name, each in columns.items()
            if each.kind in ("category", "several")
        }
        positions = {name: position for position, name in enumerate(numeric)}
        return cls(tuple(columns), centres[0] if centres else None, values, positions, categories)

    def with_numbers(self, columns: dict[str, Floats]) -> Self:
        """Returns a copy with these further columns of numbers."""
        places = enumerate(columns, self.values.shape[1])
        return replace(
            self,
            names=(*self.names, *columns),
            values=np.column_stack([self.values, *columns.values()]),
            positions=self.positions | {name: place for place, name in places},
        )

    def numbers(self, names: Sequence[str]) -> Floats:
        _require_among(names, self.positions, "numbers")
        return self.values.take([self.positions[name] for name in names], axis=1)

    def levels(self, name: str) -> tuple[CellLevels, ...]:
        _require_among([name], self.categories, "categories")
        return self.categories[name].cells

    def take(self, rows: Ints) -> Self:
        categories = {name: each.take(rows) for name, each in self.categories.items()}
        return replace(self, values=self.values[rows], categories=categories)

    def known(self, names: Sequence[str]) -> Bools:
        numeric = np.array([name in self.positions for name in names], dtype=bool)
        known = np.empty((len(self.values), len(names)), dtype=bool)
        known[:, numeric] = ~np.isnan(self.numbers(list(compress(names, numeric))))
        for place in np.flatnonzero(~numeric).tolist():
            known[:, place] = [cell is not None for cell in self.levels(names[place])]
        return known

    def digest(self, names: Sequence[str]) -> str:
        names = [*names, *filter(None, [self.centre])]
        numbers = self.numbers([name for name in names if name in self.positions])
        return digest(repr([(name, self.categories.get(name)) for name in names]), numbers)

    def schema(self, cohort: Cohort) -> ColumnSchema:
        return ColumnSchema(
            kinds={name: column.kind for name, column in cohort.columns.items()},
            of_outcomes=frozenset(n for each in cohort.outcomes.values() for n in each.columns),
            identifying=frozenset(filter(cohort.identifies, cohort.columns)),
            centre=cohort.spec.centre,
        )

    def lacking(self, names: Sequence[str]) -> list[str]:
        held = set(self.names)
        return [f"the column '{name}'" for name in names if name not in held]

    def compare_with(self, development: Self, findings: Findings) -> None:
        remedy = "Translate them with `map` under this cohort's `variables`."
        for name, column in self.categories.items():
            if name not in development.categories or name == development.centre:
                continue
            meant = set(map(meaning, development.categories[name].levels))
            new = sorted(level for level in column.levels if meaning(level) not in meant)
            if new and len(new) == len(column.levels):
                findings.error(
                    f"'{name}' has only values that development lacks: {listing(new)}. {remedy}"
                )
            elif new:
                findings.warn(
                    f"'{name}' has new values, which count as missing: {listing(new)}. {remedy}"
                )
        names = [name for name in self.positions if name in development.positions]
        then, now = development.numbers(names), self.numbers(names)
        outside = ((now < np.fmin.reduce(then)) | (now > np.fmax.reduce(then))).sum(axis=0)
        if far := list(compress(names, 2 * outside > np.isfinite(now).sum(axis=0))):
            findings.warn(
                f"most values of {listing(far)} lie outside development's range. Check the units."
            )


def as_numbers(column: "pd.Series[float]") -> Floats:
    """Returns a number column's values, or an ordinal's ranks from 1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.asarray(np.where(column.isna(), np.nan, column.cat.codes + 1), dtype=np.float64)
    return np.asarray(column.to_numpy(dtype=float), dtype=np.float64)


def _require_among(names: Sequence[str], held: Container[str], kind: str) -> None:
    for name in names:
        if name not in held:
            raise InputError(f"The model needs {kind} in '{name}', which is not read so.")
