"""Validates a locked model on another hospital's patients, from its folder alone."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict

from signatura.cohort.expression.load import find_given
from signatura.measure.versions import changes_since
from signatura.model.model import Model
from signatura.model.predictions import signature_warnings
from signatura.model.storage import load_model, save_model
from signatura.problems import Findings, InputError, Problem, listing, locating
from signatura.report.csv import write_csv
from signatura.report.outside import HARMONISED, RECALIBRATED
from signatura.study.external import ExternalSpec
from signatura.study.file import StudyLike, read_yaml, study_encoding_doubt
from signatura.study.primary import Candidates, PrimarySpec
from signatura.study.signatures import Named
from signatura.study.spec import OneOrMany, Spec, Text
from signatura.study.study import APPARENT, VALIDATION
from signatura.study.thresholds import Thresholds, require_risks
from signatura.text import Headers
from signatura.validate.collect.results import outside_results
from signatura.validate.harmonisation import FEWEST_IN_BATCH, harmonised
from signatura.validate.pet_columns import with_pet_columns
from signatura.validate.recalibration import recalibrated
from signatura.validate.runs import OutsideValidation, ScoredSet
from signatura.validate.sets import evaluate_harmonised
from signatura.validate.yardsticks import check_against_outcomes, check_yardsticks, parse_yardstick
from signatura.workflow.checks.identifiers import refuse_identifiers
from signatura.workflow.checks.signatures import require_events
from signatura.workflow.checks.values import (
    clinical_columns,
)
from signatura.workflow.checks.yardsticks import warn_of_backward_signatures
from signatura.workflow.output.folder import writing_to
from signatura.workflow.output.gallery import write_gallery
from signatura.workflow.privacy.rare_levels import StandInNames
from signatura.workflow.report import REPORT_FILES, save_and_draw
from signatura.workflow.stages.external import Expectations, read_external
from signatura.workflow.stages.prepared import LoadedCohort

_ALWAYS_WRITTEN = (*REPORT_FILES, "metrics.csv", "predictions.csv")


class Settings(Spec):
    """The settings of a validation. Any other key is read like one under a study's `external`."""

    model_config = ConfigDict(extra="allow")

    name: Text | None = None
    primary: PrimarySpec = PrimarySpec()
    yardsticks: OneOrMany[Named] = ()
    subgroups: OneOrMany[Text] = ()
    net_benefit_at: Thresholds = ()
    scanner_columns: OneOrMany[Text] | None = None
    """The columns to harmonise. By default they are those of a wide table of features."""


def validate_model(
    model: str | Path,
    sheet: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    settings: StudyLike | None = None,
    expression: str | Path | None = None,
    allow: Sequence[str | Path] = (),
    harmonise: bool = False,
    recalibrate: bool = False,
    jobs: int | None = None,
) -> OutsideValidation:
    """Validates a locked model on another hospital's patients.

    Nothing is fitted to them for the main result.

    Args:
        model: The `model` folder of a run, or a zip file of it.
        sheet: The patients with their outcomes, as a file or several files to join.
        out: The folder for the report and the tables. Without it, nothing is written.
        settings: A YAML file that says how this sheet differs from development's, or its content.
        expression: The new patients' expression, if it is not named as development's file was.
        allow: Further folders in which the model may look for images, beside the sheet's own.
        harmonise: Whether to adapt the model to these patients' scanner, from their inputs alone.
            Its results are the set `NAME harmonised`, and it is written to `out`.
        recalibrate: Whether to write to `out` a new model whose risks and cut-offs are fitted to
            these patients. With `harmonise`, it is made from the adapted model.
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
    if out and Path(model).resolve() in {
        Path(out, n).resolve() for n in (HARMONISED, RECALIBRATED)
    }:
        raise InputError(f"The results would replace {model}. Choose another folder for them.")
    if recalibrate and not out:
        raise InputError("Give a folder for the results, which will hold the recalibrated model.")
    require_risks(given.net_benefit_at, (each.definition for each in locked.outcomes.values()))
    _question(locked, given, {name: each.signatures for name, each in locked.outcomes.items()})
    columns = _scanner_columns(locked, given, harmonise)
    external, findings = _external(sheet, given, expression), Findings()
    if doubt := study_encoding_doubt(settings):
        findings.warn(doubt)
    writing = writing_to(Path(out), _ALWAYS_WRITTEN, "validation") if out else nullcontext()
    with writing as folder:
        loaded = _read(locked, external, given, allow, findings, jobs)
        results = _evaluated(locked, loaded, external, given, findings)
        if harmonise:
            results = _with_harmonised(results, loaded, columns)
        if folder:
            if results.harmonised:
                save_model(results.harmonised.model, folder / HARMONISED)
            write_csv(results.metrics, folder / "metrics.csv")
            write_csv(results.predictions, folder / "predictions.csv")
            new = _write_recalibrated(results, folder / RECALIBRATED) if recalibrate else None
            saved = outside_results(results, new)
            save_and_draw(saved, folder, jobs)
            write_gallery(results, saved, folder / "patients")
    return results


def _read_settings(settings: StudyLike | None) -> Settings:
    if settings is None or isinstance(settings, Mapping):
        return Settings.parse(settings or {})
    with locating(Path(settings).name):
        return Settings.parse(read_yaml(Path(settings)))


def _question(
    model: Model, given: Settings, signatures: Mapping[str, Iterable[str]], advice: str = ""
) -> tuple[str, str, str | None]:
    """Returns the primary question among these `signatures` of each outcome."""
    yardsticks = [each.name for each in given.yardsticks]
    candidates = {
        name: Candidates(list(own), [] if model.outcomes[name].definition.classes else yardsticks)
        for name, own in signatures.items()
    }
    try:
        return given.primary.resolved(candidates)
    except ValueError as error:
        raise InputError(f"{advice}{error}", place=("primary",)) from None


def _scanner_columns(model: Model, given: Settings, harmonise: bool) -> list[str] | None:
    """Returns the model's columns that the settings name, and refuses a request that is unsound."""
    if harmonise and (original := model.harmonised_from or model.recalibrated_from):
        raise InputError(
            f"This model was already adapted to a centre. Harmonise its original, {original}."
        )
    if given.scanner_columns is None:
        return None
    if not harmonise:
        raise InputError("`scanner_columns` has no effect without --harmonise.")
    headers = Headers(model.needs.columns)
    if unused := [name for name in given.scanner_columns if not headers.matching(name)]:
        raise InputError(f"`scanner_columns`: the model takes no column like {listing(unused)}.")
    return [column for name in given.scanner_columns for column in headers.matching(name)]


def _external(
    sheet: str | Path | Sequence[str | Path], given: Settings, expression: str | Path | None
) -> ExternalSpec:
    sheets = [str(each) for each in ([sheet] if isinstance(sheet, str | Path) else sheet)]
    keys: dict[str, Any] = {**(given.model_extra or {}), "sheet": sheets}
    if expression is not None:
        others = keys.get("expression")
        others = others if isinstance(others, Mapping) else {}
        keys["expression"] = {**others, "file": find_given(expression)}
    name = given.name or Path(sheets[0]).stem
    return ExternalSpec(f"{name} cohort" if name in (APPARENT, VALIDATION) else name, keys)


def _read(
    model: Model,
    external: ExternalSpec,
    given: Settings,
    allow: Sequence[str | Path],
    findings: Findings,
    jobs: int | None,
) -> LoadedCohort:
    """Returns the cohort read, checked and measured. An `InputError` lists its problems."""
    needs, subgroups = model.needs, given.subgroups
    yardsticks = {each.name: parse_yardstick(each) for each in given.yardsticks}
    if both := yardsticks.keys() & {signature for _, signature, _ in model.signatures()}:
        raise InputError(f"'{min(both)}' is the name of a saved model. Rename the comparator.")
    for change in changes_since(model.versions, needs):
        findings.warn(change)
    expected = Expectations.of_model(model)
    loaded = read_external(
        external,
        expected,
        yardsticks,
        Path.cwd(),
        findings,
        jobs,
        columns=subgroups,
        allow=allow,
    )
    # The settings ask for these in this very cohort, so it must have their columns.
    cohort = loaded.cohort
    named = with_pet_columns(cohort, needs, loaded.dataset, blank=True)
    check_yardsticks(yardsticks, named, findings)
    check_against_outcomes(yardsticks, cohort, findings)
    for column in subgroups:
        with findings.collecting("subgroups"):
            named.header(column)
    refuse_identifiers(cohort, subgroups, clinical_columns(cohort, subgroups), findings)
    findings.raise_errors()
    loaded.dataset.measure_all(needs, jobs)
    return loaded.with_stand_in_names(StandInNames.of(model)).for_results(needs, jobs)


def _evaluated(
    model: Model, loaded: LoadedCohort, external: ExternalSpec, given: Settings, findings: Findings
) -> OutsideValidation:
    outcomes = {
        outcome: loaded.evaluate(
            external.name,
            model.outcomes[outcome].signatures,
            loaded.comparators(outcome),
            model.outcomes[outcome].nesting,
            seed=0,
        )
        for outcome in loaded.cohort.outcomes
    }
    scorable = {outcome: each for outcome, each in outcomes.items() if len(each.predictions)}
    if not scorable:
        lacking = listing(loaded.dataset.lacking(model.needs))
        raise InputError(
            Problem(
                f"No model can be applied: the sheet lacks {lacking}.",
                "If your columns have other names, `rename` them in a file given as --settings.",
                option="--settings",
            )
        )
    for outcome, each in scorable.items():
        warn_of_backward_signatures(outcome, each, findings)
        for name, signature in model.outcomes[outcome].signatures.items():
            for warning in signature_warnings(outcome, name, signature, each.rows.dataset):
                findings.warn(warning)
    scored = {k: each.scorable(model.outcomes[k].signatures) for k, each in scorable.items()}
    return OutsideValidation(
        model=model,
        warnings=tuple(findings.warnings),
        name=external.name,
        cohort=loaded.cohort,
        independent=external.independent,
        yardsticks=dict(loaded.yardsticks),
        subgroups=given.subgroups,
        thresholds=given.net_benefit_at,
        question=_question(model, given, scored, "among those that this sheet can test, "),
        outcomes=outcomes,
    )


def _with_harmonised(
    plain: OutsideValidation, loaded: LoadedCohort, columns: Sequence[str] | None
) -> OutsideValidation:
    """Returns the validation with the adapted model, and its results beside the plain ones."""
    adapted = harmonised(plain.model, loaded.dataset, columns)
    small = listing(dict.fromkeys(b.batch or "the sheet" for b in adapted.batches if not b.moved))
    too_few = (
        f"Harmonising needs {FEWEST_IN_BATCH} patients of a centre whose inputs vary. There are "
        f"too few in {small}."
    )
    if not adapted.batches:
        raise InputError(
            Problem(
                "There is nothing to harmonise: the model takes only clinical columns and measures "
                "of response, or its ComBat already knows every centre here.",
                "If a scanner measured some of its columns, name them as `scanner_columns` in a "
                "file given as --settings.",
                option="--settings",
            )
        )
    if not any(batch.moved for batch in adapted.batches):
        raise InputError(too_few)
    # The new model finds a patient's centre in the column that this sheet has it in.
    cohort = plain.model.cohort.model_copy(update={"centre": loaded.cohort.spec.centre})
    model = adapted.model.model_copy(update={"cohort": cohort})
    outcomes = {
        name: evaluate_harmonised(
            plain.name, model.outcomes[name].signatures, each, loaded.comparators(name)
        )
        for name, each in plain.outcomes.items()
        if name in model.outcomes
    }
    warnings = [f"{too_few} Those patients are scored as they are."] if small else []
    for name, each in outcomes.items():
        if worse := _miscalibrated(plain.outcomes[name], each):
            warnings.append(
                f"After harmonisation, the mean risk of {listing(worse)} is further from the "
                f"observed rate of '{name}'. These patients may really differ from those of "
                "training, and harmonisation removes that difference. Prefer the original model."
            )
    return replace(
        plain,
        warnings=(*plain.warnings, *warnings),
        harmonised=replace(adapted, model=model),
        harmonised_outcomes=outcomes,
    )


def _miscalibrated(plain: ScoredSet, adapted: ScoredSet) -> list[str]:
    """Returns the signatures whose ratio of observed to expected events clearly moved from 1."""
    before, after = (
        each.evaluation.metrics.query("metric == 'observed_expected' and value > 0")
        for each in (plain, adapted)
    )
    both = after.merge(before, on=["signature", "horizon"], suffixes=("", "_plain"))
    # The distance from 1 of the nearer limit, which is negative if the interval holds 1.
    least_error = np.log(np.maximum(both["low"], 1 / both["high"]))
    return list(both["signature"][least_error > np.abs(np.log(both["value_plain"]))].unique())


def _write_recalibrated(results: OutsideValidation, folder: Path) -> Model:
    model = results.harmonised.model if results.harmonised else results.model
    sets = {name: each for name, each in results.outcomes.items() if len(each.predictions)}
    for name, each in sets.items():
        require_events(each.rows, f"To recalibrate '{name}': the sheet")
    new = recalibrated(model, sets)
    save_model(new, folder)
    return new
