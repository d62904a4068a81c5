"""A linear signature as a sum of terms, in the units that a user reads off a sheet."""

from collections.abc import Iterator
from math import nan

import numpy as np

from signatura.cohort.cohort import Cohort
from signatura.model.columns import Factor, SheetColumns, indicator_name
from signatura.model.inputs import Input
from signatura.model.pipeline import Pipeline
from signatura.model.scorers import Linear
from signatura.model.signature import Signature, SignatureFeatures, SignatureScore
from signatura.model.transforms import Fill
from signatura.results.formula import LinearForm, Term


def linear_form(signature: Signature, cohort: Cohort) -> LinearForm | None:
    """Returns the score as a sum of terms; None unless it is linear in the measured inputs."""
    scorer, pipeline = signature.scorer, signature.pipeline
    fills = _fills(pipeline)
    if not isinstance(scorer, Linear) or fills is None:
        return None
    constant = scorer.intercept - float(scorer.coefficients @ scorer.centres)
    inputs = list(_inputs(pipeline))
    scores = _upstream(signature)
    factors: dict[str, tuple[str, Factor]] = {
        indicator_name(column, level): (column, factor)
        for each in inputs
        if isinstance(each, SheetColumns)
        for column, factor in each.factors.items()
        for level in factor.levels
    }
    columns = {name: cohort.columns[name] for name in pipeline.needs.columns}
    terms: dict[str, Term] = {}
    figures = np.column_stack([scorer.coefficients, signature.lowest, signature.highest]).tolist()
    for name, (slope, low, high) in zip(pipeline.names, figures, strict=True):
        term = Term(name, slope * fills[name], slope, low, high)
        if name in scores:
            if not scores[name].spread.sd:
                continue  # A signature that kept no feature enters as 0 for everyone.
            term = _in_own_units(term, scores[name])
            constant -= term.slope * scores[name].spread.mean
        elif name in factors:
            term = _as_category(term, *factors[name])
        elif name in columns and columns[name].kind == "ordinal":
            ranked = enumerate(cohort.table[name].cat.categories, 1)
            term = Term(name, term.if_missing, levels={str(k): slope * n for n, k in ranked})
        elif name in columns and columns[name].yes_no:
            term = Term(name, term.if_missing, levels={"no": 0, "yes": slope})
        _add(terms, term)
    return LinearForm(constant, tuple(terms.values()))


def opened(form: LinearForm, signature: Signature, cohort: Cohort, most: int) -> LinearForm:
    """Returns the form with each upstream score replaced by that signature's own terms.

    A score stays if it is not linear, or needs an image, a sample or more than `most` columns.
    """
    constant, upstream = form.constant, _upstream(signature)
    terms: dict[str, Term] = {}
    scores = {term.name for term in form.terms if term.is_score}
    for term in form.terms:
        parts = [term]
        by_hand = upstream[term.name] if term.is_score else None
        if by_hand and not scores.isdisjoint(by_hand.pipeline.needs.columns):
            by_hand = None  # Its column would be taken for the score of the same name.
        if by_hand and _is_short(by_hand, most) and (inner := linear_form(by_hand, cohort)):
            inner = opened(inner, by_hand, cohort, most)
            constant += term.slope * inner.constant
            parts = [each.times(term.slope) for each in inner.terms]
        for part in parts:
            _add(terms, part)
    return LinearForm(constant, tuple(terms.values()))


def _upstream(signature: Signature) -> dict[str, Signature]:
    inputs = _inputs(signature.pipeline)
    return {each.name: each.signature for each in inputs if isinstance(each, SignatureScore)}


def _is_short(signature: Signature, most: int) -> bool:
    needs = signature.pipeline.needs
    return needs.only_columns and len(needs.columns) <= most


def _add(terms: dict[str, Term], term: Term) -> None:
    terms[term.name] = terms[term.name].plus(term) if term.name in terms else term


def _in_own_units(term: Term, upstream: Signature) -> Term:
    spread = upstream.spread
    slope = term.slope / spread.sd
    ends = (term.low * spread.sd + spread.mean, term.high * spread.sd + spread.mean)
    return Term(term.name, nan, slope, *ends, is_score=True)


def _as_category(indicator: Term, column: str, factor: Factor) -> Term:
    if factor.several:
        return Term(indicator.name, indicator.if_missing, levels={"no": 0, "yes": indicator.slope})
    levels = {
        level: indicator.slope * (indicator_name(column, level) == indicator.name)
        for level in (*factor.others, *factor.levels)
    }
    return Term(column, indicator.if_missing, levels=levels)


def _inputs(pipeline: Pipeline) -> Iterator[Input]:
    for each in pipeline.inputs:
        yield from _inputs(each.pipeline) if isinstance(each, SignatureFeatures) else [each]


def _fills(pipeline: Pipeline) -> dict[str, float] | None:
    """Returns what stands in for each missing feature; None if a step does more than fill gaps."""
    fills: dict[str, float] = {}
    for transform in reversed(pipeline.transforms):
        if not isinstance(transform, Fill):
            return None
        fills.update(zip(transform.names, transform.values.tolist(), strict=True))
    direct: set[str] = set()
    for each in pipeline.inputs:
        if isinstance(each, SignatureFeatures):
            if (inner := _fills(each.pipeline)) is None:
                return None
            fills.update({name: inner[name] for name in inner.keys() - direct})
        direct.update(name for name in pipeline.names if each.narrowed({name}))
    return fills
