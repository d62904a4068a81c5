"""A signature's features: their coefficients, and how often validation's fits kept them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from signatura.arrays import Floats
from signatura.cohort.cohort import Column
from signatura.learn.record import Fit
from signatura.learn.training import Training
from signatura.model.columns import indicator_name
from signatura.model.scorers import Linear
from signatura.results.records import RegressionFit
from signatura.results.signature import Coefficients
from signatura.stats.estimate import Z_95
from signatura.validate.explain.imputation import COPIES, NotPooledError, pooled_coefficients
from signatura.validate.resample import Choice


def variable_of(feature: str, columns: Mapping[str, Column]) -> str:
    """The category of which a feature is a level, or else the feature itself."""
    if feature in columns:
        return feature
    categories = (name for name, column in columns.items() if column.kind == "category")
    owners = (name for name in categories if feature.startswith(indicator_name(name, "")))
    return max(owners, key=len, default=feature)


def choice_shares(choices: Sequence[Choice], columns: Mapping[str, Column]) -> "pd.Series[float]":
    """By variable, from the commonest: the share of these fits that kept it.

    A category counts whole: which of its levels have a feature depends on each fit's reference.
    """
    counts: Counter[str] = Counter()
    for choice in choices:
        counts.update(dict.fromkeys((variable_of(name, columns) for name in choice.features), 1))
    return pd.Series({name: n / len(choices) for name, n in counts.most_common()}, dtype=float)


def coefficients(
    fit: Fit, scorer: Linear, training: Training, copies: int = 0, seed: int = 0
) -> Coefficients:
    """Only a plain regression is tested: by Wald or, where training has gaps, by Rubin's rules."""
    pipeline, slope = fit.signature.pipeline, scorer.coefficients
    names = list(pipeline.names)
    regressions = fit.record.of_kind(RegressionFit)
    tests = np.full((4, len(names)), np.nan)
    tests[0] = slope * fit.signature.risk.slope  # a margin is no log odds
    imputations, untested = 0, ""
    if not regressions:
        untested = "none is valid for this learner"
    elif set(names).isdisjoint(fit.record.imputed):
        tests[1:] = _wald(slope, regressions[0].standard_errors)
    else:
        try:
            tests = pooled_coefficients(fit, training, copies or COPIES, seed)
            imputations = copies or COPIES
        except NotPooledError as reason:
            untested = f"they would need multiple imputation, but {reason}"
    with np.errstate(over="ignore"):  # one unit can be vast for a tiny feature
        ratio, low, high = np.exp(tests[:3])
    table = pd.DataFrame(
        {
            "feature": names,
            "coefficient": slope,
            "centre": scorer.centres,
            "per_sd": slope * pipeline.features(training.patients).values.std(axis=0),
            "ratio": ratio,
            "low": low,
            "high": high,
            "p": tests[3],
        }
    )
    return Coefficients(table, imputations, untested)


def with_shares(
    found: Coefficients, choices: Sequence[Choice], columns: Mapping[str, Column]
) -> Coefficients:
    """Returns the coefficients with the share of validation's fits that kept each variable."""
    shares, features = choice_shares(choices, columns), found.table["feature"]
    variables = features.map(lambda feature: variable_of(feature, columns))
    kept = variables.map(shares).fillna(0 if len(shares) else np.nan)
    table = found.table.assign(share_of_fits=kept)
    return replace(found, table=table, has_levels=bool((variables != features).any()))


def _wald(slope: Floats, error: Floats) -> tuple[Floats, Floats, Floats]:
    return slope - Z_95 * error, slope + Z_95 * error, 2 * ndtr(-np.abs(slope / error))
