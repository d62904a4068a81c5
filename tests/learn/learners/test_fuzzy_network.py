from math import exp

import numpy as np
import pytest
from learner_cases import candidates_of, quick, scoring
from scipy.optimize import approx_fprime

from signatura.learn.learners.networks import fuzzy_loss
from signatura.model.distances import FuzzyRules
from signatura.model.scaling import Scaling
from signatura.outcomes import Binary


def rules(points, widths, values):
    scaling = Scaling(centres=np.zeros(len(points[0])), scales=np.ones(len(points[0])))
    points, widths, values = (np.array(each, dtype=float) for each in (points, widths, values))
    return FuzzyRules(scaling=scaling, points=points, widths=widths, values=values)


def test_two_rules_worked_by_hand():
    network = rules([[0, 0], [2, 1]], [[1, 2], [0.5, 1]], [-1, 3])
    first, second = exp(-1 / 2) * exp(-1 / 8), exp(-2) * 1
    expected = (-first + 3 * second) / (first + second)
    assert network.score(np.array([[1.0, 1.0]])) == pytest.approx([expected], abs=1e-14)
    assert network.score(np.array([[1e5, 0]])) == [-1], "both strengths underflow here"


@pytest.mark.parametrize("seed", range(3))
def test_the_loss_is_the_scorers_and_the_gradient_is_the_losses(seed):
    rng = np.random.default_rng(seed)
    z, start, at = rng.normal(size=(30, 3)), rng.normal(size=(4, 7)), rng.normal(0, 0.5, (4, 7))
    outcome = Binary(event=rng.random(30) < 0.4, weight=rng.uniform(0, 2, 30))
    score = rules(at[:, :3], np.exp(at[:, 3:6]), at[:, 6]).score(z)
    log_loss = outcome.weight @ np.log1p(np.exp(np.where(outcome.event, -score, score)))
    assert fuzzy_loss(at.ravel(), start, z, outcome, 0)[0] == pytest.approx(log_loss)
    numeric = approx_fprime(at.ravel(), lambda flat: fuzzy_loss(flat, start, z, outcome, 2)[0])
    assert fuzzy_loss(at.ravel(), start, z, outcome, 2)[1] == pytest.approx(numeric, abs=1e-5)


@pytest.mark.parametrize("name", ["fuzzy_network", "mlp"])
@pytest.mark.parametrize("seed", range(4))
def test_a_network_learns_xor(name, seed):
    corners = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    x = np.tile(corners, (20, 1))
    outcome = Binary(event=x[:, 0] != x[:, 1], weight=np.ones(80))
    learned = quick(name).learn(candidates_of(x, outcome, seed=seed))
    assert list(scoring(learned)(corners) > 0) == [False, True, True, False]
