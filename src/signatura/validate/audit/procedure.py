"""One outcome's validation, in a form that can be run again on other outcomes or inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from signatura.cache import keeping_nothing
from signatura.learn.plan import Plan
from signatura.learn.training import Training
from signatura.validate.evaluation import headline
from signatura.validate.evaluation.compare import differences
from signatura.validate.evaluation.metrics import rank_estimates, with_limits
from signatura.validate.fit_split import SplitResult, SplitTask, run_split
from signatura.validate.samples import Truth, samples_by_signature
from signatura.validate.schemes import ValidationScheme
from signatura.validate.splits import Split, Splits


@dataclass(frozen=True, eq=False)
class Procedure:
    """The signatures, patients and splits of one outcome's validation."""

    plans: Mapping[str, Plan]
    all_rows: Training
    scheme: ValidationScheme
    splits: Splits

    @cached_property
    def truth(self) -> Truth:
        return Truth.of(self.all_rows[self.splits.tested])

    def with_scheme(self, scheme: ValidationScheme) -> Self:
        """Returns a copy with new splits by `scheme`, unless a column of the sheet sets them."""
        if scheme.marking_column:
            return self
        return replace(self, scheme=scheme, splits=scheme.split(self.all_rows))

    def shuffled(self, number: int) -> Self:
        """Returns a copy in which each group has the outcomes of another group of its size.

        A patient's rows get one outcome, and copies of one patient get those of other copies.
        The splits are dealt afresh, since they are stratified by the outcome.
        """
        all_rows = self.all_rows
        first_rows, rng = all_rows.dataset.first_rows, all_rows.rng(f"shuffle {number}")
        groups = np.unique(all_rows.dataset.groups[first_rows], return_inverse=True)[1]
        sizes = np.bincount(groups)
        donors = np.empty(len(groups), dtype=np.int64)
        places = rng.permutation(len(sizes))
        donors[np.lexsort((groups, sizes[groups]))] = np.lexsort((places[groups], sizes[groups]))
        rows = np.repeat(first_rows[donors], all_rows.dataset.row_counts)
        outcome = all_rows.outcome[rows].recounted(all_rows.outcome.case_weight)
        return replace(self, all_rows=replace(all_rows, outcome=outcome)).with_scheme(self.scheme)

    def run(self, split: Split) -> SplitResult:
        """Fits and tests one split. Nothing is cached, since shuffles share no fit."""
        with keeping_nothing():
            return run_split(SplitTask(self.plans, self.all_rows, split))

    def headlines(self, predictions: pd.DataFrame) -> dict[str, float]:
        """Returns the C-index or AUC of each `signature`."""
        return headline(predictions, self.truth, self.scheme)

    def estimates(
        self, predictions: pd.DataFrame, pairs: Iterable[tuple[str, str]] = ()
    ) -> dict[str | tuple[str, str], tuple[float, ...]]:
        """Returns each headline with its limits, and each pair's difference with limits and p."""
        signatures = samples_by_signature(predictions, self.truth)
        metric = self.truth.outcome.headline_metric
        ranks = {name: rank_estimates(self.scheme, repeats) for name, repeats in signatures.items()}
        found: dict[str | tuple[str, str], tuple[float, ...]] = {
            name: with_limits(metric, each[metric, None]) for name, each in ranks.items()
        }
        for new, old in pairs:
            both = ranks[new], ranks[old]
            rows = differences(self.scheme, signatures[new], signatures[old], both)
            found[new, old] = next(row[-4:] for row in rows if row[0] == metric)
        return found
