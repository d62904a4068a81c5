"""From a cohort's sheet to the patients who have an outcome."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Self

from signatura.cohort.cohort import NOT_QUOTED, Exclusion
from signatura.outcomes import Outcome


@dataclass(frozen=True)
class Flow:
    patients: int
    events: int
    unlabelled: int
    """Censored before the time of a label that comes from survival."""
    left_out: list[tuple[str, int]]
    """Each reason, in words that name no patient, with its patients."""

    @classmethod
    def of(cls, outcome: Outcome, exclusions: Iterable[Exclusion] = ()) -> Self:
        left_out = [(_shareable(e, len(outcome)), e.patients) for e in exclusions if e.patients]
        counts = len(outcome), int(outcome.event.sum()), int((outcome.weight == 0).sum())
        return cls(*counts, left_out)

    @property
    def start(self) -> int:
        return self.patients + sum(count for _, count in self.left_out)


def _shareable(exclusion: Exclusion, kept: int) -> str:
    """A list of paths, or one with a value for every few patients, may identify them."""
    values = exclusion.wanted
    if len(values) > kept / 5 or any(PureWindowsPath(each).root for each in values):
        return f"{exclusion.column} is not {NOT_QUOTED}"
    return exclusion.reason
