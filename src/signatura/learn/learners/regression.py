"""Plain Cox and logistic regression."""

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.learn.steps import Candidates, Learned, Learner
from signatura.model.scorers import Linear
from signatura.outcomes import Binary, Outcome, Survival
from signatura.problems import listing
from signatura.results.records import RegressionFit
from signatura.stats.regression import Regression


class PlainRegression(Learner):
    """The outcome type's own regression, with no penalty."""

    def learn(self, candidates: Candidates) -> Learned:
        features = candidates.features
        is_score = features.roles == "score"
        entered, fit = regress_nonnegative(candidates.training.outcome, features.values, is_score)
        used = entered.copy()
        used[entered] = ~fit.aliased

        notes = []
        if fit.aliased.any():
            names = listing(features.names[entered][fit.aliased])
            notes.append(f"Dropped as constant or collinear: {names}.")
        if not entered.all():
            notes.append(
                "Given no weight, because its slope would be negative beside the other inputs: "
                f"{listing(features.names[~entered])}. A score may only raise the risk, so an "
                "input that helps by correcting another must enter as a feature, not as a score."
            )
        if fit.firth:
            notes.append("A predictor separates the outcome, so Firth's penalty was used.")
        scorer = linear_scorer(candidates, used, fit.coefficients[~fit.aliased], fit.intercept)
        record = RegressionFit(standard_errors=fit.standard_errors[~fit.aliased], firth=fit.firth)
        return Learned(scorer, used, records=(record,), notes=tuple(notes))

    def describe(self) -> str:
        return "plain regression"


class Cox(PlainRegression):
    outcome_types = (Survival,)

    def describe(self) -> str:
        return "Cox regression with Efron's handling of ties"


class Logistic(PlainRegression):
    outcome_types = (Binary,)

    def describe(self) -> str:
        return "logistic regression"


def regress_nonnegative(outcome: Outcome, x: Floats, bounded: Bools) -> tuple[Bools, Regression]:
    """Returns the columns and the fit of the best regression with no negative `bounded` slope.

    The bounded columns are a few scores, so each is simply tried in and out until none helps.
    """

    def feasible(entered: Bools) -> tuple[Bools, Regression]:
        fit = outcome.regress(x[:, entered])
        slopes = np.where(bounded[entered], fit.coefficients, 0)
        if slopes.min(initial=0) >= 0:
            return entered, fit
        return feasible(entered & (columns != np.flatnonzero(entered)[slopes.argmin()]))

    columns = np.arange(x.shape[1])
    best = feasible(np.ones(x.shape[1], dtype=bool))
    while True:
        retried = [feasible(best[0] | (columns == left)) for left in np.flatnonzero(~best[0])]
        other = max(retried, key=lambda each: each[1].loglik, default=best)
        if other[1].loglik <= best[1].loglik + 1e-9:
            return best
        best = other


def linear_scorer(
    candidates: Candidates, used: Bools, coefficients: Floats, intercept: float
) -> Linear:
    """Returns the scorer of a log odds, or of a log hazard ratio against the average patient."""
    centres = candidates.features.values[:, used].mean(axis=0)
    has_intercept = candidates.training.outcome.has_intercept
    at_centre = intercept + float(centres @ coefficients) if has_intercept else 0.0
    return Linear(coefficients=coefficients, centres=centres, intercept=at_centre)
