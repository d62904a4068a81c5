"""The learners that a signature chose from, each validated as if it had been the only one."""

import pandas as pd

from signatura.results.learners import LearnerComparison
from signatura.study.study import APPARENT, VALIDATION
from signatura.validate.evaluation import evaluate, headline
from signatura.validate.evaluation.spread import spread_over_folds
from signatura.validate.runs import FittedOutcome
from signatura.validate.sets import predict_set


def compare_learners(result: FittedOutcome, signature: str) -> LearnerComparison | None:
    """Compares a signature's learners; None unless it has several, and held-out predictions."""
    fit = result.fits[signature]
    validation, training = result.sets[VALIDATION], result.sets[APPARENT]
    locked = {name: each for name, each in fit.by_learner.items() if each}
    if not locked or validation.scheme.corrects_optimism:
        return None
    apparent = predict_set(locked, training.rows)
    if validation.scheme.has_folds:
        fits = [(each.learner, each.inner_concordance) for each in result.choices(signature)]
        tables = [
            each.by_learner[signature] for each in result.resamples if signature in each.by_learner
        ]
        if not tables:
            return None
    else:
        fits = [(fit.record.learner, fit.record.inner_concordance)]
        tables = [predict_set(locked, validation.rows)]

    names, count = list(fit.by_learner), len(result.resamples) or 1
    inner = pd.DataFrame([metrics for _, metrics in fits], columns=names, dtype=float)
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
    by_fold = None
    if validation.scheme.has_folds:
        by_fold = spread_over_folds(predictions, truth, evaluation)
    return LearnerComparison(choices, evaluation, by_fold)
