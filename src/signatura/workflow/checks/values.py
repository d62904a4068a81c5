"""Finds numbers that would distort a model: codes for missing, typing errors and other units.

These checks see all patients, so no fit uses their results. The exception is a code for missing,
which is found without the outcome and changes only how its column is read.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.cohort.cohort import Cohort
from signatura.cohort.outliers import certain_codes, likely_codes, wild_values
from signatura.cohort.parsed import REMEDY
from signatura.model.ranges import rounded_up
from signatura.problems import Findings, about, listing
from signatura.study.cohort import CohortSpec
from signatura.text import normalise
from signatura.validate.yardsticks import Yardstick
from signatura.workflow.checks.yardsticks import yardstick_columns

MOST_CLINICAL_COLUMNS = 50
OTHER_SCALE = 5
MOST_CODES = 10


def clinical_columns(cohort: Cohort, given: Collection[str]) -> set[str]:
    """Returns the columns of these names and patterns, except those of a wide feature table.

    Such a table was written by a program, and some of its features always have an outlier.
    """
    matches = [cohort.matching(name) for name in given]
    few = [names for names in matches if len(names) <= MOST_CLINICAL_COLUMNS]
    return {name for names in few for name in names} if len(few) <= MOST_CLINICAL_COLUMNS else set()


def table_features(cohort: Cohort, given: Collection[str]) -> set[str]:
    """Returns the columns that a pattern takes from a wide table of features.

    A column that is also named by itself is not among them, since it may be clinical.
    """
    matches = [cohort.matching(name) for name in given]
    wide = {name for names in matches if len(names) > MOST_CLINICAL_COLUMNS for name in names}
    return wide.difference(*(names for names in matches if len(names) <= MOST_CLINICAL_COLUMNS))


def with_missing_codes(cohort: Cohort, used: Collection[str], findings: Findings) -> CohortSpec:
    """Returns the cohort's spec, with each value that can only be a code put under `missing`."""
    variables = dict(cohort.spec.variables)
    spelling = {normalise(name): name for name in variables}
    for name, values in _numbers(cohort, [*used, *_sources(cohort, used)]):
        if (coded := certain_codes(values)).any():
            codes, variable = sorted(set(cohort.cells[name][coded])), cohort.variable(name)
            update = {"missing": (*variable.missing, *codes)}
            variables[spelling.get(normalise(name), name)] = variable.model_copy(update=update)
            findings.warn(
                f'{listing(codes)}, in {coded.sum()} rows, can only be a code for "not known", and '
                "is read as missing. If it is a value, accept it with a `range`.",
                column=name,
            )
    return cohort.spec.model_copy(update={"variables": variables})


def refuse_wild_values(
    cohort: Cohort,
    predictors: Iterable[str],
    yardsticks: Mapping[str, Yardstick],
    clinical: Collection[str],
    findings: Findings,
) -> None:
    """Refuses far outliers in clinical columns, and warns of those in other features.

    A column that is only compared with a limit may have an outlier, but no code for missing.
    """
    scores = [name for each in yardsticks.values() for name in each.uncut_columns]
    parts = yardstick_columns(yardsticks)
    whole, features = [*predictors, *scores], []
    cut = [*parts, *_sources(cohort, [*whole, *parts])]
    strict = set(cohort.matching_any([*clinical, *cut]))
    for names, find in ((whole, wild_values), (cut, likely_codes)):
        for name, values in _numbers(cohort, names):
            if (wild := find(values)).any() and name in strict:
                ids = [cohort.ids[row] for row in np.flatnonzero(wild)]
                findings.error(_far_values(values, wild, ids), column=name)
            elif wild.any():
                features.append(name)
    if features:
        findings.warn(f"these features have a value far from all others: {listing(features)}.")


def refuse_other_units(
    cohort: Cohort, development: Mapping[str, tuple[float, float]], findings: Findings
) -> None:
    """Refuses a column whose mean and SD both differ from `development`'s by a large factor."""
    for given, (mean, sd) in development.items():
        for name, values in _numbers(cohort, [given] if mean > 0 and sd > 0 else []):
            known = values[~np.isnan(values) & ~wild_values(values)]
            if len(known) <= MOST_CODES or known.min() < 0:
                continue
            if len(np.unique(known)) <= MOST_CODES and max(mean, known.mean()) <= MOST_CODES:
                continue  # Codes and counts have no unit, and their means can differ at will.
            ratios = np.array([known.mean() / mean, known.std() / sd])
            if ratios.min() > OTHER_SCALE or ratios.max() < 1 / OTHER_SCALE:
                differs = (
                    f"has a mean of {known.mean():.3g}, and had {mean:.3g} in development. Is it "
                    "in another unit? Then convert it in the sheet. If it is not, accept it with "
                    f"`range: {_possible(values)}`."
                )
                findings.error(about(differs, column=name))


def with_sources(cohort: Cohort, names: Collection[str]) -> list[str]:
    """Returns these columns, and those that they are derived from."""
    return cohort.matching_any([*names, *_sources(cohort, names)])


def _sources(cohort: Cohort, names: Iterable[str]) -> list[str]:
    return [
        source for header in cohort.matching_any(names) for source in cohort.spec.sources(header)
    ]


def _numbers(cohort: Cohort, names: Iterable[str]) -> Iterator[tuple[str, Floats]]:
    """Yields each numeric column that has no `range`, with NaN in the rows without an outcome."""
    counted = np.isin(np.arange(len(cohort.ids)), cohort.rows_with_an_outcome)
    for name in cohort.matching_any(names):
        if cohort.columns[name].kind == "number" and not cohort.variable(name).range:
            yield name, np.where(counted, cohort.table[name].to_numpy(float), np.nan)


def _far_values(values: Floats, wild: Bools, ids: list[str]) -> str:
    holders: dict[float, list[str]] = {}
    for value, each in zip(values[wild], ids, strict=True):
        holders.setdefault(value, []).append(each)
    far = listing((f"{value:.10g} ({listing(who, 3)})" for value, who in holders.items()), 5)
    low, high = np.nanmin(values[~wild]), np.nanmax(values[~wild])
    return (
        f"{far}: far from the other values, which run from {low:.6g} to "
        f"{high:.6g}. It may be a typing error, another unit or a code. {REMEDY}. If it is true, "
        f"accept it with `range: {_possible(values)}`."
    )


def _possible(values: Floats) -> str:
    """Returns a `range` that accepts these values. It is rounded, since the model will store it."""
    low, high = min(0, -rounded_up(-np.nanmin(values))), rounded_up(np.nanmax(values))
    return f"[{low:.15g}, {high:.15g}]"
