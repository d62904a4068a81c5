"""Logistic regression, equal to R's `glm(family = binomial)`."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, logit

from signatura.arrays import Bools, Floats
from signatura.stats.regression import Likelihood, Point, case_weights, orthogonal_basis


def fit_intercept(offset: Floats, label: Bools, weights: Floats) -> float:
    """Returns the `a` for which the mean of expit(a + offset) equals the share of positives."""
    share = _share(label, weights)

    def excess(intercept: float) -> float:
        return float(np.average(expit(intercept + offset), weights=weights)) - share

    centre = logit(share)
    return float(brentq(excess, centre - offset.max() - 1, centre - offset.min() + 1, maxiter=500))


def _share(label: Bools, weights: Floats) -> float:
    """Returns the share of positives. If one class is absent, each gets half a patient more."""
    if np.all(label) or not np.any(label):
        return (np.count_nonzero(label) + 0.5) / (len(label) + 1)
    return float(np.average(label, weights=weights))


class LogisticLikelihood(Likelihood):
    """The likelihood of a logistic regression on `x`, which has no intercept column.

    The first parameter is the log odds at the means of the columns.
    """

    def __init__(self, x: Floats, label: Bools, weights: Floats | None = None) -> None:
        x = np.asarray(x, dtype=float)
        self._weights = case_weights(weights, len(x))
        self._sign = np.where(label, 1.0, -1.0)
        shifted = x - x[0]  # exact, so that the mean of an uncentred column loses nothing
        self._centre = x[0] + shifted.mean(axis=0)
        basis = orthogonal_basis(x, shifted - shifted.mean(axis=0))
        self._design = np.column_stack([np.ones(len(x)), basis.columns])
        self.transform = np.column_stack([np.zeros(x.shape[1]), basis.transform])
        self.aliased = basis.aliased
        self.start = np.zeros(self._design.shape[1])
        self.start[0] = logit(_share(label, self._weights))

    def __call__(self, parameters: Floats) -> Point:
        margin = self._sign * (self._design @ parameters)
        missed = self._weights * expit(-margin)
        return Point(
            float(self._weights @ log_expit(margin)),
            (self._sign * missed) @ self._design,
            (self._design.T * (missed * expit(margin))) @ self._design,
        )

    def intercept(self, parameters: Floats) -> float:
        return float(parameters[0] - self._centre @ (self.transform @ parameters))

    def penalty_gradient(self, parameters: Floats, root: Floats) -> Floats:
        risk, _, leverage = self._leverage(parameters, root)
        return np.asarray((leverage * (0.5 - risk)) @ self._design)

    def firth_information(self, parameters: Floats, root: Floats) -> Floats:
        """Returns the information with each row's leverage added to its weight, as in logistf."""
        _, variance, leverage = self._leverage(parameters, root)
        return np.asarray((self._design.T * (variance * (self._weights + leverage))) @ self._design)

    def _leverage(self, parameters: Floats, root: Floats) -> tuple[Floats, Floats, Floats]:
        log_odds = self._design @ parameters
        risk = expit(log_odds)
        variance = risk * expit(-log_odds)
        return risk, variance, self._weights * variance * ((self._design @ root) ** 2).sum(axis=1)
