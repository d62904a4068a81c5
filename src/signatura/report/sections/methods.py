"""The methods, written from what was run."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import nan

from signatura.report import words
from signatura.report.figures.flow import workflow
from signatura.report.outline import Block, Figure, Text
from signatura.report.sections.external import declared_independent
from signatura.report.sections.methods_statistics import descriptive_methods, evaluation_methods
from signatura.report.sections.methods_steps import in_brief, signature_methods
from signatura.report.subject import StudySubject, Subject
from signatura.results.methods import MaskDescription


def methods(subjects: Sequence[StudySubject]) -> Iterator[Block]:
    development, scheme = subjects[0].development, subjects[0].results.validation
    plans = development.plans.values()
    pet = [f"The values of {name} were read as body-weight SUV." for name in development.pet_images]
    paragraphs = [
        " ".join(map(_cohort, subjects)),
        " ".join([*pet, *mask_methods(development.masks)]),
        *development.radiomics,
        *(signature_methods(plan, subjects) for plan in plans),
        validation(subjects),
        descriptive_methods(subjects),
        evaluation_methods(subjects),
        software(subjects[0]),
    ]
    yield from map(Text, filter(None, paragraphs))
    yield Figure(
        "Workflow",
        f"Each signature was validated as a whole, by {scheme.method}.",
        partial(workflow, [in_brief(plan, subjects) for plan in plans]),
    )


def outcome_definition(subject: Subject) -> str:
    """The outcome type's sentences, filled in from the study's keys."""
    spec, positive = subject.spec, subject.outcome_type.event_values(subject.spec)
    event = f"{spec.status} is {words.series(positive or ['yes', '1'], 'or')}"
    text = subject.outcome_type.wording.definition.format(
        name=subject.name,
        event=f"there is a date in {words.series(spec.events, 'or')}" if spec.events else event,
        time=spec.time or f"from {spec.start} to the event or {spec.last_seen}",
        in_unit=f", in {subject.unit}" if subject.unit else "",
        by=subject.time(spec.by or nan),
        **{key: words.series(map(str, each)) for key, each in spec if isinstance(each, tuple)},
    )
    horizons = words.series(map(subject.time, spec.horizons))
    return f"{text} Risks were asked for at {horizons}." if horizons else text


def validation(subjects: Sequence[StudySubject]) -> str:
    development, scheme = subjects[0].development, subjects[0].results.validation
    sentences = [
        f"Signatures were validated by {scheme.method}.",
        "Every learned step used the training patients of its split alone.",
    ]
    if development.several_rows:
        sentences.append("All rows of a patient were kept on the same side of each split.")
    fits = [each.validation for subject in subjects for each in subject.fitted.values()]
    if failed := sum(times for each in fits for times in each.failures.values()):
        tried = sum(each.count for each in fits)
        sentences.append(f"{failed:,} of the {tried:,} fits failed, and scored nobody.")
    sentences.append(scheme.locked_model)
    for cohort, independent in development.external.items():
        sentences.append(_external(subjects, cohort))
        if independent:
            sentences.append(declared_independent(cohort))
    comparisons = (each.evaluated("comparisons").dropna(subset="difference") for each in subjects)
    compared = {name for each in comparisons for name in each["reference"]}
    if names := [name for name in subjects[0].yardsticks if name in compared]:
        sentences.append(
            f"Signatures were compared with {words.series(names)}, neither refitted nor imputed, "
            "on the patients who had both scores."
        )
    return " ".join(sentences)


def _external(subjects: Sequence[StudySubject], cohort: str) -> str:
    every = [(subject, name) for subject in subjects for name in subject.fitted]
    scored = [
        f"{subject.label(name)} for {subject.name}"
        for subject, name in every
        if (found := subject.result.sets.get(cohort)) and name not in found.not_scorable
    ]
    if not scored:
        return f"No signature could be applied to the external cohort {cohort}."
    only = f", but only {words.series(scored)}" if len(scored) < len(every) else ""
    return f"It was applied unchanged to the external cohort {cohort}{only}."


def mask_methods(images: Mapping[str, MaskDescription]) -> Iterator[str]:
    """Yields a sentence on the masks of each image."""
    for name, masks in images.items():
        if masks.carried_from:
            how = "after rigid registration" if masks.registered else "by physical position"
            yield f"The masks of {masks.carried_from} were carried to {name} {how}."
            continue
        changes = []
        if masks.shift:
            changes.append(
                "shifted them by {} pixels to the right and {} down".format(*masks.shift)
            )
        if masks.has_exclusions:
            changes.append("removed from them any region that was outlined for exclusion")
        if cut := masks.threshold:
            cut = f"{cut} of its own SUVmax" if "%" in cut else f"an SUV of {cut}"
            changes.append(f"refined each lesion to the voxels that reached {cut}")
        changed = f", and the run {words.series(changes)}" if changes else ""
        yield f"The masks of {name} were given{changed}."


def software(subject: StudySubject) -> str:
    development = subject.development
    used = development.software
    libraries = words.series(f"{name} {version}" for name, version in used.libraries.items())
    return (
        f"The analysis used {words.engine(subject.results.version)} on Python {used.python}, with "
        f"{libraries}, and the random seed {development.seed}. The locked model's fingerprint is "
        f"{subject.results.fingerprint}."
    )


def _cohort(subject: StudySubject) -> str:
    sizes = (
        f"{words.count(each.patients, 'patient')} with {words.count(each.events, 'event')} in "
        f"{name or 'development'}"
        + (f" ({each.unlabelled:,} were censored earlier)" if each.unlabelled else "")
        for name, each in subject.flows.items()
    )
    return f"{outcome_definition(subject)} There were {words.series(sizes)}."
