"""A whole study."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from signatura.problems import InputError, did_you_mean
from signatura.study.cohort import CohortSpec, VariableSpec
from signatura.study.outcomes import ExternalOutcome, OutcomeSpec
from signatura.study.report import ReportSpec
from signatura.study.signatures import Named, SignatureSpec
from signatura.study.spec import OneOrMany, Spec, Text
from signatura.study.validation import ValidationSpec

APPARENT, VALIDATION = "apparent", "validation"
_OWN_KEYS = ("outcomes", "independent")
"""The keys that an external cohort has beside those of `cohort`."""


class Study(Spec):
    name: Text = "Study"
    seed: Annotated[int, Field(ge=0)] = 0
    cohort: CohortSpec
    outcomes: Annotated[dict[Text, OutcomeSpec], Field(min_length=1)]
    signatures: Annotated[dict[Text, SignatureSpec], Field(min_length=1)]
    yardsticks: OneOrMany[Named] = ()
    validation: ValidationSpec = ValidationSpec()
    external: dict[Text, dict[str, Any]] = Field(default_factory=dict)
    report: ReportSpec = ReportSpec()

    @field_validator("outcomes")
    @classmethod
    def _complete_labels(cls, outcomes: dict[str, OutcomeSpec]) -> dict[str, OutcomeSpec]:
        completed = dict(outcomes)
        for name, spec in outcomes.items():
            if spec.source in outcomes:
                completed[name] = spec.completed_from(outcomes[spec.source])
            elif spec.source:
                hint = did_you_mean(spec.source, outcomes.keys() - {name})
                raise ValueError(f"'{name}' is from '{spec.source}', which is no outcome. {hint}")
        return completed

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        if taken := {APPARENT, VALIDATION} & set(self.external):
            raise ValueError(f"external: '{min(taken)}' names a set of the results. Rename it.")
        if taken := {yardstick.name for yardstick in self.yardsticks} & set(self.signatures):
            raise ValueError(
                f"'{min(taken)}' is a signature and a yardstick. Rename the signature."
            )
        return self

    @model_validator(mode="after")
    def _r2_is_of_outcomes(self) -> Self:
        given = self.report.expected_r2
        if isinstance(given, dict) and (unknown := given.keys() - self.outcomes.keys()):
            hint = did_you_mean(min(unknown), self.outcomes)
            raise ValueError(f"report.expected_r2: no outcome '{min(unknown)}'. {hint}")
        return self

    def external_cohort(self, name: str, base: CohortSpec) -> CohortSpec:
        """`base` with this external cohort's keys laid over it.

        `variables`, `images` and `expression` are merged key by key, so that what is not mentioned
        is still read as in development. Any other key is replaced whole, and null clears it.
        """
        given = {key: value for key, value in self.external[name].items() if key not in _OWN_KEYS}
        for key in given.keys() - CohortSpec.model_fields.keys():
            hint = did_you_mean(key, [*CohortSpec.model_fields, *_OWN_KEYS])
            raise InputError(f"unknown key '{key}'. {hint}", place=("external", name))
        settings = base.model_dump(exclude_defaults=True)
        for key, depth in (("variables", 2), ("images", 2), ("expression", 1)):
            if key in given:
                given[key] = _laid_over(settings.get(key), given[key], depth)
        spec = CohortSpec.parse(_laid_over(settings, given, 1), "external", name)
        for column, variable in base.variables.items():
            pinned = ["type", "split", "ordered", *["levels"] * variable.ordered]
            theirs = spec.variables.get(column, VariableSpec())
            for key in pinned if variable.type else ():
                if getattr(theirs, key) != getattr(variable, key):
                    raise InputError(
                        f"the model was built with its `{key}`, which cannot differ here. "
                        "Translate this cohort's values with `map`, or list them as `missing`.",
                        place=("external", name, "variables", column),
                    )
        return spec

    def is_independent(self, name: str) -> bool:
        """Whether the user vouches that this external cohort shares no patient with development."""
        given = self.external[name].get("independent", False)
        if not isinstance(given, bool):
            place = ("external", name, "independent")
            raise InputError(f"write true or false, not '{given}'.", place=place)
        return given

    def external_outcomes(self, name: str) -> dict[str, ExternalOutcome]:
        """The outcomes that the external cohort lists, or else all, with its own keys applied."""
        place = f"external.{name}.outcomes"
        given = self.external[name].get("outcomes") or list(self.outcomes)
        if not isinstance(given, Mapping):
            given = dict.fromkeys(map(str, given if isinstance(given, list) else [given]))
        outcomes = {}
        for outcome, keys in given.items():
            if outcome not in self.outcomes:
                raise InputError(
                    f"{place}: there is no outcome '{outcome}'. "
                    f"{did_you_mean(str(outcome), self.outcomes)}"
                )
            base = self.outcomes[outcome]
            layers = [given.get(base.source) or {}, keys or {}]
            if not all(isinstance(layer, Mapping) for layer in layers):
                raise InputError(
                    f"{place}.{outcome}: give the keys that differ, as {{time: Days}}."
                )
            overrides = {**layers[0], **layers[1]}
            outcomes[outcome] = ExternalOutcome.of(base, overrides, f"{place}.{outcome}")
        return outcomes


def _laid_over(base: object, given: object, depth: int) -> object:
    if depth == 0 or not (isinstance(base, Mapping) and isinstance(given, Mapping)):
        return given
    laid = {key: _laid_over(base.get(key), value, depth - 1) for key, value in given.items()}
    return {key: value for key, value in {**base, **laid}.items() if value is not None}
