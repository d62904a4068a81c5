"""Reads and checks another cohort: an external cohort of a study, or that of `validate`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from signatura.cohort.cohort import Cohort
from signatura.cohort.load import load_cohort
from signatura.measure.blocks.base import InputFormat, RowPairs
from signatura.measure.dataset import load_dataset
from signatura.measure.needs import Needs
from signatura.model.allowed_paths import refuse_outside_paths
from signatura.model.identity import COLUMN, Feature
from signatura.model.model import Model
from signatura.model.observed import usual_moments
from signatura.model.recording import OutcomeRecording
from signatura.problems import Findings, Problem, about, listing
from signatura.study.cohort import CohortSpec, Keep
from signatura.study.external import ExternalSpec
from signatura.study.outcomes import ExternalOutcome, OutcomeSpec
from signatura.study.study import Study
from signatura.validate.pet_columns import with_pet_columns
from signatura.validate.yardsticks import Yardstick, check_yardsticks
from signatura.workflow.checks.duplicates import (
    equal_rows,
    warn_of_conflicts,
    with_duplicates_grouped,
)
from signatura.workflow.checks.outcomes import check_external_outcome
from signatura.workflow.checks.values import (
    MOST_CLINICAL_COLUMNS,
    refuse_other_units,
    refuse_wild_values,
    with_sources,
)
from signatura.workflow.checks.yardsticks import check_directions, yardstick_columns
from signatura.workflow.stages.prepared import LoadedCohort, Prepared


@dataclass(frozen=True)
class Expectations:
    """How another cohort is read, and the facts of development that it is checked against.

    They come from a study, or from a locked model.
    """

    cohort: CohortSpec
    outcomes: Mapping[str, OutcomeSpec]
    recordings: Mapping[str, OutcomeRecording]
    needs: Needs
    formats: tuple[InputFormat, ...]
    clinical: Collection[str]
    """The predictors that are not part of a wide table of features."""
    moments: Mapping[str, tuple[float, float]]
    """The mean and SD of each number among the clinical predictors, the columns that they are
    derived from and, in a study, the yardsticks' columns."""
    eligible: Keep = field(default_factory=dict)
    """The rules by which a locked model's patients were kept."""
    outcome_remedy: str | None = None
    """A further error, for a cohort whose outcomes cannot be read."""

    @classmethod
    def of_study(cls, prepared: Prepared, *, own_sheet: bool) -> Self:
        """Returns those of a study. `own_sheet` says that the other cohort has its own sheet."""
        study, cohort = prepared.study, prepared.cohort
        inherited: dict[str, object] = {"sheet": study.cohort.sheet}
        if own_sheet:
            study = _without_rules_on_ids(study, cohort)
        else:
            inherited["encoding"] = study.cohort.encoding
        spec = cohort.locked_spec(
            [*prepared.needs.columns, *yardstick_columns(prepared.yardsticks)]
        )
        judged = with_sources(cohort, [*prepared.clinical, *yardstick_columns(prepared.yardsticks)])
        numbers = cohort.table[sorted(judged)].select_dtypes(float)
        return cls(
            cohort=spec.model_copy(update=inherited | {"keep": study.cohort.keep}),
            outcomes=study.outcomes,
            recordings={name: OutcomeRecording.of(each) for name, each in cohort.outcomes.items()},
            needs=prepared.needs,
            formats=prepared.dataset.formats(),
            clinical=prepared.clinical,
            moments={str(name): usual_moments(each.to_numpy()) for name, each in numbers.items()},
        )

    @classmethod
    def of_model(cls, model: Model) -> Self:
        needs, outcomes = model.needs, model.outcomes
        others = set(needs.columns).difference(model.table_features)
        clinical = others if len(others) <= MOST_CLINICAL_COLUMNS else set()
        numbers = {Feature(COLUMN, name) for name in clinical}
        sources = {source for name in clinical for source in model.cohort.sources(name)}
        of_sources = {
            name: seen.moments
            for outcome in outcomes.values()
            for name, seen in outcome.observed.items()
            if name in sources and seen.moments
        }
        return cls(
            cohort=model.cohort,
            outcomes={name: each.definition for name, each in outcomes.items()},
            recordings={name: each.recording for name, each in outcomes.items()},
            needs=needs,
            formats=model.formats,
            clinical=clinical,
            moments=of_sources
            | {
                feature.variable: (mean, sd)
                for outcome in outcomes.values()
                for each in outcome.inputs.values()
                for feature, mean, sd in zip(each.features, each.means, each.sds, strict=True)
                if feature in numbers
            },
            eligible=model.eligible,
            outcome_remedy=Problem(
                "Your sheet may record an outcome in another way than development did.",
                "In a file given as --settings, `outcomes` can name your columns, codes and unit "
                "for an outcome, or list only the outcomes that you have.",
                option="--settings",
            ),
        )


def read_external(
    external: ExternalSpec,
    expected: Expectations,
    yardsticks: Mapping[str, Yardstick],
    folder: Path,
    findings: Findings,
    jobs: int | None,
    *,
    columns: Collection[str] = (),
    allow: Sequence[str | Path] | None = None,
) -> LoadedCohort:
    """Reads a cohort as development was read, and checks its outcomes, units and values.

    It gets those `yardsticks` whose columns it has. `columns` are further ones that will be used.
    If `allow` is given, development's file patterns may lead only there or to the sheet's folder.
    """
    needs = expected.needs
    spec, outcomes = external.cohort(expected.cohort), external.outcomes(expected.outcomes)
    used = (*needs.columns, *yardstick_columns(yardsticks), *columns)
    eligible = {} if spec.keep else expected.eligible
    cohort = load_cohort(
        spec, outcomes, folder, findings, used=used, spec_reused=True, eligible=eligible
    )
    if allow is not None:
        refuse_outside_paths(cohort, expected.cohort, allow)
    dataset = load_dataset(
        cohort, needs, findings, jobs, purpose="validation", like=expected.formats
    )
    dataset = with_duplicates_grouped(cohort, dataset, findings)

    named = with_pet_columns(cohort, needs, dataset, blank=True)
    _check_outcomes(named, outcomes, expected, findings)
    refuse_other_units(named, _moments_that_hold(expected, named, used), findings)
    present = {k: each for k, each in yardsticks.items() if all(map(named.matching, each.columns))}
    usable = check_yardsticks(present, named, findings)
    refuse_wild_values(named, needs.columns, usable, expected.clinical, findings)
    confirmed = [name for name, each in outcomes.items() if each.states_positive]
    check_directions(named, usable, findings, confirmed=confirmed)
    return LoadedCohort(cohort, dataset, present)


def prepare_external(external: ExternalSpec, prepared: Prepared, jobs: int | None) -> LoadedCohort:
    """Reads an external cohort of a study, and compares its patients with development's."""
    place, findings = ("external", external.name), Findings()
    expected = Expectations.of_study(prepared, own_sheet="sheet" in external.keys)
    try:
        theirs = read_external(
            external,
            expected,
            prepared.yardsticks,
            prepared.folder,
            findings,
            jobs,
            columns=prepared.study.report.subgroups,
        )
        _check_overlap(prepared, theirs, external.independent, findings)
        for kind, block in theirs.dataset.blocks.items():
            if ours := prepared.dataset.blocks.get(kind):
                block.compare_with(ours, findings)
    finally:
        prepared.findings.adopt(findings, *place)

    if lacking := theirs.dataset.lacking(prepared.needs):
        absent = (
            f"lacks {listing(lacking)}. A model that needs such an input is not scorable there, "
            "unless the input is a small part of a model with many features."
        )
        prepared.findings.warn(about(absent, place=place))
    for title in (title for title in prepared.yardsticks if title not in theirs.yardsticks):
        prepared.findings.warn(about(f"lacks a column of the comparator {title}.", place=place))
    return theirs


def _moments_that_hold(
    expected: Expectations, cohort: Cohort, used: Collection[str]
) -> dict[str, tuple[float, float]]:
    """Leaves out each column that this cohort only cuts, at values of its own."""
    alike = [
        name
        for name in used
        if cohort.spec.variables.get(name) == expected.cohort.variables.get(name)
    ]
    judged = {*cohort.matching_any(used), *with_sources(cohort, alike)}
    return {
        name: each for name, each in expected.moments.items() if judged & set(cohort.matching(name))
    }


def _check_outcomes(
    cohort: Cohort,
    outcomes: Mapping[str, ExternalOutcome],
    expected: Expectations,
    findings: Findings,
) -> None:
    earlier = len(findings.errors)
    for name, recording in expected.recordings.items():
        if name in cohort.outcomes:
            theirs, ours = outcomes[name], expected.outcomes[name]
            check_external_outcome(cohort, name, theirs, ours, recording, findings)
    unread = outcomes.keys() - cohort.outcomes.keys() or findings.errors[earlier:]
    if unread and expected.outcome_remedy:
        findings.error(expected.outcome_remedy)


def _without_rules_on_ids(study: Study, cohort: Cohort) -> Study:
    """Drops the rules of `keep` that name IDs, which mean other patients in another sheet."""

    def general(spec: CohortSpec | OutcomeSpec) -> CohortSpec | OutcomeSpec:
        keep = {name: rule for name, rule in spec.keep.items() if not cohort.identifies(name)}
        return spec.model_copy(update={"keep": keep})

    outcomes = {name: general(spec) for name, spec in study.outcomes.items()}
    return study.model_copy(update={"cohort": general(study.cohort), "outcomes": outcomes})


def _check_overlap(
    prepared: Prepared, external: LoadedCohort, independent: bool, findings: Findings
) -> None:
    """Refuses patients who are in development too, unless the cohort is called `independent`."""
    ours, theirs, cohort = prepared.dataset, external.dataset, external.cohort

    def named(pairs: RowPairs) -> str:
        return listing(f"{theirs.row_ids[b]} (as {ours.row_ids[a]})" for a, b in pairs)

    predictors = [name for name in ours.columns.names if name in theirs.columns.names]
    equal = equal_rows(predictors, prepared.cohort, cohort)
    copies = {"patients": _rows_of_one_sheet(prepared, cohort) or equal.proven}
    for kind, block in theirs.blocks.items():
        if kind in ours.blocks:
            one, several = block.copy_words
            copies[several] = ours.blocks[kind].copies(block)
            warn_of_conflicts(one, copies[several], prepared.cohort, cohort, findings)
    for what, pairs in copies.items():
        if pairs and independent:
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


def _rows_of_one_sheet(prepared: Prepared, external: Cohort) -> RowPairs:
    """Returns the pairs of rows with one ID, if both cohorts come from the same sheet."""
    both = prepared.cohort, external
    if len({(prepared.folder / each.spec.sheet[0]).resolve() for each in both}) > 1:
        return []
    ours, theirs = ({each.patients[row]: row for row in each.rows_with_an_outcome} for each in both)
    return [(ours[patient], row) for patient, row in theirs.items() if patient in ours]
