"""Asks whether an event that an outcome censors, such as a death, competes with it."""

import re
from collections.abc import Iterable
from itertools import compress

import numpy as np

from signatura.arrays import Bools
from signatura.cohort.cohort import Cohort, CohortOutcome
from signatura.cohort.names import ALIVE, DEAD, any_of, names_censoring, words
from signatura.problems import listing
from signatura.small_samples import FEWEST
from signatura.study.outcomes import OutcomeSpec
from signatura.text import meaning

RIVAL = any_of(rf"{DEAD.pattern}|doc|dooc|nrm|trm|compet\w+|transplant\w*|verstorben")
DENIED = any_of(r"^no[nt]?|[未无非]死亡")
OF_OTHERS = any_of(r"family|father|mother|parents?|siblings?|history|cell|fetal|ligand")
LEAST_SHARE = 0.1
"""Of the censored. Progression-free survival may rightly censor a few who died much later."""


def competing_question(cohort: Cohort, known: CohortOutcome, spec: OutcomeSpec) -> str | None:
    """Returns the question for an outcome that may censor a competing event, and does not say."""
    survival = known.values.survival
    if spec.competing is not None or survival is None:
        return None
    once = np.isin(np.arange(len(known.rows)), cohort.first_rows_among(known.rows))
    # Those who are censored when the study closes may well have died since.
    censored = once & survival.censored & (survival.time < survival.time.max())
    if spec.event and (rivals := _rival_statuses(compress(known.status_texts, censored))):
        fact = f"patients whose '{spec.event}' is {listing(rivals)} are censored"
        answer = f"[{', '.join(rivals)}]"
    elif column := _column_of_deaths(cohort, known, censored, bool(spec.events)):
        name, count, answer = column
        fact = f"{count} of the censored patients have died, according to '{name}'"
    else:
        return None
    return (
        f"{fact}. Does that prevent the event? If so, the risks are too high until `competing` "
        f"names it, as in `competing: {answer}`. If not, say so with `competing: []`."
    )


def _rival_statuses(statuses: Iterable[str]) -> list[str]:
    """Returns those that mean a death or the like, or else all codes but the lowest."""
    found = sorted(set(statuses))
    if len(found) < 2:
        return []
    codes = sorted((each for each in found if meaning(each).isdecimal()), key=meaning)
    return [each for each in found if _says(RIVAL, each)] or codes[1:]


def _says(pattern: re.Pattern[str], text: str) -> bool:
    said = words(text)
    return bool(pattern.search(said) and not (DENIED.search(said) or ALIVE.search(said)))


def _column_of_deaths(
    cohort: Cohort, known: CohortOutcome, censored: Bools, dated: bool
) -> tuple[str, int, str] | None:
    """Returns a column by which many of the censored died, their number, and its `competing`."""
    # Beside dates of the event, a date of death also says when follow-up ended.
    for name in sorted(cohort.columns, key=lambda k: (cohort.columns[k].kind == "date") != dated):
        if name in known.columns or OF_OTHERS.search(words(name)):
            continue
        if found := _deaths(cohort, name, dated):
            count = int(found[0][known.rows][censored].sum())
            if count >= max(FEWEST, LEAST_SHARE * censored.sum()):
                return name, count, found[1]
    return None


def _deaths(cohort: Cohort, name: str, dated: bool) -> tuple[Bools, str] | None:
    """Returns the rows in which a column records a death, and how `competing` would name it."""
    column, values = cohort.columns[name], cohort.table[name]
    if column.kind == "category" and values.nunique() <= FEWEST:
        texts = cohort.texts(name)
        if dead := sorted(each for each in set(texts) if _says(DEAD, each)):
            return np.isin(texts, dead), f"{{column: {name}, positive: [{', '.join(dead)}]}}"
    if not _says(DEAD, name) or names_censoring(name):
        return None
    if column.kind == "date":
        return (
            values.notna().to_numpy(),
            f"[{name}]" if dated else "{column: a column of yes and no}",
        )
    if column.kind == "number" and values.dropna().isin([0, 1]).all():
        return (values == 1).to_numpy(), f"{{column: {name}}}"
    return None
