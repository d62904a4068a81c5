"""How the results of signatures or learners vary from fold to fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from signatura.stats.roc import classification
from signatura.validate.samples import Sample, Truth, read_signatures


@dataclass(frozen=True, eq=False)
class ByFold:
    figures: pd.DataFrame
    """A row for each `signature`, `repeat` and `fold`, and a column for each metric: the headline
    and, for a label, those of its calls. NaN where the fold has no such figure."""

    @classmethod
    def of(cls, predictions: pd.DataFrame, truth: Truth) -> Self:
        """From the out-of-fold predictions of a cross-validation."""
        figures = {
            (name, sample.repeat, fold): _figures(sample[(sample.fold == fold) & sample.has_score])
            for name, repeats in read_signatures(predictions, truth).items()
            for sample in repeats
            for fold in np.unique(sample.fold[sample.fold > 0])
        }
        index = pd.MultiIndex.from_tuples(figures, names=["signature", "repeat", "fold"])
        return cls(pd.DataFrame(list(figures.values()), index))

    def summary(self) -> pd.DataFrame:
        """`signature`, `metric`, and the `mean` and `sd` over the `folds` that have the figure."""
        by_signature = self.figures.melt(var_name="metric", ignore_index=False).groupby(
            ["signature", "metric"], sort=False
        )
        return by_signature["value"].agg(mean="mean", sd="std", folds="count").reset_index()


def _figures(fold: Sample) -> dict[str, float]:
    outcome = fold.outcome
    figures = {outcome.headline_metric: outcome.pairs.share(fold.score) if len(fold) else np.nan}
    for status in outcome.labels:
        figures |= {name: each.value for name, each in classification(status, fold.called).items()}
    return figures
