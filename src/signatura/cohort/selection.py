"""Leaves rows out, and keeps count of whom and why."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from signatura.arrays import Bools, Ints
from signatura.cohort.cohort import Exclusion
from signatura.cohort.variables import Variables, within
from signatura.problems import InputError, listing
from signatura.study.cohort import Keep, Range


@dataclass
class Selection:
    variables: Variables
    patients: Sequence[str]
    rows: Ints
    partial: bool
    """The study was written for another sheet, so not every value that it names need occur."""
    exclusions: list[Exclusion] = field(default_factory=list)

    def leave_out(self, out: Bools, reason: str) -> tuple[str, ...]:
        """Drop the rows where `out`, which covers all of the sheet's rows. Returns their IDs."""
        lost, self.rows = self.rows[out[self.rows]], self.rows[~out[self.rows]]
        ids = tuple(self.variables.ids[row] for row in lost)
        if ids:
            gone = {self.patients[row] for row in lost} - {self.patients[row] for row in self.rows}
            self.exclusions.append(Exclusion(reason, ids, len(gone)))
        return ids

    def keep(self, keep: Keep, place: str, private: Sequence[str]) -> None:
        """Apply each rule in turn. Values of the `private` columns stay out of the reasons."""
        for name, rule in keep.items():
            with self.variables.findings.collecting(place):
                self._apply(self.variables.find(name), rule, private)

    def prefer(self, keep: Keep) -> dict[str, str]:
        """Drop the rows that fail a rule, but no patient's last. Returns those patients, and why.

        A rule is skipped where the sheet lacks its column.
        """
        variables = self.variables
        failing: dict[str, str] = {}
        for given, rule in keep.items():
            if not variables.has(given):
                continue
            name = variables.find(given)
            if isinstance(rule, Range):
                kept, wanted = within(np.asarray(variables.numbers(name).values), rule), rule.words
            else:
                kept = np.any([variables.holding(name, value) for value in rule], axis=0)
                wanted = " or ".join(rule)
            owners, reason = np.array(self.patients), f"{name} is not {wanted}"
            passing = np.isin(owners, owners[self.rows][kept[self.rows]])
            self.leave_out(~kept & passing, reason)
            known = ~np.asarray(pd.isna(variables.read(name).values))
            failing |= dict.fromkeys(owners[self.rows][(~kept & known)[self.rows]].tolist(), reason)
        return failing

    def _apply(self, name: str, rule: Range | tuple[str, ...], private: Sequence[str]) -> None:
        variables = self.variables
        if isinstance(rule, Range):
            reading = variables.require(name, self.rows, variables.numbers(name))
            kept, wanted = within(np.asarray(reading.values), rule), rule.words
        else:
            reading = variables.require(name, self.rows)
            kept = variables.holding_any(name, rule, all_occur=not self.partial)
            wanted = " or ".join(rule) if len(rule) < 4 else f"one of {listing(rule)}"
        if not kept[self.rows].any():
            raise InputError(f"no row is left once {name} must be {wanted}. Loosen the rule.")
        if name in private:
            wanted = "among those that the study keeps"
        self.leave_out(~kept & np.asarray(pd.isna(reading.values)), f"{name} is missing")
        self.leave_out(~kept, f"{name} is not {wanted}")
