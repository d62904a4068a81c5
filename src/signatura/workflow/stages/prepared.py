"""A study with its cohorts read and its steps resolved, ready to be fitted."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from signatura.arrays import Ints
from signatura.cohort.cohort import Cohort, Exclusion
from signatura.learn.plan import Plan
from signatura.learn.training import Training
from signatura.measure.dataset import Dataset
from signatura.measure.needs import Needs
from signatura.problems import Findings
from signatura.study.study import Study
from signatura.validate.schemes import ValidationScheme, scheme_of
from signatura.validate.splits import Splits
from signatura.validate.yardsticks import Yardstick


@dataclass(frozen=True)
class External:
    cohort: Cohort
    patients: Dataset
    yardsticks: dict[str, Yardstick]
    """The established scores whose columns this cohort has."""


@dataclass
class Prepared:
    """What `prepare` returns. It is complete only if `findings` holds no error."""

    study: Study
    folder: Path
    findings: Findings
    cohort: Cohort
    plans: dict[str, Plan]
    yardsticks: dict[str, Yardstick]
    patients: Dataset
    clinical: set[str]
    """The predictors that are no part of a wide table of features."""
    trainings: dict[str, Training] = field(default_factory=dict)
    """By outcome: every row that has it."""
    splits: dict[str, Splits] = field(default_factory=dict)
    externals: dict[str, External] = field(default_factory=dict)

    @property
    def scheme(self) -> ValidationScheme:
        return scheme_of(self.study.validation)

    @property
    def needs(self) -> Needs:
        return Needs.of_all(plan.needs for plan in self.plans.values())

    @property
    def training_rows(self) -> Ints:
        """The cohort's rows that train the locked model of any outcome."""
        trained = np.zeros(len(self.cohort.ids), dtype=bool)
        for outcome, splits in self.splits.items():
            trained[self.trainings[outcome].patients.rows[splits.locked.drawn > 0]] = True
        return np.flatnonzero(trained)

    def plans_for(self, outcome: str) -> dict[str, Plan]:
        return {name: plan for name, plan in self.plans.items() if outcome in plan.outcomes}


def members(cohort: Cohort, patients: Dataset, outcome: str, seed: int) -> Training:
    """Returns the rows that have this outcome, with their values of it."""
    known = cohort.outcomes[outcome]
    return Training(patients[known.rows], known.values, seed)


def exclusions_of(cohort: Cohort) -> list[tuple[str, Exclusion]]:
    """Returns each exclusion with the outcome that it applies to, or `all`."""
    by_outcome = [("all", cohort.exclusions)]
    by_outcome += [(name, each.exclusions) for name, each in cohort.outcomes.items()]
    return [(name, each) for name, exclusions in by_outcome for each in exclusions]
