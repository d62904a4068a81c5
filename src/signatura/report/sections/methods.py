"""The methods, written from what was run."""

import platform
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version

from signatura.measure.kinds import ImageKind
from signatura.measure.radiomic_features import RadiomicFeatures
from signatura.measure.radiomics import RadiomicsSettings
from signatura.measure.radiomics.filter_settings import Filter, LaplacianOfGaussian
from signatura.measure.radiomics.names import FAMILY
from signatura.report import words
from signatura.report.figures.flow import workflow
from signatura.report.outline import Block, Figure, Text
from signatura.report.sections.external import declared_independent
from signatura.report.sections.methods_statistics import descriptive_methods, evaluation_methods
from signatura.report.sections.methods_steps import in_brief, signature_methods
from signatura.report.subject import Subject
from signatura.study.images import CarriedMask
from signatura.validate.results import Results

_LIBRARIES = ("NumPy", "SciPy", "pandas", "scikit-learn", "Numba", "Matplotlib")


def methods(subjects: Sequence[Subject]) -> Iterator[Block]:
    results = subjects[0].results
    plans = results.plans.values()
    paragraphs = [
        " ".join(map(_cohort, subjects)),
        " ".join([*_pet_values(results), *outline_methods(results)]),
        *radiomics_methods(results),
        *(signature_methods(plan, subjects) for plan in plans),
        validation(results),
        descriptive_methods(subjects),
        evaluation_methods(subjects),
        software(results),
    ]
    yield from map(Text, filter(None, paragraphs))
    yield Figure(
        "Workflow",
        f"Each signature was validated as a whole, by {results.validation.method}.",
        partial(workflow, [in_brief(plan, subjects) for plan in plans]),
    )


def outcome_definition(subject: Subject) -> str:
    spec = subject.spec
    column = spec.label or spec.event
    event = f"{column} is {words.series(spec.positive or ['yes', '1'], 'or')}"
    if spec.label:
        return f"The outcome {subject.name} is binary, and a patient has the event if {event}."
    if spec.events:
        event = f"there is a date in {words.series(spec.events, 'or')}"
    time = spec.time or f"from {spec.start} to the event or {spec.last_seen}"
    if spec.by:
        return (
            f"The outcome {subject.name} is binary: whether an event ({event}; its time is {time}) "
            f"came by {subject.time(spec.by)}. Patients censored earlier have no label, and the "
            "others were weighted by the inverse of their Kaplan–Meier probability of staying "
            "uncensored: in each fit by its training patients, and in each metric and confusion "
            "matrix by the evaluated set. Survival curves and regression tables use all follow-up."
        )
    time += f", in {subject.unit}" if subject.unit else ""
    text = f"The outcome {subject.name} is a time to an event ({time}), which counts if {event}."
    horizons = words.series(map(subject.time, spec.horizons))
    return f"{text} Risks were asked for at {horizons}." if horizons else text


def validation(results: Results) -> str:
    study, outcomes = results.study, results.outcomes.values()
    sentences = [
        f"Signatures were validated by {results.validation.method}.",
        "Every learned step used the training patients of its split alone.",
    ]
    if any(each.everyone.patients.row_counts.max() > 1 for each in outcomes):
        sentences.append("All rows of a patient were kept on the same side of each split.")
    resamples = [resample for each in outcomes for resample in each.resamples]
    if failed := sum(len(each.failures) for each in resamples):
        fits = sum(len(each.failures) + len(each.choices) for each in resamples)
        sentences.append(f"{failed:,} of the {fits:,} fits failed, and scored nobody.")
    sentences.append(results.validation.locked_model)
    sentences += [sentence for name in study.external for sentence in _external(results, name)]
    compared = {
        name
        for outcome in outcomes
        for each in outcome.sets.values()
        for name in each.evaluation.comparisons.dropna(subset="difference")["reference"]
    }
    if names := [each.name for each in study.yardsticks if each.name in compared]:
        sentences.append(
            f"Signatures were compared with {words.series(names)}, neither refitted nor imputed, "
            "on the patients who had both scores."
        )
    return " ".join(sentences)


def _external(results: Results, cohort: str) -> Iterator[str]:
    every = [(outcome, name) for outcome, each in results.outcomes.items() for name in each.fits]
    scored = [
        f"{results.labels[name]} for {outcome}"
        for outcome, name in every
        if (found := results.outcomes[outcome].sets.get(cohort)) and name not in found.not_scorable
    ]
    if not scored:
        yield f"No signature could be applied to the external cohort {cohort}."
    else:
        only = f", but only {words.series(scored)}" if len(scored) < len(every) else ""
        yield f"It was applied unchanged to the external cohort {cohort}{only}."
    if results.study.is_independent(cohort):
        yield declared_independent(cohort)


def outline_methods(results: Results) -> Iterator[str]:
    """What the run did to the masks, also to those of an image that only lends them."""
    images = results.cohort.spec.images
    lenders = filter(None, (images[name].drawn_on for name in results.needs.images))
    for name in dict.fromkeys([*lenders, *results.needs.images]):
        spec = images[name]
        if isinstance(spec.mask, CarriedMask):
            how = "after rigid registration" if spec.mask.registration else "by physical position"
            yield f"The masks of {spec.mask.source} were carried to {name} {how}."
            continue
        changes = []
        if spec.mask_shift:
            changes.append(
                "shifted them by {} pixels to the right and {} down".format(*spec.mask_shift)
            )
        if spec.exclude:
            changes.append("removed from them any region that was outlined for exclusion")
        if cut := spec.threshold:
            cut = f"{cut} of its own SUVmax" if "%" in cut else f"an SUV of {cut}"
            changes.append(f"refined each lesion to the voxels that reached {cut}")
        changed = f", and the run {words.series(changes)}" if changes else ""
        yield f"The masks of {name} were given{changed}."


def _pet_values(results: Results) -> Iterator[str]:
    for name in results.needs.images:
        if results.cohort.spec.images[name].modality == "pet":
            yield f"The values of {name} were read as body-weight SUV."


def software(results: Results) -> str:
    libraries = words.series(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"The analysis used {words.engine()} on Python "
        f"{platform.python_version()}, with {libraries}, and the random seed "
        f"{results.study.seed}. The locked model's fingerprint is {results.model.fingerprint}."
    )


def radiomics_methods(results: Results) -> list[str]:
    return [
        _radiomics(each, results.model.images[each.image])
        for each in results.needs.measurements
        if isinstance(each, RadiomicFeatures)
    ]


def _radiomics(measurement: RadiomicFeatures, kind: ImageKind) -> str:
    settings, unit = measurement.settings, "mm" if kind.spacing_known else "pixels"
    spacing = " × ".join(f"{each:g}" if each else "unchanged" for each in settings.resample or ())
    steps = [
        "normalised" if settings.normalize else "not normalised",
        f"resampled to {spacing} {unit} ({settings.interpolator})"
        if any(settings.resample or ())
        else "not resampled",
    ]
    bins = f"{settings.bin_count} bins" if settings.bin_count else f"bins of {settings.bin_width:g}"
    if settings.resegment:
        bounds = " to ".join(f"{each:g}" for each in settings.resegment)
        steps.append(f"resegmented ({settings.resegment_mode}, {bounds})")
    if settings.resegment_outliers:
        steps.append(f"cleared of voxels beyond {settings.resegment_outliers:g} SD of the mean")
    regions = ["the mask"] if settings.lesion else []
    regions += [f"a ring of {settings.ring:g} {unit}"] if settings.ring else []
    families = dict.fromkeys(FAMILY[name] for name in settings.features or ())
    filters = words.series(_image_type(each, unit) for each in settings.filters or ())
    one_slice = ", as a volume of one slice," if kind.dimensions != settings.dimensions else ""
    return (
        f"Radiomic features of {measurement.image} were computed in {settings.dimensions}D"
        f"{one_slice} within "
        f"{words.series(regions)}, by the definitions of "
        f"{'the IBSI' if settings.ibsi else 'PyRadiomics'}. Images were {words.series(steps)}. "
        f"Grey levels were discretised into {bins}. "
        f"Image types were {filters}; feature classes were {words.series(families)}."
        + ("" if kind.spacing_known else f" {_in_pixels(settings)}")
    )


def _image_type(chosen: Filter, unit: str) -> str:
    if isinstance(chosen, LaplacianOfGaussian):
        return f"log (sigma {words.series(f'{each:g}' for each in chosen.sigma)} {unit})"
    return chosen.name


def _in_pixels(settings: RadiomicsSettings) -> str:
    text = "No pixel size was used, so every length and area is in pixels"
    if any(isinstance(each, LaplacianOfGaussian) for each in settings.filters or ()):
        return f"{text}, including the sigma in a feature's name, which is spelt as by PyRadiomics."
    return f"{text}."


def _cohort(subject: Subject) -> str:
    sizes = (
        f"{words.count(each.patients, 'patient')} with {words.count(each.events, 'event')} in "
        f"{name or 'development'}"
        + (f" ({each.unlabelled:,} were censored earlier)" if each.unlabelled else "")
        for name, each in subject.flows().items()
    )
    return f"{outcome_definition(subject)} There were {words.series(sizes)}."
