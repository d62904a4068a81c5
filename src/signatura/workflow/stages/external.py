"""Reads an external cohort as development was read, and refuses one that overlaps it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from signatura.cohort.cohort import Cohort
from signatura.cohort.load import load_cohort
from signatura.measure.blocks.base import InputFormat, Pairs
from signatura.measure.dataset import Dataset, load_dataset
from signatura.measure.needs import Needs
from signatura.model.recording import Recording
from signatura.problems import Findings, about, listing
from signatura.study.cohort import CohortSpec
from signatura.study.outcomes import ExternalOutcome, OutcomeSpec
from signatura.study.study import Study
from signatura.validate.measures import with_measures
from signatura.validate.yardsticks import Yardstick, check_yardsticks
from signatura.workflow.checks.duplicates import equal_rows, with_duplicates_grouped
from signatura.workflow.checks.outcomes import check_external_outcomes
from signatura.workflow.checks.values import (
    ask_of_backward_scores,
    refuse_other_units,
    refuse_wild_values,
)
from signatura.workflow.stages.prepared import External, Prepared


@dataclass(frozen=True)
class Expectations:
    """What another cohort is checked against. A prepared study tells it, and so does a model."""

    needs: Needs
    outcomes: Mapping[str, tuple[OutcomeSpec, Recording]]
    clinical: Collection[str]
    """The predictors that are no part of a wide table of features."""
    moments: Mapping[str, tuple[float, float]]
    """The mean and SD of each of those that holds numbers."""
    outcome_remedy: str | None = None
    """A further error, for a cohort whose outcomes cannot be read."""


def prepare_external(name: str, prepared: Prepared, jobs: int | None) -> External:
    study, needs, findings = prepared.study, prepared.needs, Findings()
    place = ("external", name)
    beside = [column for each in prepared.yardsticks.values() for column in each.columns]
    used = (*needs.columns, *beside)
    own_sheet = "sheet" in study.external[name]
    study = _without_rules_on_ids(study, prepared.cohort) if own_sheet else study
    inherited: dict[str, object] = {"sheet": study.cohort.sheet, "keep": study.cohort.keep}
    inherited |= {} if own_sheet else {"encoding": study.cohort.encoding}
    given = study.externals[name]
    spec = given.cohort(prepared.cohort.locked_spec(used).model_copy(update=inherited))
    outcomes, overruled = given.outcomes(study.outcomes), given.independent
    try:
        cohort = load_cohort(spec, outcomes, prepared.folder, findings, used=used, partial=True)
        patients = load_external(cohort, needs, prepared.patients.formats(), findings, jobs)
        _check_overlap(prepared, cohort, patients, overruled, findings)
        for kind, block in patients.blocks.items():
            if ours := prepared.patients.blocks.get(kind):
                block.compare_with(ours, findings)
        named = with_measures(cohort, needs, patients, blank=True)
        present = {
            title: each
            for title, each in prepared.yardsticks.items()
            if all(map(named.matching, each.columns))
        }
        yardsticks = check_external(named, outcomes, present, _expected(prepared, study), findings)
    finally:
        prepared.findings.adopt(findings, *place)

    if lacking := patients.lacking(needs):
        absent = f"lacks {listing(lacking)}: what needs that is not scorable there."
        prepared.findings.warn(about(absent, place=place))
    for title in (title for title in prepared.yardsticks if title not in present):
        prepared.findings.warn(about(f"lacks a column of the yardstick {title}.", place=place))
    return External(cohort, patients, yardsticks)


def load_external(
    cohort: Cohort, needs: Needs, like: Iterable[InputFormat], findings: Findings, jobs: int | None
) -> Dataset:
    """Loads a cohort that a model is validated on, in the way that development was loaded."""
    patients = load_dataset(cohort, needs, findings, jobs, like=like)
    return with_duplicates_grouped(cohort, patients, findings)


def check_external(
    cohort: Cohort,
    outcomes: Mapping[str, ExternalOutcome],
    yardsticks: Mapping[str, Yardstick],
    expected: Expectations,
    findings: Findings,
) -> dict[str, Yardstick]:
    """Checks a cohort's outcomes, units and values. Returns the yardsticks that it can give."""
    earlier = len(findings.errors)
    check_external_outcomes(cohort, outcomes, expected.outcomes, findings)
    unread = outcomes.keys() - cohort.outcomes.keys() or findings.errors[earlier:]
    if unread and expected.outcome_remedy:
        findings.error(expected.outcome_remedy)
    refuse_other_units(cohort, expected.moments, findings)
    usable = check_yardsticks(yardsticks, cohort, findings)
    refuse_wild_values(cohort, expected.needs.columns, usable, expected.clinical, findings)
    confirmed = [name for name, each in outcomes.items() if each.states_positive]
    ask_of_backward_scores(cohort, usable, findings, confirmed=confirmed)
    return usable


def _expected(prepared: Prepared, study: Study) -> Expectations:
    cohort = prepared.cohort
    numbers = cohort.table[sorted(prepared.clinical)].select_dtypes(float)
    return Expectations(
        needs=prepared.needs,
        outcomes={k: (study.outcomes[k], Recording.of(v)) for k, v in cohort.outcomes.items()},
        clinical=prepared.clinical,
        moments={str(name): (each.mean(), each.std()) for name, each in numbers.items()},
    )


def _without_rules_on_ids(study: Study, cohort: Cohort) -> Study:
    """Drops the rules of `keep` that name IDs, which mean other patients in another sheet."""

    def general(spec: CohortSpec | OutcomeSpec) -> CohortSpec | OutcomeSpec:
        keep = {name: rule for name, rule in spec.keep.items() if not cohort.identifies(name)}
        return spec.model_copy(update={"keep": keep})

    outcomes = {name: general(spec) for name, spec in study.outcomes.items()}
    return study.model_copy(update={"cohort": general(study.cohort), "outcomes": outcomes})


def _check_overlap(
    prepared: Prepared, cohort: Cohort, theirs: Dataset, overruled: bool, findings: Findings
) -> None:
    ours = prepared.patients

    def named(pairs: Pairs) -> str:
        return listing(f"{theirs.row_ids[b]} (as {ours.row_ids[a]})" for a, b in pairs)

    predictors = [name for name in ours.columns.names if name in theirs.columns.names]
    equal = equal_rows(predictors, prepared.cohort, cohort)
    copies = {"patients": _rows_of_one_sheet(prepared, cohort) or equal.proven}
    for kind, block in theirs.blocks.items():
        if kind in ours.blocks:
            copies[block.copy_words[1]] = ours.blocks[kind].copies(block)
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
    """Returns the pairs of rows with one ID, if both cohorts come from the same sheet."""
    both = prepared.cohort, external
    if len({(prepared.folder / each.spec.sheet[0]).resolve() for each in both}) > 1:
        return []
    ours, theirs = ({each.patients[row]: row for row in each.rows_with_an_outcome} for each in both)
    return [(ours[patient], row) for patient, row in theirs.items() if patient in ours]
