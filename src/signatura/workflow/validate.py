"""Validates a locked model on another hospital's patients, from its folder alone."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict

from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.load import find_given
from signatura.cohort.load import load_cohort
from signatura.measure.versions import changes_since
from signatura.model.identity import COLUMN, Feature
from signatura.model.model import Model
from signatura.model.reach import confine
from signatura.model.storage import load_model, save_model
from signatura.problems import Findings, InputError, listing
from signatura.report.csv import write_csv
from signatura.report.outside import RECALIBRATED
from signatura.study.external import ExternalSpec
from signatura.study.file import StudyLike, read_yaml, study_encoding_doubt
from signatura.study.signatures import Named
from signatura.study.spec import OneOrMany, Spec, Text
from signatura.study.study import APPARENT, VALIDATION
from signatura.validate.measures import with_measures
from signatura.validate.outside import recalibrated
from signatura.validate.scored import OutsideValidation
from signatura.validate.sets import evaluate_external
from signatura.validate.summarise import outside_results
from signatura.validate.yardsticks import parse_yardstick
from signatura.workflow.checks.identifiers import ask_of_identifiers
from signatura.workflow.checks.signatures import require_events
from signatura.workflow.checks.values import (
    clinical_columns,
    suggests_other_event,
)
from signatura.workflow.output.folder import writing_to
from signatura.workflow.privacy.rare_levels import Naming, redact_cohort
from signatura.workflow.report import REPORT_FILES, save_and_draw
from signatura.workflow.stages.external import Expectations, check_external, load_external
from signatura.workflow.stages.prepared import members

_ALWAYS_WRITTEN = (*REPORT_FILES, "metrics.csv", "predictions.csv")


class Settings(Spec):
    """Every other key overrides how the model reads a cohort, as under a study's `external`."""

    model_config = ConfigDict(extra="allow")

    name: Text | None = None
    yardsticks: OneOrMany[Named] = ()
    subgroups: OneOrMany[Text] = ()


def validate_model(
    model: str | Path,
    sheet: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    settings: StudyLike | None = None,
    expression: str | Path | None = None,
    allow: Sequence[str | Path] = (),
    recalibrate: bool = False,
    jobs: int | None = None,
) -> OutsideValidation:
    """Validates a locked model on another hospital's patients. Nothing is fitted to them.

    Args:
        model: The `model` folder of a run.
        sheet: The patients with their outcomes, as a file or several files to join.
        out: The folder for the report and the tables. Without it, nothing is written.
        settings: A YAML file that says how this sheet differs from development's, or its content.
        expression: The new patients' expression, if it is not named as development's file was.
        allow: Further folders in which the model may look for images, beside the sheet's own.
        recalibrate: Whether to write to `out` a new model whose risks are fitted to these patients.
        jobs: How many processes to use, by default one for each core. No result depends on it.

    Returns:
        The same tables as `run` returns, the `model`, and the `warnings`.

    Example:
        >>> import signatura
        >>> settings = {"name": "Ours"}
        >>> results = signatura.validate_model("results/model", "new.csv", settings=settings)
        >>> list(results.headlines["set"].unique())
        ['Ours']
    """
    locked, given = load_model(model), _read_settings(settings)
    if out and Path(model).resolve() == Path(out, RECALIBRATED).resolve():
        raise InputError(f"The results would replace {model}. Choose another folder for them.")
    if recalibrate and not out:
        raise InputError("Give a folder for the results, which will hold the recalibrated model.")
    sheets = [str(each) for each in ([sheet] if isinstance(sheet, str | Path) else sheet)]
    with ExitStack() as stack:
        folder = out and stack.enter_context(writing_to(Path(out), _ALWAYS_WRITTEN, "validation"))
        results = _evaluated(locked, _external(sheets, given, expression), given, allow, jobs)
        doubts = filter(None, [study_encoding_doubt(settings), *_backward_signatures(results)])
        results = replace(results, warnings=(*results.warnings, *doubts))
        if folder:
            write_csv(results.metrics, folder / "metrics.csv")
            write_csv(results.predictions, folder / "predictions.csv")
            new = _write_recalibrated(results, folder / RECALIBRATED) if recalibrate else None
            save_and_draw(outside_results(results, new), folder, jobs)
    return results


def _read_settings(settings: StudyLike | None) -> Settings:
    if settings is None or isinstance(settings, Mapping):
        return Settings.parse(settings or {})
    findings = Findings()
    with findings.collecting(Path(settings).name):
        return Settings.parse(read_yaml(Path(settings)))
    raise InputError(*findings.errors)


def _external(sheets: list[str], given: Settings, expression: str | Path | None) -> ExternalSpec:
    keys: dict[str, Any] = {**(given.model_extra or {}), "sheet": sheets}
    if expression is not None:
        others = keys.get("expression")
        others = others if isinstance(others, Mapping) else {}
        keys["expression"] = {**others, "file": find_given(expression)}
    name = given.name or Path(sheets[0]).stem
    return ExternalSpec(f"{name} cohort" if name in (APPARENT, VALIDATION) else name, keys)


def _evaluated(
    model: Model,
    external: ExternalSpec,
    given: Settings,
    allow: Sequence[str | Path],
    jobs: int | None,
) -> OutsideValidation:
    name, needs, findings = external.name, model.needs, Findings()
    yardsticks = {each.name: parse_yardstick(each) for each in given.yardsticks}
    if both := yardsticks.keys() & {signature for _, signature, _ in model.signatures()}:
        raise InputError(f"'{min(both)}' is a signature of the model. Rename the yardstick.")
    beside = [column for each in yardsticks.values() for column in each.columns]
    used = (*needs.columns, *beside, *given.subgroups)
    spec, independent = external.cohort(model.cohort), external.independent
    definitions = external.outcomes({key: each.definition for key, each in model.outcomes.items()})
    eligible = {} if spec.keep else model.eligible
    cohort = load_cohort(
        spec, definitions, Path.cwd(), findings, used=used, partial=True, eligible=eligible
    )
    cohort = Naming.of(model).named(cohort)
    confine(cohort, model.cohort, allow)
    for change in changes_since(model.versions, needs):
        findings.warn(change)
    patients = load_external(cohort, needs, model.formats, findings, jobs)
    named = with_measures(cohort, needs, patients, blank=True)
    for column in given.subgroups:
        with findings.collecting("subgroups"):
            named.header(column)
    ask_of_identifiers(cohort, given.subgroups, clinical_columns(cohort, given.subgroups), findings)
    check_external(named, definitions, yardsticks, _expected(model, cohort), findings)
    findings.raise_errors()
    patients.measure_all(needs, jobs)
    cohort = redact_cohort(with_measures(cohort, needs, patients))

    outcomes = {}
    for outcome in cohort.outcomes:
        rows, locked = members(cohort, patients, outcome, 0), model.outcomes[outcome].signatures
        outcomes[outcome] = evaluate_external(name, locked, cohort, patients, rows, yardsticks)
    if not any(len(each.predictions) for each in outcomes.values()):
        raise InputError(
            f"No signature can be scored: the sheet lacks {listing(patients.lacking(needs))}. If "
            "your columns have other names, `rename` them in a file given as --settings."
        )
    return OutsideValidation(
        model=model,
        warnings=tuple(findings.warnings),
        name=name,
        cohort=cohort,
        independent=independent,
        definitions=definitions,
        yardsticks=tuple(yardsticks),
        subgroups=given.subgroups,
        outcomes=outcomes,
    )


def _expected(model: Model, cohort: Cohort) -> Expectations:
    clinical = clinical_columns(cohort, model.needs.columns)
    summaries = (each for outcome in model.outcomes.values() for each in outcome.inputs.values())
    moments = (
        row for each in summaries for row in zip(each.features, each.means, each.sds, strict=True)
    )
    numbers = {Feature(COLUMN, name) for name in clinical}
    return Expectations(
        needs=model.needs,
        outcomes={name: (each.definition, each.recording) for name, each in model.outcomes.items()},
        clinical=clinical,
        moments={each.variable: (mean, sd) for each, mean, sd in moments if each in numbers},
        outcome_remedy="In a file given as --settings, `outcomes` can name your columns, codes and "
        "unit for an outcome, or list only the outcomes that you have.",
    )


def _backward_signatures(results: OutsideValidation) -> list[str]:
    """A status that is coded the other way round under the same name shows in nothing else."""
    doubts = []
    for outcome, found in results.outcomes.items():
        for name, rows in found.predictions.groupby("signature") if len(found.predictions) else ():
            scores = rows.set_index("id")["score"].reindex(list(found.truth.ids)).to_numpy(float)
            known = ~np.isnan(scores)
            if suggests_other_event(scores[known], found.truth.outcome[known]):
                doubts.append(
                    f"outcomes.{outcome}: '{name}' foretells the other value of the status, and "
                    "not the event. Is it coded the other way round here? Then give `positive`."
                )
    return doubts


def _write_recalibrated(results: OutsideValidation, folder: Path) -> Model:
    sets = {name: each for name, each in results.outcomes.items() if len(each.predictions)}
    for name, each in sets.items():
        require_events(each.members, f"To recalibrate '{name}': the sheet")
    new = recalibrated(results.model, sets)
    save_model(new, folder)
    return new
