"""Table 1: the patients' characteristics, for all and by group."""

from collections.abc import Iterable, Iterator, Mapping
from math import nan

import numpy as np
import pandas as pd

from signatura.arrays import Bools, Floats
from signatura.cohort.cohort import Column
from signatura.results.patients import TableOne
from signatura.stats import group_tests
from signatura.validate.describe.variables import Variable, read_variables

_MOST_CODES = 5
"""A number with no more whole values than this, such as a stage, is counted by value."""
_SUMMARY_COLUMNS = [
    *("variable", "label", "summary", "level", "group", "known", "missing"),
    *("count", "share", "mean", "sd", "median", "q1", "q3"),
]
_COMPARISON_COLUMNS = ["variable", "label", "test", "p", "standardised_difference"]


def table_one(
    table: pd.DataFrame,
    columns: Mapping[str, Column],
    names: Iterable[str],
    groups: Iterable[object] | None = None,
) -> TableOne:
    """Describes the columns `names`, for all rows and in each of the `groups`.

    `table` has one row for each patient, and `groups` one value. A Categorical sets the groups'
    order. A patient with no group counts among all patients only.
    """
    grouping = pd.Categorical(pd.Series(groups)).remove_unused_categories()
    members = {str(name): grouping.codes == code for code, name in enumerate(grouping.categories)}
    notes: list[str] = []
    summaries: list[dict[str, object]] = []
    comparisons = []
    for read in read_variables(table, columns, names, notes):
        variable = read.as_levels() if _is_coded(read) else read
        matrix = variable.matrix
        seen = matrix[variable.known]
        parts = [matrix[rows & variable.known] for rows in members.values()]
        parts = [part for part in parts if len(part)]
        summary = "count" if variable.levels else _number_summary(parts or [seen])
        named = {"variable": variable.column, "label": variable.label}
        everyone = {"": np.ones(len(table), dtype=bool)}
        summaries += [
            {**named, "summary": summary, **row} for row in _summaries(variable, everyone | members)
        ]
        test, difference = _compare(parts, summary)
        comparisons.append((*named.values(), *test, difference))
    return TableOne(
        len(table),
        {name: int(rows.sum()) for name, rows in members.items()},
        pd.DataFrame(summaries, columns=_SUMMARY_COLUMNS),
        pd.DataFrame(comparisons, columns=_COMPARISON_COLUMNS),
        tuple(notes),
    )


def _is_coded(variable: Variable) -> bool:
    seen = np.unique(variable.values[variable.known])
    return len(seen) <= _MOST_CODES and bool(np.all(seen == seen.round()))


def _number_summary(parts: list[Floats]) -> str:
    return "mean" if all(group_tests.shapiro_p(part[:, 0]) > 0.05 for part in parts) else "median"


def _summaries(variable: Variable, members: Mapping[str, Bools]) -> Iterator[dict[str, object]]:
    for level, column in zip(variable.levels or ("",), variable.matrix.T, strict=True):
        for group, rows in members.items():
            values = pd.Series(column[rows])
            counts = {"known": values.count(), "missing": values.isna().sum()}
            if variable.levels:
                summary = {"count": values.sum(), "share": values.mean()}
            else:
                q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
                summary = {"mean": values.mean(), "sd": values.std()}
                summary |= {"median": median, "q1": q1, "q3": q3}
            yield {"level": level, "group": group, **counts, **summary}


def _compare(parts: list[Floats], summary: str) -> tuple[group_tests.GroupTest, float]:
    if len(parts) < 2:
        return group_tests.NO_TEST, nan
    if summary == "count":
        counts = np.column_stack([part.sum(axis=0) for part in parts]).astype(np.int64)
        return group_tests.compare_counts(counts), group_tests.share_difference(counts)
    numbers = [part[:, 0] for part in parts]
    compare = group_tests.compare_means if summary == "mean" else group_tests.compare_ranks
    return compare(numbers), group_tests.mean_difference(numbers)
