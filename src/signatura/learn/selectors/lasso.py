"""Selection by a penalised regression."""

from typing import Any

from signatura.learn.learners.penalised import ElasticNet, Lasso, Penalised
from signatura.learn.steps import Candidates, Selection, Selector


class PenalisedSelector(Penalised, Selector):
    """Keeps the features with a coefficient other than zero. If it is the last selector and no
    learner is named, it is the learner too, so the model has its shrunken coefficients."""

    def select(self, candidates: Candidates) -> Selection:
        learned = self.learn(candidates)
        tuned: Any = learned.tuned
        return Selection(learned.used, tuned, learned.records)


class LassoSelector(Lasso, PenalisedSelector):
    pass


class ElasticNetSelector(ElasticNet, PenalisedSelector):
    pass
