"""A signature's features: their coefficients, and how often validation's fits kept them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from signatura.arrays import Floats
from signatura.cohort.cohort import Column
from signatura.learn.fitted import Fit
from signatura.learn.terms import step_of
from signatura.learn.training import Training
from signatura.model.identity import COLUMN, Feature
from signatura.model.pipeline import Pipeline
from signatura.model.scorers import Scorer
from signatura.model.terms import Terms, linear_part
from signatura.results.records import RegressionFit
from signatura.results.signature import Coefficients
from signatura.stats.intervals import Z_95
from signatura.study.terms import Per
from signatura.text import normalise
from signatura.validate.explain.imputation import (
    COPIES,
    NotPooledError,
    has_gaps,
    pooled_coefficients,
)
from signatura.validate.fit_split import FitSummary


def counted_as(feature: Feature, columns: Mapping[str, Column]) -> Feature:
    """Returns the feature, or the category of which it is a level.

    A category counts whole: which of its levels have a feature depends on each fit's reference.
    """
    is_category = feature.source == COLUMN and columns[feature.variable].kind == "category"
    return feature.whole if is_category else feature


def choice_shares(
    choices: Sequence[FitSummary], columns: Mapping[str, Column]
) -> dict[Feature, float]:
    """Returns the share of these fits that kept each variable, from the commonest."""
    counts: Counter[Feature] = Counter()
    for choice in choices:
        counts.update(dict.fromkeys((counted_as(each, columns) for each in choice.features), 1))
    return {variable: times / len(choices) for variable, times in counts.most_common()}


def coefficients(
    fit: Fit,
    scorer: Scorer,
    training: Training,
    copies: int = COPIES,
    seed: int = 0,
    per: Mapping[str, Per] | None = None,
) -> Coefficients:
    """Returns a linear signature's coefficients, with tests if it is a plain regression.

    The tests are Wald's or, where training has missing values, pooled by Rubin's rules. `per` is
    the study's `report.per`.
    """
    pipeline = fit.signature.pipeline
    parts = linear_part(scorer, pipeline.outputs)
    assert parts is not None
    linear, terms = parts
    slope, design = linear.coefficients, terms.matrix(fit.signature.scored_values(training.dataset))
    steps = _steps(terms, pipeline, training, per or {})
    regressions = fit.record.of_kind(RegressionFit)
    tests = np.full((4, len(slope)), np.nan)
    tests[0] = slope
    imputations, untested = 0, ""
    if not regressions:
        untested = "none is valid for this learner"
    elif not has_gaps(fit):
        tests[1:] = _wald(slope, regressions[0].standard_errors)
    else:
        try:
            tests, imputations = pooled_coefficients(fit, training, copies, seed), copies
        except NotPooledError as reason:
            untested = f"they would need multiple imputation, but {reason}"
    tests[:3] *= fit.signature.risk.slope  # a margin or an overfitted score is no log odds
    with np.errstate(over="ignore"):  # one unit can be vast for a tiny feature
        ratio, low, high = np.exp(tests[:3] * steps)
    table = pd.DataFrame(
        {
            "coefficient": slope,
            "centre": linear.centres,
            "per_sd": slope * design.std(axis=0),
            "ratio": ratio,
            "low": low,
            "high": high,
            "p": tests[3],
        }
    )
    if limits := fit.signature.limits:
        own = [each[0][0] for each in terms.columns]
        clipped = limits.clipped[own] & [len(each) == 1 for each in terms.columns]
        table["clipped_below"] = np.where(clipped, limits.low[own], np.nan)
        table["clipped_above"] = np.where(clipped, limits.high[own], np.nan)
    if (steps != 1).any():
        table["per"] = steps
    if splines := {at for at, shape in terms.shapes.items() if shape.knots}:
        table["of_spline"] = [any(at in splines for at, _ in each) for each in terms.columns]
        table.loc[table["of_spline"], ["ratio", "low", "high"]] = np.nan
    return Coefficients(terms.outputs, table, imputations, untested)


def _steps(terms: Terms, pipeline: Pipeline, training: Training, per: Mapping[str, Per]) -> Floats:
    """Returns the increase to which each column's ratio refers. A shaped one keeps 1."""
    steps, asked = np.ones(len(terms.columns)), {normalise(name): per[name] for name in per}
    for place, feature in enumerate(terms.outputs if asked else ()):
        is_plain = feature in terms.inputs and feature not in terms.shape_of
        if is_plain and (given := asked.get(normalise(str(feature)))):
            measured = pipeline.narrowed([feature]).as_measured(training.dataset)
            steps[place] = step_of(given, measured.values[training.dataset.first_rows, 0])
    return steps


def with_shares(
    found: Coefficients, terms: Terms, choices: Sequence[FitSummary], columns: Mapping[str, Column]
) -> Coefficients:
    """Returns the coefficients with the share of validation's fits that kept each variable.

    An interaction has none.
    """
    shares = choice_shares(choices, columns)
    kept = [
        shares.get(counted_as(feature, columns), 0.0) if shares and not others else np.nan
        for (feature, _), *others in terms.products
    ]
    has_levels = any(counted_as(each, columns) != each for each in terms.inputs)
    return replace(found, table=found.table.assign(share_of_fits=kept), has_levels=has_levels)


def _wald(slope: Floats, error: Floats) -> tuple[Floats, Floats, Floats]:
    return slope - Z_95 * error, slope + Z_95 * error, 2 * ndtr(-np.abs(slope / error))
