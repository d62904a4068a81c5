"""Puts fitted signatures together into a model that names no patient and no local folder."""

import os
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from signatura.cohort.expression.load import portable
from signatura.learn.record import Fit
from signatura.model.inputs import Needs
from signatura.model.model import Model, OutcomeModel
from signatura.model.summary import InputSummary
from signatura.study.images import ImageSpec
from signatura.workflow.prepared import Prepared


def lock_model(prepared: Prepared, fits: Mapping[str, Mapping[str, Fit]]) -> Model:
    cohort, study = prepared.cohort, prepared.study
    outcomes = {outcome: _of_outcome(prepared, outcome, each) for outcome, each in fits.items()}
    needs = Needs.of_all(
        f.signature.pipeline.needs for each in fits.values() for f in each.values()
    )
    specs = cohort.spec.images
    read = [name for image in needs.images for name in (image, specs[image].drawn_on) if name]
    images = {name: _portable(specs[name], cohort.folder) for name in read}
    spec = cohort.locked_spec(needs.columns)
    expression = portable(spec.expression) if spec.expression and needs.expression else None
    return Model(
        name=study.name,
        cohort=spec.model_copy(update={"images": images, "expression": expression}),
        images={name: prepared.kinds[name] for name in needs.images},
        assay=prepared.assay if needs.expression else None,
        outcomes=outcomes,
    )


def _of_outcome(prepared: Prepared, outcome: str, fits: Mapping[str, Fit]) -> OutcomeModel:
    trained = prepared.designs[outcome].locked.training(prepared.trainings[outcome])
    signatures = {name: fit.signature for name, fit in fits.items()}
    return OutcomeModel(
        definition=prepared.study.outcomes[outcome].model_copy(update={"keep": {}}),
        signatures=signatures,
        patients=len(trained.patient_outcome),
        events=trained.patient_outcome.event.sum(),
        inputs={k: InputSummary.of(s.pipeline, trained.patients) for k, s in signatures.items()},
    )


def _portable(spec: ImageSpec, folder: Path) -> ImageSpec:
    return spec.model_copy(update={k: _relative(p, folder) for k, p in spec.paths.items()})


def _relative(pattern: str, folder: Path) -> str:
    """An absolute pattern as seen from the sheet; from another drive, from its first `{Column}`."""
    if not PureWindowsPath(pattern).root:
        return pattern
    if Path(pattern).anchor == folder.absolute().anchor:
        return Path(os.path.relpath(pattern, folder)).as_posix()
    parts = PureWindowsPath(pattern).parts
    return "/".join(parts[next((i for i, part in enumerate(parts) if "{" in part), -1) :])
