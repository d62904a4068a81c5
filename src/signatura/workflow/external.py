"""Reads an external cohort as development was read, and refuses one that overlaps it."""

from collections.abc import Collection, Mapping

import numpy as np

from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.assay import Assay
from signatura.cohort.expression.samples import shift_between, twin_rows
from signatura.cohort.load import load_cohort
from signatura.measure.dataset import Dataset
from signatura.measure.kinds import ImageKind
from signatura.model.at_hand import InputsAtHand, gather_inputs
from signatura.model.inputs import Needs
from signatura.model.recording import Recording
from signatura.problems import Findings, listing
from signatura.study.cohort import CohortSpec
from signatura.study.outcomes import ExternalOutcome, OutcomeSpec
from signatura.study.study import Study
from signatura.validate.measures import with_measures
from signatura.validate.yardsticks import Yardstick, check_yardsticks
from signatura.workflow.hazards import compare_inputs
from signatura.workflow.outcome_checks import check_external_outcomes
from signatura.workflow.prepared import External, Prepared, rows_with_an_outcome
from signatura.workflow.twins import Pairs, copied_rows, equal_rows, groups_with_twins
from signatura.workflow.value_checks import (
    ask_of_backward_scores,
    refuse_other_units,
    refuse_wild_values,
)


def prepare_external(name: str, prepared: Prepared, jobs: int | None) -> External:
    study, needs, findings = prepared.study, prepared.needs, Findings()
    beside = [column for each in prepared.yardsticks.values() for column in each.columns]
    used = (*needs.columns, *beside)
    own_sheet = "sheet" in study.external[name]
    study = _without_rules_on_ids(study, prepared.cohort) if own_sheet else study
    inherited: dict[str, object] = {"sheet": study.cohort.sheet, "keep": study.cohort.keep}
    inherited |= {} if own_sheet else {"encoding": study.cohort.encoding}
    spec = study.external_cohort(
        name, prepared.cohort.locked_spec(used).model_copy(update=inherited)
    )
    outcomes, overruled = study.external_outcomes(name), study.is_independent(name)
    try:
        cohort = load_cohort(spec, outcomes, prepared.folder, findings, used=used, partial=True)
        inputs = inputs_of_external(cohort, needs, prepared.kinds, prepared.assay, findings, jobs)
        records = inputs.patients.records
        _check_overlap(prepared, cohort, inputs.patients, overruled, findings)
        compare_inputs(prepared.patients, inputs.patients, findings)
        if records.expression and (
            shift := shift_between(prepared.patients.expression, records.expression)
        ):
            findings.warn(shift)
        named = with_measures(cohort, needs, inputs.patients, blank=True)
        present = {
            title: each
            for title, each in prepared.yardsticks.items()
            if all(map(named.matching, each.columns))
        }
        development = {
            outcome: (study.outcomes[outcome], Recording.of(known))
            for outcome, known in prepared.cohort.outcomes.items()
        }
        check_external_outcomes(cohort, outcomes, development, findings)
        numbers = prepared.cohort.table[sorted(prepared.clinical)].select_dtypes(float)
        refuse_other_units(
            cohort, {str(k): (v.mean(), v.std()) for k, v in numbers.items()}, findings
        )
        yardsticks = check_external_values(
            named, needs, prepared.clinical, present, outcomes, findings
        )
    finally:
        prepared.findings.adopt(findings, f"external.{name}")

    if lacking := inputs.lacking(needs):
        prepared.findings.warn(
            f"external.{name} lacks {listing(lacking)}: what needs that is not scorable there."
        )
    for title in (title for title in prepared.yardsticks if title not in present):
        prepared.findings.warn(f"external.{name} lacks a column of the yardstick {title}.")
    return External(cohort, inputs, yardsticks)


def check_external_values(
    cohort: Cohort,
    needs: Needs,
    clinical: Collection[str],
    yardsticks: Mapping[str, Yardstick],
    outcomes: Mapping[str, ExternalOutcome],
    findings: Findings,
) -> dict[str, Yardstick]:
    """Returns the yardsticks that this cohort can give."""
    usable = check_yardsticks(yardsticks, cohort, findings)
    refuse_wild_values(cohort, needs.columns, usable, clinical, findings)
    confirmed = [name for name, each in outcomes.items() if each.states_positive]
    ask_of_backward_scores(cohort, usable, findings, confirmed=confirmed)
    return usable


def inputs_of_external(
    cohort: Cohort,
    needs: Needs,
    kinds: dict[str, ImageKind],
    assay: Assay | None,
    findings: Findings,
    jobs: int | None,
) -> InputsAtHand:
    """A column or image that no patient with an outcome has counts as absent."""
    rows = rows_with_an_outcome(cohort)
    inputs = gather_inputs(cohort, needs, kinds, assay, findings, rows, jobs)
    records = inputs.patients.records
    patients = Dataset.everyone(records, groups_with_twins(cohort, records, findings))
    columns, images = sorted(inputs.columns), sorted(inputs.images)
    known = patients[np.array(rows, dtype=int)].known(columns, images).sum(axis=0) > 0
    return InputsAtHand(
        patients=patients,
        columns=frozenset(np.array(columns, dtype=object)[known[: len(columns)]]),
        images=frozenset(np.array(images, dtype=object)[known[len(columns) :]]),
    )


def _without_rules_on_ids(study: Study, cohort: Cohort) -> Study:
    """In another sheet, an ID means another patient."""

    def general(spec: CohortSpec | OutcomeSpec) -> CohortSpec | OutcomeSpec:
        keep = {name: rule for name, rule in spec.keep.items() if not cohort.identifies(name)}
        return spec.model_copy(update={"keep": keep})

    outcomes = {name: general(spec) for name, spec in study.outcomes.items()}
    return study.model_copy(update={"cohort": general(study.cohort), "outcomes": outcomes})


def _check_overlap(
    prepared: Prepared, cohort: Cohort, patients: Dataset, overruled: bool, findings: Findings
) -> None:
    ours, theirs = prepared.patients.records, patients.records

    def named(pairs: Pairs) -> str:
        return listing(f"{theirs.ids[b]} (as {ours.ids[a]})" for a, b in pairs)

    predictors = [name for name in ours.columns if name in theirs.columns]
    equal = equal_rows(predictors, prepared.cohort, cohort)
    copies = {
        "patients": _rows_of_one_sheet(prepared, cohort) or equal.proven,
        "pictures": copied_rows(ours, theirs),
    }
    if ours.expression and theirs.expression:
        copies["samples"] = twin_rows(ours.expression, theirs.expression)
    for what, pairs in copies.items():
        if pairs and overruled:
            findings.warn(
                f"it seems to share {what} with development: {named(pairs)}. They stay in because "
                "of `independent: true`, and the report says so."
            )
        elif pairs:
            findings.error(
                f"it shares {what} with development: {named(pairs)}. Leave them out with `keep`. "
                "If you know that they are other patients, give this cohort `independent: true`."
            )
    if doubtful := sorted(set(equal.likely) - set(copies["patients"])):
        findings.warn(
            f"it may share patients with development: {named(doubtful)} agree in every predictor, "
            "which is seldom chance. If they are the same, leave them out with `keep`."
        )


def _rows_of_one_sheet(prepared: Prepared, external: Cohort) -> Pairs:
    """Two hospitals may both count from 1, but within one sheet an ID is one patient's."""
    both = prepared.cohort, external
    if len({(prepared.folder / each.spec.sheet[0]).resolve() for each in both}) > 1:
        return []
    ours, theirs = (
        {each.patients[row]: row for row in rows_with_an_outcome(each)} for each in both
    )
    return [(ours[patient], row) for patient, row in theirs.items() if patient in ours]
