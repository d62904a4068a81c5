"""How development recorded an outcome, so that another cohort's other unit or codes are noticed."""

from itertools import compress
from typing import Self

import numpy as np

from signatura.arrays import Bools
from signatura.cohort.cohort import CohortOutcome
from signatura.cohort.text import meaning
from signatura.parts import Part


class OutcomeRecording(Part):
    """The length of follow-up and the status codes with which a cohort records an outcome."""

    follow_up: tuple[float, float] | None = None
    """The median and the 90th centile of the follow-up, to two digits."""
    no_event: tuple[int, ...] | None = None
    """The codes from 0 to 9 that meant no event."""

    @classmethod
    def of(cls, outcome: CohortOutcome, rows: Bools | None = None) -> Self:
        rows = np.ones(len(outcome.rows), dtype=bool) if rows is None else rows
        survival, follow_up = outcome.values.survival, None
        if survival:
            median, high = (float(f"{q:.2g}") for q in np.quantile(survival.time[rows], [0.5, 0.9]))
            follow_up = median, high
        event = (survival or outcome.values).event
        spared = set(map(meaning, compress(outcome.status_texts, rows & ~event)))
        return cls(follow_up=follow_up, no_event=tuple(n for n in range(10) if str(n) in spared))
