"""Genes as features, from one sample at a time."""

from collections.abc import Iterator, Set
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from signatura.arrays import Bools, Floats, Ints
from signatura.measure.blocks import ExpressionBlock
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.model.features import Features
from signatura.model.identity import GENE, Feature, features_of
from signatura.model.inputs import Input
from signatura.parts import Array, Part
from signatura.stats.rma import by_group, median, to_reference

_FEWEST_FOR_SHIFT = 5
_SHIFT = 2.0


class FrozenRma(Part):
    """RMA with training's quantiles and probe effects."""

    reference: Array
    cells: Array
    """Places among the chip's perfect matches, one probe set after another."""
    effects: Array
    sizes: Array

    def summarise(self, signal: NDArray[np.floating]) -> Floats:
        logs = np.log2(to_reference(signal, self.reference, self.cells))
        return np.asarray(by_group((logs - self.effects)[None], self.sizes, median)[0])

    def taking(self, probe_sets: Ints) -> Self:
        sizes = self.sizes[probe_sets]
        moves = np.cumsum(self.sizes)[probe_sets] - np.cumsum(sizes)
        places = np.arange(sizes.sum()) + np.repeat(moves, sizes)
        taken = {"cells": self.cells[places], "effects": self.effects[places], "sizes": sizes}
        return self.model_copy(update=taken)


class GeneValues(Input):
    kind: ClassVar[str] = "genes"

    names: tuple[str, ...]
    probes: tuple[str, ...]
    """Those of the first gene, then of the second."""
    sizes: Array
    """How many probes each gene has. It is missing if one of them is."""
    summary: Literal["mean", "median"]
    rma: FrozenRma | None
    means: Array
    sds: Array
    """Of each gene in training, to notice a sample on another scale."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        count, probes = len(self.names), len(self.probes)
        fits = self.means.shape == self.sds.shape == (count,) and _parts(self.sizes, count, probes)
        if fits and (rma := self.rma):
            fits = rma.cells.shape == rma.effects.shape == (rma.cells.size,)
            fits &= rma.reference.ndim == 1 and _parts(rma.sizes, probes, rma.cells.size)
        if not fits:
            raise ValueError("the genes' arrays do not fit together")
        return self

    @property
    def needs(self) -> Needs:
        return Needs.of(ExpressionBlock, () if self.rma else self.probes)

    @property
    def outputs(self) -> tuple[Feature, ...]:
        return features_of(GENE, self.names)

    def features(self, patients: Dataset) -> Features:
        expression = patients.block(ExpressionBlock).samples
        if self.rma:
            values = np.full((len(patients), len(self.probes)), np.nan)
            for row in np.flatnonzero(expression.present):
                values[row] = self.rma.summarise(expression.values[row])
        else:
            columns = np.array([expression.place[probe] for probe in self.probes], dtype=int)
            values = expression.table(columns)
        return Features.of(combined(values, self.sizes, self.summary), self.outputs)

    def narrowed(self, wanted: Set[Feature]) -> Self | None:
        names = {each.variable for each in wanted if each.source == GENE}
        kept: Bools = np.array([name in names for name in self.names])
        if not kept.any():
            return None
        probes = np.flatnonzero(np.repeat(kept, self.sizes))
        return type(self)(
            names=tuple(name for name in self.names if name in names),
            probes=tuple(self.probes[place] for place in probes),
            sizes=self.sizes[kept],
            summary=self.summary,
            rma=self.rma and self.rma.taking(probes),
            means=self.means[kept],
            sds=self.sds[kept],
        )

    def flags(self, patients: Dataset) -> Iterator[tuple[int, str]]:
        distances = np.abs(self.features(patients).values - self.means)
        far = (distances > _SHIFT * self.sds).mean(axis=1) > 0.5
        for row in np.flatnonzero(far & (len(self.names) >= _FEWEST_FOR_SHIFT)):
            yield (
                int(row),
                f"most genes lie over {_SHIFT:g} SD from their training means: "
                "was this sample processed in another way?",
            )


def _parts(sizes: Ints, count: int, whole: int) -> bool:
    """Whether `sizes` parts a whole into that many runs."""
    return sizes.shape == (count,) and bool((sizes > 0).all()) and sum(sizes.tolist()) == whole


def combined(values: Floats, sizes: Ints, summary: str) -> Floats:
    """From probes to genes."""
    if len(sizes) == values.shape[1]:
        return values
    return by_group(values, sizes, median if summary == "median" else lambda x: x.mean(axis=-1))
