"""The `outcomes` part of a study."""

from typing import Literal

from pydantic import Field, PositiveFloat

from signatura.study.cohort import Keep
from signatura.study.spec import OneOrMany, Spec, Text


class OutcomeSpec(Spec):
    """A `label`; a `time` with an `event`; or dates: `start`, `events` and `last_seen`."""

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
