import numpy as np
import pytest
from sklearn.metrics import log_loss
from statsmodels.duration.hazard_regression import PHReg

from signatura.outcomes import Binary, Survival
from signatura.stats.cox import CoxLikelihood

torch = pytest.importorskip("torch")


def survival(time, event, weight):
    return Survival(time=time, event=event, weight=weight, unit="", horizons=())


def tied_sample(seed, rows=40):
    rng = np.random.default_rng(seed)
    return rng, rng.integers(1, 7, rows).astype(float), rng.random(rows) < 0.7


def loss_and_gradient(scores, outcome):
    scores = torch.tensor(scores, requires_grad=True)
    loss = outcome.network_loss(scores)
    return loss.item(), torch.autograd.grad(loss, scores)[0].numpy()


@pytest.mark.parametrize("seed", range(5))
def test_cox_loss_and_gradient_equal_statsmodels_with_ties(seed):
    rng, time, event = tied_sample(seed)
    scores = rng.normal(0, 2, len(time))
    # With a column for each row, the coefficients are the scores themselves.
    oracle = PHReg(time, np.eye(len(time)), status=event, ties="efron")
    loss, gradient = loss_and_gradient(scores, survival(time, event, np.ones(len(time))))
    assert loss * event.sum() == pytest.approx(-oracle.loglike(scores), rel=1e-12)
    np.testing.assert_allclose(gradient * event.sum(), -oracle.score(scores), atol=1e-10)


def test_weighted_cox_loss_is_least_at_the_weighted_cox_fit():
    rng, time, event = tied_sample(0)
    x, weight = rng.standard_normal((len(time), 3)), rng.uniform(0.2, 3, len(time))
    fit = CoxLikelihood(x, time, event, weight).fit()
    loss, gradient = loss_and_gradient(x @ fit.coefficients, survival(time, event, weight))
    assert -loss * weight[event].sum() == pytest.approx(fit.loglik)
    np.testing.assert_allclose(gradient @ x, 0, atol=1e-6)


def test_huge_scores_leave_the_loss_finite():
    rng, time, event = tied_sample(1)
    scores = rng.normal(0, 500, len(time)).astype("float32")
    loss, gradient = loss_and_gradient(scores, survival(time, event, np.ones(len(time))))
    assert np.isfinite([loss, *gradient]).all()


def test_a_batch_with_no_event_has_no_loss():
    censored = survival(np.arange(3.0), np.zeros(3, bool), np.ones(3))
    assert censored.network_loss(torch.zeros(3)) is None


def test_a_binary_outcome_gets_weighted_cross_entropy():
    rng, time, event = tied_sample(2)
    scores, weight = rng.standard_normal(len(time)), rng.uniform(0.2, 3, len(time))
    loss, _ = loss_and_gradient(scores, Binary(event=event, weight=weight))
    assert loss == pytest.approx(log_loss(event, 1 / (1 + np.exp(-scores)), sample_weight=weight))
