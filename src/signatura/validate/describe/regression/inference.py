"""Coefficients, intervals and tests of one design: by Wald, by profile, or by Rubin's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.stats.firth import Profile, fit_firth
from signatura.stats.intervals import Z_95
from signatura.stats.multiple_imputation import pool, pooled_joint_p
from signatura.stats.regression import Regression
from signatura.validate.describe.regression.design import Design


@dataclass(frozen=True, eq=False)
class Inference:
    """The estimates, tests and diagnostics of one regression."""

    estimates: Floats
    """Each column's coefficient, 95% limits and p; NaN if the column is aliased."""
    overall_p: list[float]
    """The joint test of each term's columns."""
    firth: bool
    interval: str
    variance_inflation: Floats
    schoenfeld_p: Floats
    """The test of proportional hazards for each term, and last for the whole model."""


def infer(design: Design, terms: Sequence[Ints], varying: Sequence[int] = ()) -> Inference:
    """Fits the design, and tests each of `terms`, which are sets of its columns.

    The products of the `varying` columns with log time come last, and `terms` covers them too.
    The diagnostics are of the model without those products, and the median over imputed copies.
    """
    plain = _fits(design, ())
    fits = _fits(design, varying) if varying else plain
    used = np.flatnonzero(~np.any([fit.aliased for fit in fits], axis=0))
    estimates = np.full((len(fits[0].aliased), 4), nan)
    tested = [np.intersect1d(term, used) for term in terms]
    if len(fits) > 1:
        interval = "Rubin"
        coefficients = np.array([fit.coefficients for fit in fits])
        covariances = np.array([fit.covariance for fit in fits])
        df = design.model.residual_df(len(used))
        estimates[used] = pool(coefficients[:, used], covariances[:, used, used], df).T

        def joint_p(term: Ints) -> float:
            return pooled_joint_p(coefficients[:, term], covariances[:, term[:, None], term])

    elif fits[0].firth and not varying:  # a profile over every risk set would take minutes
        interval = "profile"
        profile = Profile(design.model.likelihood(design.copies[0][0]))
        for column in used.tolist():
            limits, p = profile.interval(column), profile.p(np.array([column]))
            estimates[column] = fits[0].coefficients[column], *limits, p

        def joint_p(term: Ints) -> float:
            return profile.p(term)

    else:
        interval = "Wald"
        for column in used.tolist():
            value, half = fits[0].coefficients[column], Z_95 * fits[0].standard_errors[column]
            estimates[column] = value, value - half, value + half, fits[0].wald_p([column])

        def joint_p(term: Ints) -> float:
            return fits[0].wald_p(term)

    overall_p = [
        joint_p(term) if len(term) > 1 else estimates[term[0], 3] if len(term) else nan
        for term in tested
    ]
    checked = [*design.columns, np.arange(design.parameters)]
    schoenfeld_p = [
        model.schoenfeld_p(x, fit.coefficients, checked)
        for (x, model), fit in zip(design.copies, plain, strict=True)
    ]
    inflation = np.median([fit.variance_inflation for fit in plain], axis=0)
    return Inference(
        estimates, overall_p, fits[0].firth, interval, inflation, np.median(schoenfeld_p, axis=0)
    )


def _fits(design: Design, varying: Sequence[int]) -> list[Regression]:
    """Fits each copy. If one is separated, all get Firth's method, so that they can be pooled."""
    fits = [model.likelihood(x, varying).fit() for x, model in design.copies]
    if any(fit.separated for fit in fits):
        return [fit_firth(model.likelihood(x, varying)) for x, model in design.copies]
    return fits
