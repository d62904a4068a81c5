"""From a cohort's sheet to the patients who have an outcome."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Self

from signatura.cohort.cohort import Exclusion
from signatura.cohort.text import normalise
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
    def of(
        cls, outcome: Outcome, exclusions: Iterable[Exclusion] = (), *rules: Mapping[str, object]
    ) -> Self:
        """`rules` are the `keep` settings behind the exclusions."""
        telling = [name for keep in rules for name in keep if _tells(keep[name], len(outcome))]
        left_out = [(_worded(e.reason, telling), e.patients) for e in exclusions if e.patients]
        counts = len(outcome), int(outcome.event.sum()), int((outcome.weight == 0).sum())
        return cls(*counts, left_out)

    @property
    def start(self) -> int:
        return self.patients + sum(count for _, count in self.left_out)


def _tells(rule: object, kept: int) -> bool:
    """A list of paths, or one with a value for every few patients, may identify them."""
    values = rule if isinstance(rule, tuple) else ()
    return len(values) > kept / 5 or any(PureWindowsPath(each).root for each in values)


def _worded(reason: str, telling: Iterable[str]) -> str:
    for column in telling:
        if normalise(reason).startswith(normalise(f"{column} is not ")):
            return f"{column} is not among those that the study keeps"
    return reason
