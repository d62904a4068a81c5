"""Recursive feature elimination by a random forest."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from signatura.arrays import Ints
from signatura.learn.selectors.ranking import Ranking
from signatura.learn.steps import Candidates


class Rfe(Ranking):
    """Grows a forest, drops the share `step` of the features with the least impurity importance,
    and repeats.

    The trees are regressions on the outcome's residuals. For a label these split exactly as by
    Gini's impurity; for survival the residuals are the log-rank scores.
    """

    name: ClassVar[str] = "rfe"
    title: ClassVar[str] = "recursive feature elimination by random forest"

    step: Annotated[float, Field(ge=0.01, lt=1)] = 0.2
    trees: Annotated[int, Field(ge=5, le=2000)] = 100

    def rank(self, candidates: Candidates, counts: Ints) -> Ints:
        from sklearn.ensemble import RandomForestRegressor  # slow to import

        outcome, forced = candidates.training.outcome, np.flatnonzero(candidates.forced)
        known = outcome.weight > 0
        x, target = candidates.features.values[known], outcome.residuals[known]
        # The trees work in 32 bits and take values within 1e-7 for equal, whatever their unit.
        x = ((x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0), x.std(axis=0), 1)).astype("f4")
        seed = int(candidates.training.rng("rfe").integers(2**31))
        forest = RandomForestRegressor(self.trees, max_features="sqrt", random_state=seed)
        order = np.flatnonzero(~candidates.forced)
        left = len(order)
        while left > counts.min():
            forest.fit(x[:, np.append(order[:left], forced)], target, outcome.weight[known])
            order[:left] = order[np.argsort(-forest.feature_importances_[:left], kind="stable")]
            left -= max(1, int(self.step * left))
        return order
