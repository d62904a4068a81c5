"""Ways to turn features into a score, by the name that a study gives each."""

from signatura.learn.learners.penalised import ElasticNet, Lasso, Ridge
from signatura.learn.learners.regression import Cox, Logistic
from signatura.learn.steps import Learner

LEARNERS: dict[str, type[Learner]] = {
    "cox": Cox,
    "logistic": Logistic,
    "lasso": Lasso,
    "ridge": Ridge,
    "elastic_net": ElasticNet,
}
