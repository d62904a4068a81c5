"""The patients and columns of one regression, as they are or in imputed copies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.blocks.columns import CategoryColumn, ColumnBlock
from signatura.model.columns import Factor, SheetColumns
from signatura.outcomes.table_model import TableModel
from signatura.stats.multiple_imputation import impute
from signatura.validate.describe.variables import Variable


@dataclass(frozen=True, eq=False)
class Covariate:
    """A variable among the patients of one regression."""

    variable: Variable
    contrasts: tuple[str, ...] = ("",)
    """The levels that get a coefficient. A number has one, with no name."""
    reference: str | None = None

    @classmethod
    def of(cls, variable: Variable, factor: Factor | None) -> Self:
        return cls(variable, factor.levels, *factor.others) if factor else cls(variable)


@dataclass(frozen=True, eq=False)
class Design:
    """One regression, ready to be fitted."""

    covariates: list[Covariate]
    copies: list[tuple[Floats, TableModel]]
    """The design matrix and the outcome of the complete cases, or of each imputed copy."""

    @property
    def model(self) -> TableModel:
        return self.copies[0][1]

    @property
    def columns(self) -> list[Ints]:
        """The places of each covariate's columns in the design matrix."""
        return consecutive([len(each.contrasts) for each in self.covariates])

    @property
    def parameters(self) -> int:
        return sum(len(each.contrasts) for each in self.covariates)


@dataclass(frozen=True, eq=False)
class RegressionPatients:
    """The patients that any of one outcome's regressions can draw on."""

    model: TableModel
    imputed: Sequence[dict[Variable, Variable]] = ()
    """For each imputed copy: every variable, and the same with its gaps filled."""

    def with_imputations(self, variables: Sequence[Variable], copies: int, seed: int) -> Self:
        """Returns a copy with imputed values, which every variable and the outcome predict."""
        matrices = [each.matrix for each in variables]
        x = np.hstack([*matrices, self.model.predictors_for_imputation])
        columns = consecutive([each.shape[1] for each in matrices])
        completed = (impute(x, columns, rng) for rng in np.random.default_rng(seed).spawn(copies))
        imputed = [
            {
                each: each.with_matrix(copy[:, own])
                for each, own in zip(variables, columns, strict=True)
            }
            for copy in completed
        ]
        return replace(self, imputed=imputed)

    def design(self, variables: Sequence[Variable], strata: Sequence[Variable] = ()) -> Design:
        """Returns the regression on `variables`, of the complete cases or the imputed copies."""
        needed = [*variables, *strata]
        rows = np.ones(len(self.model.event), dtype=bool)
        for variable in needed:
            rows &= variable.known
        sources: Sequence[dict[Variable, Variable]] = [{each: each[rows] for each in needed}]
        if self.imputed and not rows.all():
            rows[:], sources = True, self.imputed
        model, nothing = self.model[rows], np.empty((rows.sum(), 0))
        # Labels need not be distinct, so each variable goes by its place.
        named = {str(place): each for place, each in enumerate(variables)}
        seen = {name: each[rows] for name, each in named.items()}
        orders = {name: each.levels for name, each in named.items()}
        builder = SheetColumns.learn(_as_block(seen, len(nothing)), list(named), orders)
        copies = []
        for source in sources:
            block = _as_block({name: source[each] for name, each in named.items()}, len(nothing))
            cells = np.hstack([nothing, *(source[each].matrix for each in strata)])
            stratum = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
            copies.append((builder.matrix(block).values, model.stratified(stratum)))
        covariates = [Covariate.of(each, builder.factors.get(name)) for name, each in seen.items()]
        return Design(covariates, copies)


def _as_block(variables: Mapping[str, Variable], rows: int) -> ColumnBlock:
    categories = {
        name: CategoryColumn(each.cells, several=False, reference=each.reference, hidden={})
        for name, each in variables.items()
        if each.levels
    }
    numbers = {name: each.values for name, each in variables.items() if not each.levels}
    return ColumnBlock(tuple(categories), None, np.empty((rows, 0)), {}, categories).with_numbers(
        numbers
    )


def consecutive(widths: Sequence[int]) -> list[Ints]:
    """Returns the column numbers of blocks of these widths that stand side by side."""
    return [np.arange(start, end) for start, end in pairwise(np.cumsum([0, *widths]))]
