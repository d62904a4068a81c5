"""The learners that a signature chose from, each validated as if it had been the only one."""

from dataclasses import dataclass

import pandas as pd

from signatura.results.evaluation import Evaluation
from signatura.study.study import APPARENT, VALIDATION
from signatura.validate.by_fold import ByFold
from signatura.validate.evaluation import evaluate, headline
from signatura.validate.results import OutcomeResult
from signatura.validate.sets import predict_set


@dataclass(frozen=True, eq=False)
class LearnerComparison:
    """Wherever a table has the column `signature`, it holds a learner's name."""

    choices: pd.DataFrame
    """By learner: how many of the validated `fits` it was `chosen` in and `failed` in, its mean
    headline figure in their `inner` folds, and its `apparent` one in the locked fit."""
    evaluation: Evaluation
    """On the validation set. A learner that never gave a score is absent."""
    by_fold: ByFold | None
    """Under cross-validation."""

    @property
    def tests(self) -> pd.DataFrame:
        """The pairwise comparisons, made just as those of signatures are."""
        return self.evaluation.comparisons


def compare_learners(result: OutcomeResult, signature: str) -> LearnerComparison | None:
    """None unless the signature lists several learners, and held-out patients were scored."""
    fit = result.fits[signature]
    validation, training = result.sets[VALIDATION], result.sets[APPARENT]
    locked = {name: each for name, each in fit.rivals.items() if each}
    if not locked or validation.scheme.corrects_optimism:
        return None
    apparent = predict_set(locked, training.members)
    if validation.scheme.has_folds:
        fits = [(each.learner, each.inner) for each in result.choices(signature)]
        tables = [each.rivals[signature] for each in result.resamples if signature in each.rivals]
        if not tables:
            return None
    else:
        fits = [(fit.record.learner, fit.record.inner)]
        tables = [predict_set(locked, validation.members)]

    names, count = list(fit.rivals), len(result.resamples) or 1
    inner = pd.DataFrame([figures for _, figures in fits], columns=names, dtype=float)
    choices = pd.DataFrame(
        {
            "fits": count,
            "chosen": pd.Series({n: sum(n == winner for winner, _ in fits) for n in names}),
            "failed": count - inner.count(),
            "inner": inner.mean(),
            "apparent": pd.Series(headline(apparent, training.truth, training.scheme)),
        },
        index=pd.Index(names, name="signature"),
    )
    predictions = pd.concat(tables, ignore_index=True).sort_values(
        "signature", key=lambda column: column.map(names.index), kind="stable"
    )
    truth = validation.truth
    evaluation = evaluate(predictions, truth, validation.scheme)
    by_fold = ByFold.of(predictions, truth) if validation.scheme.has_folds else None
    return LearnerComparison(choices, evaluation, by_fold)
