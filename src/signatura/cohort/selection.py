"""Leaves rows out, and records whom and why."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from signatura.arrays import Bools, Ints
from signatura.cohort.cohort import NOT_QUOTED, Exclusion
from signatura.cohort.parsed import ParsedColumn
from signatura.cohort.rare import A_RARE_VALUE
from signatura.cohort.variables import Variables, within
from signatura.problems import InputError, listing
from signatura.study.cohort import AllBut, Keep, Range, Rule


@dataclass
class KeptRows:
    """The rows of the sheet that are still kept, and the exclusions so far."""

    variables: Variables
    patients: Sequence[str]
    rows: Ints
    spec_reused: bool
    """Whether the study was written for another sheet, so that a value it names may be absent."""
    exclusions: list[Exclusion] = field(default_factory=list)

    def leave_out(
        self, out: Bools, reason: str, column: str = "", wanted: tuple[str, ...] = ()
    ) -> tuple[str, ...]:
        """Drops the sheet's rows where `out` is true, and returns their IDs."""
        lost, self.rows = self.rows[out[self.rows]], self.rows[~out[self.rows]]
        ids = tuple(self.variables.ids[row] for row in lost)
        if ids:
            gone = {self.patients[row] for row in lost} - {self.patients[row] for row in self.rows}
            self.exclusions.append(Exclusion(reason, ids, len(gone), column, wanted))
        return ids

    def keep(self, keep: Keep, id_columns: Sequence[str], outcome: str | None = None) -> None:
        """Applies each rule in turn. No reason quotes a value of the `id_columns`."""
        owner = ("outcomes", outcome) if outcome else ("cohort",)
        heading = f"outcomes.{outcome}.keep" if outcome else "keep"
        for name, rule in keep.items():
            with self.variables.findings.collecting(heading, place=(*owner, "keep", name)):
                self._apply(self.variables.find(name), rule, id_columns)

    def keep_eligible(self, keep: Keep) -> dict[str, str]:
        """Drops the rows that fail a locked model's `keep`, except where a patient has no other.

        It returns those patients, each with the reason. A rule is skipped if the sheet lacks its
        column.
        """
        failing: dict[str, str] = {}
        patients = np.array(self.patients)
        for given in filter(self.variables.has, keep):
            name, rule = self.variables.find(given), keep[given]
            kept, missing = self._meets(name, rule)
            reason = f"{name} is not {self._wanted(name, rule)}"
            passing = np.isin(patients, patients[self.rows][kept[self.rows]])
            self.leave_out(~kept & passing, reason)
            failed = self.rows[~(kept | missing)[self.rows]]
            failing |= dict.fromkeys(patients[failed].tolist(), reason)
        return failing

    def _apply(self, name: str, rule: Rule, id_columns: Sequence[str]) -> None:
        self.variables.require(name, self.rows, self._parsed(name, rule))
        if isinstance(rule, tuple):
            self.variables.require_values(name, rule, all_occur=not self.spec_reused)
        elif isinstance(rule, AllBut) and not self.spec_reused:
            self.variables.require_values(name, rule.values, all_occur=True)
        kept, missing = self._meets(name, rule)
        if not kept[self.rows].any():
            raise InputError(f"no row is left once {name} must be {_words(rule)}. Loosen the rule.")
        wanted = NOT_QUOTED if name in id_columns else self._wanted(name, rule)
        self.leave_out(~kept & missing, f"{name} is missing")
        self.leave_out(
            ~kept, f"{name} is not {wanted}", name, rule if isinstance(rule, tuple) else ()
        )

    def quoted(self, name: str, values: Sequence[str]) -> tuple[str, ...]:
        """Returns these values of a column as the report may print them."""
        return self.variables.holders(name, self.patients).quoted(values)

    def _wanted(self, name: str, rule: Rule) -> str:
        rare = isinstance(rule, tuple) and A_RARE_VALUE in self.quoted(name, rule)
        return NOT_QUOTED if rare else _words(rule)

    def _parsed(self, name: str, rule: Rule) -> ParsedColumn:
        return (
            self.variables.numbers(name) if isinstance(rule, Range) else self.variables.read(name)
        )

    def _meets(self, name: str, rule: Rule) -> tuple[Bools, Bools]:
        """Returns which of the sheet's rows meet the rule, and which have no value."""
        parsed = self._parsed(name, rule)
        if isinstance(rule, Range):
            return within(np.asarray(parsed.values), rule), parsed.missing
        if isinstance(rule, AllBut):
            return ~self.variables.holding(name, rule.values), parsed.missing
        return self.variables.holding(name, rule), parsed.missing


def _words(rule: Rule) -> str:
    if isinstance(rule, Range):
        return rule.words
    if isinstance(rule, AllBut):
        return NOT_QUOTED  # A value that only a few hold may name them.
    return " or ".join(rule) if len(rule) < 4 else f"one of {listing(rule)}"
