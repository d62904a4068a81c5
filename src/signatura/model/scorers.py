"""Scorers turn features into one number. A higher score always means a higher risk."""

from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np
from pydantic import model_validator

from signatura.arrays import Floats
from signatura.parts import Array, Part


class Scorer(Part):
    log_scale: ClassVar[bool] = False
    """Whether the score is already a log odds or log hazard, and so needs no fitted slope."""
    keeps_training_values: ClassVar[bool] = False

    @abstractmethod
    def score(self, x: Floats) -> Floats:
        """One score for each row, the same to the last bit alone as in a batch."""


class Linear(Scorer):
    """`intercept + sum(coefficients * (x - centres))`, on the features' own scales."""

    kind: ClassVar[str] = "linear"
    log_scale: ClassVar[bool] = True

    coefficients: Array
    centres: Array
    intercept: float

    @model_validator(mode="after")
    def _has_one_of_each(self) -> Self:
        if not self.coefficients.shape == self.centres.shape == (self.centres.size,):
            raise ValueError("a scorer's arrays do not fit together")
        return self

    def score(self, x: Floats) -> Floats:
        return np.asarray(self.contributions(x).sum(axis=1) + self.intercept)

    def contributions(self, x: Floats) -> Floats:
        # A matrix product, or a sum over another layout, would round differently by batch size.
        return np.ascontiguousarray((x - self.centres) * self.coefficients)
