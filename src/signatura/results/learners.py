"""Learners side by side, and how the results of learners or signatures vary between folds."""

from dataclasses import dataclass

from signatura.frames import Frame
from signatura.results.evaluation import Evaluation


@dataclass(frozen=True, eq=False)
class FoldSpread:
    """The spread of each metric over the folds of a cross-validation."""

    folds: int
    table: Frame
    """For each `signature` and `metric`: the `sd` over the `folds` that have an estimate, and the
    validated `value`."""


@dataclass(frozen=True, eq=False)
class LearnerComparison:
    """The learners that a signature chose from, each validated as if it had been the only one.

    Wherever a table has the column `signature`, it holds a learner's name.
    """

    choices: Frame
    """By learner: how many of the validated `fits` it was `chosen` in and `failed` in, its mean
    headline metric in their `inner` folds, and its `apparent` one in the locked fit."""
    evaluation: Evaluation
    """The results on the validation set. A learner that never gave a score is absent."""
    by_fold: FoldSpread | None
    """None without cross-validation."""

    @property
    def tests(self) -> Frame:
        """The pairwise comparisons, made just as those of signatures are."""
        return self.evaluation.comparisons
