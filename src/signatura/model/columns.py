"""A sheet's columns as features."""

from collections.abc import Iterator, Set
from itertools import groupby
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from signatura.cohort.digests import Lookup, is_digest
from signatura.cohort.rare import A_RARE_VALUE
from signatura.measure.blocks import ColumnBlock
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.model.features import Features
from signatura.model.inputs import Input
from signatura.parts import Part


class Factor(Part):
    """A category as indicators, each named `column=level`.

    A value is known by its spelling if possible, else by its meaning: `4` is the level `IV`.
    A value that training never saw counts as missing. Among several values in a cell it is
    passed over.
    """

    levels: tuple[str, ...]
    """Those with an indicator."""
    others: tuple[str, ...]
    """The rest of training's levels: the reference first, then any that selection dropped."""
    several: bool = False
    hidden: dict[str, str] = Field(default_factory=dict)
    """By the name that a rare level has here, its text; in a locked model, the text's digest."""

    @property
    def names(self) -> dict[str, str]:
        """Each level's name, by its text or digest. Of two of one meaning, the first comes last."""
        public = sorted({*self.levels, *self.others} - self.hidden.keys())
        pairs = [*((level, level) for level in public), *self.hidden.items()]
        return {text: name for name, text in reversed(pairs)}

    def indicators(self, column: str, patients: Dataset) -> Features:
        values = np.full((len(patients), len(self.levels)), np.nan)
        cells = patients.columns.levels(column)
        lookup = Lookup(self.names)
        found = {cell: set(map(lookup.get, cell)) for cell in set(cells) if cell is not None}
        encoded = {
            cell: [level in own for level in self.levels]
            for cell, own in found.items()
            if self.several or None not in own
        }
        for row, cell in enumerate(cells):
            if cell in encoded:
                values[row] = encoded[cell]
        names = [indicator_name(column, level) for level in self.levels]
        return Features.of(values, names, "indicator", term=column)

    def narrowed(self, column: str, names: Set[str]) -> Self:
        kept = tuple(level for level in self.levels if indicator_name(column, level) in names)
        dropped = tuple(level for level in self.levels if level not in kept)
        return self.model_copy(update={"levels": kept, "others": self.others + dropped})


def indicator_name(column: str, level: str) -> str:
    return f"{column}={level}"


class SheetColumns(Input):
    kind: ClassVar[str] = "columns"

    names: tuple[str, ...]
    factors: dict[str, Factor]
    """For those of `names` that are not numbers."""

    @property
    def needs(self) -> Needs:
        return Needs.of(ColumnBlock, self.names)

    def features(self, patients: Dataset) -> Features:
        blocks = []
        for are_factors, run in groupby(self.names, self.factors.__contains__):
            names = list(run)
            if are_factors:
                blocks += [self.factors[name].indicators(name, patients) for name in names]
            else:
                blocks.append(Features.of(patients.columns.numbers(names), names))
        return Features.joined(blocks, len(patients))

    def narrowed(self, names: Set[str]) -> Self | None:
        factors = {name: factor.narrowed(name, names) for name, factor in self.factors.items()}
        factors = {name: factor for name, factor in factors.items() if factor.levels}
        kept = tuple(name for name in self.names if name in names or name in factors)
        return type(self)(names=kept, factors=factors) if kept else None

    def flags(self, patients: Dataset) -> Iterator[tuple[int, str]]:
        for column, factor in self.factors.items():
            lookup = Lookup(factor.names)
            for row, cell in enumerate(patients.columns.levels(column)):
                for value in (each for each in cell or () if lookup.get(each) is None):
                    shown = A_RARE_VALUE if is_digest(value) else f"'{value}'"
                    yield row, f"{column} is {shown}, which training never saw"
