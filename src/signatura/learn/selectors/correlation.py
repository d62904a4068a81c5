"""Drops features that repeat a stronger one."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.stats import rankdata

from signatura.arrays import Bools, Floats
from signatura.learn.steps import Candidates, Selection, Selector

_BLOCK = 256


class Correlation(Selector):
    """Walks down from the feature most strongly tied to the outcome, and keeps each whose
    absolute correlation with every one kept so far is at most `above`."""

    shorthand: ClassVar[str] = "above"

    above: Annotated[float, Field(gt=0, lt=1)] = 0.9
    method: Literal["pearson", "spearman"] = "pearson"

    def select(self, candidates: Candidates) -> Selection:
        x = candidates.features.values
        strength = candidates.training.outcome.screen(x).strength
        # Rounded, so that of two exact copies the first is kept on any machine.
        order = np.lexsort((-strength.round(8), ~candidates.forced))
        values = rankdata(x, axis=0) if self.method == "spearman" else x
        kept = np.empty(len(order), dtype=bool)
        kept[order] = _uncorrelated(values.T[order], self.above, candidates.forced[order])
        return Selection(kept)

    def describe(self) -> str:
        return (
            f"keeping, of features with an absolute {self.method.capitalize()} correlation above "
            f"{self.above:g}, the one more strongly tied to the outcome"
        )


def _uncorrelated(series: Floats, limit: float, forced: Bools) -> Bools:
    """Works block by block, so that memory never grows with the square of the features."""
    centred = series - series.mean(axis=1, keepdims=True)
    length = np.linalg.norm(centred, axis=1, keepdims=True)
    units = centred / np.where(length > 0, length, 1)
    kept = np.zeros(len(units), dtype=bool)
    chosen, count = np.empty_like(units), 0
    for start in range(0, len(units), _BLOCK):
        span = slice(start, start + _BLOCK)
        block = units[span]
        free = np.abs(block @ chosen[:count].T).max(axis=1, initial=0) <= limit
        clashes = np.abs(block @ block.T) > limit
        for position in range(len(block)):
            if free[position] or forced[start + position]:
                kept[start + position] = True
                free &= ~clashes[position]
        added = block[kept[span]]
        chosen[count : count + len(added)] = added
        count += len(added)
    return kept
