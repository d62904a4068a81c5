"""How often an elastic net selects each column, over resamples of the rows."""

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.stats.penalised import Family, Penalty, fit_at
from signatura.stats.penalised.newton import minimise
from signatura.stats.penalised.walk import Walk

_TOLERANCE = 1e-3  # on the gradient, relative to the strength


def largest_strength(x: Floats, family: Family, l1_ratio: float) -> float:
    """The least that leaves the model empty."""
    return next(Walk(x, family, Penalty(l1_ratio)).along(None))


def selections(x: Floats, family: Family, l1_ratio: float, strength: float, draws: Floats) -> Bools:
    """Resamples by columns: which have a coefficient. `draws` counts each row in each resample.

    A resample's fit is `fit_at`'s. It is only found faster: on the distinct rows, and straight
    from the fit to all rows, with the walk down the path kept for where that fails.
    """
    order = family.order()
    x, family, draws = x[order], family[order], draws[:, order]
    penalty = Penalty(l1_ratio)
    start = fit_at(x, family, penalty, strength).coefficients[0]
    x = x - x.mean(axis=0)
    factors, bounded = penalty.per_column(x.shape[1])
    selected = np.zeros((len(draws), x.shape[1]), dtype=bool)
    for resample, counts in enumerate(draws):
        weights = counts * family.cases[1]
        rows = np.flatnonzero(weights)
        drawn, weights = family[rows], weights[rows] / weights.sum()
        columns = np.ascontiguousarray(x[rows].T)
        squares = (columns * columns) @ weights
        variance = squares - (columns @ weights) ** 2
        varies = variance > 1e-10 * squares
        sd = np.sqrt(np.where(varies, variance, 1))
        beta = np.append(start * sd * varies, drawn.null_intercepts(weights[None]))
        loss = minimise(
            columns,
            sd,
            np.flatnonzero(varies),
            factors,
            bounded,
            strength * l1_ratio,
            strength * (1 - l1_ratio),
            _TOLERANCE * strength,
            np.array(drawn.cases[0], dtype=bool),
            weights,
            drawn.deaths(weights[None])[0],
            beta,
            np.empty(len(rows)),
            np.empty(len(rows)),
        )
        coefficients = beta[:-1]
        if np.isnan(loss):
            repeated = np.repeat(np.arange(len(x)), counts.astype(int))
            coefficients = fit_at(x[repeated], family[repeated], penalty, strength).coefficients[0]
        selected[resample] = coefficients != 0
    return selected
