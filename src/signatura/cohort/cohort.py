"""A cohort as read from its sheets: its typed columns, its patients, and its exclusions."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from signatura.arrays import Ints
from signatura.cohort.categories import recode
from signatura.cohort.endings import Endings
from signatura.cohort.parsed import Kind
from signatura.cohort.rare import Holders
from signatura.outcomes import Outcome
from signatura.problems import InputError, did_you_mean
from signatura.study.cohort import CohortSpec, ColumnType, VariableSpec
from signatura.study.outcomes import OutcomeSpec
from signatura.text import Headers, is_missing, normalise

NOT_QUOTED = "among those that the study keeps"
"""What a reason for exclusion says in place of values that might identify patients."""


@dataclass(frozen=True)
class Column:
    """How one column was read.

    In `Cohort.table` a number is a float (yes/no is 1/0, a roman stage 1 to 4), an ordinal an
    ordered Categorical, a category an unordered one, and a date a datetime. `several` is a
    tuple of values in each cell. Missing is NaN, NaT or None.
    """

    name: str
    kind: Kind
    label: str
    reading: str
    """How it was read, in words for `check`, such as `roman stages, read as 1 to 4`."""
    reference: str | None = None
    """The level that the study names as the reference, or the first of its `levels`."""
    type: ColumnType | None = None
    """The `type` that makes another sheet's column read the same way."""
    yes_no: bool = False
    """Whether it is a number read from yes and no, as 1 and 0."""
    hidden: dict[str, str] = field(default_factory=dict)
    """The name in shareable files of each level that few patients have."""

    def shown(self, level: str) -> str:
        return self.hidden.get(level, level)


@dataclass(frozen=True)
class Exclusion:
    """The rows that were left out for one reason."""

    reason: str
    """The reason in words, which hold no ID and no rare value."""
    ids: tuple[str, ...]
    """The `id` of each row left out."""
    patients: int
    """How many patients have no row left after it."""
    column: str = ""
    wanted: tuple[str, ...] = ()
    """The values that a `keep` rule asks of `column`, if these rows failed such a rule."""


@dataclass(frozen=True)
class CohortOutcome:
    """One outcome, as it was read from a cohort."""

    rows: Ints
    """The cohort's rows that have this outcome."""
    values: Outcome
    """The outcome of those rows. A patient's rows agree, and their weights sum to 1."""
    status_texts: tuple[str, ...]
    """What the sheet says of each of those rows, such as `Dead`, or which date ended follow-up."""
    exclusions: tuple[Exclusion, ...]
    columns: tuple[str, ...]
    """The columns that it was read from, and those derived from them."""
    definition: OutcomeSpec
    """Its keys as a shareable file may show them, without `keep` and without any rare text."""
    recorded: Endings
    """What the sheet says of those rows, before any `censor_at`."""
    parts: dict[str, Endings]
    """The same for each part of a `first_of`, in that part's unit."""


@dataclass(frozen=True)
class Cohort:
    """The rows of the sheets that meet the study's `keep` rules, sorted by patient and ID."""

    spec: CohortSpec
    folder: Path
    """The folder of the first sheet. Images are found relative to it."""
    ids: tuple[str, ...]
    """The ID of each row. Several rows may have the same ID."""
    patients: tuple[str, ...]
    """The patient of each row."""
    cells: pd.DataFrame
    """Each cell as trimmed text, for file patterns."""
    table: pd.DataFrame
    """Each cell as a value of its column's kind."""
    columns: dict[str, Column]
    exclusions: tuple[Exclusion, ...]
    outcomes: dict[str, CohortOutcome]
    ineligible: dict[str, str]
    """The patients whom a locked model's study would have left out, each with the reason."""

    @cached_property
    def _headers(self) -> Headers:
        return Headers(self.columns)

    @cached_property
    def _variables(self) -> Headers:
        return Headers(self.spec.variables)

    @property
    def _id_columns(self) -> set[str]:
        return {normalise(self.spec.id), normalise(self.spec.patient or self.spec.id)}

    def matching(self, name_or_pattern: str) -> list[str]:
        """Returns the column of that name, or else those that match a pattern like `wavelet*`."""
        return self._headers.matching(name_or_pattern)

    def matching_any(self, names: Iterable[str]) -> list[str]:
        """Returns the columns of these names and patterns, each once and in their order."""
        return list(dict.fromkeys(header for name in names for header in self.matching(name)))

    def header(self, name: str) -> str:
        """Returns the header that a typed name means. An unknown name is an `InputError`."""
        if not (found := self.matching(name)):
            raise InputError(f"there is no column '{name}'. {did_you_mean(name, self.columns)}")
        return found[0]

    @property
    def rows_with_an_outcome(self) -> list[int]:
        """The rows that have any outcome, or every row if no outcome was read."""
        rows = {int(row) for outcome in self.outcomes.values() for row in outcome.rows}
        return sorted(rows) if self.outcomes else list(range(len(self.ids)))

    @property
    def all_exclusions(self) -> list[tuple[str, Exclusion]]:
        """Each exclusion, after the name of the outcome that it applies to, or `all`."""
        by_outcome = [("all", self.exclusions)]
        by_outcome += [(name, each.exclusions) for name, each in self.outcomes.items()]
        return [(name, each) for name, exclusions in by_outcome for each in exclusions]

    def first_rows_among(self, rows: Ints) -> Ints:
        """Returns the position among `rows` of each patient's first row."""
        return np.unique(np.array(self.patients)[rows], return_index=True)[1]

    def variable(self, name: str) -> VariableSpec:
        """Returns a column's settings under the study's `variables`."""
        named = self._variables.named(name)
        return self.spec.variables[named[0]] if named else VariableSpec()

    def texts(self, name: str) -> list[str]:
        """Returns a column's cells after its `map`, with an empty text for each missing one."""
        cells = recode(self.cells[name].tolist(), self.variable(name))
        return ["" if is_missing(cell) else cell for cell in cells]

    def levels(self, name: str) -> list[tuple[str, ...]]:
        """Returns each row's levels in a column: one, several, or none if it is missing."""
        cells = ((cell,) if isinstance(cell, str) else cell for cell in self.table[name])
        return [cell if isinstance(cell, tuple) else () for cell in cells]

    def holders(self, name: str, rows: Ints) -> Holders:
        """Counts the patients in `rows` who have each text, both as written and as read."""
        variable, levels = self.variable(name), self.levels(name)
        cells, texts = self.cells[name].tolist(), self.texts(name)
        parts = [cell.split(variable.split) if variable.split else () for cell in cells]
        held = ((self.patients[r], {cells[r], texts[r], *parts[r], *levels[r]}) for r in rows)
        return Holders(held, variable.levels)

    def identifies(self, name: str) -> bool:
        """Whether this is the column of IDs or of patients, or is derived from one."""
        return any(normalise(each) in self._id_columns for each in (name, *self.spec.sources(name)))

    def locked_spec(self, used: Collection[str]) -> CohortSpec:
        """Returns settings by which any other sheet, even of one row, is read as this one was.

        It fixes the type of each used column, and holds no path, ID or observed value.
        """
        spec = self.spec
        variables = {(self._headers.named(n) or [n])[0]: v for n, v in spec.variables.items()}
        names = [name for pattern in used for name in self.matching(pattern)]
        sources = [source for name in names if name in variables for source in spec.sources(name)]
        for name in [*names, *(name for each in sources for name in self._headers.named(each))]:
            variable = variables.get(name) or VariableSpec()
            variables[name] = variable.model_copy(
                update={"type": variable.type or self.columns[name].type}
            )
        repeated = len(set(self.ids)) < len(self.ids)
        return spec.model_copy(
            update={
                "sheet": (),
                "keep": {},
                "encoding": None,
                "expression": spec.expression and spec.expression.for_new_cohorts(),
                "patient": spec.patient or (spec.id if repeated else None),
                "variables": {
                    n: v for n, v in variables.items() if normalise(n) not in self._id_columns
                },
            }
        )
