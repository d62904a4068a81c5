"""Reads an external cohort as development was read, and refuses one that overlaps it."""

import numpy as np

from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.assay import Assay
from signatura.cohort.expression.samples import shift_between, twin_rows
from signatura.cohort.load import load_cohort
from signatura.measure.kinds import ImageKind
from signatura.measure.patients import Patients
from signatura.model.inputs import Needs
from signatura.model.model import InputsAtHand, gather_inputs
from signatura.problems import Findings, listing
from signatura.workflow.prepared import External, Prepared, rows_with_an_outcome
from signatura.workflow.twins import copied_rows, groups_with_twins


def prepare_external(name: str, prepared: Prepared, jobs: int | None) -> External:
    study, needs, findings = prepared.study, prepared.needs, Findings()
    beside = [column for each in prepared.yardsticks.values() for column in each.columns]
    used = (*needs.columns, *beside)
    inherited = {"sheet": study.cohort.sheet, "keep": study.cohort.keep}
    spec = study.external_cohort(
        name, prepared.cohort.locked_spec(used).model_copy(update=inherited)
    )
    outcomes = study.external_outcomes(name)
    try:
        cohort = load_cohort(spec, outcomes, prepared.folder, findings, used=used, partial=True)
        inputs = inputs_of_external(cohort, needs, prepared.kinds, prepared.assay, findings, jobs)
        records = inputs.patients.records
        _refuse_overlap(prepared, cohort, inputs.patients, findings)
        if records.expression and (
            shift := shift_between(prepared.patients.expression, records.expression)
        ):
            findings.warn(shift)
    finally:
        prepared.findings.adopt(findings, f"external.{name}")

    if lacking := inputs.lacking(needs):
        prepared.findings.warn(
            f"external.{name} lacks {listing(lacking)}: what needs that is not scorable there."
        )
    yardsticks = {}
    for title, yardstick in prepared.yardsticks.items():
        if all(cohort.matching(column) for column in yardstick.columns):
            with prepared.findings.collecting(f"external.{name}, yardstick {title}"):
                yardstick.scores(cohort)
                yardsticks[title] = yardstick
    return External(cohort, inputs, yardsticks)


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
    patients = Patients.everyone(records, groups_with_twins(cohort, records, findings))
    columns, images = sorted(inputs.columns), sorted(inputs.images)
    known = patients[np.array(rows, dtype=int)].known(columns, images).sum(axis=0) > 0
    return InputsAtHand(
        patients=patients,
        columns=frozenset(np.array(columns, dtype=object)[known[: len(columns)]]),
        images=frozenset(np.array(images, dtype=object)[known[len(columns) :]]),
    )


def _refuse_overlap(
    prepared: Prepared, cohort: Cohort, patients: Patients, findings: Findings
) -> None:
    ours, theirs = prepared.patients.records, patients.records
    copies = {"pictures": copied_rows(ours, theirs)}
    if ours.expression and theirs.expression:
        copies["samples"] = twin_rows(ours.expression, theirs.expression)
    for what, pairs in copies.items():
        if shared := [f"{theirs.ids[b]} (as {ours.ids[a]})" for a, b in pairs]:
            findings.error(f"it shares {what} with development: {listing(shared)}. Leave them out.")
    if shared := _same_patients(prepared, cohort):
        findings.error(
            f"it shares patients with development: {listing(shared)}. Leave them out with `keep`."
        )


def _same_patients(prepared: Prepared, external: Cohort) -> list[str]:
    """Two hospitals may both count from 1. An ID is one patient's if it comes from the same sheet,
    or if the rest of its row agrees in so much that chance is no explanation."""
    ours = prepared.cohort
    rows = [
        {each.patients[row]: row for row in rows_with_an_outcome(each)} for each in (ours, external)
    ]
    shared = sorted(rows[0].keys() & rows[1].keys())
    sheets = [(prepared.folder / each.spec.sheet[0]).resolve() for each in (ours, external)]
    if not shared or sheets[0] == sheets[1]:
        return shared
    names = [
        name
        for name, column in ours.columns.items()
        if column.kind in ("number", "date")
        and name not in (ours.spec.id, ours.spec.patient)
        and name in external.columns
    ]
    left = ours.table[names].iloc[[rows[0][each] for each in shared]].reset_index(drop=True)
    right = external.table[names].iloc[[rows[1][each] for each in shared]].reset_index(drop=True)
    both = left.notna() & right.notna()
    agree = (left.astype(object) == right.astype(object)) & both
    # The chance that a stranger has all the same values, were the columns independent.
    chance = np.prod(np.where(agree, 1 / ours.table[names].nunique().clip(lower=1), 1), axis=1)
    same = (agree == both).all(axis=1) & (chance * len(shared) < 0.001)
    return [each for each, is_same in zip(shared, same, strict=True) if is_same]
