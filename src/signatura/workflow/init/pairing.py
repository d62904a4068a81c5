"""Tells which status column goes with which column of times."""

import re
from itertools import product

from signatura.cohort.cohort import Cohort
from signatura.cohort.outcomes import DAYS
from signatura.workflow.init import vocabulary as v

_TO_METASTASIS = ("mfs", "dmfs")


def pair_times(
    cohort: Cohort, times: list[str], events: list[str], states: list[str]
) -> dict[str, list[str]]:
    """Maps each column of times to its status column, or to several if its name leaves that open.

    `events` are named like a status. The other `states` count only if a time's name holds theirs.
    """
    whole = [time for time in times if not _ends_before_death(cohort, time, times)]
    pairs = [pair for pair in product(whole, events) if _everyone_has_a_time(cohort, *pair)]
    signs = {pair: _evidence(*pair) for pair in pairs}
    fits = {pair: (*own, _equally_narrow(*pair)) for pair, own in signs.items() if any(own)}
    partners: dict[str, str] = {}
    for time, event in sorted(fits, key=fits.__getitem__, reverse=True):
        if time not in partners and event not in partners.values():
            partners[time] = event
    claims = {event: fits[time, event] for time, event in partners.items()}
    found = {}
    for time in whole:
        best = fits.get((time, partners.get(time, "")))
        equal = [e for e in events if best and fits.get((time, e)) == best >= claims.get(e, ())]
        if not (equal and _share_a_code(time, equal[0])):
            equal += [each for each in states if each not in claims and _is_free_of(time, each)]
        if options := list(dict.fromkeys(equal)):
            found[time] = options
    return found


def endpoint(name: str) -> str:
    """Returns the endpoint that a column's name suggests: "relapse", "os", "event" or ""."""
    said = v.terms(name)
    if v.RELAPSE.search(said):
        return "relapse"
    return "os" if v.DEATH.search(said) else "event" if "event" in said else ""


def unit_of(cohort: Cohort, time: str) -> dict[str, str]:
    """Returns the `unit` key, if the column's name or ADaM's column `AVALU` states one."""
    beside = cohort.matching("AVALU") if v.terms(time) == "aval" else []
    texts = [time, *(cell for name in beside for cell in set(cohort.cells[name]))]
    said = {word for text in texts for word in v.terms(text).split()}
    stated = [unit for unit in DAYS if {unit, unit[:-1]} & said]
    return {"unit": stated[0]} if len(stated) == 1 else {}


def _everyone_has_a_time(cohort: Cohort, time: str, event: str) -> bool:
    """Whether every status has times, unlike a "time to death" that only the dead have."""
    timed = cohort.table[time].notna().groupby(cohort.table[event], observed=True)
    shares = timed.mean()[timed.size() >= min(5, timed.size().nlargest(2).min())]
    return bool(shares.min() >= 0.7 * shares.max() > 0)


def _ends_before_death(cohort: Cohort, time: str, times: list[str]) -> bool:
    """Whether some deaths come after this time, as with TCGA's `days_to_last_follow_up`."""
    if endpoint(time) or not (unit := unit_of(cohort, time)):
        return False
    deaths = [name for name in times if endpoint(name) == "os" and unit_of(cohort, name) == unit]
    return any((cohort.table[name] > cohort.table[time] + 1).any() for name in deaths)


def _equally_narrow(time: str, event: str) -> bool:
    """Where the signs are equal, `OS` takes `Death`, and `DSS` takes `Cancer death`."""
    narrowed = v.is_narrowed(time) or v.endpoint_code(time) in ("dss", "css")
    return narrowed == v.is_narrowed(event)


def _share_a_code(time: str, event: str) -> bool:
    return v.endpoint_code(time) == v.endpoint_code(event) != ""


def _names_metastasis(name: str) -> bool:
    return bool(v.METASTASIS.search(v.terms(name)))


def _is_free_of(time: str, state: str) -> bool:
    """Whether a column may be the event, as `Metastasis` may be. It may also describe the start."""
    if v.endpoint_code(time) in _TO_METASTASIS:
        return _names_metastasis(state)
    free_of = re.search(r"(\w+) free surv", v.terms(time))
    return bool(free_of and not v.endpoint_code(time) and free_of[1] in v.qualifiers(state))


def _evidence(time: str, event: str) -> tuple[int, ...]:
    """Returns the signs that the two names belong to one outcome, the strongest first."""
    own, theirs = v.qualifiers(time), v.qualifiers(event)
    ends, its_end = endpoint(time), endpoint(event)
    codes = [v.endpoint_code(name) for name in (time, event)]
    if (all(codes) and codes[0] != codes[1]) or {ends, its_end} == {"os", "relapse"}:
        return ()
    if codes[0] in _TO_METASTASIS and its_end == "relapse" and not _names_metastasis(event):
        return ()
    sure_time, sure_event = v.names_an_outcome(time), v.names_an_outcome(event)
    any_time, any_event = sure_time and not ends, sure_event and its_end in ("", "event")
    numbers = [re.findall(r"\d+$|(?<=[sS])\d+\b", name) for name in (time, event)]
    # `time1` goes with `status1`, and `OS5` is no event of `OS`.
    if numbers[0] != numbers[1] and numbers[1] and (numbers[0] or _share_a_code(time, event)):
        return ()
    return (
        bool(own) and own == theirs,
        _share_a_code(time, event),
        len(own & theirs) if sure_time or sure_event else 0,
        ends == its_end == "relapse" and any(word in v.terms(time) for word in theirs),
        bool(ends) and ends == its_end,
        # `rtime` is the time of `recur`, and `dtime` that of `death`.
        sure_event and len(own) == 1 and any(word.startswith(min(own)) for word in theirs),
        any_time and any_event and not theirs,
        any_time and its_end == "os",  # The last visit ends overall survival.
        (any_time and sure_event) or (sure_time and any_event),
        any_time and bool(v.STATUS.search(v.terms(event))) and len(theirs) <= 1,
        sure_event and not theirs and 0 < len("".join(own)) <= 2,  # `stime` with `status`
        ends == its_end == "os" and "cause" not in own ^ theirs,  # Death of any cause
    )
