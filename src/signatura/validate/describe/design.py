"""The patients and columns of one regression, as they are or in imputed copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.outcomes.table_model import TableModel
from signatura.stats.multiple_imputation import impute
from signatura.validate.describe.variables import Variable


@dataclass(frozen=True, eq=False)
class Term:
    """A variable among the patients of one regression."""

    variable: Variable
    levels: dict[int, str]
    """Those that these patients have, by their column in the variable. Empty for a number."""
    reference: int | None

    @classmethod
    def of(cls, variable: Variable) -> Self:
        """The reference is the preferred level if a patient has it, or else the commonest."""
        counts = np.nansum(variable.values, axis=0)
        levels = {index: level for index, level in enumerate(variable.levels) if counts[index]}
        preferred = (variable.reference or "").casefold()
        ranks = {index: (levels[index].casefold() == preferred, counts[index]) for index in levels}
        return cls(variable, levels, max(ranks, key=ranks.__getitem__, default=None))

    @property
    def contrasts(self) -> list[int]:
        """The variable's columns that get a coefficient."""
        if not self.variable.levels:
            return [0]
        return [index for index in self.levels if index != self.reference]


@dataclass(frozen=True, eq=False)
class Design:
    terms: list[Term]
    copies: list[tuple[Floats, TableModel]]
    """Columns and outcome: of the complete cases, or of each imputed copy."""

    @property
    def model(self) -> TableModel:
        return self.copies[0][1]

    @property
    def columns(self) -> list[Ints]:
        """Of each term."""
        return consecutive([len(term.contrasts) for term in self.terms])

    @property
    def parameters(self) -> int:
        return sum(len(term.contrasts) for term in self.terms)


@dataclass(frozen=True, eq=False)
class Cases:
    """What any of one outcome's regressions can draw on."""

    model: TableModel
    imputed: Sequence[dict[Variable, Floats]] = ()

    def with_imputations(self, variables: Sequence[Variable], copies: int, seed: int) -> Self:
        """Every variable and the outcome predict each missing value."""
        x = np.hstack([*(each.values for each in variables), self.model.predictors_for_imputation])
        columns = consecutive([each.values.shape[1] for each in variables])
        completed = (impute(x, columns, rng) for rng in np.random.default_rng(seed).spawn(copies))
        imputed = [
            {variable: copy[:, own] for variable, own in zip(variables, columns, strict=True)}
            for copy in completed
        ]
        return replace(self, imputed=imputed)

    def design(self, variables: Sequence[Variable], strata: Sequence[Variable] = ()) -> Design:
        needed = [*variables, *strata]
        rows = np.ones(len(self.model.event), dtype=bool)
        for variable in needed:
            rows &= variable.known
        sources: Sequence[dict[Variable, Floats]] = [{each: each.values for each in needed}]
        if self.imputed and not rows.all():
            rows[:], sources = True, self.imputed
        terms = [Term.of(variable[rows]) for variable in variables]
        nothing = np.empty((len(rows), 0))
        copies = []
        for values in sources:
            parts = [values[v][:, term.contrasts] for v, term in zip(variables, terms, strict=True)]
            cells = np.hstack([nothing, *(values[variable] for variable in strata)])
            stratum = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
            copies.append(
                (np.hstack([nothing, *parts])[rows], self.model.stratified(stratum)[rows])
            )
        return Design(terms, copies)


def consecutive(widths: Sequence[int]) -> list[Ints]:
    """The columns of blocks that stand side by side."""
    return [np.arange(start, end) for start, end in pairwise(np.cumsum([0, *widths]))]
