"""Minimum redundancy, maximum relevance."""

from typing import ClassVar

import numpy as np
from scipy.special import entr

from signatura.arrays import Floats, Ints
from signatura.learn.selectors.ranking import Ranking
from signatura.learn.steps import Candidates
from signatura.stats.two_groups import midranks

_BINS = 3


class Mrmr(Ranking):
    """Adds, one by one, the feature whose mutual information with the outcome most exceeds its
    mean mutual information with those already in.

    Features, and the log-rank scores of a survival outcome, are cut at their tertiles.
    """

    name: ClassVar[str] = "mrmr"
    title: ClassVar[str] = "minimum redundancy, maximum relevance"

    def rank(self, candidates: Candidates, counts: Ints) -> Ints:
        outcome = candidates.training.outcome
        share = outcome.weight / outcome.weight.sum()
        cells = _tertiles(candidates.features.values, share)
        target = _tertiles(outcome.residuals[:, None], share)[:, 0]
        relevance = _mutual_information(cells, target, share)
        redundancy = np.zeros(len(relevance))
        forced = np.flatnonzero(candidates.forced).tolist()
        order: list[int] = []
        for taken in range(len(forced) + counts.max()):
            merit = (relevance - redundancy / max(taken, 1)).round(12)
            merit[order] = -np.inf
            order.append(forced[taken] if taken < len(forced) else int(merit.argmax()))
            redundancy += _mutual_information(cells, cells[:, order[-1]], share)
        return np.array(order[len(forced) :])


def _tertiles(x: Floats, share: Floats) -> Floats:
    """Indicators by row, column and bin. Equal values share a bin."""
    bins = (_BINS * midranks(x, share) + 1e-9).astype(int).clip(max=_BINS - 1)
    return np.asarray(np.eye(_BINS)[bins])


def _mutual_information(cells: Floats, other: Floats, share: Floats) -> Floats:
    """In nats, of each column of `cells` with `other`."""
    joint = np.tensordot(other.T * share, cells, axes=1)
    margins = entr(joint.sum(axis=0)).sum(axis=1) + entr(share @ other).sum()
    return np.asarray(margins - entr(joint).sum(axis=(0, 2)))
