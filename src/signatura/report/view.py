"""One outcome's results, with the names under which the report shows them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from signatura.model.identity import Feature
from signatura.model.signature import Signature
from signatura.outcomes import Outcome, outcome_type
from signatura.outcomes.titles import endpoint, event_name, is_survival, outcome_titles
from signatura.outcomes.wording import CurveWording
from signatura.report import words
from signatura.report.figures.canvas import Series
from signatura.report.rows import stacked
from signatura.results.development import Development
from signatura.results.methods import Protocol
from signatura.results.outcome import OutcomeResults, StudyOutcome
from signatura.results.patients import Flow, Size
from signatura.results.results import OutsideResults, Results, StudyResults
from signatura.results.sets import ExternalCohort
from signatura.results.signature import SignatureResult
from signatura.study.outcomes import OutcomeSpec
from signatura.study.study import APPARENT

_NOUNS = ("model", "signature", "score", "nomogram", "index", "network")


@dataclass(frozen=True)
class OutcomeView:
    """One outcome of a study or of an outside validation, as a section of the report reads it."""

    all_results: Results
    name: str
    """The outcome's key in the study. Readers see its `title`."""

    @property
    def title(self) -> str:
        """The outcome's name within a sentence, such as `overall survival` or `malignancy`."""
        return outcome_titles(self._definitions)[self.name]

    @property
    def event(self) -> str:
        """What a risk is the risk of: `death`, `malignancy`, or else `an event`."""
        return event_name(self.name, self._definitions)

    @property
    def _definitions(self) -> dict[str, OutcomeSpec]:
        return {name: each.definition for name, each in self.all_results.outcomes.items()}

    @property
    def result(self) -> OutcomeResults:
        return self.all_results.outcomes[self.name]

    @property
    def protocol(self) -> Protocol:
        """The facts from which the Methods are written."""
        assert isinstance(self.all_results, StudyResults | OutsideResults)
        return self.all_results.protocol

    @property
    def spec(self) -> OutcomeSpec:
        return self.result.definition

    @property
    def type(self) -> type[Outcome]:
        return outcome_type(self.spec)

    @property
    def flows(self) -> dict[str | None, Flow]:
        """The flow of each external cohort by its name, and of a development cohort under None."""
        return {name: each.flow for name, each in self.result.external.items()}

    @property
    def has_time(self) -> bool:
        return self.type.has_time

    @property
    def curves(self) -> CurveWording:
        """The words for the curves of the time to an event that the outcome is, or comes from."""
        wording = outcome_type(self.spec.model_copy(update={"by": None})).wording.curves
        measured = endpoint(self.name, self._definitions)
        named = is_survival(measured) and not wording.rising
        return replace(wording, axis=words.capital(measured)) if named else wording

    @property
    def metric(self) -> str:
        """The printed name of the headline metric: C-index or AUC."""
        return words.METRICS[self.type.headline_metric]

    @property
    def patients_heading(self) -> str:
        """The heading of a column of `counted` patients."""
        return "Patients" if self.spec.classes else words.PATIENTS

    def counted(self, patients: int, events: int) -> str:
        """Returns a number of patients, with their events unless the outcome has classes."""
        return str(patients) if self.spec.classes else words.with_events(patients, events)

    @staticmethod
    def size_in_words(size: Size, joint: str) -> str:
        """Returns the number of patients with that of each class, or `joint` and their events."""
        patients = words.count(size.patients, "patient")
        if by_class := words.series(f"{n:,} of class {name}" for name, n in size.classes):
            return f"{patients} ({by_class})"
        return f"{patients}{joint}{words.count(size.events, 'event')}"

    @property
    def ratio_title(self) -> str:
        return words.capital(self.type.wording.ratio)

    @property
    def unit(self) -> str:
        return self.spec.time_unit or ""

    @property
    def time_label(self) -> str:
        return f"Time ({self.unit})" if self.unit else "Time"

    @cached_property
    def sets(self) -> dict[str, str]:
        """Each set's title: validation, the external cohorts, and last the apparent set."""
        return {name: each.scheme.title for name, each in self.result.sets.items()}

    def where(self, name: str) -> str:
        """Returns the words that place a result in a tested set, such as "in cross-validation"."""
        return self.result.sets[name].scheme.where

    @property
    def tested_sets(self) -> list[str]:
        return [name for name in self.sets if name != APPARENT]

    @property
    def sets_with_curves(self) -> list[str]:
        """The sets that get curves and figures of risk groups."""
        return [name for name, each in self.result.sets.items() if each.has_curves]

    @property
    def yardsticks(self) -> tuple[str, ...]:
        """Those of this outcome. One score cannot rank several classes."""
        return () if self.type.calls_a_class else self.all_results.yardsticks

    @cached_property
    def series(self) -> dict[str, Series]:
        """The label and colour of each signature and yardstick, the same for every outcome."""
        everyone = Series.by_name(self.all_results.labels)
        signatures = {key: each for key, each in everyone.items() if key in self.result.signatures}
        return signatures | {name: Series.grey(n, name) for n, name in enumerate(self.yardsticks)}

    def label(self, signature: str) -> str:
        return self.series[signature].label

    def in_sentence(self, model: str) -> str:
        """Returns a signature or yardstick as a sentence names it, such as "the clinical model"."""
        label = self.label(model)
        if model in self.yardsticks:
            return label
        return f"the {label}" if label.lower().endswith(_NOUNS) else f"the {label} model"

    def title_end(self, signature: str) -> str:
        """Returns the end of a title, such as "of the clinical model for overall survival"."""
        return f"of {self.in_sentence(signature)} for {self.title}"

    def feature_label(self, feature: Feature) -> str:
        return self.result.feature_labels.label(feature)

    def with_names(
        self, table: pd.DataFrame, column: str, features: Sequence[Feature], place: int = 0
    ) -> pd.DataFrame:
        """Returns a table for the workbook, with a new column that names each row's feature."""
        named = table.copy()
        named.insert(place, column, list(map(self.result.feature_labels.name, features)))
        return named

    def time(self, horizon: float) -> str:
        return self.spec.when(horizon)

    @property
    def risk_labels(self) -> dict[str, str]:
        """The printed name of each risk column."""
        return self.type.risk_titles(self.spec)

    def evaluation_table(self, table: str, sets: list[str] | None = None) -> pd.DataFrame:
        """Returns one of `Evaluation`'s tables for these sets or all, with a column `set`."""
        parts = {
            name: getattr(self.result.sets[name].evaluation, table) for name in sets or self.sets
        }
        filled = {name: part for name, part in parts.items() if len(part)} or parts
        return stacked(filled, "set")

    @cached_property
    def headlines(self) -> pd.DataFrame:
        """The C-index or AUC of each signature and yardstick in each set."""
        metrics = self.evaluation_table("metrics")
        return metrics[metrics["metric"] == self.type.headline_metric]

    @cached_property
    def shifts(self) -> dict[str, ExternalCohort]:
        """The external cohorts that have a score, and so a table of shifts."""
        return {name: each for name, each in self.result.external.items() if len(each.shift)}


@dataclass(frozen=True)
class StudyOutcomeView(OutcomeView):
    """One outcome of a study, which also has the locked model and the facts of its development."""

    all_results: StudyResults

    @property
    def result(self) -> StudyOutcome:
        return self.all_results.outcomes[self.name]

    @property
    def flows(self) -> dict[str | None, Flow]:
        return {None: self.result.flow} | super().flows

    @property
    def signatures(self) -> dict[str, Signature]:
        return self.all_results.model.outcomes[self.name].signatures

    @property
    def development(self) -> Development:
        return self.all_results.development

    @property
    def signature_results(self) -> dict[str, SignatureResult]:
        """What was learned about each signature of this outcome."""
        return self.result.signature_results
