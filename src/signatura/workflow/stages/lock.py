"""Puts fitted signatures together into a model that names no patient and no local folder."""

from collections.abc import Mapping
from itertools import compress
from pathlib import Path, PureWindowsPath

import numpy as np

from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.load import portable
from signatura.cohort.text import normalise
from signatura.learn.fitted import Fit
from signatura.measure.blocks import ExpressionBlock, ImageBlock
from signatura.measure.needs import Needs
from signatura.measure.versions import versions_of
from signatura.model.model import Model, OutcomeModel
from signatura.model.observed import observe
from signatura.model.recording import Recording
from signatura.model.summary import InputSummary
from signatura.study.cohort import Range
from signatura.study.images import ImageSpec
from signatura.workflow.privacy.redaction import redact_model
from signatura.workflow.stages.prepared import Prepared


def lock_model(prepared: Prepared, fits: Mapping[str, Mapping[str, Fit]]) -> Model:
    cohort, study = prepared.cohort, prepared.study
    outcomes = {outcome: _of_outcome(prepared, outcome, each) for outcome, each in fits.items()}
    needs = Needs.of_all(
        f.signature.pipeline.needs for each in fits.values() for f in each.values()
    )
    specs = cohort.spec.images
    read = [name for image in needs[ImageBlock] for name in (image, specs[image].drawn_on) if name]
    images = {name: _portable(specs[name], cohort.folder) for name in read}
    eligible = {name: rule for name, rule in cohort.spec.keep.items() if _is_general(cohort, name)}
    spec = cohort.locked_spec(needs.columns)
    expression = portable(spec.expression) if spec.expression and ExpressionBlock in needs else None
    named = [*needs.columns, *eligible, *filter(None, [spec.centre])]
    named += [name for each in images.values() for name in each.columns]
    named += [name for each in study.outcomes.values() for name in each.columns]
    wanted = {normalise(each) for name in named for each in (name, *spec.sources(name))}
    quantities = _quantities(prepared)
    variables = {
        name: each.model_copy(update={"type": "quantity"})
        if each.type == "number" and name in quantities
        else each
        for name, each in spec.variables.items()
        if normalise(name) in wanted
    }
    # No test patient has a say in the formats, such as in the usual pixel size.
    trained = prepared.patients[prepared.training_rows]
    model = Model(
        name=study.name,
        cohort=spec.model_copy(
            update={"images": images, "expression": expression, "variables": variables}
        ),
        eligible=eligible,
        formats=trained.formats(),
        outcomes=outcomes,
        versions=versions_of(needs),
    )
    return redact_model(model, cohort, prepared.training_rows)


def _of_outcome(prepared: Prepared, outcome: str, fits: Mapping[str, Fit]) -> OutcomeModel:
    split = prepared.splits[outcome].locked
    trained = split.training(prepared.trainings[outcome])
    signatures = {name: fit.signature for name, fit in fits.items()}
    needs = Needs.of_all(each.pipeline.needs for each in signatures.values())
    return OutcomeModel(
        definition=prepared.study.outcomes[outcome].model_copy(update={"keep": {}}),
        signatures=signatures,
        patients=len(trained.patient_outcome),
        events=trained.patient_outcome.event.sum(),
        inputs={k: InputSummary.of(s.pipeline, trained.patients) for k, s in signatures.items()},
        recording=Recording.of(prepared.cohort.outcomes[outcome], split.drawn > 0),
        observed=observe(prepared.cohort, needs.columns, trained.patients),
    )


def _is_general(cohort: Cohort, name: str) -> bool:
    """Whether a rule of `keep` on this column describes patients, rather than names them."""
    texts = [text for text in cohort.texts(cohort.header(name)) if text]
    by_range = isinstance(cohort.spec.keep[name], Range)
    return not cohort.identifies(name) and (by_range or len(set(texts)) <= min(10, len(texts) / 5))


def _quantities(prepared: Prepared) -> set[str]:
    """Columns whose training values show that neither a yes nor a stage belongs in them."""
    names = list(prepared.patients.columns.positions)
    found: set[str] = set()
    for outcome, splits in prepared.splits.items():
        values = prepared.trainings[outcome].patients.columns.numbers(names)[
            splits.locked.drawn > 0
        ]
        found.update(compress(names, (~np.isin(values, range(7)) & ~np.isnan(values)).sum(axis=0)))
    return found


def _portable(spec: ImageSpec, folder: Path) -> ImageSpec:
    return spec.model_copy(update={k: _relative(p, folder) for k, p in spec.paths.items()})


def _relative(pattern: str, folder: Path) -> str:
    """Shortens an absolute pattern to start at the sheet's folder, or at its first `{Column}`."""
    if not PureWindowsPath(pattern).root:
        return pattern
    for home in (folder.absolute(), folder.resolve()):
        if Path(pattern).is_relative_to(home):
            return Path(pattern).relative_to(home).as_posix()
    parts = PureWindowsPath(pattern).parts
    return "/".join(parts[next((i for i, part in enumerate(parts) if "{" in part), -1) :])
