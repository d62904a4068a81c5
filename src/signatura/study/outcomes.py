"""The `outcomes` part of a study."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from signatura.study.cohort import Keep
from signatura.study.spec import OneOrMany, Spec, Text

FORMS = (
    {"label"},
    {"time", "event"},
    {"start", "last_seen", "events"},
    {"start", "last_seen", "event"},
)


class OutcomeSpec(Spec):
    """A `label`; a `time` with an `event`; or dates: `start`, `events` and `last_seen`.

    Dates may take a status column, `event`, in place of `events`. With `by`, a time to an event
    becomes the label "it came by then", and `from` may name another outcome to take the time from.
    """

    label: Text | None = None
    time: Text | None = None
    event: Text | None = None
    start: Text | None = None
    events: OneOrMany[Text] = ()
    last_seen: Text | None = None
    positive: OneOrMany[Text] = ()
    unit: Literal["days", "weeks", "months", "years"] | None = None
    horizons: OneOrMany[PositiveFloat] = ()
    source: Text | None = Field(default=None, alias="from")
    by: PositiveFloat | None = None
    keep: Keep = Field(default_factory=dict)

    @property
    def columns(self) -> tuple[str, ...]:
        named = (self.label, self.time, self.event, self.start, *self.events, self.last_seen)
        return tuple(name for name in named if name)

    def completed_from(self, source: Self) -> Self:
        """With the keys of the outcome that `from` names."""
        if source.label or source.by:
            raise ValueError(f"`from` needs a time to an event, and '{self.source}' is a label.")
        theirs = source.model_dump(exclude_defaults=True, exclude={"horizons"})
        own = self.model_dump(exclude_defaults=True)
        for key in sorted(own.keys() - {"from", "by", "keep"}):
            if own[key] != theirs.get(key):
                raise ValueError(f"`{key}` comes from '{self.source}', so leave it out here.")
        keep = theirs.get("keep", {}) | own.get("keep", {})
        return self.parse(theirs | own | {"keep": keep}, f"outcomes.{self.source}")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        given = {key for form in FORMS for key in form if getattr(self, key)}
        if self.source and not self.by:
            raise ValueError(f"add `by`: the time by which the event of '{self.source}' counts.")
        if self.by and (self.label or self.horizons):
            raise ValueError("`by` makes a label of a time, and takes no `label` or `horizons`.")
        if given not in FORMS and not self.source:
            raise ValueError(
                "give a `label`; or `time` and `event`; or `start`, `last_seen` and either "
                f"`events` (dates) or `event` (a status). This has {sorted(given) or 'none'}."
            )
        if self.label and (self.unit or self.horizons):
            raise ValueError("a `label` has no `unit` or `horizons`.")
        if self.events and self.positive:
            raise ValueError("`events` are dates, so there is no `positive`.")
        if self.start and (self.horizons or self.by) and not self.unit:
            raise ValueError("say with `unit` whether times are in days, months or years.")
        if len(set(self.horizons)) < len(self.horizons):
            raise ValueError("a horizon is given twice.")
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("one column is given for two purposes.")
        return self
