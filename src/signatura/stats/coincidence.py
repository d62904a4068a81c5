"""The probability that two different patients have equal values in correlated columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import rankdata

from signatura.arrays import Bools, Floats, Ints

_MOST_COLUMNS = 24
_LEAST_UNEXPLAINED = 0.2
"""A column with less variance of its own may be computed from the others, as BMI is."""
_FEWEST_DEGREES = 8
_RARE = 4
_IDENTIFYING_SPREAD, _FEWEST_IDENTIFYING = 0.8, 3


def chances(
    codes: Ints, owners: Ints, distinct: Bools, pairs: Iterable[tuple[int, int]]
) -> list[float]:
    """Returns, for each pair of rows, the chance that another patient shares their equal values.

    `codes` (rows, columns) numbers each column's values in order, with -1 for missing. `owners`
    numbers each row's patient, and `distinct` marks one row of each set of equal rows. A derived
    column may be finer than its sources (a ratio) or coarser (a band), so the columns are tried in
    both orders and the larger chance is used.
    """
    finest_first = codes[:, np.argsort(-codes.max(axis=0), kind="stable")[:_MOST_COLUMNS]]
    chains = [_Chain.of(each, owners, distinct) for each in (finest_first, finest_first[:, ::-1])]
    return [max(chain.chance(a, b) for chain in chains) for a, b in pairs]


@dataclass(frozen=True)
class _Chain:
    """Columns in a fixed order. Each counts only for what the earlier ones do not explain."""

    codes: Ints
    least_share: Floats
    """How often different patients tie in each column. It is used for a value that is unique."""
    own_spread: Floats
    """The share of each column's SD that the earlier ones do not explain."""
    owners: Ints
    distinct: Bools

    @classmethod
    def of(cls, codes: Ints, owners: Ints, distinct: Bools) -> Self:
        apart = codes[distinct]
        known = (apart >= 0).sum(axis=0).clip(min=2)
        ties = known - [len(np.unique(column[column >= 0])) for column in apart.T]
        least_share = ties.clip(min=1) / (known * (known - 1) / 2)
        return cls(codes, least_share, _own_spread(codes), owners, distinct)

    @cached_property
    def identifying(self) -> Bools:
        """Marks the columns whose values are mostly unique and not explained by earlier ones."""
        fine = self.codes.max(axis=0) >= self.distinct.sum() / 2
        return np.asarray(fine & (self.own_spread > _IDENTIFYING_SPREAD))

    def equal_values(self, these: Ints, those: Ints) -> Bools:
        """Returns (pairs, columns): whether the two rows of each pair have the same value.

        Pairs from one patient, and pairs that look like an edited copy, are left out because they
        would make all columns look dependent.
        """
        equal = (self.codes[these] == self.codes[those]) & (self.codes[these] >= 0)
        unrelated = self.owners[these] != self.owners[those]
        unrelated &= equal[:, self.identifying].sum(axis=1) < _FEWEST_IDENTIFYING
        return np.asarray(equal[unrelated])

    @cached_property
    def conditional_agreement(self) -> Floats:
        """How often two patients who share a rare value in one column also agree in another."""
        shares, rows = np.zeros((self.codes.shape[1],) * 2), np.flatnonzero(self.distinct)
        for place, column in enumerate(self.codes[rows].T):
            rare = rows[np.bincount(column + 1)[column + 1] <= _RARE]
            rare = rare[np.argsort(self.codes[rare, place], kind="stable")]
            equal = self.equal_values(rare[1:], rare[:-1])
            if equal[:, place].any():
                shares[place] = equal[equal[:, place]].mean(axis=0)
        return shares

    def chance(self, a: int, b: int) -> float:
        shared = (self.codes[a] == self.codes[b]) & (self.codes[a] >= 0) & (self.own_spread > 0)
        others = np.flatnonzero(self.owners != self.owners[b])
        agrees = self.equal_values(others, np.full(len(others), a))[:, shared].astype(float)
        alone = np.maximum(agrees.sum(axis=0) / len(self.codes), self.least_share[shared])
        # Among other patients who agree in one earlier column, and among those who agree in all.
        both = agrees.T @ agrees
        pairwise = both / both.diagonal().clip(min=1)[:, None]
        pairwise = np.maximum(pairwise, self.conditional_agreement[np.ix_(shared, shared)])
        given_one = np.triu(pairwise, 1).max(axis=0, initial=0)
        left = np.append(len(agrees), agrees.cumprod(axis=1).sum(axis=0))
        given_all = left[1:] / left[:-1].clip(min=1)
        shares = np.max([alone / self.own_spread[shared], given_one, given_all], axis=0)
        return float(shares.clip(max=1).prod())


def _own_spread(codes: Ints) -> Floats:
    """Returns the share of each column's SD that is left after regression on earlier columns.

    The predictors are the ranks of the earlier columns and their squares.
    """
    known = codes >= 0
    ranks = rankdata(np.where(known, codes, np.nan), axis=0, nan_policy="omit")
    ranks = np.nan_to_num(ranks / (known.sum(axis=0) + 1) - 0.5)
    spreads = np.zeros(codes.shape[1])
    for column, rows in enumerate(known.T):
        y, earlier = ranks[rows, column], ranks[rows, :column]
        x = np.column_stack([np.ones(len(y)), earlier, earlier**2])
        degrees = len(y) - x.shape[1]
        if degrees >= _FEWEST_DEGREES and np.ptp(y) > 0:
            residuals = y - x @ np.linalg.lstsq(x, y, rcond=None)[0]
            unexplained = min(residuals @ residuals / degrees / y.var(ddof=1), 1)
            spreads[column] = np.sqrt(unexplained) if unexplained >= _LEAST_UNEXPLAINED else 0
    return spreads
