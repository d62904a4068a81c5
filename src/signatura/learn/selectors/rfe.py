"""Recursive feature elimination by a random forest."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from signatura.arrays import Floats, Ints
from signatura.learn.selectors.ranking import Ranking
from signatura.learn.steps import Candidates
from signatura.stats.blocks import by_blocks


class Rfe(Ranking):
    """Grows a forest, drops the share `step` of the features with the least impurity importance,
    and repeats.

    The trees are regressions on the outcome's residuals. If it is binary, they split as by
    Gini's impurity; for survival the residuals are the log-rank scores.
    """

    name = "rfe"
    title = "recursive feature elimination by random forest"

    step: Annotated[float, Field(ge=0.01, lt=1)] = 0.2
    trees: Annotated[int, Field(ge=5, le=2000)] = 50

    def rank(self, candidates: Candidates, counts: Ints) -> Ints:
        outcome, forced = candidates.training.outcome, np.flatnonzero(candidates.forced)
        known, rng = outcome.weight > 0, candidates.training.rng("rfe")
        x = by_blocks(lambda block: _z_scores(block[known]), candidates.features.values)
        target = outcome.residuals[known]
        order = np.flatnonzero(~candidates.forced)
        left = len(order)
        while left > counts.min():
            bags = rng.multinomial(len(x), np.full(len(x), 1 / len(x)), self.trees)
            columns = x[:, np.append(order[:left], forced)]
            importance = forest_importance(columns, target, bags * outcome.weight[known], rng)
            order[:left] = order[np.argsort(-importance[:left], kind="stable")]
            left -= max(1, int(self.step * left))
        return order


def _z_scores(x: Floats) -> NDArray[np.float32]:
    """Standardises the features, since the trees treat values within 1e-7 as equal."""
    z = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0), x.std(axis=0), 1)
    return np.asfortranarray(z, dtype=np.float32)


def forest_importance(
    x: NDArray[Any], target: Floats, bags: Floats, rng: np.random.Generator
) -> Floats:
    """The mean decrease in impurity, over a tree for each row of weights in `bags`.

    scikit-learn's own forest would spend most of its time on checking and copying settings.
    """
    from sklearn import config_context  # slow to import
    from sklearn.tree import DecisionTreeRegressor

    state = np.random.RandomState(rng.integers(2**31))
    tree = DecisionTreeRegressor(max_features="sqrt", random_state=state)
    single = np.asfortranarray(x, dtype=np.float32)
    with config_context(skip_parameter_validation=True):
        each = [
            tree.fit(single, target, bag, check_input=False).feature_importances_ for bag in bags
        ]
    return np.asarray(np.mean(each, axis=0))
