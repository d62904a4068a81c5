"""Stops at numbers that would bend a model, and at established scores that run backwards.

These look at all patients, so no fit hears of them. A code is part of how a column is read, which
is blind to the outcome.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from signatura.arrays import Bools, Floats
from signatura.cohort.cohort import Cohort
from signatura.cohort.outliers import certain_codes, likely_codes, wild_values
from signatura.cohort.reading import MEND
from signatura.cohort.text import normalise
from signatura.model.ranges import rounded_up
from signatura.outcomes import Outcome
from signatura.problems import Findings, Problem, about, listing
from signatura.study.cohort import CohortSpec
from signatura.validate.yardsticks import ColumnYardstick, Yardstick

MOST_CLINICAL_COLUMNS = 50
OTHER_SCALE = 5
BACKWARDS_Z = -1.96
CLEAR_Z = 3.0


def clinical_columns(cohort: Cohort, given: Collection[str]) -> set[str]:
    """Of these names and patterns, the columns that are no part of a wide table of features.

    Such a table was written by a program, and some of its features always have a far value.
    """
    matches = [cohort.matching(name) for name in given]
    few = [names for names in matches if len(names) <= MOST_CLINICAL_COLUMNS]
    return {name for names in few for name in names} if len(few) <= MOST_CLINICAL_COLUMNS else set()


def with_codes_missing(cohort: Cohort, used: Collection[str], findings: Findings) -> CohortSpec:
    """The cohort's spec, with `missing` for what can only be a code. The model then keeps it."""
    variables = dict(cohort.spec.variables)
    spelling = {normalise(name): name for name in variables}
    for name, values in _numbers(cohort, [*used, *_sources(cohort, used)]):
        if (coded := certain_codes(values)).any():
            codes, variable = sorted(set(cohort.cells[name][coded])), cohort.variable(name)
            update = {"missing": (*variable.missing, *codes)}
            variables[spelling.get(normalise(name), name)] = variable.model_copy(update=update)
            findings.warn(
                f'{listing(codes)}, in {coded.sum()} rows, can only be a code for "not known", and '
                "is read as missing. If it is a value, accept it with a `range`.",
                column=name,
            )
    return cohort.spec.model_copy(update={"variables": variables})


def refuse_wild_values(
    cohort: Cohort,
    predictors: Iterable[str],
    yardsticks: Mapping[str, Yardstick],
    clinical: Collection[str],
    findings: Findings,
) -> None:
    """Where a column only enters through a limit, a far value does no harm, but a code does."""
    scores = [each.column for each in yardsticks.values() if isinstance(each, ColumnYardstick)]
    parts = [name for each in yardsticks.values() for name in each.columns]
    whole, features = [*predictors, *scores], []
    cut = [*parts, *_sources(cohort, [*whole, *parts])]
    strict = set(cohort.matching_any([*clinical, *cut]))
    for names, find in ((whole, wild_values), (cut, likely_codes)):
        for name, values in _numbers(cohort, names):
            if (wild := find(values)).any() and name in strict:
                ids = [cohort.ids[row] for row in np.flatnonzero(wild)]
                findings.error(_far_values(values, wild, ids), column=name)
            elif wild.any():
                features.append(name)
    if features:
        findings.warn(f"these features have a value far from all others: {listing(features)}.")


def refuse_other_units(
    cohort: Cohort, development: Mapping[str, tuple[float, float]], findings: Findings
) -> None:
    """Another unit multiplies the mean and the SD alike. `development` has both, by column."""
    for given, (mean, sd) in development.items():
        for name, values in _numbers(cohort, [given] if mean > 0 and sd > 0 else []):
            known = values[~np.isnan(values) & ~wild_values(values)]
            if len(np.unique(known)) <= 10 or known.min() < 0:
                continue
            ratios = np.array([known.mean() / mean, known.std() / sd])
            if ratios.min() > OTHER_SCALE or ratios.max() < 1 / OTHER_SCALE:
                differs = (
                    f"has a mean of {known.mean():.3g}, and had {mean:.3g} in development. Is it "
                    "in another unit? Then convert it in the sheet. If it is not, accept it with "
                    f"`range: {_possible(values)}`."
                )
                findings.error(about(differs, column=name))


def _sources(cohort: Cohort, names: Iterable[str]) -> list[str]:
    return [
        source for header in cohort.matching_any(names) for source in cohort.spec.sources(header)
    ]


def _numbers(cohort: Cohort, names: Iterable[str]) -> Iterator[tuple[str, Floats]]:
    """The columns of numbers that have no `range`. A row with no outcome has no say."""
    counted = np.isin(np.arange(len(cohort.ids)), cohort.rows_with_an_outcome)
    for name in cohort.matching_any(names):
        if cohort.columns[name].kind == "number" and not cohort.variable(name).range:
            yield name, np.where(counted, cohort.table[name].to_numpy(float), np.nan)


def _far_values(values: Floats, wild: Bools, ids: list[str]) -> str:
    holders: dict[float, list[str]] = {}
    for value, each in zip(values[wild], ids, strict=True):
        holders.setdefault(value, []).append(each)
    far = listing((f"{value:.10g} ({listing(who, 3)})" for value, who in holders.items()), 5)
    low, high = np.nanmin(values[~wild]), np.nanmax(values[~wild])
    return (
        f"{far}: far from the other values, which run from {low:.6g} to "
        f"{high:.6g}. It may be a typing error, another unit or a code. {MEND}. If it is true, "
        f"accept it with `range: {_possible(values)}`."
    )


def _possible(values: Floats) -> str:
    """Rounded outward, since the model will keep it."""
    low, high = min(0, -rounded_up(-np.nanmin(values))), rounded_up(np.nanmax(values))
    return f"[{low:.15g}, {high:.15g}]"


def ask_of_backward_scores(
    cohort: Cohort,
    yardsticks: Mapping[str, Yardstick],
    findings: Findings,
    *,
    confirmed: Collection[str] = (),
) -> None:
    """`confirmed` are outcomes whose events the user has named for this very cohort."""
    for title, yardstick in yardsticks.items():
        scores = yardstick.scores(cohort)
        for name, known in cohort.outcomes.items():
            once = cohort.once_a_patient(known.rows)
            once = once[~np.isnan(scores[known.rows][once])]
            outcome, own = known.values[once], scores[known.rows][once]
            z, swapped = _trend(own, outcome), _foretells_censoring(own, outcome)
            if z >= -1 and not swapped:
                continue
            told = "higher_is_better" in yardstick.model_fields_set or name in confirmed
            report = findings.error if (swapped or z <= BACKWARDS_Z) and not told else findings.warn
            way = "lower" if yardstick.higher_is_better else "higher"
            fate = "are censored sooner, with no more events" if swapped else "have fewer events"
            seen = (
                f"patients with a {way} score {fate} (concordance {outcome.concordance(own):.2f}). "
                "Is the event the other value? Then change `positive`. Otherwise say with "
                "`higher_is_better`, true or false, which way the score is meant."
            )
            message = f"yardsticks.{title} runs backwards for outcomes.{name}: {seen}"
            cause = f"the established score '{title}' runs backwards: {seen}"
            report(Problem(cause, message=message, place=("outcomes", name)))


def suggests_other_event(scores: Floats, outcome: Outcome) -> bool:
    """Whether scores of risk would fit far better if the status were coded the other way round."""
    return _trend(scores, outcome) <= -CLEAR_Z or _foretells_censoring(scores, outcome)


def _foretells_censoring(scores: Floats, outcome: Outcome) -> bool:
    """With event and censoring swapped, a good score seems useless rather than backward."""
    if not (survival := outcome.survival):
        return False
    censoring = replace(survival, event=~survival.event)
    return _trend(scores, survival) < 1 and _trend(scores, censoring) >= CLEAR_Z


def _trend(scores: Floats, outcome: Outcome) -> float:
    """The z of a rank test of scores against events."""
    counted = outcome.weight > 0
    if len(np.unique(scores[counted])) < 2 or not np.ptp(excess := outcome.residuals[counted]):
        return 0.0
    return float(np.corrcoef(rankdata(scores[counted]), excess)[0, 1] * np.sqrt(counted.sum() - 1))
