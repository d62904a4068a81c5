"""How development recorded an outcome, so that another cohort's other unit or codes are noticed."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from pydantic import Field

from signatura.arrays import Bools
from signatura.cohort.cohort import CohortOutcome
from signatura.cohort.endings import Endings
from signatura.parts import Part
from signatura.text import meaning


class OutcomeRecording(Part):
    """The length of follow-up and the status codes with which a cohort records an outcome."""

    follow_up: tuple[float, float] | None = None
    """The median and the 90th centile of the follow-up, to two digits."""
    no_event: tuple[int, ...] | None = None
    """The codes from 0 to 9 that meant no event."""
    no_competing: tuple[int, ...] | None = None
    """The same for the competing event's own column, if it has one."""
    parts: dict[str, "OutcomeRecording"] = Field(default_factory=dict)
    """The same for each part of a `first_of`."""

    @classmethod
    def of(cls, outcome: CohortOutcome, rows: Bools | None = None) -> Self:
        rows = np.ones(len(outcome.rows), dtype=bool) if rows is None else rows
        parts = {name: cls._of(each[rows]) for name, each in outcome.parts.items()}
        return cls._of(outcome.recorded[rows]).model_copy(update={"parts": parts})

    @classmethod
    def _of(cls, recorded: Endings) -> Self:
        follow_up = None
        if recorded.time is not None and not np.isnan(recorded.time).all():
            median, high = (float(f"{q:.2g}") for q in np.nanquantile(recorded.time, [0.5, 0.9]))
            follow_up = median, high
        own, censored = recorded.competing_statuses, ~recorded.event & ~recorded.competing
        return cls(
            follow_up=follow_up,
            no_event=_codes(recorded.statuses[~recorded.event]),
            no_competing=None if own is None else _codes(own[censored]),
        )


def _codes(statuses: Iterable[str]) -> tuple[int, ...]:
    meant = set(map(meaning, statuses))
    return tuple(n for n in range(10) if str(n) in meant)
