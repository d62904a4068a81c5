"""Carries out a prepared study in memory: measure, fit, lock, evaluate."""

from dataclasses import replace

from signatura.cohort.cohort import Cohort
from signatura.measure.blocks import ImageBlock
from signatura.measure.dataset import Dataset
from signatura.parallel import map_tasks
from signatura.problems import InputError, Problem, in_image_of, listing
from signatura.study.study import APPARENT, VALIDATION
from signatura.validate.agreement import reader_agreement
from signatura.validate.measures import with_measures
from signatura.validate.resample import SplitResult, Task, run_split
from signatura.validate.scored import FittedOutcome, Run
from signatura.validate.sets import evaluate_external, evaluate_set, predict_set
from signatura.workflow.privacy.rare_levels import redact_cohort
from signatura.workflow.stages.lock import lock_model
from signatura.workflow.stages.prepared import Prepared, members


def fit_and_evaluate(prepared: Prepared, jobs: int | None) -> Run:
    measure_everyone(prepared, jobs)
    fitted = fit_splits(prepared, jobs)
    model = lock_model(prepared, {name: splits[0].fits for name, splits in fitted.items()})
    for external in prepared.externals.values():
        external.patients.measure_all(model.needs, jobs)
    prepared = _for_results(prepared, jobs)
    outcomes = {name: _evaluated(prepared, name, splits) for name, splits in fitted.items()}
    agreement = reader_agreement(prepared.patients, prepared.needs, jobs)
    return Run(
        model=model,
        warnings=tuple(prepared.findings.warnings),
        study=prepared.study,
        plans=prepared.plans,
        cohort=prepared.cohort,
        patients=prepared.patients,
        externals={name: each.patients for name, each in prepared.externals.items()},
        outcomes=outcomes,
        agreement=agreement,
    )


def measure_everyone(prepared: Prepared, jobs: int | None) -> None:
    """Measures each row once, ahead of every split: a measurement sees one row and no outcome."""
    patients, findings = prepared.patients, prepared.findings
    for measurement in prepared.needs.measurements:
        images = patients.block(ImageBlock)
        for image, reader in images.found:
            if image == measurement.image:
                with findings.collecting():
                    results = images.outlined_by(reader).measure(measurement, jobs)
                    noted: dict[str, list[str]] = {}
                    for row_id, result in zip(prepared.cohort.ids, results, strict=True):
                        for note in result.notes if result else ():
                            noted.setdefault(note, []).append(row_id)
                    for note, ids in noted.items():
                        findings.warn(in_image_of(listing(ids), image, note))
    findings.raise_errors()


def fit_splits(prepared: Prepared, jobs: int | None) -> dict[str, list[SplitResult]]:
    """Fits each outcome's splits: first the locked model's, and then the resamples."""
    tasks = [
        (
            name,
            Task(prepared.plans_for(name), prepared.trainings[name], split, split is splits.locked),
        )
        for name, splits in prepared.splits.items()
        for split in splits
    ]
    # A lone task leaves the cores to its heavy steps.
    work = [
        replace(t, everyone=replace(t.everyone, jobs=jobs if len(tasks) == 1 else 1))
        for _, t in tasks
    ]
    fitted: dict[str, list[SplitResult]] = {name: [] for name in prepared.splits}
    for (name, _), result in zip(
        tasks, map_tasks(run_split, work, jobs=jobs, title="Fitting"), strict=True
    ):
        fitted[name].append(result)
    failures = [
        Problem(
            f"for {name}: {reason}",
            message=f"signatures.{signature}, outcome '{name}': {reason}",
            place=("signatures", signature),
        )
        for name, splits in fitted.items()
        for signature, reason in splits[0].failures.items()
    ]
    if failures:
        raise InputError(*failures)
    return fitted


def _for_results(prepared: Prepared, jobs: int | None) -> Prepared:
    """Each cohort gains its PET measures as columns, and loses the texts of its rare levels."""

    def shown(cohort: Cohort, patients: Dataset) -> Cohort:
        return redact_cohort(with_measures(cohort, prepared.needs, patients, jobs))

    externals = {
        name: replace(each, cohort=shown(each.cohort, each.patients))
        for name, each in prepared.externals.items()
    }
    cohort = shown(prepared.cohort, prepared.patients)
    return replace(prepared, cohort=cohort, externals=externals)


def _evaluated(prepared: Prepared, outcome: str, fitted: list[SplitResult]) -> FittedOutcome:
    everyone, (locked, *resamples) = prepared.trainings[outcome], fitted
    scheme, cohort, yardsticks = prepared.scheme, prepared.cohort, prepared.yardsticks
    trained, tested = everyone[locked.split.drawn > 0], everyone[prepared.splits[outcome].tested]
    signatures = {name: fit.signature for name, fit in locked.fits.items()}
    apparent = predict_set(signatures, trained)
    sets = {
        APPARENT: evaluate_set(scheme.apparent, cohort, trained, apparent, yardsticks),
        VALIDATION: evaluate_set(scheme, cohort, tested, scheme.pool(fitted), yardsticks),
    }
    for name, external in prepared.externals.items():
        if outcome in external.cohort.outcomes:
            rows = members(external.cohort, external.patients, outcome, everyone.seed)
            sets[name] = evaluate_external(
                name, signatures, external.cohort, external.patients, rows, external.yardsticks
            )
    return FittedOutcome(everyone, locked.fits, resamples, sets)
