"""Penalised fits to all the rows given."""

from dataclasses import dataclass

import numpy as np

from signatura.arrays import Floats
from signatura.stats.penalised.families import Family
from signatura.stats.penalised.penalty import Penalty
from signatura.stats.penalised.walk import Walk


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    """Falling `strengths` (k,), with `coefficients` (k, p) and `intercepts` (k,) on the scale of x.

    There is always at least one point. The intercepts of a Cox model are 0.
    """

    strengths: Floats
    coefficients: Floats
    intercepts: Floats


def fit_path(
    x: Floats, family: Family, penalty: Penalty, strengths: Floats | None = None
) -> PenaltyPath:
    """The path as far as it is stable: it ends where the fit saturates or does not converge.

    The default grid has 50 strengths, evenly spaced in the logarithm, from the least that leaves
    the model empty down to 1e-4 of that (1e-2 for a lasso or elastic net with more columns than
    rows). A constant column gets a coefficient of 0.
    """
    walk = Walk(x, family, penalty)
    return path_of(walk, [(strength, walk.solution()) for strength in walk.along(strengths)])


def fit_at(x: Floats, family: Family, penalty: Penalty, strength: float) -> PenaltyPath:
    """The one point at `strength`, or the last stable point on the way to it."""
    return fit_path(x, family, penalty, np.array([strength]))


def path_of(walk: Walk, points: list[tuple[float, Floats]]) -> PenaltyPath:
    strengths, solutions = zip(*points, strict=True)
    return PenaltyPath(np.array(strengths, dtype=float), *walk.on_scale_of_x(np.array(solutions)))
