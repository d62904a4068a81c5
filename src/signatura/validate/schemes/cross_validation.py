"""Cross-validation, in random folds or by centre."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from signatura.arrays import Counts
from signatura.learn.folds import deal_folds
from signatura.learn.training import Training
from signatura.outcomes.base import Estimates
from signatura.problems import InputError
from signatura.results.schemes import SchemeDescription
from signatura.small_samples import FEWEST
from signatura.stats.resampling import (
    INFLATION_OF_ONE_REPEAT,
    INFLATION_OF_REPEATS,
    draw_counts,
    pool_repeats,
)
from signatura.text import meaning
from signatura.validate.samples import Repeats, ScoredSample
from signatura.validate.schemes.base import (
    ADAPTATION,
    REFITTED,
    Apparent,
    Scheme,
    Statistic,
    ValidationScheme,
)
from signatura.validate.splits import Split, Splits, marked_rows, refuse_small_sets

RESAMPLES_FOR_VARIANCE = 1000

_WITHIN_A_REPEAT = (
    "The variance of a cross-validated C-index, or of a binary outcome's AUC, came from "
    f"{RESAMPLES_FOR_VARIANCE:,} bootstrap resamples of the patients' predictions, and that of any "
    "other measure from its formula for held-out patients."
)
_ONE_REPEAT = f"{_WITHIN_A_REPEAT} Each was multiplied by {INFLATION_OF_ONE_REPEAT:g}."
_DESCRIPTION = SchemeDescription(
    title="Cross-validation",
    where="in cross-validation",
    locked_model=REFITTED,
    intervals="Under cross-validation, discrimination compared patients within each fold only. "
    "Variances came from the patients, not from the spread of the folds, and were inflated because "
    "the folds share training patients.",
    variance=_ONE_REPEAT,
    curves="ROC curves are averaged over the folds.",
    risk_groups="Scores are standardised within each fold.",
    resampled=True,
)


class PooledFolds(Scheme):
    """Estimates from the predictions of folds whose training patients overlap."""

    independent_predictions = False
    has_folds = True

    def estimate(self, statistic: Statistic, *signatures: Repeats) -> Estimates:
        repeats = [
            statistic(*map(ScoredSample.scored, each)) for each in zip(*signatures, strict=True)
        ]
        return {key: pool_repeats([each[key] for each in repeats]) for key in repeats[0]}

    def bootstrap_counts(self, groups: int, seed: int) -> Counts:
        return draw_counts(groups, RESAMPLES_FOR_VARIANCE, np.random.default_rng(seed))


@dataclass(frozen=True)
class RepeatedFolds(PooledFolds, ValidationScheme):
    """Stratified random folds, dealt afresh for each repeat."""

    folds: int = 5
    repeats: int = 5

    has_random_folds = True

    @property
    def description(self) -> SchemeDescription:
        method = f"stratified {self.folds}-fold cross-validation"
        stratified = replace(
            _DESCRIPTION,
            method=method,
            threshold_variance="The intervals of cross-validated sensitivity and specificity also "
            "allow for the variation of the learned threshold between fits.",
        )
        if self.repeats == 1:
            return stratified
        return replace(
            stratified,
            method=f"{method}, repeated {self.repeats} times",
            variance=f"{_WITHIN_A_REPEAT} Each estimate is the mean of the repeats. Its variance "
            "is the mean variance within a repeat plus that between repeats, multiplied by "
            f"{INFLATION_OF_REPEATS:g} (by {INFLATION_OF_ONE_REPEAT:g} with fewer than {FEWEST} "
            "events).",
            risk_curves="Calibration and decision curves are averaged over the repeats.",
            risk_groups=f"{_DESCRIPTION.risk_groups} One repeat is drawn; the ratio and p come "
            "from all repeats.",
        )

    def split(self, all_rows: Training, marks: Sequence[str] = ()) -> Splits:
        groups, rng = all_rows.dataset.groups, all_rows.rng("validation")
        if len(np.unique(groups)) < 2 * self.folds:
            raise InputError(f"there are too few patients for {self.folds} folds. Use fewer folds.")
        splits = []
        for repeat in range(1, self.repeats + 1):
            folds = deal_folds(groups, all_rows.outcome.stratum, self.folds, rng)
            splits += [
                Split.holding_out(folds == fold, repeat, fold + 1) for fold in range(self.folds)
            ]
        return Splits(Split.holding_out_nobody(all_rows), tuple(splits))

    def repeated(self, repeats: int) -> Self:
        return replace(self, repeats=repeats)


@dataclass(frozen=True)
class HarmonisedCentres(PooledFolds):
    """The left-out centres, each scored after the fit was adapted to its inputs."""

    @property
    def description(self) -> SchemeDescription:
        return replace(
            _DESCRIPTION,
            title="Harmonised: left-out centres",
            where="in the left-out centres after harmonisation",
            adaptation=ADAPTATION,
        )


@dataclass(frozen=True)
class LeaveCentreOut(PooledFolds, ValidationScheme):
    """One fold for each value of `column`."""

    column: str

    apparent = Apparent(patients="")  # Table 1 shows each centre in its place.

    @property
    def marking_column(self) -> str:
        return self.column

    @property
    def description(self) -> SchemeDescription:
        return replace(
            _DESCRIPTION,
            title="Left-out centres",
            where="in the left-out centres",
            method=f"leaving out each value of {self.column} in turn",
            by_centre=True,
        )

    @property
    def harmonised(self) -> Scheme:
        return HarmonisedCentres()

    def split(self, all_rows: Training, marks: Sequence[str] = ()) -> Splits:
        centres = sorted({meaning(mark): mark for mark in marks}.values(), key=meaning)
        if len(centres) < 2:
            raise InputError(f"'{self.column}' has one value only, so no centre can be left out.")
        refuse_small_sets(self.column, marks, all_rows)
        splits = (
            Split.holding_out(marked_rows(self.column, (centre,), marks, all_rows), 1, fold, centre)
            for fold, centre in enumerate(centres, 1)
        )
        return Splits(Split.holding_out_nobody(all_rows), tuple(splits))
