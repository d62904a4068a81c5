"""What the scorers of non-linear learners share: z-scores in, and an unbounded score out."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from signatura.arrays import Floats
from signatura.model.scorers import Linear, Scorer
from signatura.parts import Array, Part

_FARTHEST = 1e6
_LEAST_SHARE = 0.02


class Scaling(Part):
    centres: Array
    scales: Array

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_shape(self.centres, self.centres.size)
        check_shape(self.scales, self.centres.size)
        if (self.scales <= 0).any():
            raise ValueError("a feature's scale is not positive")
        return self

    @property
    def width(self) -> int:
        return len(self.centres)

    def apply(self, x: Floats) -> Floats:
        """Returns z-scores, clipped to a million so that no square and no float32 overflows."""
        if x.shape[1] != self.width:
            raise ValueError(f"the scorer takes {self.width} features, not {x.shape[1]}")
        return np.ascontiguousarray(((x - self.centres) / self.scales).clip(-_FARTHEST, _FARTHEST))


class ScaledScorer(Scorer):
    scaling: Scaling

    def score(self, x: Floats) -> Floats:
        return self.of_z(self.scaling.apply(x))

    @abstractmethod
    def of_z(self, z: Floats) -> Floats: ...


class Margin(Linear):
    """A linear score in units of its own, which needs a fitted slope to become a risk."""

    kind = "margin"

    @property
    def log_scale(self) -> bool:
        return False


def log_odds(share: Floats) -> Floats:
    """Returns the log odds of a share of votes. A unanimous vote counts as 98%, or as 2%."""
    squeezed = _LEAST_SHARE + (1 - 2 * _LEAST_SHARE) * share
    return np.log(squeezed / (1 - squeezed))


def row_dots(z: Floats, weights: Floats) -> Floats:
    """Returns `z @ weights`, but rounded in the same way for any number of rows."""
    return np.asarray(np.ascontiguousarray(z * weights).sum(axis=1))


def check_shape(array: NDArray[Any], *shape: int) -> None:
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError("a scorer's arrays do not fit together")
