"""The flow of patients, from a cohort's sheet to those who have an outcome."""

from pathlib import PureWindowsPath

from signatura.cohort.cohort import NOT_QUOTED, Cohort, Exclusion
from signatura.outcomes import Outcome
from signatura.results.patients import Flow, Size


def flow_of(cohort: Cohort, name: str, outcome: Outcome) -> Flow:
    """Returns the flow to the patients of `outcome`, which has one value for each of them."""
    exclusions = cohort.exclusions + cohort.outcomes[name].exclusions
    left_out = ((_shareable(e, len(outcome)), e.patients) for e in exclusions if e.patients)
    return Flow(**vars(Size.of(outcome)), left_out=tuple(left_out))


def _shareable(exclusion: Exclusion, kept: int) -> str:
    """Returns the reason, without a list of paths or of so many values that it may identify."""
    values = exclusion.wanted
    if len(values) > kept / 5 or any(PureWindowsPath(each).root for each in values):
        return f"{exclusion.column} is not {NOT_QUOTED}"
    return exclusion.reason
