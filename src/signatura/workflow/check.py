"""Lists every problem of a study and its cohorts, and shows how they were read."""

from dataclasses import dataclass, field

import pandas as pd

from signatura.cohort.cohort import Cohort
from signatura.learn.training import INNER_FOLDS
from signatura.problems import InputError, Problem
from signatura.study.file import StudyLike
from signatura.workflow.checks.images import check_images
from signatura.workflow.outcome_table import outcome_table
from signatura.workflow.stages.prepare import prepare
from signatura.workflow.stages.prepared import Prepared, exclusions_of

DEVELOPMENT = "development"


@dataclass(frozen=True)
class Checked:
    errors: list[Problem]
    warnings: list[Problem] = field(default_factory=list)
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    """How each column was read: `column, used, reading, missing`."""
    exclusions: pd.DataFrame = field(default_factory=pd.DataFrame)
    outcomes: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`cohort, outcome, rows, patients, events`; the sheet's values that count as `event` and as
    `no event`, each with its patients; and the median and longest `follow-up`."""
    images: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`image, figure, cases, lowest, median, highest`, of region sizes and grey levels."""
    fits: int = 0
    """How many times a signature is fitted, inner folds included."""
    advice: list[Problem] = field(default_factory=list)
    """Such as how much expression was read, and the time that a network will take to train."""

    @property
    def ok(self) -> bool:
        return not self.errors


def check(study: StudyLike, *, jobs: int | None = None) -> Checked:
    """Reads a study and its files as `run` would, and lists every problem without fitting.

    Args:
        study: A study file, or its content as a mapping.
        jobs: How many processes to use, by default one for each core. No result depends on it.

    Returns:
        The `errors` and `warnings`, and tables that show how the files were read. A user's mistake
        is never raised.

    Example:
        >>> import signatura
        >>> signatura.check("study.yaml").ok
        True
        >>> len(signatura.check("no such study.yaml").errors)
        1
    """
    try:
        prepared = prepare(study, jobs)
    except InputError as error:
        return Checked(list(error.problems))
    images = check_images(prepared, jobs)
    cohorts = {DEVELOPMENT: prepared.cohort} | {k: v.cohort for k, v in prepared.externals.items()}
    return Checked(
        errors=prepared.findings.errors,
        warnings=prepared.findings.warnings,
        columns=_columns(prepared),
        exclusions=_exclusions(cohorts),
        outcomes=outcome_table(cohorts),
        images=images,
        fits=_count_fits(prepared),
        advice=[] if prepared.findings.errors else _advice(prepared),
    )


def _columns(prepared: Prepared) -> pd.DataFrame:
    cohort = prepared.cohort
    beside = (name for each in prepared.yardsticks.values() for name in each.columns)
    used = {header for name in beside for header in cohort.matching(name)}
    used = used.union(prepared.needs.columns, *(each.columns for each in cohort.outcomes.values()))
    missing = cohort.table.isna().sum()
    rows = [
        (name, name in used, each.reading, missing[name]) for name, each in cohort.columns.items()
    ]
    return pd.DataFrame(rows, columns=["column", "used", "reading", "missing"])


def _exclusions(cohorts: dict[str, Cohort]) -> pd.DataFrame:
    rows = [
        (name, outcome, each.reason, len(each.ids))
        for name, cohort in cohorts.items()
        for outcome, each in exclusions_of(cohort)
    ]
    return pd.DataFrame(rows, columns=["cohort", "outcome", "reason", "rows"])


def _advice(prepared: Prepared) -> list[Problem]:
    return [Problem(each.summary) for each in prepared.patients.blocks.values() if each.summary] + [
        Problem(
            f"for {outcome}: {line}",
            message=f"{name} for {outcome}: {line}",
            place=("signatures", name),
        )
        for outcome, splits in prepared.splits.items()
        for name, plan in prepared.plans_for(outcome).items()
        for _, source in plan.sources
        for line in source.advice(splits.locked.training(prepared.trainings[outcome]), len(splits))
    ]


def _count_fits(prepared: Prepared) -> int:
    return sum(
        len(splits) * (1 + INNER_FOLDS) * max(len(plan.learners), 1)
        for outcome, splits in prepared.splits.items()
        for plan in prepared.plans_for(outcome).values()
    )
