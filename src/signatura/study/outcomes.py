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

    Dates may take a status column, `event`, in place of `events`.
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
    keep: Keep = Field(default_factory=dict)

    @property
    def columns(self) -> tuple[str, ...]:
        named = (self.label, self.time, self.event, self.start, *self.events, self.last_seen)
        return tuple(name for name in named if name)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        given = {key for form in FORMS for key in form if getattr(self, key)}
        if given not in FORMS:
            raise ValueError(
                "give a `label`; or `time` and `event`; or `start`, `last_seen` and either "
                f"`events` (dates) or `event` (a status). This has {sorted(given) or 'none'}."
            )
        if self.label and (self.unit or self.horizons):
            raise ValueError("a `label` has no `unit` or `horizons`.")
        if self.events and self.positive:
            raise ValueError("`events` are dates, so there is no `positive`.")
        if self.start and self.horizons and not self.unit:
            raise ValueError("say with `unit` whether the horizons are days, months or years.")
        if len(set(self.horizons)) < len(self.horizons):
            raise ValueError("a horizon is given twice.")
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("one column is given for two purposes.")
        return self
