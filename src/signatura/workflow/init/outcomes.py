"""Proposes outcomes. What the sheet does not state, such as the event's value, is asked."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from signatura.cohort.cohort import Cohort
from signatura.cohort.names import names_censoring, words
from signatura.cohort.outcomes import DAYS, OFFER_CLASSES
from signatura.problems import listing
from signatura.study.undecided import MARK, is_undecided
from signatura.text import is_missing, meaning, normalise
from signatura.workflow.init import vocabulary as v
from signatura.workflow.init.leaks import is_duration, may_be_time_to
from signatura.workflow.init.naming import name_of_column, name_of_endpoint, unused
from signatura.workflow.init.pairing import endpoint, pair_times, unit_of

ASK_POSITIVE = f"{MARK}which values are the event?"
GOOD_NEWS = re.compile(
    r"alive|living|benign|(survival|^surv\w*|überleb\w*|生存)$|years? survival|remission|respon"
    r"|ansprechen|良|缓解|疗效|" + v.COMPLETE_RESPONSE.pattern
)


def propose_outcomes(cohort: Cohort, recipe: Mapping[str, Any], any_kind: bool) -> dict[str, Any]:
    """Proposes outcomes of the same kinds as those of the `recipe`."""
    timed = next((each for each in recipe.values() if "time" in each), None)
    labels = [normalise(each["label"]) for each in recipe.values() if "label" in each]
    states = [name for name in cohort.columns if v.has_few_states(name, cohort.table[name])]
    found: dict[str, Any] = {}
    if timed:
        times = [name for name in cohort.columns if name not in states and _may_time(cohort, name)]
        awaited = {v.terms(time).partition(" to ")[2] for time in times} - {""}
        events = [
            name
            for name in filter(v.may_end_follow_up, states)
            if v.is_status(name, cohort.table[name]) or v.terms(name) in awaited
        ]
        found = _durations(cohort, times, events, states) or _from_dates(cohort, events)
        found = found or _by_short_names(cohort, states)
        if not found and (not any_kind or any(map(v.names_an_outcome, times))):
            found["survival"] = {
                "time": f"{MARK}which column holds the time to the event or the last visit?"
                + (f" One column must have it for everyone: {listing(times)}." if times else ""),
                "event": f"{MARK}which column says whether the event occurred?"
                + _perhaps(events or states),
                "positive": ASK_POSITIVE,
            }
    for name, outcome in list(found.items()):
        unit = outcome.setdefault("unit", f"{MARK}are the times in days, weeks, months or years?")
        outcome["horizons"] = _in_unit(timed["horizons"] if timed else [], unit)
        if by := next((each["by"] for each in recipe.values() if "by" in each), None):
            [time] = _in_unit([by], unit)
            found[f"{name}_{by // 12}y"] = {"from": name, "by": time}
    keys = ("time", "event")
    paired = any(not is_undecided(each.get(key)) for each in found.values() for key in keys)
    for name in _binary_outcome_columns(cohort, states, labels, timed=paired) if labels else ():
        key = unused(found, name_of_column(name), name)
        found[key] = {"label": name, **positive_of(cohort, name, is_label=True)}
    question = f"{MARK}which column is to be predicted?{_perhaps(states)}"
    return found or {"outcome": {"label": question}}


def propose_keep(
    cohort: Cohort, outcomes: Mapping[str, Any], patient: str | None
) -> dict[str, str]:
    """Asks for the rows to keep where a patient has one for each endpoint, or for each visit."""
    times = [each["time"] for each in outcomes.values() if each.get("time") in cohort.columns]
    if not (patient and times):
        return {}
    cells = cohort.cells
    varying = cells.groupby(patient).nunique().max() > 1
    if not varying[times[0]]:
        visits = [name for name in varying.index[varying] if v.VISIT.fullmatch(v.terms(name))]
        return {
            name: (
                f"{MARK}a patient has several visits, and later ones reveal who survived. Which "
                f"value of '{name}' marks the first?"
            )
            for name in visits[:1]
        }
    kinds = [
        name
        for name in cohort.columns
        if cells[name].nunique() <= 12 and not cells.duplicated([patient, name]).any()
    ]
    return {
        name: f"{MARK}a patient has several rows with different times. Which value marks those "
        f"to keep? '{name}' holds {listing(sorted(set(cells[name])))}."
        for name in sorted(kinds, key=lambda name: cells[name].str.len().max())[:1]
    }


def positive_of(cohort: Cohort, column: str, is_label: bool = False) -> dict[str, str]:
    """Returns a question for the key `positive`, or no key if the column is plainly 0 and 1.

    It is also asked if 1 may be the good outcome, as in `Alive`, or if the name explains its codes.
    """
    values = sorted({cell for cell in cohort.cells[column] if not is_missing(cell)})
    either_way = (
        names_censoring(column) or GOOD_NEWS.search(v.terms(column)) or v.LEGEND.search(column)
    )
    if set(map(meaning, values)) <= {"0", "1"} and not either_way:
        return {}
    question = f"{ASK_POSITIVE} '{column}' holds {listing(values)}."
    if is_label and len(set(map(meaning, values))) > 2:
        question += f" {OFFER_CLASSES}"
    return {"positive": question}


def _binary_outcome_columns(
    cohort: Cohort, states: list[str], recipe: list[str], timed: bool
) -> list[str]:
    """Returns the columns to propose as binary outcomes: responses, or else diagnoses.

    A diagnosis such as `Liver metastasis` is not proposed beside a time to an event. If nothing
    else is found, a status such as `Died` is.
    """
    table = cohort.table
    found = [name for name in cohort.columns if v.is_response(name, table[name])]
    if not (found or timed):
        found = [name for name in cohort.columns if v.is_diagnosis(name, table[name])]
    found += [name for name in states if normalise(name) in recipe and name not in found]
    return found if found or timed else list(filter(v.names_an_outcome, states))


def _perhaps(names: list[str]) -> str:
    return f" Perhaps one of {listing(names, 12)}." if names else ""


def _may_time(cohort: Cohort, name: str) -> bool:
    numbers = cohort.columns[name].kind == "number" and name != cohort.spec.id
    return numbers and v.is_time(name) and not v.is_calendar(name, cohort.table[name])


def _durations(
    cohort: Cohort, times: list[str], events: list[str], states: list[str]
) -> dict[str, Any]:
    partners = pair_times(cohort, times, events, states)
    unpaired = [each for each in events if not any(each in own for own in partners.values())]
    found: dict[str, Any] = {}
    for time in sorted(filter(partners.get, times), key=lambda name: not endpoint(name)):
        event, *rivals = options = partners[time]
        names = {name_of_endpoint(time, each) for each in options}
        name = names.pop() if len(names) == 1 else "survival"
        name = name or (name_of_column(event) if len(partners) > 1 else "survival")
        outcome: dict[str, Any] = {"time": time, "event": event, **positive_of(cohort, event)}
        if rivals or event not in events:
            outcome = {"time": time, **_ask_event(cohort, f"at the end of '{time}'", options)}
        if endpoint(event) == "relapse" and _is_whole_follow_up(time):
            outcome["time"] = (
                f"{MARK}which column holds the time to '{event}', or else to the last visit? "
                f"'{time}' does only if it ends at the event. If none does, remove this outcome."
            )
        if not rivals and (relapse := _relapse_before_death(cohort, time, event, unpaired)):
            name = "relapse"
            outcome = {"time": time, "event": relapse, "competing": {"column": event}}
        found[unused(found, name, name_of_column(time), time)] = outcome | unit_of(cohort, time)
    return found


def _ask_event(cohort: Cohort, when: str, options: list[str]) -> dict[str, str]:
    question = f"{MARK}which column says whether the event occurred {when}?{_perhaps(options)}"
    plain = not any(positive_of(cohort, name) for name in options)
    return {"event": question} | ({} if plain else {"positive": ASK_POSITIVE})


def _relapse_before_death(cohort: Cohort, time: str, death: str, others: list[str]) -> str | None:
    """Returns a status of relapse that no dead patient has, beside a time that names neither.

    That time then ends at whichever came first, and is no overall survival.
    """
    if endpoint(death) != "os" or endpoint(time) or positive_of(cohort, death):
        return None
    died = cohort.table[death] == 1
    for name in others:
        if endpoint(name) == "relapse" and not positive_of(cohort, name):
            relapsed = cohort.table[name] == 1
            # Were the two unrelated, several patients would have both.
            if not (died & relapsed).any() and relapsed.sum() * died.mean() >= 3:
                return name
    return None


def _is_whole_follow_up(time: str) -> bool:
    return bool(re.search("follow|last|随访", v.terms(time))) and not endpoint(time)


def _by_short_names(cohort: Cohort, states: list[str]) -> dict[str, Any]:
    """Finds survival outcomes with short names: `t2` with `d2`, or `edrel` with `rel`."""
    table = cohort.table
    times = [name for name in cohort.columns if name != cohort.spec.id and is_duration(table[name])]

    def is_time_to(time: str, event: str) -> bool:
        named = event.lower() in time.lower() and v.names_an_outcome(event)
        return named and may_be_time_to(table[event], table[time])

    return {
        event.lower(): {"time": time, "event": event, **positive_of(cohort, event)}
        for time, event in product(times, states)
        if v.are_time_and_flag(time, event) or is_time_to(time, event)
    }


def _from_dates(cohort: Cohort, events: list[str]) -> dict[str, Any]:
    """Proposes outcomes from the dates of events, or else from the last visit and vital status."""
    dates = [name for name, each in cohort.columns.items() if each.kind == "date"]
    last = [name for name in dates if re.search("last|follow|letzt|随访", words(name))]
    deaths = [name for name in dates if name not in last and endpoint(name) == "os"]
    relapses = [name for name in dates if name not in last and endpoint(name) == "relapse"]
    others = [name for name in dates if name not in (*last, *deaths, *relapses)]
    start = f"{MARK}at which date does follow-up start? There are {listing(others)}."
    dated = {"os": deaths, "pfs": relapses and relapses + deaths}
    ends: dict[str, dict[str, Any]] = {name: {"events": own} for name, own in dated.items() if own}
    vital = [e for e in events if endpoint(e) == "os" or v.holds(v.VITAL_TEXT, cohort.table[e])]
    if vital and not deaths:
        event, *rivals = [each for each in vital if not v.is_narrowed(each)] or vital
        sure = {"event": event, **positive_of(cohort, event)}
        name = name_of_column(event) if v.is_narrowed(event) else "os"
        ends[name] = _ask_event(cohort, "by the last visit", vital) if rivals else sure
    return {
        name: {"start": start, **end, "last_seen": last[0], "unit": "months"}
        for name, end in ends.items()
        if last and others
    }


def _in_unit(months: list[int], unit: str) -> list[Any]:
    if unit not in DAYS:
        return [
            f"{MARK}which time, in the outcome's unit? The recipe has {listing(months)} months."
        ]
    return [round(each * DAYS["months"] / DAYS[unit]) for each in months]
