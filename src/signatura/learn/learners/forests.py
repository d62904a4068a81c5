"""A decision tree, and random forests for a label and for survival."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np

from signatura.arrays import Floats
from signatura.learn.learners.nodes import joined, sklearn_nodes
from signatura.learn.learners.ranges import Depth, LeafSize, Share, TreeCount
from signatura.learn.learners.sample import Sample, survival_records
from signatura.learn.learners.tuned import Space, Tuned
from signatura.model.scorers import Scorer
from signatura.outcomes import Binary, Outcome, Survival

_SEARCH_TREES, _CALIBRATING_TREES = 25, 100
_TIME_STEPS = 24


class DecisionTree(Tuned):
    shorthand: ClassVar[str] = "depth"
    title: ClassVar[str] = "a decision tree"
    space: ClassVar[Space] = {"depth": [2, 3, 4, 5, 6], "min_leaf": [3, 5, 10, 20]}

    depth: Depth = 4
    min_leaf: LeafSize = 10

    def fit(self, sample: Sample) -> Scorer:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(
            max_depth=self.depth,
            min_samples_leaf=self.min_leaf,
            monotonic_cst=sample.slopes,
            random_state=sample.seed,
        )
        return _mean_of([sample.fitted(tree)], sample, "log_odds")


class ForBothOutcomes(Tuned):
    """Fitted by scikit-learn to a label, and by scikit-survival to survival."""

    outcome_types: ClassVar[tuple[type[Outcome], ...]] = (Binary, Survival)
    survival_libraries: ClassVar[tuple[str, ...]] = ("sksurv",)

    trees: TreeCount
    _enough_trees: int | None = None
    """Set on a proxy, which need not grow all the trees that it describes."""

    def search_proxy(self) -> Self:
        return self._thinned(_SEARCH_TREES)

    def calibration_proxy(self) -> Self:
        return self._thinned(_CALIBRATING_TREES)

    def _thinned(self, trees: int) -> Self:
        copy = self.model_copy()
        copy._enough_trees = trees
        return copy


class RandomForest(ForBothOutcomes):
    shorthand: ClassVar[str] = "trees"
    title: ClassVar[str] = "a random forest"
    in_search: ClassVar[str] = f", each tried with at most {_SEARCH_TREES} trees"
    space: ClassVar[Space] = {
        "features": ["sqrt", "log2", 0.3, 0.5, 0.8],
        "min_leaf": list(range(1, 11)),
    }

    trees: TreeCount = 200
    features: Literal["sqrt", "log2"] | Share = "sqrt"
    """How many are tried at each split."""
    min_leaf: LeafSize = 3

    def fit(self, sample: Sample) -> Scorer:
        settings = {
            "n_estimators": min(self.trees, self._enough_trees or self.trees),
            "max_features": self.features,
            "min_samples_leaf": self.min_leaf,
            "random_state": sample.seed,
        }
        if isinstance(sample.outcome, Binary):
            from sklearn.ensemble import RandomForestClassifier

            forest = sample.fitted(RandomForestClassifier(monotonic_cst=sample.slopes, **settings))
            return _mean_of(forest.estimators_, sample, "log_odds")

        from sksurv.ensemble import RandomSurvivalForest

        sample = sample.resampled()
        forest = RandomSurvivalForest(low_memory=True, **settings)
        forest.fit(sample.z, survival_records(sample.outcome.event, _stepped(sample.outcome)))
        return _mean_of(forest.estimators_, sample, "log1p")


def _mean_of(estimators: Sequence[Any], sample: Sample, link: str) -> Scorer:
    """A node's last value is its share of positives, or its cumulative hazard summed over time."""
    trees = [each.tree_ for each in estimators]
    nodes = (sklearn_nodes(tree, tree.value[:, 0, -1] / len(trees)) for tree in trees)
    return joined(nodes, sample.scaling, link=link)


def _stepped(outcome: Outcome) -> Floats:
    """Follow-up in steps that hold equally many events: a split's cost grows with their number."""
    shares = np.arange(_TIME_STEPS) / _TIME_STEPS
    starts = np.quantile(outcome.follow_up[outcome.event], shares, method="lower")
    return np.searchsorted(np.unique(starts), outcome.follow_up, side="right").astype(float)
