"""All that a run found, as the report and the Python API receive it."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from signatura.arrays import Bools
from signatura.cohort.cohort import Cohort, Exclusion
from signatura.learn.plan import Plan
from signatura.learn.record import Fit
from signatura.learn.training import Training
from signatura.measure.needs import Needs
from signatura.model.model import Model, in_public_order
from signatura.results.evaluation import Evaluation
from signatura.results.schemes import SchemeDescription
from signatura.study.study import VALIDATION, Study
from signatura.validate.agreement import Agreement
from signatura.validate.resample import Choice, SplitResult
from signatura.validate.samples import Truth
from signatura.validate.schemes import Scheme


@dataclass(frozen=True)
class SetResult:
    """One outcome on one set: `apparent`, `validation` or an external cohort."""

    scheme: Scheme
    cohort: Cohort
    members: Training
    """The set's rows of `cohort`, with their outcome."""
    truth: Truth
    predictions: pd.DataFrame
    evaluation: Evaluation
    not_scorable: dict[str, str]
    """Signatures whose inputs this set lacks, and what it lacks."""
    scored: dict[str, Bools]
    """By signature and yardstick: which patients of `truth` have a score."""


@dataclass(frozen=True)
class OutcomeResult:
    everyone: Training
    """All rows of the development cohort that have this outcome."""
    fits: dict[str, Fit]
    """The locked model's, by signature. They were trained on the `apparent` set."""
    resamples: list[SplitResult]
    """Empty for a hold-out, where the locked model is the one that was tested."""
    sets: dict[str, SetResult]
    exclusions: dict[str | None, tuple[Exclusion, ...]]

    def choices(self, signature: str) -> list[Choice]:
        """Of the resamples whose fit succeeded."""
        return [each.choices[signature] for each in self.resamples if signature in each.choices]


@dataclass(frozen=True)
class Results:
    study: Study
    plans: dict[str, Plan]
    cohort: Cohort
    model: Model
    outcomes: dict[str, OutcomeResult]
    agreement: Agreement
    """Between readers, on all patients. No fit hears of it."""
    warnings: tuple[str, ...]
    """They may name patients and files."""

    @property
    def labels(self) -> dict[str, str]:
        """By signature. A model that is validated from its folder has only their names."""
        planned = {name: plan.label for name, plan in self.plans.items()}
        return planned or {name: name for _, name, _ in self.model.signatures()}

    @property
    def validation(self) -> SchemeDescription:
        """How the study was validated. It is the same for every outcome."""
        return next(iter(self.outcomes.values())).sets[VALIDATION].scheme.description

    @property
    def needs(self) -> Needs:
        """Of the study's signatures, before any selection."""
        return Needs.of_all(plan.needs for plan in self.plans.values())

    @property
    def metrics(self) -> pd.DataFrame:
        """As in `metrics.csv`."""
        columns = ["outcome", "signature", "set", "metric", "horizon", "value", "low", "high"]
        return self._of_every_set(lambda each: each.evaluation.metrics)[columns]

    @property
    def headlines(self) -> pd.DataFrame:
        """The rows of `metrics` with each outcome's C-index or AUC."""
        metrics = self.metrics
        main = {name: each.everyone.outcome.headline_metric for name, each in self.outcomes.items()}
        return metrics[metrics["metric"] == metrics["outcome"].map(main)]

    @property
    def predictions(self) -> pd.DataFrame:
        """As in `predictions.csv`."""
        table = self._of_every_set(lambda each: each.predictions)
        return in_public_order(table).assign(model=self.model.fingerprint)

    def _of_every_set(self, table: Callable[[SetResult], pd.DataFrame]) -> pd.DataFrame:
        tables = (
            table(each).assign(outcome=outcome, set=name)
            for outcome, result in self.outcomes.items()
            for name, each in result.sets.items()
        )
        return pd.concat(tables, ignore_index=True)
