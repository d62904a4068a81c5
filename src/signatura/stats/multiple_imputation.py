"""Multiple imputation by chained equations, and Rubin's rules as R's `mice` applies them."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.special import fdtrc, stdtr, stdtrit

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.kaplan_meier import hazard, risk_table
from signatura.stats.regression import inverse

_ROUNDS = 10
_DONORS = 5
_MOST_CODES = 10
"""A number with more values than this is continuous."""


def nelson_aalen(time: Floats, event: Bools) -> Floats:
    """Returns the Nelson-Aalen cumulative hazard at each patient's time.

    Together with the event, it represents the outcome in an imputation model. See "Imputing missing
    covariate values for the Cox model".
    """
    times, at_risk, events = risk_table(time, event, np.ones(len(time)))
    return np.cumsum(hazard(events, at_risk))[np.searchsorted(times, time)]


def impute(x: Floats, terms: Sequence[Ints], rng: np.random.Generator) -> Floats:
    """Returns one completed copy of `x`, by predictive mean matching.

    A term's columns (a factor's indicators) are missing together, and known for some patient. Each
    term is regressed on all other columns, which must include the outcome. A patient then gets the
    values of one of the five donors with the nearest prediction.

    For a continuous variable, the patient gets the residual of a donor from the nearest fifth,
    within the observed range. Otherwise a few donors would fill all the gaps at one end of the
    range, which would weaken the variable's correlation with the others.
    """
    gaps = [(term, np.isnan(x[:, term[0]])) for term in terms if np.isnan(x[:, term]).any()]
    completed = x.copy()
    for term, missing in gaps:
        donors = rng.choice(np.flatnonzero(~missing), missing.sum())
        completed[np.ix_(missing, term)] = x[np.ix_(donors, term)]
    centre, spread = completed.mean(axis=0), completed.std(axis=0)
    spread[spread == 0] = 1
    for _ in range(_ROUNDS if len(gaps) > 1 else 1):  # one term needs no iteration
        for term, missing in gaps:
            z = (completed - centre) / spread
            seen = x[np.ix_(~missing, term)]
            continuous = len(np.unique(seen)) > _MOST_CODES
            count = max(_DONORS, len(seen) // 5) if continuous else _DONORS
            donors, distance = _donors(np.delete(z, term, axis=1), z[:, term], missing, count, rng)
            drawn = x[np.ix_(donors, term)]
            if continuous:
                drawn = (drawn + distance * spread[term]).clip(seen.min(), seen.max())
            completed[np.ix_(missing, term)] = drawn
    return completed


def _donors(
    others: Floats, target: Floats, missing: Bools, count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Returns each recipient's donor, and the recipient's prediction minus the donor's.

    Donors are placed by the best fit, and recipients by a fit to a Bayesian bootstrap.
    """
    known = np.flatnonzero(~missing)
    # A column that is constant among donors, such as a mark of this very gap, predicts nothing.
    design = np.column_stack([np.ones(len(others)), others[:, np.ptp(others[known], axis=0) > 0]])

    def slopes(weights: Floats) -> Floats:
        weighted = design[known].T * weights
        ridge = 1e-5 * len(known) * np.eye(design.shape[1])
        solved = np.linalg.solve(weighted @ design[known] + ridge, weighted @ target[known])
        return solved.astype(float)

    weights = rng.exponential(size=len(known))
    places = (design[known] @ slopes(np.ones(len(known)))).round(9)
    ranks = np.arange(1, min(count, len(known)) + 1)
    predicted = design[missing] @ slopes(weights)
    nearest = KDTree(places).query(predicted, k=ranks)[1]
    chosen = nearest[np.arange(len(nearest)), rng.integers(len(ranks), size=len(nearest))]
    # Where predictors are factors, many donors share a place, and all of them must get a turn.
    place = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    order, mass = np.argsort(place), np.bincount(place, weights)
    drawn = (mass.cumsum() - mass)[place[chosen]] + rng.uniform(0, mass[place[chosen]])
    donors = known[order[np.searchsorted(weights[order].cumsum()[:-1], drawn)]]
    return donors, predicted - places[chosen]


def pool(coefficients: Floats, variances: Floats, complete_df: float) -> Floats:
    """Pools `coefficients` (imputations, terms) into four rows: estimate, 95% limits and p.

    The variance is within + (1 + 1/m) between; the degrees of freedom are Barnard and Rubin's.
    """
    copies = len(coefficients)
    between = (1 + 1 / copies) * coefficients.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    lost = between / total
    observed_df = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - lost)
    df = 1 / (lost**2 / (copies - 1) + 1 / observed_df)
    estimate, error = coefficients.mean(axis=0), np.sqrt(total)
    half = stdtrit(df, 0.975) * error
    p = 2 * stdtr(df, -np.abs(estimate) / error)
    return np.array([estimate, estimate - half, estimate + half, p])


def pooled_joint_p(coefficients: Floats, covariances: Floats) -> float:
    """The D1 test that all of several coefficients are 0.

    From "Large-sample significance levels from multiply imputed data using moment-based
    statistics and an F reference distribution".
    """
    copies, count = coefficients.shape
    precision = inverse(covariances.mean(axis=0))
    increase = (1 + 1 / copies) * np.trace(np.cov(coefficients.T) @ precision) / count
    estimate = coefficients.mean(axis=0)
    statistic = estimate @ precision @ estimate / (count * (1 + increase))
    t, increase = count * (copies - 1), max(increase, 1e-4)
    if t > 4:
        df = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
    else:
        df = t * (1 + 1 / count) * (1 + 1 / increase) ** 2 / 2
    return float(fdtrc(count, df, statistic))
