"""Firth's regression, which stays finite under separation. The conventions are logistf's.

It maximises the log-likelihood plus half the log determinant of the information. See "A solution
to the problem of separation in logistic regression" and "A solution to the problem of monotone
likelihood in Cox regression".
"""

from functools import partial

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.cox import CoxLikelihood
from signatura.stats.logistic import LogisticLikelihood
from signatura.stats.regression import Likelihood, Point, Regression, maximise


def fit_firth_logistic(x: Floats, label: Bools, weights: Floats | None = None) -> Regression:
    return fit_firth(LogisticLikelihood(x, label, weights))


def fit_firth_cox(
    x: Floats,
    time: Floats,
    event: Bools,
    weights: Floats | None = None,
    *,
    strata: Ints | None = None,
) -> Regression:
    """With Efron's ties, like the plain fit that it stands in for."""
    return fit_firth(CoxLikelihood(x, time, event, weights, strata=strata))


def fit_firth(likelihood: Likelihood) -> Regression:
    at = maximise(partial(_penalised, likelihood), likelihood.start).at
    point = likelihood(at)
    information = likelihood.firth_information(at, _inverse_root(point.information))
    separated = maximise(likelihood, at).unbounded
    return likelihood.regression(
        at, point._replace(information=information), separated=separated, firth=True
    )


def _inverse_root(information: Floats) -> Floats:
    return np.asarray(np.linalg.inv(np.linalg.cholesky(information)).T, dtype=float)


def _penalised(likelihood: Likelihood, parameters: Floats) -> Point:
    """The plain information stands in for the curvature, which slows Newton but ends the same."""
    value, score, information = likelihood(parameters)
    try:
        root = _inverse_root(information)
        pull = likelihood.penalty_gradient(parameters, root)
    except np.linalg.LinAlgError:
        return Point(-np.inf, score, information)
    return Point(value - np.log(np.diag(root)).sum(), score + pull, information)
