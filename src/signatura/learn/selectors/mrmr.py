"""Minimum redundancy, maximum relevance."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from signatura.arrays import Floats, Ints
from signatura.learn.selectors.ranking import Ranking
from signatura.learn.steps import Candidates
from signatura.stats.blocks import by_blocks
from signatura.stats.two_groups import midranks

_BINS = 3


class Mrmr(Ranking):
    """Adds, one by one, the feature whose mutual information with the outcome most exceeds its
    mean mutual information with those already in.

    Features, and the log-rank scores of a survival outcome, are cut at their tertiles.
    """

    name = "mrmr"
    title = "minimum redundancy, maximum relevance"

    def rank(self, candidates: Candidates, counts: Ints) -> Ints:
        outcome = candidates.training.outcome
        share = outcome.weight / outcome.weight.sum()
        bins = by_blocks(lambda x: _tertiles(x, share), candidates.features.values)
        target = _tertiles(outcome.residuals[:, None], share)[:, 0]
        relevance = _mutual_information(bins, target, share)
        redundancy = np.zeros(len(relevance))
        forced = np.flatnonzero(candidates.forced).tolist()
        order: list[int] = []
        for taken in range(len(forced) + counts.max()):
            merit = (relevance - redundancy / max(taken, 1)).round(12)
            merit[order] = -np.inf
            order.append(forced[taken] if taken < len(forced) else int(merit.argmax()))
            redundancy += _mutual_information(bins, bins[:, order[-1]], share)
        return np.array(order[len(forced) :])


def _tertiles(x: Floats, share: Floats) -> NDArray[np.int8]:
    """Returns each value's tertile in its column. Equal values share a bin."""
    return (_BINS * midranks(x, share) + 1e-9).astype(np.int8).clip(max=_BINS - 1)


def _mutual_information(bins: NDArray[np.int8], other: NDArray[np.int8], share: Floats) -> Floats:
    """Returns the mutual information of each column of `bins` with `other`, in nats."""
    by_other = np.eye(_BINS)[other].T * share
    joint = by_blocks(lambda x: np.array([by_other @ (x == each) for each in range(_BINS)]), bins)
    margins = entr(joint.sum(axis=1)).sum(axis=0) + entr(by_other.sum(axis=1)).sum()
    return np.asarray(margins - entr(joint).sum(axis=(0, 1)))
