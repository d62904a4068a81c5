"""The tests and standardised differences of a Table 1, with R's defaults."""

from collections.abc import Sequence
from itertools import combinations
from math import comb, nan, prod
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import gammaln

from signatura.arrays import Floats, Ints

_DRAWS = 20_000


class GroupTest(NamedTuple):
    name: str
    p: float


NO_TEST = GroupTest("", nan)


def shapiro_p(values: Floats) -> float:
    """Returns the Shapiro-Wilk p-value, or NaN unless there are 3 to 5,000 values that vary."""
    if not 3 <= len(values) <= 5000 or not np.ptp(values):
        return nan
    return float(stats.shapiro((values - values.min()) / np.ptp(values)).pvalue)


def compare_means(groups: Sequence[Floats]) -> GroupTest:
    """Compares the means of two or more groups by Welch's test. Each group must vary."""
    name = "Welch's t" if len(groups) == 2 else "Welch's ANOVA"  # for two groups, F is t squared
    return GroupTest(name, float(stats.f_oneway(*groups, equal_var=False).pvalue))


def compare_ranks(groups: Sequence[Floats]) -> GroupTest:
    """Compares two groups by the Mann-Whitney test, and more by the Kruskal-Wallis test.

    Mann-Whitney is exact for groups under 50 with no ties, and otherwise corrected for continuity.
    """
    values = np.concatenate(groups)
    distinct = len(np.unique(values))
    if distinct < 2:
        return NO_TEST
    if len(groups) > 2:
        return GroupTest("Kruskal-Wallis", float(stats.kruskal(*groups).pvalue))
    exact = distinct == len(values) and max(map(len, groups)) < 50
    result = stats.mannwhitneyu(*groups, method="exact" if exact else "asymptotic")
    return GroupTest("Mann-Whitney", float(result.pvalue))


def compare_counts(table: Ints) -> GroupTest:
    """Chi-square (with Yates' correction for 2 by 2), or Fisher's if a cell expects under 5."""
    table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
    if min(table.shape) < 2:
        return NO_TEST
    result = stats.chi2_contingency(table)
    if result.expected_freq.min() < 5:
        return fisher(table)
    return GroupTest("chi-square", float(result.pvalue))


def fisher(table: Ints) -> GroupTest:
    """Fisher's exact test of a contingency table of any size.

    Where there are too many tables to add up, it is estimated from 20,000 seeded draws.
    """
    short, long = sorted((np.sort(table.sum(axis=1)), np.sort(table.sum(axis=0))), key=len)
    log_factorial = gammaln(np.arange(table.sum() + 1) + 1)
    # A table's probability falls as the sum of its cells' log factorials, its cost, rises.
    cost = log_factorial[table].sum() - 1e-7
    ways = [_ways(total, len(short)) for total in long]
    paths = prod(ways[:-2])
    if (
        max(paths, ways[-2]) < 1e6
        and min(paths, _ways(long[:-2].sum(), len(short))) * ways[-2] < 2e7
    ):
        return GroupTest("Fisher's exact", _exact_share(short, long, cost, log_factorial))
    drawn = stats.random_table(short, long, seed=0).rvs(_DRAWS)
    extreme = np.count_nonzero(log_factorial[drawn].sum(axis=(1, 2)) >= cost)
    return GroupTest("Fisher's exact (simulated)", (extreme + 1) / (_DRAWS + 1))


def _ways(total: int, parts: int) -> int:
    return comb(total + parts - 1, parts - 1)


def _splits(total: int, parts: int) -> Ints:
    """Returns every way to divide `total` among `parts` cells, one in each row."""
    bars = np.array(list(combinations(range(total + parts - 1), parts - 1)))
    return np.diff(bars, prepend=-1, append=total + parts - 1) - 1


def _exact_share(short: Ints, long: Ints, least_cost: float, log_factorial: Floats) -> float:
    """Returns the total probability of the tables whose cost is at least `least_cost`.

    It lists the ways to fill all but two columns, and completes those with equal remaining margins
    together.
    """
    left, costs = short[None], np.zeros(1)
    for total in long[:-2]:
        splits = _splits(total, len(short))
        path, split = np.nonzero((splits <= left[:, None]).all(axis=2))
        left, costs = left[path] - splits[split], costs[path] + log_factorial[splits].sum(1)[split]
    margins, margin_of = np.unique(np.sort(left), axis=0, return_inverse=True)
    constant = log_factorial[short].sum() + log_factorial[long].sum() - log_factorial[-1]
    splits, p = _splits(long[-2], len(short)), 0.0
    for index, margin in enumerate(margins):
        fitting = splits[(splits <= margin).all(axis=1)]
        endings = np.sort((log_factorial[fitting] + log_factorial[margin - fitting]).sum(axis=1))
        tails = np.append(np.cumsum(np.exp(endings[0] - endings)[::-1])[::-1], 0)
        starts = costs[margin_of.ravel() == index]
        reaching = np.searchsorted(endings, least_cost - starts)
        p += np.exp(constant - starts - endings[0]) @ tails[reaching]
    return min(float(p), 1.0)


def mean_difference(groups: Sequence[Floats]) -> float:
    """Returns the standardised mean difference, averaged over all pairs of groups.

    For one pair it is |m1 - m2| / sqrt((v1 + v2) / 2). It is NaN if a group has under two values.
    """
    if min(map(len, groups)) < 2:
        return nan
    return _mean_distance([(np.array([g.mean()]), np.array([[g.var(ddof=1)]])) for g in groups])


def share_difference(table: Ints) -> float:
    """Returns the standardised difference of a table of counts (levels, groups).

    Several levels give the Mahalanobis distance of "A unified approach to measuring the effect
    size between two groups using SAS". It is infinite for groups that share no level.
    """
    shares = (table / table.sum(axis=0)).T
    return _mean_distance([(share, np.diag(share) - np.outer(share, share)) for share in shares])


def _mean_distance(moments: Sequence[tuple[Floats, Floats]]) -> float:
    distances = []
    for (first, first_variance), (second, second_variance) in combinations(moments, 2):
        gap, variance = first - second, (first_variance + second_variance) / 2
        solved = np.linalg.pinv(variance, rcond=1e-12, hermitian=True) @ gap
        overlap = np.abs(variance @ solved - gap).max() <= 1e-6 * np.abs(gap).max()
        distances.append(np.sqrt(max(float(gap @ solved), 0)) if overlap else np.inf)
    return float(np.mean(distances))
