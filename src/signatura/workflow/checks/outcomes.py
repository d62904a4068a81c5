"""Finds outcomes that can be read, but may not mean what the study says."""

import re
from collections.abc import Mapping

import numpy as np

from signatura.cohort.cohort import Cohort
from signatura.cohort.names import DEAD, any_of, names_censoring, words
from signatura.model.recording import OutcomeRecording
from signatura.problems import Findings, InputError, Place, listing
from signatura.study.outcomes import CompetingColumn, ExternalOutcome, OutcomeSpec
from signatura.text import normalise
from signatura.workflow.checks.competing import competing_question

UNIT_WORDS = {
    "days": any_of(r"days?|tage|jours|dias|\w*(天|天数)"),
    "weeks": any_of(r"weeks?|wks|wochen|\w*(周|周数)"),
    "months": any_of(r"months?|mos|mths|monate|mois|meses|\w*(月|月数)"),
    "years": any_of(r"years?|yrs?|jahre|\w*(年|年数)"),
}
# What a header's own legend says of 0, as in `Status (1=alive, 0=dead)` or `(dead: 0, alive: 1)`.
ZERO_MEANS = re.compile(
    r"[^\d(,;/]+[=:] ?0(?![\d.]| ?[=:-])|(?<![\d.])0 ?[=:-]? ?[^\W\d][^\d,;/)]*"
)
HAPPENED = any_of("yes|event")
NEGATED = any_of(r"no[nt]?|without|free|alive|censored|other|[未无非]\w*")
OTHER_UNIT = 3
"""Follow-up that differs by this factor is refused. Weeks and months differ by 4.3."""
FAR_BEYOND_HORIZON = 5


def check_outcomes(cohort: Cohort, specs: Mapping[str, OutcomeSpec], findings: Findings) -> None:
    """Checks the names of each outcome's columns, and lets its type check its values."""
    for name, known in cohort.outcomes.items():
        spec, place = specs[name], ("outcomes", name)
        if spec.source:
            continue  # It shares its columns with the outcome that it is from.
        for part in (spec, *(each for key, each in spec.parts.items() if key not in specs)):
            if not known.values.event_values(part):
                with findings.collecting(place=place):
                    _refuse_censoring_flag(cohort, part.event)
            with findings.collecting(place=place):
                _refuse_flag_as_competing(cohort, part)
            if named := _other_unit_in_header(cohort, part):
                findings.warn(
                    f"'{part.time}' is read in {part.unit}, though its name says {named}. "
                    "`unit` is the unit of the column, and converts nothing.",
                    place=place,
                )
        if question := competing_question(cohort, known, spec):
            findings.warn(question, place=place)
        own, ranged = Findings(), [each for each in spec.columns if cohort.variable(each).range]
        known.values.check(spec, ranged, own)
        findings.adopt(own, *place)


def check_external_outcome(
    cohort: Cohort,
    name: str,
    spec: ExternalOutcome,
    ours: OutcomeSpec,
    then: OutcomeRecording,
    findings: Findings,
) -> None:
    """Refuses codes or a unit that may differ from development's, unless the user states them.

    `ours` is development's definition of the outcome, and `then` how its sheet recorded it.
    """
    now, place = OutcomeRecording.of(cohort.outcomes[name]), ("outcomes", name)
    _compare_recordings(cohort, spec, ours, then, now, findings, place)
    for key, part in spec.parts.items():
        assert isinstance(part, ExternalOutcome)
        before = ours.parts.get(key, ours), then.parts.get(key, then)
        _compare_recordings(cohort, part, *before, now.parts[key], findings, place)


def _compare_recordings(
    cohort: Cohort,
    spec: ExternalOutcome,
    ours: OutcomeSpec,
    then: OutcomeRecording,
    now: OutcomeRecording,
    findings: Findings,
    place: Place,
) -> None:
    if spec.status and not spec.states_positive:
        with findings.collecting(place=place):
            if normalise(_header(cohort, spec.status)) != normalise(ours.status or ""):
                _refuse_censoring_flag(cohort, spec.event)
            if ours.status:
                _refuse_other_codes(spec.status, then.no_event, now.no_event, "positive", "event")
    if isinstance(own := spec.competing, CompetingColumn):
        with findings.collecting(place=place):
            if own != ours.competing or _header(cohort, own.column) != own.column:
                _refuse_flag_as_competing(cohort, spec)
            if not spec.states_competing:
                codes = then.no_competing, now.no_competing
                _refuse_other_codes(own.column, *codes, "competing", "competing event")
    if spec.time and not spec.stated_unit:
        with findings.collecting(place=place):
            _refuse_other_unit(cohort, spec.time, spec, ours, then, now)


def _header(cohort: Cohort, name: str) -> str:
    """Returns a column's name in the sheet itself, before `rename` and `from`."""
    root = [name, *cohort.spec.sources(name)][-1]
    return next(
        (old for old, new in cohort.spec.rename.items() if normalise(new) == normalise(root)), root
    )


def _refuse_flag_as_competing(cohort: Cohort, spec: OutcomeSpec) -> None:
    if isinstance(own := spec.competing, CompetingColumn) and not own.positive:
        _refuse_censoring_flag(cohort, own.column, "competing event")


def _refuse_censoring_flag(cohort: Cohort, column: str | None, event: str = "event") -> None:
    """Refuses a status that is named like a censoring flag, unless `positive` is given.

    CDISC's CNSR is 1 for the censored, but a column `cens` is often 1 for the event.
    """
    if not column or (variable := cohort.variable(column)).map or variable.limits:
        return
    if name := next(filter(_is_flag, (_header(cohort, column), column)), None):
        raise InputError(
            f"'{name}' is named like a censoring indicator, so its 1 or yes may mean that no "
            f"{event} occurred. Say which value is the {event}: `positive: 0` or `positive: 1`."
        )


def _is_flag(name: str) -> bool:
    zero = words(" ".join(ZERO_MEANS.findall(normalise(name))))
    said_of_zero = DEAD.search(zero) or HAPPENED.search(zero)
    rest = ZERO_MEANS.sub(" ", normalise(name)) if zero else name
    return bool(said_of_zero and not NEGATED.search(zero)) or names_censoring(rest)


def _refuse_other_codes(
    column: str, then: tuple[int, ...] | None, now: tuple[int, ...] | None, key: str, event: str
) -> None:
    """Refuses codes for no event that development did not have.

    In a column of 0 and 1, a 1 is the event. In a column of 1 and 2, it often means censored.
    """
    if then is not None and (new := set(now or ()) - set(then)):
        raise InputError(
            f"'{column}' holds {listing(sorted(new))}, which the development cohort did not, so "
            f"its codes may mean something else. Say with `{key}` which of this cohort's values "
            f"are the {event}."
        )


def _other_unit_in_header(cohort: Cohort, spec: OutcomeSpec) -> str | None:
    """Returns the unit that the time column's name states, if it is not the study's `unit`.

    A name with a number states none, as in `5-year OS` or `from day 100`.
    """
    if not (spec.time and spec.unit) or re.search(r"\d", header := _header(cohort, spec.time)):
        return None
    found = [unit for unit, names in UNIT_WORDS.items() if names.search(words(header))]
    return found[0] if found and spec.unit not in found else None


def _refuse_other_unit(
    cohort: Cohort,
    column: str,
    spec: OutcomeSpec,
    ours: OutcomeSpec,
    then: OutcomeRecording,
    now: OutcomeRecording,
) -> None:
    horizon = max(spec.risk_times, default=0)
    if not now.follow_up or not (spec.unit or (horizon and not cohort.variable(column).range)):
        return
    remedy = (
        "Give this cohort's `unit` under its `outcomes`, and its times are converted."
        if spec.unit
        else "Give them in development's unit. If they are, accept them with a `range`."
    )
    header = _header(cohort, column)
    if normalise(header) != normalise(ours.time or "") and (
        named := _other_unit_in_header(cohort, spec)
    ):
        raise InputError(f"'{header}' says {named}, and the model counts in {spec.unit}. {remedy}")
    theirs = f"the median of '{column}' is {now.follow_up[0]:,g} {spec.unit or 'time units'}"
    if then.follow_up:
        here, there = np.array(now.follow_up), np.array(then.follow_up)
        if (here > OTHER_UNIT * there).all() or (there > OTHER_UNIT * here).all():
            raise InputError(
                f"{theirs}, and development's median follow-up was {there[0]:,g}. Are these times "
                f"in another unit? {remedy}"
            )
    elif horizon and not now.follow_up[0] / FAR_BEYOND_HORIZON < horizon < 2 * now.follow_up[1]:
        raise InputError(
            f"{theirs}, and the model gives risks at {horizon:g}. Are these times in another "
            f"unit? {remedy}"
        )
