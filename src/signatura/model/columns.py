"""The one builder of design matrices, for the learners and for the regression tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import groupby
from typing import Self

import numpy as np
from pydantic import Field

from signatura.arrays import Floats
from signatura.cohort.digests import Lookup, is_digest
from signatura.cohort.rare import A_RARE_VALUE
from signatura.measure.blocks import ColumnBlock
from signatura.measure.blocks.columns import CategoryColumn, CellLevels
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.model.features import Features
from signatura.model.identity import COLUMN, Feature
from signatura.model.inputs import Input
from signatura.parts import Part
from signatura.text import normalise

MOST_LEVELS = 50


class Factor(Part):
    """A category as indicators of its levels.

    A value is known by its spelling if possible, else by its meaning: `4` is the level `IV`.
    A value that training never saw counts as missing. Among several values in a cell it is
    passed over.
    """

    levels: tuple[str, ...]
    """The levels that have an indicator."""
    others: tuple[str, ...]
    """The rest of training's levels: the reference first, then any that selection dropped."""
    several: bool = False
    hidden: dict[str, str] = Field(default_factory=dict)
    """By the name that a rare level has here, its text; in a locked model, the text's digest."""

    @classmethod
    def learn(cls, column: CategoryColumn, order: Sequence[str] = ()) -> Self:
        """Learns a category's levels, in `order` or else alphabetically, and its reference.

        The reference is the study's if these rows have it, or else the first commonest level.
        """
        counts = Counter(level for cell in column.cells for level in cell or ())
        levels = sorted(counts, key=order.index if order else normalise)
        named = normalise(column.reference or "")
        ranks = {level: (normalise(level) == named, counts[level]) for level in levels}
        reference = [max(levels, key=ranks.__getitem__)] if levels and not column.several else []
        return cls(
            levels=tuple(column.shown(level) for level in levels if level not in reference),
            others=tuple(map(column.shown, reference)),
            several=column.several,
            hidden={column.shown(each): each for each in sorted(levels) if each in column.hidden},
        )

    @property
    def names(self) -> dict[str, str]:
        """Each level's name, by its text or digest.

        The order is reversed, so that a `Lookup` takes the first of two levels with one meaning.
        """
        public = sorted({*self.levels, *self.others} - self.hidden.keys())
        pairs = [*((level, level) for level in public), *self.hidden.items()]
        return {text: name for name, text in reversed(pairs)}

    def indicators(self, cells: Sequence[CellLevels]) -> Floats:
        """Returns a row for each cell and a column for each of `levels`; NaN where missing."""
        lookup = Lookup(self.names)
        found = {cell: set(map(lookup.get, cell)) for cell in set(cells) if cell is not None}
        encoded: dict[CellLevels, list[float]] = {
            cell: [level in own for level in self.levels]
            for cell, own in found.items()
            if self.several or None not in own
        }
        missing = [np.nan] * len(self.levels)
        rows = np.array([encoded.get(cell, missing) for cell in cells], dtype=float)
        return rows.reshape(len(cells), len(self.levels))

    def narrowed(self, column: str, wanted: Set[Feature]) -> Self:
        kept = tuple(each for each in self.levels if Feature(COLUMN, column, level=each) in wanted)
        dropped = tuple(level for level in self.levels if level not in kept)
        return self.model_copy(update={"levels": kept, "others": self.others + dropped})


class SheetColumns(Input):
    """The fitted `columns` source: how variables become the columns of a design matrix."""

    kind = "columns"

    names: tuple[str, ...]
    factors: dict[str, Factor]
    """The coding of each variable that is not a number."""

    @classmethod
    def learn(
        cls, columns: ColumnBlock, names: Sequence[str], orders: Mapping[str, Sequence[str]]
    ) -> Self:
        """Learns each category's coding. `orders` gives any order that is not alphabetical."""
        factors = {
            name: Factor.learn(columns.categories[name], orders.get(name, ()))
            for name in names
            if name in columns.categories
        }
        return cls(names=tuple(names), factors=factors)

    @property
    def needs(self) -> Needs:
        return Needs.of(ColumnBlock, self.names)

    @property
    def outputs(self) -> list[Feature]:
        return [
            Feature(COLUMN, name, level=level)
            for name in self.names
            for level in (self.factors[name].levels if name in self.factors else [""])
        ]

    def features(self, dataset: Dataset) -> Features:
        columns = dataset.columns
        if absent := self.absent(dataset):
            blank = np.full(len(dataset), np.nan)
            columns = columns.with_numbers({each.variable: blank for each in absent})
        return self.matrix(columns)

    def absent(self, dataset: Dataset) -> set[Feature]:
        names = set(self.names).difference(dataset.columns.names, self.factors)
        return {Feature(COLUMN, name) for name in names}

    def matrix(self, columns: ColumnBlock) -> Features:
        """Returns the design matrix of these rows, without an intercept."""
        blocks = [np.empty((len(columns.values), 0))]
        for are_factors, run in groupby(self.names, self.factors.__contains__):
            names = list(run)
            if are_factors:
                blocks += [self.factors[each].indicators(columns.levels(each)) for each in names]
            else:
                blocks.append(columns.numbers(names))
        return Features.of(np.hstack(blocks), self.outputs)

    def narrowed(self, wanted: Set[Feature]) -> Self | None:
        factors = {name: factor.narrowed(name, wanted) for name, factor in self.factors.items()}
        factors = {name: factor for name, factor in factors.items() if factor.levels}
        kept = tuple(
            name for name in self.names if Feature(COLUMN, name) in wanted or name in factors
        )
        return type(self)(names=kept, factors=factors) if kept else None

    def flags(self, dataset: Dataset) -> Iterator[tuple[int, str]]:
        for column, factor in self.factors.items():
            lookup = Lookup(factor.names)
            for row, cell in enumerate(dataset.columns.levels(column)):
                for value in (each for each in cell or () if lookup.get(each) is None):
                    shown = A_RARE_VALUE if is_digest(value) else f"'{value}'"
                    yield row, f"{column} is {shown}, which training never saw"
