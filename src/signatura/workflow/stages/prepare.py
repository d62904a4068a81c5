"""Reads a study and its cohorts, and finds every problem before any long work."""

from functools import partial
from pathlib import Path

import numpy as np

from signatura.cohort.cohort import Cohort
from signatura.cohort.load import load_cohort
from signatura.learn.plan import Plan, check_references
from signatura.learn.steps import Schema
from signatura.measure.blocks import ColumnBlock
from signatura.measure.dataset import Dataset, load_dataset
from signatura.measure.needs import Needs
from signatura.problems import Findings, InputError
from signatura.study.file import StudyLike, read_study, study_encoding_doubt
from signatura.study.study import Study
from signatura.validate.measures import with_measures
from signatura.validate.schemes import scheme_of
from signatura.validate.yardsticks import Yardstick, check_yardsticks, parse_yardstick
from signatura.workflow.checks.duplicates import with_duplicates_grouped
from signatura.workflow.checks.identifiers import ask_of_identifiers
from signatura.workflow.checks.outcomes import check_outcomes
from signatura.workflow.checks.signatures import (
    refuse_flexible_bootstrap,
    refuse_unusable_columns,
    require_events,
    warn_of_weak_inputs,
)
from signatura.workflow.checks.values import (
    ask_of_backward_scores,
    clinical_columns,
    refuse_wild_values,
    with_codes_missing,
)
from signatura.workflow.privacy.rare_levels import with_rare_levels_named
from signatura.workflow.stages.external import prepare_external
from signatura.workflow.stages.prepared import Prepared, members


def prepare(given: StudyLike, jobs: int | None) -> Prepared:
    """Returns the study ready to be fitted, with its problems among the `findings`.

    It raises an `InputError` only if the study or its sheet cannot be read at all.
    """
    study, folder = read_study(given)
    findings = Findings()
    if doubt := study_encoding_doubt(given):
        findings.warn(doubt)
    plans, yardsticks = _parse_steps(study, findings)
    needs = Needs.of_all(plan.needs for plan in plans.values())
    beside = [name for each in yardsticks.values() for name in each.columns]
    used = (*needs.columns, *beside, *study.report.columns)
    try:
        load = partial(load_cohort, outcomes=study.outcomes, folder=folder, used=used)
        cohort = load(study.cohort, findings=findings)
        if (spec := with_codes_missing(cohort, used, findings)) != cohort.spec:
            cohort = load(spec, findings=findings)
    except InputError as error:
        raise InputError(*dict.fromkeys([*findings.errors, *error.problems])) from None

    check_outcomes(cohort, study.outcomes, findings)
    in_tables = (*study.report.regression.columns, *study.report.regression.forced)
    clinical = clinical_columns(cohort, {*needs.columns, *in_tables})

    patients = load_dataset(cohort, needs, findings, jobs)
    schema = _schema(study, folder, cohort, patients)
    bound = {}
    for name, plan in plans.items():
        with findings.collecting():
            resolved = plan.bind(schema)
            refuse_unusable_columns(resolved, cohort)
            bound[name] = resolved
            for remark in (each for _, source in resolved.sources for each in source.remarks):
                findings.warn(remark, place=("signatures", name))
    needs = Needs.of_all(plan.needs for plan in bound.values())
    # Binding has resolved the patterns among the columns.
    patients = patients.with_block(ColumnBlock.of(cohort, needs.columns))
    marked = scheme_of(study.validation).marking_column
    patients = with_duplicates_grouped(cohort, patients, findings, join_likely=not marked)
    prepared = Prepared(study, folder, findings, cohort, bound, yardsticks, patients, clinical)

    described = {*clinical, *clinical_columns(cohort, study.report.columns)}
    ask_of_identifiers(cohort, (*needs.columns, *study.report.columns), described, findings)
    named = with_measures(cohort, needs, patients, blank=True)
    usable = check_yardsticks(yardsticks, named, findings)
    refuse_wild_values(cohort, (*needs.columns, *in_tables), usable, clinical, findings)
    ask_of_backward_scores(named, usable, findings)
    for name in study.report.columns:
        with findings.collecting(place=("report",)):
            if any(named.header(name) in each.columns for each in cohort.outcomes.values()):
                raise InputError(f"'{name}' is part of an outcome, which every table shows anyway.")
    for name in cohort.outcomes:
        if prepared.plans_for(name):
            with findings.collecting(f"outcome '{name}'", place=("outcomes", name)):
                _split(prepared, name)
    if prepared.scheme.corrects_optimism:
        refuse_flexible_bootstrap(bound, patients.columns, findings)
    for name in study.external:
        with findings.collecting():
            prepared.externals[name] = prepare_external(name, prepared, jobs)
    return with_rare_levels_named(prepared)


def _parse_steps(study: Study, findings: Findings) -> tuple[dict[str, Plan], dict[str, Yardstick]]:
    plans, yardsticks = {}, {}
    for name, spec in study.signatures.items():
        with findings.collecting():
            plans[name] = Plan.parse(name, spec, tuple(study.outcomes))
    with findings.collecting():
        check_references(plans, study.signatures)
    for given in study.yardsticks:
        with findings.collecting():
            yardsticks[given.name] = parse_yardstick(given)
    return plans, yardsticks


def _schema(study: Study, folder: Path, cohort: Cohort, patients: Dataset) -> Schema:
    named = [cohort.spec.id, cohort.spec.patient, scheme_of(study.validation).marking_column]
    reserved = {header for name in named if name for header in cohort.matching(name)}
    no_rows = np.arange(0)
    return Schema(
        folder=folder,
        reserved=frozenset(reserved.union(*(each.columns for each in cohort.outcomes.values()))),
        outcomes={name: each.values[no_rows] for name, each in cohort.outcomes.items()},
        blocks={kind: block.schema(cohort) for kind, block in patients.blocks.items()},
    )


def _split(prepared: Prepared, outcome: str) -> None:
    study, cohort = prepared.study, prepared.cohort
    everyone = members(cohort, prepared.patients, outcome, study.seed)
    prepared.trainings[outcome] = everyone
    require_events(everyone, "the cohort")
    warn_of_weak_inputs(everyone, outcome, prepared.plans_for(outcome), prepared.findings)

    column = prepared.scheme.marking_column
    if column == "centre" and cohort.spec.centre:
        column = cohort.spec.centre
    texts = cohort.texts(cohort.header(column)) if column else []
    marks = [texts[row] for row in everyone.patients.rows if column]
    splits = prepared.scheme.split(everyone, marks)
    require_events(splits.locked.training(everyone), "the training set")
    require_events(everyone[splits.tested], "the test set", fewest=1)
    prepared.splits[outcome] = splits
