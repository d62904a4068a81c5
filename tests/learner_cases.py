"""Synthetic matrices as a learner receives them."""

import numpy as np
from scipy.special import expit

from signatura.learn.learners import LEARNERS
from signatura.learn.learners.tuned import Tuned
from signatura.learn.steps import Candidates
from signatura.learn.training import Training
from signatura.measure.dataset import Dataset
from signatura.model.features import Features
from signatura.model.identity import COLUMN, Feature
from signatura.model.pipeline import Pipeline
from signatura.outcomes import Binary, Survival

CASES = [
    (name, kind)
    for name, learner in LEARNERS.items()
    if issubclass(learner, Tuned)
    for kind in learner.outcome_types
]


def quick(name, **settings):
    """A learner with few trees and no search."""
    few = {"trees": 12} if "trees" in LEARNERS[name].model_fields else {}
    return LEARNERS[name](**{"search": 0, **few, **settings})


def outcome_of(risk, kind, rng):
    weight = np.ones(len(risk))
    if kind is Binary:
        return Binary(event=rng.random(len(risk)) < expit(risk - 0.5), weight=weight)
    failure, censoring = rng.exponential(24 * np.exp(-risk)), rng.uniform(5, 40, len(risk))
    time, event = np.minimum(failure, censoring), failure <= censoring
    return Survival(event=event, weight=weight, time=time, unit="months", horizons=(12,))


def simulate(kind, rows=120, columns=4, seed=0):
    """The first two columns raise the risk. The columns have very different scales."""
    rng = np.random.default_rng(seed)
    z = rng.standard_normal((rows, columns))
    x = (z + 3) * np.resize([1e-9, 1e4, 1, 30], columns)
    return x, outcome_of(1.2 * z[:, 0] + 0.7 * z[:, 1], kind, rng)


def candidates_of(x, outcome, source=COLUMN, forced=(), seed=0):
    ids = tuple(map(str, range(len(x))))
    patients = Dataset(
        ids, ids, np.arange(len(x)), np.unique(ids, return_inverse=True)[1], "mean", {}
    )
    outputs = tuple(Feature(source, f"x{i}") for i in range(x.shape[1]))
    features = Features.of(x, outputs)
    return Candidates(
        features,
        features.among({Feature(source, name) for name in forced}),
        Training(patients, outcome, seed),
        Pipeline(inputs=(), transforms=(), outputs=outputs),
    )


def scoring(learned):
    return lambda x: learned.scorer.score(x[:, learned.used])
