"""Finds the labels of an outcome's features, and which of the features may share a table."""

from collections.abc import Iterable, Iterator, Mapping

from signatura.cohort.cohort import Cohort
from signatura.measure.needs import Needs
from signatura.model.identity import COLUMN, SCORE, Feature
from signatura.model.model import OutcomeModel
from signatura.results.labels import FeatureLabels
from signatura.results.records import OfFeatures
from signatura.validate.pet_columns import measure_labels
from signatura.validate.runs import Run


def study_labels(run: Run, outcome: str) -> FeatureLabels:
    """Returns the labels of all that a study's report may print for one outcome."""
    fitted, model, groups = run.outcomes[outcome], run.model.outcomes[outcome], []
    for name, fit in fitted.fits.items():
        pipeline = fit.signature.pipeline
        columns = [*pipeline.needs.columns, *run.plans[name].needs.columns]
        lists = [each.features for each in fit.record.of_kind(OfFeatures)]
        lists += [pipeline.outputs, *(choice.features for choice in fitted.choices(name))]
        features = {feature for each in lists for feature in each}
        variables = {each.whole for each in features if each.level}
        groups.append({*features, *variables, *_with_sources(columns, run.cohort)})
    if fitted.sets.keys() & run.study.external.keys():
        groups.append(_shifted(model))
    signatures = {name: run.plans[name].label for name in fitted.fits}
    needs = Needs.of_all([run.needs, run.model.needs])
    return FeatureLabels.of(groups, _labels(run.cohort, needs, signatures), run.cohort.columns)


def outside_labels(model: OutcomeModel, needs: Needs, cohort: Cohort) -> FeatureLabels:
    """Returns the labels of all that the report of an outside validation may print."""
    return FeatureLabels.of([_shifted(model)], _labels(cohort, needs, {}), cohort.columns)


def _with_sources(columns: Iterable[str], cohort: Cohort) -> Iterator[Feature]:
    """These columns, and those that they are derived from, which a calculator asks for."""
    for column in columns:
        names = (each for name in cohort.spec.sources(column) for each in cohort.matching(name))
        yield from (Feature(COLUMN, name) for name in (column, *names))


def _shifted(model: OutcomeModel) -> set[Feature]:
    """The features of an external cohort's table of shifts: every score and every input."""
    scores = {Feature(SCORE, name) for name in model.signatures}
    return scores.union(*(each.features for each in model.inputs.values()))


def _labels(cohort: Cohort, needs: Needs, signatures: Mapping[str, str]) -> dict[Feature, str]:
    columns = {Feature(COLUMN, name): each.label for name, each in cohort.columns.items()}
    scores = {
        Feature(SCORE, name): str(Feature(SCORE, label)) for name, label in signatures.items()
    }
    return columns | scores | measure_labels(needs)
