"""Two-group tests of many columns at once. Rows may be weighted; see `counted`.

A test that cannot be made, as of a constant column, has p = 1.
"""

import numpy as np
from scipy.special import chdtrc, ndtr

from signatura.arrays import Bools, Floats
from signatura.stats.estimate import effective_size


def counted(weight: Floats) -> Floats:
    """Scales weights down, if needed, so that they sum to Kish's effective sample size.

    A patient who is weighted up to represent censored ones is still only one observation.
    """
    return weight * min(1.0, effective_size(weight) / weight.sum())


def welch_t(x: Floats, label: Bools, weight: Floats) -> Floats:
    """Welch's t-test, with Satterthwaite's degrees of freedom."""
    from scipy.stats import ttest_ind_from_stats  # slow to import

    def moments(rows: Bools) -> tuple[Floats, Floats, float]:
        values, size = x[rows] - x[0], weight[rows].sum()
        mean = weight[rows] @ values / size
        return mean, np.sqrt(weight[rows] @ (values - mean) ** 2 / (size - 1)), size

    with np.errstate(all="ignore"):
        p = ttest_ind_from_stats(*moments(label), *moments(~label), equal_var=False).pvalue
    return np.where(np.isnan(p), 1.0, p)


def kruskal_wallis(x: Floats, label: Bools, weight: Floats) -> Floats:
    """Returns each column's Kruskal-Wallis p-value, corrected for ties."""
    return _rank_test(x, label, weight, continuity=0)


def mann_whitney(x: Floats, label: Bools, weight: Floats) -> Floats:
    """Returns each column's Mann-Whitney p-value, corrected for ties and continuity."""
    return _rank_test(x, label, weight, continuity=0.5)


def _rank_test(x: Floats, label: Bools, weight: Floats, continuity: float) -> Floats:
    size, cases = weight.sum(), weight @ label
    ranks = midranks(x, weight) - size / 2
    excess = (np.abs((weight * label) @ ranks) - continuity).clip(0)
    with np.errstate(all="ignore"):
        variance = weight @ ranks**2 * cases * (size - cases) / (size * (size - 1))
        p = 2 * ndtr(-excess / np.sqrt(variance))
    return np.where(variance > 1e-9, p, 1.0)


def chi_square(indicators: Floats, label: Bools, weight: Floats) -> float:
    """Returns the p-value of Pearson's test of one categorical variable, uncorrected.

    The statistic is n R² of the group on the indicators, which also works for imputed fractions.
    """
    columns = np.column_stack([label, indicators])
    centred = (columns - np.average(columns, axis=0, weights=weight)) * np.sqrt(weight)[:, None]
    y, x = centred[:, 0], centred[:, 1:]
    slopes, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-9)
    if not rank or not y @ y > 1e-9:
        return 1.0
    return float(chdtrc(rank, weight.sum() * max(y @ x @ slopes, 0) / (y @ y)))


def midranks(x: Floats, weight: Floats) -> Floats:
    """In each column, the weight of the lower values plus half that of the equal ones."""
    series = np.ascontiguousarray(x.T)
    order = np.argsort(series, axis=1)
    rises = np.diff(np.take_along_axis(series, order, axis=1), axis=1) > 0
    through = np.cumsum(weight[order], axis=1)
    below, up_to = np.zeros_like(through), through.copy()
    below[:, 1:] = np.maximum.accumulate(through[:, :-1] * rises, axis=1)
    up_to[:, :-1][~rises] = np.inf
    up_to = np.minimum.accumulate(up_to[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty_like(through)
    np.put_along_axis(ranks, order, (below + up_to) / 2, axis=1)
    return ranks.T
