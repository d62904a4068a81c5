"""Proposes each column's role in a study, from its name, its values and the outcomes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import permutations, product
from typing import Any

import pandas as pd

from signatura.cohort.cohort import Cohort
from signatura.cohort.identifying import why_identifying
from signatura.text import natural_order
from signatura.workflow.init import vocabulary as v
from signatura.workflow.init.leaks import LeakFinder, may_be_time_to, spearman
from signatura.workflow.init.sheets import may_identify

MOST_LEVELS = 12
MOST_COMPARED = 10
"""Each column is compared with at most this many columns of times, and of statuses."""
OUTCOMES = "outcomes, or named like one"
IDENTIFYING = "they hold {}, and may identify a patient"
DATES = "dates, and times between them"
TREATMENT = "treatment: add one only if it is known when the model would be used"


@dataclass
class Roles:
    patient: str | None = None
    centre: str | None = None
    predictors: list[str] = field(default_factory=list)
    yardsticks: list[str] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The columns that are not proposed, keyed by the reason."""
    doubts: dict[str, str] = field(default_factory=dict)
    """For each column that may date from after the baseline, why. The user is asked."""


def roles_of(
    cohort: Cohort, outcomes: Mapping[str, Any], of_files: Collection[str], kept_by: Collection[str]
) -> Roles:
    """Proposes the roles. `of_files` are columns that name files, and `kept_by` choose rows."""
    roles = Roles(patient=patient_column(cohort))
    stated = [value for outcome in outcomes.values() for value in outcome.values()]
    stated += [name for outcome in outcomes.values() for name in outcome.get("events", ())]
    leaks = _leak_finder(cohort, stated)
    by_age = _leaks_through_age(cohort, leaks)
    untimed = [each["label"] for each in outcomes.values() if each.get("label") in cohort.columns]
    untimed = [name for name in untimed if v.names_an_outcome(name)]
    for name in (name for name in cohort.columns if name not in (cohort.spec.id, roles.patient)):
        said, values = v.terms(name), cohort.table[name].dropna()
        if name in of_files:
            reason: str | None = "IDs and file names"
        elif name in stated:
            reason = OUTCOMES
        elif name in by_age:
            reason = by_age[name]
        elif name in kept_by:
            reason = "technical"
        elif not roles.centre and _is_centre(cohort, name):
            roles.centre, reason = name, None
        elif v.YARDSTICK.fullmatch(said) and _is_scale(cohort.cells[name][values.index]):
            roles.yardsticks.append(name)
            reason = None
            if values.dtype != float:  # A scale such as BI-RADS, whose 4a and 4b are no numbers.
                ranked = sorted(values.unique(), key=natural_order)
                roles.variables[name] = {"levels": ranked, "ordered": True}
        elif not (reason := _why_unsafe(cohort, name, leaks) or _why_unusable(cohort, name)):
            if separator := _separator(values):
                roles.variables[name] = {"split": separator}
            if doubt := _doubt(cohort, name, leaks, untimed):
                roles.doubts[name] = doubt
            else:
                roles.predictors.append(name)
        if reason:
            roles.left_out.setdefault(reason, []).append(name)
    return roles


def patient_column(cohort: Cohort) -> str | None:
    """The column that tells which rows are of one patient, where some have several."""
    rows = len(cohort.ids)
    for name in cohort.columns:
        if name != cohort.spec.id and v.PATIENT.fullmatch(v.terms(name)):
            values = cohort.table[name].dropna()
            if rows / 10 < values.nunique() < rows == len(values):
                return name
    return cohort.spec.id if len(set(cohort.ids)) < rows else None


def _leak_finder(cohort: Cohort, stated: Collection[object]) -> LeakFinder:
    """Builds a finder for the proposed outcomes, and other columns that are plainly outcomes."""
    table, names = cohort.table.copy(deep=False), cohort.columns
    for name in (name for name, each in names.items() if each.kind == "date"):
        table[name] = table[name].notna() * 1.0  # To have a date of death is to have died.
    plain = [name for name in names if v.names_an_outcome(name) and not v.AGE.search(v.terms(name))]
    known = [name for name in names if name in stated]
    known += [name for name in plain if name not in (*known, cohort.spec.id)]
    states = [name for name in known if v.has_few_states(name, table[name])]
    numbers = [name for name in known if table[name].dtype == float and name not in states]
    numbers = [name for name in numbers if table[name].nunique() > 1]
    times = [name for name in numbers if not v.is_calendar(name, table[name])]
    first = LeakFinder(table, times[:MOST_COMPARED], states[:MOST_COMPARED])
    # A time that only its values give away has an event too, and its flag is tied to that.
    times += [name for name in names if name not in known and first.is_follow_up(table[name])]
    return LeakFinder(table, times[:MOST_COMPARED], states[:MOST_COMPARED])


def _leaks_through_age(cohort: Cohort, leaks: LeakFinder) -> dict[str, str]:
    """Finds dates of birth that are counts of days, and later ages, each with its reason."""
    numbers = cohort.table.select_dtypes(float)
    ages = numbers[[name for name in numbers if v.AGE.search(v.terms(name))][:MOST_COMPARED]]
    found = {}
    for (first, other), time in product(permutations(ages, 2), leaks.times.values()):
        waited = ages[other] - ages[first]
        if waited.min() >= 0 and spearman(waited.to_numpy(), time) > 0.7:
            found[other] = "ages at a later time, which hold the follow-up"
    for age, name in product(ages, numbers.columns[numbers.abs().max() > 3000]):
        if name not in ages and spearman(numbers[name].to_numpy(), ages[age].to_numpy()) < -0.85:
            found[name] = IDENTIFYING.format("dates of birth")
    return found


def _is_centre(cohort: Cohort, name: str) -> bool:
    said = v.terms(name)
    later = v.names_an_outcome(name) or v.sounds_later(name)
    named = v.CENTRE.search(said) and not (later or v.TREATMENT.search(said))
    return bool(named) and 1 < cohort.table[name].nunique() <= MOST_LEVELS


def _is_scale(cells: "pd.Series[str]") -> bool:
    return cells.nunique() > 1 and bool(cells.str.match(r"\d").all())


def _why_unsafe(cohort: Cohort, name: str, leaks: LeakFinder) -> str | None:
    """Returns why the column would reveal the outcome or identify a patient, or None."""
    said, column = v.terms(name), cohort.table[name]
    values = column.dropna()
    varied = values.nunique() > len(values) / 2
    if v.ROW_NUMBER.fullmatch(said) and varied and cohort.cells[name].str.isdecimal().all():
        return "row numbers"
    many = varied or ("id" in said.split() and values.nunique() > MOST_LEVELS)
    if v.ID.search(said) and many and may_identify(cohort.cells[name]):
        return "IDs and file names"
    if what := why_identifying(name, cohort.cells[name][values.index].tolist()):
        return IDENTIFYING.format(what)
    if cohort.columns[name].kind == "date" or v.DATE.search(said) or v.INTERVAL.fullmatch(said):
        return DATES
    if v.is_calendar(name, values):
        return DATES
    if _is_outcome(name, values):
        return OUTCOMES
    if v.TREATMENT.search(said) and not (v.BEFORE.search(said) or v.AGE.search(said)):
        return TREATMENT
    if name in leaks.times or leaks.is_follow_up(column):
        return "times of follow-up, by their values"
    return None


def _is_outcome(name: str, values: "pd.Series[Any]") -> bool:
    said = v.terms(name)
    if v.HISTORY.search(said):
        return False
    named = v.names_an_outcome(name) or v.CONSEQUENCE.search(said)
    texts = v.holds(v.VITAL_TEXT, values) or v.holds(v.RESPONSE_TEXT, values)
    return bool(named or texts or v.is_response(name, values))


def _why_unusable(cohort: Cohort, name: str) -> str | None:
    said, values = v.terms(name), cohort.table[name].dropna()
    levels = values.nunique()
    splits = {"test", "train", "training"} & set(cohort.cells[name].str.lower())
    if splits or any(each.search(said) for each in (v.SPACING, v.TECHNICAL, v.CENTRE)):
        return "technical"
    if levels < 2 or len(values) < len(cohort.ids) / 2:
        return "constant, or mostly missing"
    texts = cohort.columns[name].kind == "category"
    if texts and levels > min(MOST_LEVELS, len(values) / 2) and not _separator(values):
        return "too many different texts"
    return None


def _doubt(cohort: Cohort, name: str, leaks: LeakFinder, untimed: Collection[str]) -> str | None:
    """Returns why the column may date from after the baseline, or None.

    `untimed` are the events whose time was not found, and may be among the columns.
    """
    said, values = v.terms(name), cohort.table[name]
    if outcome := leaks.filled_by(values):
        return f"filled in only for some values of {outcome}"
    if outcome := leaks.nested_in(values):
        return f"one of its values determines {outcome}"
    if outcome := leaks.copy_of(values):
        return f"almost a copy of {outcome}"
    if time := leaks.event_of(values):
        return f"perhaps the event of {time}"
    for event in untimed:
        if may_be_time_to(cohort.table[event], values):
            return f"perhaps the time to {event}"
    own = {word for word in v.qualifiers(name) if len(word) > 1}
    if own and own in map(v.qualifiers, leaks.times):
        return "named like a time of follow-up"
    if v.BEFORE.search(said) or v.HISTORY.search(said):
        return None
    if v.DIAGNOSIS.search(said) or v.is_diagnosis(name, values):
        return "a finding that may have come later"
    if v.sounds_later(name) or v.is_status(name, values):
        return "named like something later"
    return None


def _separator(values: "pd.Series[Any]") -> str | None:
    """Returns the mark that separates several findings in a cell, if the column has one.

    The findings must be few, and most must also occur alone.
    """
    texts = set(map(str, values)) if values.dtype != float else set()
    for separator in "&;|+,":
        parts = {part.strip() for text in texts for part in text.split(separator)}
        alone = parts & texts
        listed = alone != texts and "" not in parts
        if listed and len(parts) <= min(MOST_LEVELS, 2 * len(alone), len(texts)):
            return separator
    return None
