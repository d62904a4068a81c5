"""Puts fitted signatures together into a model that names no patient and no local folder."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path, PureWindowsPath

import numpy as np

from signatura.arrays import Ints
from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.load import portable
from signatura.learn.applicability import with_domains
from signatura.learn.fitted import Fit
from signatura.measure.blocks import ExpressionBlock, ImageBlock
from signatura.measure.blocks.base import taken
from signatura.measure.needs import Needs
from signatura.measure.versions import versions_of
from signatura.model.model import Model, OutcomeModel
from signatura.model.observed import CODES, observe
from signatura.model.recording import OutcomeRecording
from signatura.model.summary import InputSummary
from signatura.study.cohort import CohortSpec, Keep, Range
from signatura.study.images import ImageSpec
from signatura.text import normalise
from signatura.validate.added_value import nesting_of
from signatura.validate.fit_split import SplitResult
from signatura.workflow.privacy.redaction import redact_model
from signatura.workflow.stages.prepared import Prepared


def lock_model(prepared: Prepared, fitted: Mapping[str, Sequence[SplitResult]]) -> Model:
    """Returns the model that holds the signatures of each outcome's locked split."""
    cohort, trained = prepared.cohort, prepared.training_rows
    outcomes = {name: _outcome_model(prepared, name, each[0].fits) for name, each in fitted.items()}
    needs = Needs.of_all(
        each.pipeline.needs for outcome in outcomes.values() for each in outcome.signatures.values()
    )
    keep = cohort.spec.keep
    eligible = {name: keep[name] for name in keep if _names_no_patient(cohort, name, trained)}
    model = Model(
        name=prepared.study.name,
        cohort=_cohort_spec(prepared, needs, eligible),
        eligible=eligible,
        # The formats, such as the usual pixel size, must not depend on a test patient.
        formats=prepared.dataset[trained].formats(),
        outcomes=outcomes,
        versions=versions_of(needs),
        table_features=tuple(name for name in needs.columns if name in prepared.table_features),
    )
    return redact_model(model, cohort, trained)


def _cohort_spec(prepared: Prepared, needs: Needs, eligible: Keep) -> CohortSpec:
    """Returns how the model reads a new cohort, with only the images and variables that it uses."""
    cohort = prepared.cohort
    spec, specs = cohort.locked_spec(needs.columns), cohort.spec.images
    read = [name for image in needs[ImageBlock] for name in (image, specs[image].drawn_on) if name]
    images = {name: _portable(specs[name], cohort.folder) for name in read}
    expression = portable(spec.expression) if spec.expression and ExpressionBlock in needs else None
    named = [*needs.columns, *eligible, *filter(None, [spec.centre])]
    named += [name for each in images.values() for name in each.columns]
    named += [name for each in prepared.study.outcomes.values() for name in each.columns]
    wanted = {normalise(each) for name in named for each in (name, *spec.sources(name))}
    quantities = _quantity_columns(prepared)
    variables = {
        name: each.model_copy(update={"type": "quantity"})
        if each.type == "number" and name in quantities
        else each
        for name, each in spec.variables.items()
        if normalise(name) in wanted
    }
    return spec.model_copy(
        update={"images": images, "expression": expression, "variables": variables}
    )


def _outcome_model(prepared: Prepared, outcome: str, fits: Mapping[str, Fit]) -> OutcomeModel:
    split = prepared.splits[outcome].locked
    trained = split.training(prepared.all_rows[outcome])
    own = {name: fit.learned_from(trained) for name, fit in fits.items()}
    signatures = {name: with_domains(fit.signature, own[name]) for name, fit in fits.items()}
    needs = Needs.of_all(each.pipeline.needs for each in signatures.values())
    return OutcomeModel(
        definition=prepared.study.outcomes[outcome],
        signatures=signatures,
        patients=len(trained.patient_outcome),
        events=trained.patient_outcome.event.sum(),
        inputs={k: InputSummary.of(s.pipeline, own[k].dataset) for k, s in signatures.items()},
        recording=OutcomeRecording.of(prepared.cohort.outcomes[outcome], split.trained),
        observed=observe(prepared.cohort, needs.columns, trained.dataset),
        nesting=nesting_of(prepared.plans, fits),
    )


def _names_no_patient(cohort: Cohort, name: str, trained: Ints) -> bool:
    """Whether the `keep` rule on this column cannot identify a patient, so a model may store it."""
    texts = [text for text in taken(cohort.texts(cohort.header(name)), trained) if text]
    by_range = isinstance(cohort.spec.keep[name], Range)
    return not cohort.identifies(name) and (by_range or len(set(texts)) <= min(10, len(texts) / 5))


def _quantity_columns(prepared: Prepared) -> set[str]:
    """Returns the columns with a training value that cannot be a code for yes/no or a stage."""
    names = list(prepared.dataset.columns.positions)
    values = prepared.dataset.columns.numbers(names)[prepared.training_rows]
    return set(compress(names, (~np.isin(values, CODES) & ~np.isnan(values)).sum(axis=0)))


def _portable(spec: ImageSpec, folder: Path) -> ImageSpec:
    """Returns the image's settings with relative paths, and with its defaults resolved."""
    paths = {key: _relative(pattern, folder) for key, pattern in spec.paths.items()}
    marks = "remove" if spec.removes_marks(spec.modality) else spec.marks
    resolved = {"marks": marks, "several_lesions": spec.lesions_measured(spec.modality)}
    # A correction is of one training image. A new patient with the same id must not get it.
    return spec.model_copy(update=paths | resolved | {"corrected": None})


def _relative(pattern: str, folder: Path) -> str:
    """Shortens an absolute pattern to start at the sheet's folder, or at its first `{Column}`."""
    if not PureWindowsPath(pattern).root:
        return pattern
    for home in (folder.absolute(), folder.resolve()):
        if Path(pattern).is_relative_to(home):
            return Path(pattern).relative_to(home).as_posix()
    parts = PureWindowsPath(pattern).parts
    return "/".join(parts[next((i for i, part in enumerate(parts) if "{" in part), -1) :])
