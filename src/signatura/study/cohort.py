"""The `cohort` part of a study: its sheets, and how their columns are read."""

from typing import Literal

from pydantic import Field

from signatura.study.images import ImageSpec
from signatura.study.spec import OneOrMany, Spec, Text


class Range(Spec):
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None


class VariableSpec(Range):
    """How one column is read, or derived `from` another by a range."""

    type: Literal["number", "category", "date"] | None = None
    levels: tuple[Text, ...] = ()
    ordered: bool = False
    reference: Text | None = None
    map: dict[Text, Text] = Field(default_factory=dict)
    missing: OneOrMany[Text] = ()
    split: str | None = None
    label: Text | None = None
    source: Text | None = Field(default=None, alias="from")


Keep = dict[Text, Range | OneOrMany[Text]]


class CohortSpec(Spec):
    sheet: OneOrMany[str]
    id: Text
    patient: Text | None = None
    per_patient: Literal["mean", "max"] = "mean"
    centre: Text | None = None
    rename: dict[Text, Text] = Field(default_factory=dict)
    keep: Keep = Field(default_factory=dict)
    variables: dict[Text, VariableSpec] = Field(default_factory=dict)
    images: dict[Text, ImageSpec] = Field(default_factory=dict)
