"""What a report calls an outcome: its `title`, or else its name written out."""

import re
from collections.abc import Mapping

from signatura.prose import series
from signatura.study.outcomes import OutcomeSpec
from signatura.text import meaning

_SURVIVAL = {
    "os": "overall survival",
    "pfs": "progression-free survival",
    "dfs": "disease-free survival",
    "efs": "event-free survival",
    "rfs": "relapse-free survival",
    "ffs": "failure-free survival",
    "mfs": "metastasis-free survival",
    "dmfs": "distant metastasis-free survival",
    "dss": "disease-specific survival",
    "css": "cancer-specific survival",
}
_ABSENCE = re.compile(r"survival|überleben|生存|\b(\w{1,3}fs|os)\d?\b", re.IGNORECASE)
_NOUNS = {"malignant": "malignancy", "refractory": "refractory disease"}


def outcome_titles(outcomes: Mapping[str, OutcomeSpec]) -> dict[str, str]:
    """Returns each outcome's title for use within a sentence. No two are the same."""
    titles = {name: _title(name, outcomes) for name in outcomes}
    seen = [title.casefold() for title in titles.values()]
    return {
        name: title if seen.count(title.casefold()) == 1 else f"{title} ({name})"
        for name, title in titles.items()
    }


def endpoint(name: str, outcomes: Mapping[str, OutcomeSpec]) -> str:
    """Returns what an outcome measures at any time, so without the time of its `by`."""
    spec = outcomes[name]
    if spec.source:
        name, spec = spec.source, outcomes.get(spec.source, spec)
    if spec.title and not spec.by:
        return spec.title
    # A curve with a competing event is an incidence, and no survival.
    known = _NOUNS if spec.label or spec.competing else _SURVIVAL
    return known.get(name.lower(), name.replace("_", " "))


def event_name(name: str, outcomes: Mapping[str, OutcomeSpec]) -> str:
    """Returns what a risk is the risk of: `death`, `malignancy`, or else `an event`."""
    spec, measured = outcomes[name], endpoint(name, outcomes)
    if measured.lower() == "overall survival":
        return "death"
    if is_survival(measured) or spec.classes:
        return "an event"
    values = {meaning(value) for value in spec.positive}
    if spec.title or not spec.label or values <= {"1", "positive", "present", name.lower()}:
        return measured
    # Every patient has a pathology or a response. Only some have these values of it.
    if len(values) == 1 and (noun := _NOUNS.get(*values)):
        return noun
    return f"{measured} {series((f'“{value}”' for value in spec.positive), 'or')}"


def is_survival(title: str) -> bool:
    """Whether a title names the absence of the event, as `overall survival` does."""
    return bool(_ABSENCE.search(title))


def _title(name: str, outcomes: Mapping[str, OutcomeSpec]) -> str:
    spec, measured = outcomes[name], endpoint(name, outcomes)
    if spec.title or not spec.by:
        return spec.title or measured
    return f"{measured} {'at' if is_survival(measured) else 'by'} {spec.when(spec.by)}"
