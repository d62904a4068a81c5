"""Checks that a signature's inputs, and the number of events, allow a sound fit."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from signatura.arrays import Floats, Ints
from signatura.cohort.cohort import Cohort
from signatura.learn.fit import MOST_UNPENALISED
from signatura.learn.learners.regression import PlainRegression
from signatura.learn.plan import Plan
from signatura.learn.preparers.combat import Combat
from signatura.learn.sources.columns import Columns
from signatura.learn.terms import ShapeError, StatedTerms, learn_shape
from signatura.learn.training import Training
from signatura.measure.blocks import ColumnBlock
from signatura.measure.needs import Needs
from signatura.model.columns import MOST_LEVELS
from signatura.outcomes import Outcome
from signatura.problems import Findings, InputError, Place, did_you_mean, listing
from signatura.results.patients import Size
from signatura.study.report import ReportSpec
from signatura.text import normalise

FEWEST_EVENTS = 5
MOST_BOOTSTRAP_PARAMETERS = 20
GIVEAWAY_CONCORDANCE = 0.9
GIVEAWAY_CHANCE = 1e-9


def require_events(training: Training, who: str, fewest: int = FEWEST_EVENTS) -> None:
    if not len(training):
        raise InputError(f"{who} has no patient.")
    outcome = training.patient_outcome
    if outcome.limiting_count >= fewest:
        return
    if classes := Size.of(outcome).classes:
        counts = (f"{name} ({count})" for name, count in sorted(classes, key=lambda each: each[1]))
        raise InputError(
            f"{who} needs at least {fewest} of each class, and has {listing(counts)}. "
            "Merge a small class into another with `map` under `variables`, or leave it out."
        )
    events, others = int(outcome.event.sum()), int((outcome.weight[~outcome.event] > 0).sum())
    raise InputError(
        f"{who} has {events} patients with the event and {others} without, and needs at least "
        f"{fewest}. Check `positive`, `keep` and any `by`."
    )


def refuse_unusable_columns(plan: Plan, cohort: Cohort) -> None:
    """Checks a bound plan's columns against the cells of every row, which no step may see."""
    findings = Findings()
    for name, step in (*plan.sources, *plan.preparers):
        place = ("signatures", plan.name, name)
        collecting = partial(findings.collecting, f"signatures.{plan.name}, {name}", place=place)
        for column in step.needs.columns:
            with collecting():
                _require_few_levels(column, cohort)
        if isinstance(step, Combat):
            with collecting():
                _require_batches(step, cohort)
    findings.raise_errors()
    refuse_unusable_shapes(plan.terms, cohort, ("signatures", plan.name))


def refuse_unusable_report_terms(
    report: ReportSpec, cohort: Cohort, in_tables: Collection[str], findings: Findings
) -> None:
    """Checks `report.per`, and the terms of the regression tables.

    `in_tables` are the columns that can get a ratio.
    """
    kinds = {name: column.kind for name, column in cohort.columns.items()}
    spec, place = report.regression, ("report", "regression")
    if all(map(cohort.matching, spec.shaped)):  # an unknown name has been reported already
        with findings.collecting():
            terms = StatedTerms(spec.terms, spec.interactions).resolved(kinds, place)
            refuse_unusable_shapes(terms, cohort, place)
    for name in filter(cohort.matching, report.per):
        with findings.collecting(place=("report", "per")):
            column = cohort.columns[cohort.header(name)]
            if column.kind != "number" or column.yes_no:
                raise InputError(f"'{name}' has levels, so its ratios have no unit. Remove it.")
            if column.name not in in_tables:
                raise InputError(
                    f"'{name}' is in no model and no regression table, so it has no ratio. Add it "
                    "to `report.regression.columns`, or remove it."
                )


def refuse_unusable_shapes(terms: StatedTerms, cohort: Cohort, place: Place) -> None:
    """Refuses a shape that a column's values do not allow. A PET measure is checked in its fit."""
    findings = Findings()
    for name in filter(cohort.columns.__contains__, terms.shapes):
        spec, x = terms.shapes[name], cohort.table[name].dropna().to_numpy(float)
        if not len(x):
            continue
        try:
            learn_shape(spec, name, x)
        except ShapeError as error:
            findings.error(str(error), place=(*place, "terms", name))
        for knot in spec.knots if isinstance(spec.knots, tuple) else ():
            if not ((x <= knot).any() and (x >= knot).any()):
                findings.error(
                    f"the knot {knot:g} lies outside the values of '{name}'. Check its unit.",
                    place=(*place, "terms", name),
                )
    findings.raise_errors()


def refuse_idle_selectors(plan: Plan) -> None:
    """Refuses a selector to which the plan's sources give nothing to work on."""
    findings = Findings()
    for name, selector in plan.selectors:
        place = ("signatures", plan.name, name)
        with findings.collecting(f"signatures.{plan.name}, {name}", place=place):
            selector.measurements(plan.needs)
    findings.raise_errors()


def _require_few_levels(name: str, cohort: Cohort) -> None:
    if cohort.columns[name].kind != "category":
        return
    levels, known = cohort.table[name].nunique(), cohort.table[name].count()
    if levels > min(MOST_LEVELS, max(known / 2, 8)):
        raise InputError(
            f"'{name}' has {levels} different texts in {known} rows, too many for a "
            "category. Remove it, or merge its values with `map` under `variables`.",
            heading="",
            column=name,
        )


def _require_batches(step: Combat, cohort: Cohort) -> None:
    batch = cohort.header(step.batch or cohort.spec.centre or "")
    _require_few_levels(batch, cohort)
    values = sorted(set(cohort.texts(batch)) - {""})
    if len(values) > MOST_LEVELS:
        raise InputError(f"'{batch}' has {len(values)} values, too many to be batches.")
    if step.reference and normalise(step.reference) not in map(normalise, values):
        hint = did_you_mean(step.reference, values)
        raise InputError(f"no patient's '{batch}' is '{step.reference}'. {hint}")


def warn_of_weak_inputs(
    all_rows: Training, outcome: str, plans: Mapping[str, Plan], findings: Findings
) -> None:
    """Warns of inputs that are mostly missing, or that seem to reveal the outcome."""
    needs = Needs.of_all(plan.needs for plan in plans.values())
    shares: dict[str, float] = {}
    for block in needs.blocks:
        if block in all_rows.dataset and (names := needs[block]):
            known = all_rows.dataset.block(block).known(names)
            shares.update(zip(names, 1 - known.mean(axis=0), strict=True))
    if sparse := [f"{name} ({share:.0%})" for name, share in shares.items() if share > 0.5]:
        findings.warn(f"mostly missing, and so mostly imputed: {listing(sparse)}.")
    if giveaways := list(_giveaways(all_rows, needs.columns)):
        findings.warn(
            f"these may reveal the outcome '{outcome}': {listing(giveaways)}. Use a column only if "
            "it is known before the outcome."
        )


def _giveaways(all_rows: Training, columns: tuple[str, ...]) -> Iterator[str]:
    first = all_rows.dataset.columns.take(all_rows.dataset.first_rows)
    outcome = all_rows.patient_outcome
    # A column gives several classes away if it tells one of them from the rest.
    targets = [*map(outcome.until, outcome.statuses)] if outcome.class_names else [outcome]
    for name in columns:
        signs = (_giveaway_sign(first, name, each) for each in targets)
        if sign := next(filter(None, signs), None):
            yield f"{name} ({sign})"


def _giveaway_sign(columns: ColumnBlock, name: str, outcome: Outcome) -> str | None:
    event = outcome.event.astype(float)
    if name in columns.categories:
        levels = pd.factorize(np.array([str(cell) for cell in columns.levels(name)]))[0]
        concordance = outcome.concordance(_event_rate_of_level(levels, event))
    else:
        values = columns.numbers([name])[:, 0]
        known = ~np.isnan(values)
        levels = np.where(known, values == 1 if np.isin(values[known], (0, 1)).all() else 0, 2)
        concordance = outcome[known].concordance(values[known]) if known.sum() >= 20 else 0.5
        concordance = max(concordance, 1 - concordance)
    if concordance >= GIVEAWAY_CONCORDANCE:
        return f"alone it reaches {concordance:.2f}"
    if count := _largest_pure_level(levels, event):
        return f"all {count} patients with one of its values have the same outcome"
    return None


def _event_rate_of_level(levels: Ints, event: Floats) -> Floats:
    """Returns the event rate of each patient's level, or the overall rate for a rare level."""
    sizes = np.bincount(levels)
    return np.where(sizes >= 5, np.bincount(levels, event) / sizes, event.mean())[levels]


def _largest_pure_level(levels: Ints, event: Floats) -> int:
    """Returns the size of the largest level whose patients all have one outcome, beyond chance."""
    sizes, events = np.bincount(levels), np.bincount(levels, event)
    chance = np.where(events == 0, 1 - event.mean(), event.mean()) ** sizes
    return int(
        sizes[((events == 0) | (events == sizes)) & (chance < GIVEAWAY_CHANCE)].max(initial=0)
    )


def refuse_flexible_bootstrap(
    plans: Mapping[str, Plan], cohort: Cohort, columns: ColumnBlock, findings: Findings
) -> None:
    """Refuses the bootstrap unless every signature is a small regression.

    A flexible model remembers the patients that a resample shares with the cohort, and the
    correction then falls far short: nearest neighbours get 0.82 on pure noise.
    """
    for name, plan in plans.items():
        unshaped = {
            column: max(len(columns.categories[column].levels) - 1, 1)
            if column in columns.categories
            else 1
            for column in plan.needs.columns
        }
        outcomes = (each.values for key, each in cohort.outcomes.items() if key in plan.outcomes)
        equations = max((each.equations for each in outcomes), default=1)
        parameters = plan.terms.parameters(unshaped) * equations
        plain = all(isinstance(learner, PlainRegression) for _, learner in plan.learners)
        plain &= bool(plan.learners) or sum(unshaped.values()) <= MOST_UNPENALISED
        only_columns = all(isinstance(source, Columns) for _, source in plan.sources)
        if not (plain and only_columns and parameters <= MOST_BOOTSTRAP_PARAMETERS):
            findings.error(
                "`bootstrap` is valid only for plain regression on `columns` with at most "
                f"{MOST_BOOTSTRAP_PARAMETERS} parameters, which '{name}' is not. Use `folds`, or "
                "name a plain regression, such as `cox` or `logistic`, as its learner.",
                place=("validation",),
            )
