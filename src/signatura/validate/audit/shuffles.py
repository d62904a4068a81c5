"""Repeats the whole validation on shuffled outcomes, and tests the real result against those."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from signatura.cache import cached, digest
from signatura.learn.fit import Fitter
from signatura.validate.audit.procedure import Procedure
from signatura.validate.audit.shortcuts import Claim, claims

SHUFFLES_WITH_SHORTCUTS = 10


@dataclass(frozen=True)
class Trial:
    """One whole validation, on the real outcomes or on a shuffle."""

    headlines: dict[str, float]
    """Each signature's C-index or AUC, or NaN where every fit failed."""
    claims: list[Claim]


def run_trial(procedure: Procedure, number: int, *, shortcuts: bool) -> Trial:
    """Validates that shuffle, or the real outcomes for 0. The result is cached, but no fit is."""

    def compute() -> Trial:
        own = procedure.shuffled(number) if number else procedure
        results = [own.run(split) for split in own.splits.with_test_rows]
        headlines = own.headlines(own.scheme.joined_predictions(results))
        return Trial(headlines, claims(own, results, headlines) if shortcuts else [])

    fitter = Fitter(procedure.plans, procedure.all_rows)
    fits = {name: fitter.key(plan) for name, plan in procedure.plans.items()}
    asked = procedure.scheme, procedure.splits, number, shortcuts
    return cached("audits", digest(fits, *asked), compute)


def against_chance(real: Trial, shuffled: Sequence[Trial]) -> pd.DataFrame:
    """Returns the rows of `Audit.chance`.

    p = (1 + shuffles that did at least as well) / (1 + shuffles). The adjusted p sets the result
    against each shuffle's best signature, and so allows for picking the best.
    """
    null = pd.DataFrame([each.headlines for each in shuffled], dtype=float)

    def p(value: float, others: "pd.Series[float]") -> float:
        as_good = (others >= value - 1e-12).sum()
        return np.nan if np.isnan(value) else (1 + as_good) / (1 + others.count())

    rows = []
    for name, value in real.headlines.items():
        own, tests = null[name], (p(value, null[name]), p(value, null.max(axis=1)))
        rows.append((name, value, own.count(), own.mean(), *own.quantile([0.025, 0.975]), *tests))
    columns = ["signature", "value", "shuffles", "mean", "low", "high", "p", "p_adjusted"]
    return pd.DataFrame(rows, columns=columns)


def shortcut_table(real: Trial, shuffled: Sequence[Trial]) -> pd.DataFrame:
    """Returns the rows of `Audit.shortcuts`."""
    keys = ["signature", "shortcut"]
    own, null = (
        pd.DataFrame(rows, columns=list(Claim._fields)).astype({"wrong": float, "sound": float})
        for rows in (real.claims, [claim for each in shuffled for claim in each.claims])
    )
    means = null.groupby(keys, as_index=False).mean()
    return own.merge(means, how="left", on=keys, suffixes=("", "_shuffled"))
