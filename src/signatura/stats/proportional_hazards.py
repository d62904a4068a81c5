"""The test of proportional hazards, and Cox models with time-varying hazard ratios."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.cox import CoxLikelihood
from signatura.stats.kaplan_meier import KaplanMeier
from signatura.stats.regression import inverse, quadratic_form


def kaplan_meier_scale(time: Floats, event: Bools) -> Floats:
    """1 - S just before each time: the default time scale of R's `cox.zph`."""
    curve = KaplanMeier.fit(time, event, np.ones(len(time)))
    return np.asarray(1 - np.append(1, curve.band[0])[np.searchsorted(curve.time, time)])


def schoenfeld_p(
    likelihood: CoxLikelihood, coefficients: Floats, scale: Floats, terms: Sequence[Ints]
) -> Floats:
    """For each set of columns, the score test of their products with `scale`, as `cox.zph`.

    `scale` is a function of each row's time. NaN where the data cannot tell, as when all events
    fall at one time.
    """
    used = ~likelihood.aliased
    to_basis = np.zeros(likelihood.transform.T.shape)
    to_basis[:, used] = np.linalg.inv(likelihood.transform[used])
    at = to_basis @ coefficients
    plain, once, twice = (likelihood.emphasised(at, scale**power) for power in range(3))
    explained = once.information @ inverse(plain.information)
    # The plain score is 0 at the maximum, but not at Firth's estimate.
    score = to_basis.T @ (once.score - explained @ plain.score)
    variance = to_basis.T @ (twice.information - explained @ once.information) @ to_basis
    informed = np.diag(variance) > 1e-9 * np.diag(to_basis.T @ twice.information @ to_basis)
    p = np.full(len(terms), np.nan)
    for index, term in enumerate(terms):
        if len(tested := term[informed[term]]):
            chi_square = quadratic_form(score[tested], variance[np.ix_(tested, tested)])
            p[index] = chdtrc(len(tested), chi_square)
    return p


def with_time_interactions(
    x: Floats, time: Floats, event: Bools, strata: Ints, varying: Ints
) -> CoxLikelihood:
    """Returns the likelihood for the columns `x` and `x[:, varying] * log(t)`, as R's `tt()`.

    Each risk set becomes a stratum, so memory grows as patients times event times. An event at
    time 0 counts as at half the shortest positive time.
    """
    sets = np.unique(np.column_stack([strata, time])[event], axis=0)
    risk_set, row = np.nonzero((strata == sets[:, :1]) & (time >= sets[:, 1:]))
    when = sets[risk_set, 1]
    shortest = time[time > 0].min() if time.any() else 1.0
    log_time = np.log(np.maximum(when, shortest / 2))
    columns = np.column_stack([x[row], x[np.ix_(row, varying)] * log_time[:, None]])
    return CoxLikelihood(columns, when, event[row] & (time[row] == when), strata=risk_set)
