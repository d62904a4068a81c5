"""A signature's features: their coefficients, and how often validation's fits kept them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from signatura.arrays import Floats
from signatura.learn.record import Fit
from signatura.model.scorers import Linear
from signatura.validate.resample import SplitResult


def choice_shares(resamples: Sequence[SplitResult], signature: str) -> "pd.Series[float]":
    """By feature, from the commonest: the share of the successful fits that kept it."""
    choices = [each.choices[signature] for each in resamples if signature in each.choices]
    counts = Counter(name for choice in choices for name in choice.features)
    return pd.Series({name: n / len(choices) for name, n in counts.most_common()}, dtype=float)


def coefficient_table(fit: Fit, scorer: Linear, x: Floats) -> pd.DataFrame:
    """`feature`, `coefficient`, `centre`, `per_sd` (of training), and `ratio` for one unit more.

    Wald's `low`, `high` and `p` are NaN unless the learner gave standard errors.
    """
    names, slope = list(fit.signature.pipeline.names), scorer.coefficients
    recorded = fit.record.tables.get("coefficients", pd.DataFrame({"feature": []}))
    errors = recorded.set_index("feature").reindex(index=names, columns=["standard_error"])
    error = errors["standard_error"].to_numpy(dtype=float)
    with np.errstate(over="ignore"):  # one unit can be vast for a tiny feature
        low, high = np.exp(slope + ndtri(0.975) * np.outer([-1, 1], error))
        ratio = np.exp(slope * fit.signature.risk.slope)  # a margin is no log odds
    return pd.DataFrame(
        {
            "feature": names,
            "coefficient": slope,
            "centre": scorer.centres,
            "per_sd": slope * x.std(axis=0),
            "ratio": ratio,
            "low": low,
            "high": high,
            "p": 2 * ndtr(-np.abs(slope / error)),
        }
    )
