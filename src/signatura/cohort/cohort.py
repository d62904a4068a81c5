"""A cohort as read from its sheets: typed columns, who is who, and who was left out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from signatura.arrays import Ints
from signatura.outcomes import Outcome
from signatura.study.cohort import CohortSpec


@dataclass(frozen=True)
class Column:
    """How one column was read.

    In `Cohort.table` a number is a float (yes/no is 1/0, a roman stage 1 to 4), an ordinal an
    ordered Categorical, a category an unordered one, and a date a datetime. `several` is a
    tuple of values in each cell. Missing is NaN, NaT or None.
    """

    name: str
    kind: Literal["number", "ordinal", "category", "several", "date"]
    label: str
    reading: str
    """In words for `check`, such as `roman stages, read as 1 to 4`."""
    reference: str | None = None
    """The level that the study names as the reference, or the first of its `levels`."""


@dataclass(frozen=True)
class Exclusion:
    reason: str
    """Names no patient, so that the report may show it."""
    ids: tuple[str, ...]
    """The `id` of each row left out."""
    patients: int
    """How many patients lost their last row by it."""


@dataclass(frozen=True)
class CohortOutcome:
    rows: Ints
    """The cohort's rows that have this outcome."""
    values: Outcome
    """Of those rows. A patient's rows agree, and their weights sum to 1."""
    exclusions: tuple[Exclusion, ...]
    columns: tuple[str, ...]
    """The columns that it was read from, and those derived from them."""


@dataclass(frozen=True)
class Cohort:
    """The rows that `keep` let through, sorted by patient and id whatever the sheets' order."""

    spec: CohortSpec
    folder: Path
    """Of the first sheet. Images are found relative to it."""
    ids: tuple[str, ...]
    patients: tuple[str, ...]
    """The patient of each row."""
    cells: pd.DataFrame
    """Each cell as trimmed text, for file patterns."""
    table: pd.DataFrame
    columns: dict[str, Column]
    exclusions: tuple[Exclusion, ...]
    outcomes: dict[str, CohortOutcome]
