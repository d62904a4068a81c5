"""Scorers that use a row's distance from stored points."""

from typing import Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator
from scipy.spatial.distance import cdist
from scipy.special import softmax

from signatura.arrays import Floats
from signatura.model.scaling import ScaledScorer, check_shape, log_odds, row_dots
from signatura.parts import Array


class _Points(ScaledScorer):
    points: Array
    """One row of z-scores for each point."""
    values: Array
    """One number for each point, whose meaning each scorer states."""

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        check_shape(self.values, max(self.values.size, 1))
        check_shape(self.points, self.values.size, self.scaling.width)
        return self


class SupportVectors(_Points):
    """`intercept + sum(values * exp(-gamma * |z - points|^2))`: the margin of an RBF SVM."""

    kind = "support_vectors"
    keeps_training_values = True

    gamma: PositiveFloat
    intercept: float

    def of_z(self, z: Floats) -> Floats:
        likeness = np.exp(-self.gamma * cdist(z, self.points, "sqeuclidean"))
        return row_dots(likeness, self.values) + self.intercept


class Neighbours(_Points):
    """The log odds of the weighted vote of the `k` nearest points, and all that tie with them."""

    kind = "neighbours"
    keeps_training_values = True

    weights: Array
    k: PositiveInt

    @model_validator(mode="after")
    def _check_voters(self) -> Self:
        check_shape(self.weights, self.values.size)
        if self.k > self.values.size or (self.weights <= 0).any():
            raise ValueError("there are too few neighbours")
        return self

    def of_z(self, z: Floats) -> Floats:
        distances = cdist(z, self.points, "sqeuclidean")
        reach = np.partition(distances, self.k - 1)[:, [self.k - 1]]
        # Steps up and down a graded feature are equally long, but for rounding.
        near = distances <= reach * (1 + 1e-12)
        return log_odds(row_dots(near, self.weights * self.values) / row_dots(near, self.weights))


class _Gaussians(_Points):
    widths: Array
    """The SD of each point's Gaussian along each feature."""

    @model_validator(mode="after")
    def _check_widths(self) -> Self:
        check_shape(self.widths, *self.points.shape)
        if (self.widths <= 0).any():
            raise ValueError("a width is not positive")
        return self

    def _log_heights(self, z: Floats) -> Floats:
        pairs = zip(self.points, self.widths, strict=True)
        return np.column_stack([row_dots((z - at) ** 2, -0.5 / width**2) for at, width in pairs])


class FuzzyRules(_Gaussians):
    """`sum(values * strengths) / sum(strengths)`, where a rule's strength is the product of its
    memberships `exp(-((z - point) / width)^2 / 2)`. Far from every rule, the nearest decides."""

    kind = "fuzzy_rules"

    def of_z(self, z: Floats) -> Floats:
        return row_dots(softmax(self._log_heights(z), axis=1), self.values)


class TwoGaussians(_Gaussians):
    """Naive Bayes: the points are the classes' means, and the values their log priors.

    The score is asinh of the log odds. Those grow with the square of an outlier and with every
    correlated feature, and a few patients would then set the slope for all.
    """

    kind = "two_gaussians"

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        check_shape(self.values, 2)
        return self

    def of_z(self, z: Floats) -> Floats:
        joint = self._log_heights(z) + (self.values - np.log(self.widths).sum(axis=1))
        return np.asarray(np.arcsinh(joint[:, 1] - joint[:, 0]))
