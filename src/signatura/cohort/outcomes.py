"""Reads an outcome from a status, from a duration and a status, or from dates."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Literal

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.cohort.cohort import CohortOutcome
from signatura.cohort.endings import Endings, first_of
from signatura.cohort.outliers import wild_values
from signatura.cohort.parsed import REMEDY, ParsedColumn
from signatura.cohort.placeholders import future_dates, placeholder_dates
from signatura.cohort.selection import KeptRows
from signatura.outcomes import outcome_type
from signatura.outcomes.base import OutcomeColumns
from signatura.problems import InputError, Place, listing
from signatura.prose import count
from signatura.stats.ties import merge_near_ties
from signatura.study.outcomes import DAYS as DAYS
from signatura.study.outcomes import CompetingColumn, OutcomeSpec
from signatura.text import UNKNOWN, is_missing, meaning, normalise

LONGEST_LIFE = 120 * DAYS["years"]
MOSTLY_ZERO = "is nearly everyone's follow-up, as when formulas were never calculated"
# Under `missing` they would be left out, and often these are all who had no event.
MEND_LAST_SEEN = "Enter the day on which each of these patients was last seen"
OFFER_CLASSES = "To predict each value as a class, list them all under `classes` instead."


def read_outcome(
    name: str, spec: OutcomeSpec, cohort: KeptRows, id_columns: Sequence[str]
) -> CohortOutcome | None:
    """Returns None where something is wrong with the outcome, and adds that to the findings."""
    reader = _OutcomeReader(("outcomes", name), spec, cohort)
    findings = cohort.variables.findings
    reader.chosen.keep(spec.keep, id_columns, name)
    for column in spec.columns:
        with findings.collecting(place=reader.place):
            cohort.variables.find(column)
    if all(map(cohort.variables.has, spec.columns)):
        with findings.collecting(place=reader.place):
            return reader.read()
    return None


class _OutcomeReader:
    def __init__(self, place: Place, spec: OutcomeSpec, cohort: KeptRows) -> None:
        self.place, self.spec, self.cohort = place, spec, cohort
        self.variables, self.type = cohort.variables, outcome_type(spec)
        self.chosen = KeptRows(cohort.variables, cohort.patients, cohort.rows, cohort.spec_reused)
        self.has_errors = False
        self.parts: dict[str, Endings] = {}

    def _endings(self) -> Endings:
        """Returns what every row of the sheet records, and leaves out the rows with no status."""
        spec, find = self.spec, self.variables.find
        time, event = None, np.zeros(0, dtype=bool)
        competing = np.zeros(len(self.cohort.patients), dtype=bool)
        statuses: Sequence[str] = ()
        if spec.time:
            time = self._duration(find(spec.time))
        elif spec.start and spec.last_seen:
            dates = find(spec.start), find(spec.last_seen)
            time, event, competing, statuses = self._from_dates(*dates)
        elif spec.first_of:
            first = self._first_of()
            time, event, competing = first.time, first.event, first.competing
            statuses = list(first.statuses)
        if spec.status:
            event, competing, statuses = self._status(find(spec.status))
        endings = Endings(time, event, competing, np.array(statuses, dtype=object))
        if isinstance(spec.competing, CompetingColumn):
            return self._with_competing_column(endings, spec.competing)
        return endings

    def _first_of(self) -> Endings:
        """Reads each part, and returns the first of their events in this outcome's unit."""
        converted = {}
        for name, spec in self.spec.parts.items():
            reader = _OutcomeReader(self.place, spec, self.cohort)
            reader.chosen = self.chosen
            self.parts[name] = part = reader._endings()
            self.has_errors |= reader.has_errors
            theirs, ours = spec.time_unit, self.spec.time_unit
            assert part.time is not None
            converted[name] = part.time * (DAYS[theirs] / DAYS[ours] if theirs and ours else 1)
        # Converted times of one day must stay tied.
        times = merge_near_ties(np.array(list(converted.values())))
        parts = {k: replace(p, time=t) for (k, p), t in zip(self.parts.items(), times, strict=True)}
        first = first_of(parts, self.spec.competing_parts)
        assert first.time is not None
        for (name, part), time in zip(parts.items(), times, strict=True):
            self._check_part(name, part, first, self._among_chosen(time) < first.time)
        return first

    def _check_part(self, name: str, part: Endings, first: Endings, ends_early: Bools) -> None:
        """Refuses a competing event that would be lost, and warns of a gap before an event."""
        ended = first.event | first.competing
        if self.spec.competing is None and (part.competing & ~ended)[self.chosen.rows].any():
            raise InputError(
                f"'{name}' has a competing event, which this outcome would censor. Make that event "
                "a part and name it under `competing`, or write `competing: []`."
            )
        if gaps := set(compress(self.cohort.patients, ended & ends_early)):
            self.variables.findings.warn(
                f"follow-up for '{name}' ends before the event of another part in "
                f"{count(len(gaps), 'patient')}. That event counts at its own time, as if there "
                f"was no event of '{name}' in between.",
                place=self.place,
            )

    def read(self) -> CohortOutcome | None:
        spec, find, recorded = self.spec, self.variables.find, self._endings()
        if self.has_errors:
            return None
        if recorded.time is not None:
            landmarks = [0, *spec.risk_times, spec.censor_at or 0]
            time = merge_near_ties(self._among_chosen(recorded.time), landmarks)
            recorded = replace(recorded, time=time)
            self._leave_out(np.isnan(time), "follow-up time is missing")
            self._leave_out(time < 0, "follow-up time is negative")
        rows = self.chosen.rows
        times = [] if recorded.time is None else [recorded.time]
        self._require_agreement(recorded.event, recorded.competing, *times)
        counted = recorded[rows].censored_at(spec.censor_at)
        event = counted.event
        sizes = Counter(self.cohort.patients[row] for row in rows)
        if not event.any() or (counted.time is None and event.all() and not spec.classes):
            raise InputError(
                f"{'every' if event.any() else 'no'} patient of {len(sizes)} has the event, so "
                f"there is nothing to predict. Look at {self._columns}, `positive` and `keep`."
            )
        weight = np.array([1 / sizes[self.cohort.patients[row]] for row in rows])
        columns = OutcomeColumns(event, weight, counted.time, self._holding, counted.competing)
        values = self.type.read(spec, columns)
        return CohortOutcome(
            rows=np.flatnonzero(np.isin(self.cohort.rows, rows)),
            values=values,
            status_texts=tuple(counted.statuses),
            exclusions=tuple(self.chosen.exclusions),
            columns=self.variables.relatives(map(find, spec.columns)),
            definition=spec.shareable(lambda name, texts: self.chosen.quoted(find(name), texts)),
            recorded=recorded[rows],
            parts={name: part[rows] for name, part in self.parts.items()},
        )

    def _leave_out(self, out: Bools, reason: str) -> None:
        if ids := self.chosen.leave_out(out, reason):
            self.variables.findings.warn(
                f"{reason} for {listing(dict.fromkeys(ids))}. They are left out of this outcome.",
                place=self.place,
            )

    def _among_chosen(self, values: Floats) -> Floats:
        """Returns the values with NaN in the excluded rows, so that no check uses those."""
        return np.where(np.isin(np.arange(len(values)), self.chosen.rows), values, np.nan)

    def _values(self, name: str, as_type: Literal["number", "date"]) -> Floats:
        """Returns a column's numbers, or its dates in days."""
        parsed = self._require(name, self.variables.read(name, as_type))
        values = np.asarray(parsed.values)
        if as_type == "date":
            values = (values - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        return self._among_chosen(values)

    def _require(self, name: str, parsed: ParsedColumn) -> ParsedColumn:
        self.variables.require(name, self.chosen.rows, parsed)
        cells = self.variables.recoded(name)
        self.has_errors |= any(cells[row] in parsed.odd for row in self.chosen.rows)
        return parsed

    def _check_values(
        self, name: str, values: Floats, stop: Mapping[float, str], warn: Mapping[float, str]
    ) -> None:
        """Refuses the values in `stop` and warns of those in `warn`, unless there is a `range`."""
        if self.variables.spec(name).range:
            return
        cells = list(zip(self.variables.recoded(name), values, strict=True))
        mend = MEND_LAST_SEEN if normalise(name) == normalise(self.spec.last_seen or "") else REMEDY
        odd, doubtful = (
            {
                cell: f"this {reasons[value]}. {mend}. If it is true, accept it with a `range`."
                for cell, value in cells
                if value in reasons
            }
            for reasons in (stop, {k: why for k, why in warn.items() if k not in stop})
        )
        self._require(name, replace(self.variables.read(name), odd=odd, doubtful=doubtful))

    def _duration(self, name: str) -> Floats:
        time, theirs, ours = self._values(name, "number"), self.spec.column_unit, self.spec.unit
        long = wild_values(time) & (time > np.median([0, *time[time > 0]]))
        reasons = dict.fromkeys(time[long], "is far longer than all others")
        if (time == 0).sum() > max(1, 4 * (time > 0).sum()):
            reasons[0] = MOSTLY_ZERO
        self._check_values(name, time, reasons, {})
        if not (theirs and ours):
            return time
        if (time[~long] * DAYS[theirs] > LONGEST_LIFE).any():
            too_long = (
                f"has a median of {np.nanmedian(time):,.0f} and runs to {np.nanmax(time):,.0f} "
                f"{theirs}, which is longer than a life. Is it in another unit? Give the `unit` "
                "that this cohort's column has."
            )
            raise InputError(self.variables.problem(name, too_long))
        return time * (DAYS[theirs] / DAYS[ours])

    def _from_dates(self, start: str, last_seen: str) -> tuple[Floats, Bools, Bools, list[str]]:
        """Returns time, event, competing event and status.

        The first event or the last visit ends follow-up. On one day, the event itself comes first.
        """
        names = list(map(self.variables.find, (*self.spec.events, *self.spec.competing_dates)))
        days = {name: self._values(name, "date") for name in (start, last_seen, *names)}
        once = np.unique(np.array(self.cohort.patients)[self.chosen.rows], return_index=True)[1]
        of_patients = {name: each[self.chosen.rows[once]] for name, each in days.items()}
        future = future_dates(of_patients)
        for name, reasons in placeholder_dates(of_patients, names).items():
            self._check_values(name, days[name], reasons, future)
        first, ended_by = np.full_like(days[start], np.inf), np.zeros(len(days[start]), dtype=int)
        for number, name in enumerate(names, 1):
            ended_by[days[name] < first] = number
            first = np.fmin(first, days[name])
        event, statuses = ended_by > 0, ["no date", *(f"a date in {name}" for name in names)]
        competing = ended_by > len(self.spec.events)
        for number, name in enumerate(names, 1):
            # The date of a death does not tell whether a relapse came before it.
            settled = event if number > len(self.spec.events) else event & ~competing
            self._leave_out(self._undated(name) & ~settled, f"{name} is unknown")
        dated = np.isfinite([days[name] for name in names[: len(self.spec.events)]]).any(axis=0)
        rows = self.chosen.rows[(dated & competing)[self.chosen.rows]]
        if late := [self.cohort.patients[row] for row in rows]:
            self.variables.findings.warn(
                f"the event is dated after the competing event for {listing(dict.fromkeys(late))}, "
                "so only the competing event counts. If that is a death, correct the dates.",
                place=self.place,
            )
        ended = np.where(event, first, days[last_seen])
        time = (ended - days[start]) / DAYS[self.spec.unit or "days"]
        return time, event & ~competing, competing, [statuses[number] for number in ended_by]

    def _undated(self, name: str) -> Bools:
        """Returns the rows that say `unknown`, if blank cells are what means no event there."""
        cells = self.variables.recoded(name)
        unknown = np.array([bool(UNKNOWN.fullmatch(normalise(cell))) for cell in cells])
        blank = np.array([is_missing(cell) for cell in cells]) & ~unknown
        return unknown if blank.any() else blank

    def _status(self, name: str) -> tuple[Bools, Bools, list[str]]:
        """Returns event, competing event and status."""
        variables, rivals = self.variables, self.spec.competing_values
        competing = variables.holding(name, rivals)
        if rivals:
            variables.require_values(name, rivals, all_occur=not self.cohort.spec_reused)
        event, missing = self._events(name, self.type.event_values(self.spec), competing)
        if (event & competing).any():
            both = "has a value that is both the event and `competing`. See `positive`."
            raise InputError(variables.problem(name, both))
        cells, neither = variables.recoded(name), ~event & ~competing
        if rivals:
            self._refuse_blank_for_censored(name, neither, missing)
        self._leave_out(missing & neither, f"{name} is missing")
        others = self._texts(name, neither)
        if others and self.spec.classes:
            unlisted = (
                f"also holds {listing(others)}. Every value must be one of "
                "`classes`: list it, merge it into a class with `map` under `variables`, or leave "
                "its patients out with `keep`."
            )
            raise InputError(variables.problem(name, unlisted))
        if len(others) > 1 and self.spec.competing != ():
            variables.findings.warn(
                f"in '{name}', each of {listing(others)} counts as "
                "no event. If that is wrong, change `positive` or `keep`."
                + (f" {OFFER_CLASSES}" if self.spec.label else ""),
                place=self.place,
            )
        texts = {meaning(cells[row]): cells[row] for row in self.chosen.rows}
        return event, competing, [texts.get(meaning(cell), cell) for cell in cells]

    def _with_competing_column(self, endings: Endings, spec: CompetingColumn) -> Endings:
        """Adds the competing events of the rows that did not have the event first."""
        name, event = self.variables.find(spec.column), endings.event
        held, missing = self._events(name, spec.positive, event)
        competing, neither = held & ~event, ~held & ~event
        self._refuse_blank_for_censored(name, neither, missing)
        self._leave_out(missing & neither, f"{name} is missing")
        if len(others := self._texts(name, neither)) > 1:
            self.variables.findings.warn(
                f"in '{name}', each of {listing(others)} counts as no competing event. If that is "
                "wrong, change `positive` under `competing`.",
                place=self.place,
            )
        cells = np.array(self.variables.recoded(name), dtype=object)
        statuses = np.where(competing, f"{name} is " + cells, endings.statuses)
        return replace(endings, competing=competing, statuses=statuses, competing_statuses=cells)

    def _refuse_blank_for_censored(self, name: str, neither: Bools, missing: Bools) -> None:
        """Leaving out everyone who has `neither` event would make every incidence too high."""
        blank = missing[self.chosen.rows][neither[self.chosen.rows]]
        if blank.size and blank.all():
            unclear = (
                f"is missing in {count(blank.size, 'row')}, and nobody else is censored. If that "
                "means no event, fill in those cells. If it is unknown, leave them out with `keep`."
            )
            raise InputError(self.variables.problem(name, unclear))

    def _texts(self, name: str, rows: Bools) -> list[str]:
        """Returns the values that a column has in these of the chosen rows, spelt one way."""
        cells = self.variables.recoded(name)
        return sorted({meaning(cells[r]): cells[r] for r in self.chosen.rows if rows[r]}.values())

    def _events(self, name: str, positive: Sequence[str], settled: Bools) -> tuple[Bools, Bools]:
        """Returns the rows in which a status is `positive`, and those in which it is missing.

        Without `positive` it must be yes or no, in all but the `settled` rows.
        """
        variables = self.variables
        missing = self._require(name, variables.read(name)).missing
        texts = self._texts(name, ~missing & ~settled)
        if positive:
            variables.require_values(name, positive, all_occur=not self.cohort.spec_reused)
        elif not set(map(meaning, texts)) <= {"0", "1"}:
            unclear = f"holds {listing(texts)}. Say with `positive` which of them is the event."
            if self.spec.label and len(texts) > 2:
                unclear += f" {OFFER_CLASSES}"
            raise InputError(variables.problem(name, unclear))
        return variables.holding(name, positive or ["1"]), missing

    def _holding(self, column: str, values: Sequence[str]) -> Bools:
        held = self.variables.holding(self.variables.find(column), values)
        self._require_agreement(held)
        return held[self.chosen.rows]

    def _require_agreement(self, *columns: Bools | Floats) -> None:
        seen: dict[str, set[object]] = {}
        for row in self.chosen.rows:
            seen.setdefault(self.cohort.patients[row], set()).add(tuple(c[row] for c in columns))
        if differing := [patient for patient, own in seen.items() if len(own) > 1]:
            raise InputError(
                f"the rows of patient {listing(differing)} disagree in {self._columns}. A patient "
                "has one outcome: correct the rows, or `keep` those that count."
            )

    @property
    def _columns(self) -> str:
        return listing(f"'{column}'" for column in self.spec.columns)
