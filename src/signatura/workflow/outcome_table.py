"""Shows how each outcome was read, so that a reversed code or a wrong unit meets the eye."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from signatura.cohort.cohort import Cohort, CohortOutcome
from signatura.problems import listing

COLUMNS = ["cohort", "outcome", "rows", "patients", "events", "event", "no event", "follow-up"]


def outcome_table(cohorts: Mapping[str, Cohort]) -> pd.DataFrame:
    rows = [
        (name, outcome, len(known.rows), *_of_patients(cohort, known))
        for name, cohort in cohorts.items()
        for outcome, known in cohort.outcomes.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _of_patients(cohort: Cohort, known: CohortOutcome) -> tuple[int, int, str, str, str]:
    once = cohort.once_a_patient(known.rows)
    values, statuses = known.values[once], np.array(known.values.as_counted(known.statuses))[once]
    follow_up = ""
    if survival := values.survival:
        median, longest = (f"{q:,.1f}" for q in np.quantile(survival.time, [0.5, 1]))
        follow_up = f"median {median}, longest {longest} {survival.unit}"
    event, no_event = (
        listing(f"{status} ({count})" for status, count in Counter(statuses[rows]).most_common())
        for rows in (values.event, ~values.event)
    )
    return len(values), int(values.event.sum()), event, no_event, follow_up
