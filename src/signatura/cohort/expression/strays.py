"""What a matrix holds beside its genes: outcomes, clinical columns, flags and codes."""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.cohort.cohort import Cohort
from signatura.cohort.expression import labels
from signatura.cohort.expression.assay import HIGHEST_LOG
from signatura.cohort.expression.matrix import Matrix
from signatura.problems import Findings, listing
from signatura.text import normalise

_MOST_CODES = 20
_FEWEST_VALUES = 5


def without_strays(matrix: Matrix, cohort: Cohort, findings: Findings, *, scoring: bool) -> Matrix:
    """Returns the matrix without outcomes, clinical columns, IDs and codes.

    When `scoring`, they are found by name only, since a patient's result must not depend on the
    others. There is then no warning, since the model takes only its own probes.
    """
    outcomes = [name for each in cohort.outcomes.values() for name in each.columns]
    normalised = set(map(normalise, outcomes))
    kinds = {
        "named like an outcome's column": _flags(normalise(p) in normalised for p in matrix.probes),
        "clinical data and not genes": _flags(map(labels.is_clinical, matrix.probes)),
        "IDs and not genes": _flags(map(labels.names_no_probe, matrix.probes)),
    }
    if not scoring:
        kinds["copies of an outcome's column"] = _copies(matrix.values, cohort, outcomes)
        kinds["flags or codes, which hold only whole numbers"] = _codes(matrix.values)
    kept = np.ones(len(matrix.probes), dtype=bool)
    for kind, strays in kinds.items():
        if not scoring and (names := list(compress(matrix.probes, strays & kept))):
            findings.warn(
                f"left out, as {kind}: {listing(names)}.",
                "expression",
                place=("cohort", "expression"),
            )
        kept &= ~strays
    if not scoring:  # Such as a remark under the table.
        empty = np.isnan(np.fmax.reduce(matrix.values))
        kept &= ~(empty & _flags(" " in probe for probe in matrix.probes))
    return matrix.taking(kept)


def _flags(answers: Iterable[bool]) -> Bools:
    return np.fromiter(answers, dtype=bool)


def _copies(values: Floats, cohort: Cohort, columns: Iterable[str]) -> Bools:
    copies = np.zeros(values.shape[1], dtype=bool)
    for name in columns:
        if name in cohort.table and cohort.table[name].dtype.kind == "f":
            column = cohort.table[name].to_numpy()
            equal, differs = np.zeros(len(copies), dtype=int), np.zeros_like(copies)
            for row, cell in zip(values, column, strict=True):  # By rows, to copy no whole table.
                equal += (row == cell) & (cell != 0)
                differs |= np.abs(row - cell) > 0
            copies |= ~differs & (equal >= _FEWEST_VALUES)
    return copies


def _codes(values: Floats) -> Bools:
    """Marks a few probes that are only 0 and 1, or only integers among logarithms.

    If many probes are like that, they are counts and none is marked.
    """
    count = values.shape[1]
    nonzero, fractional = np.zeros(count, dtype=int), np.zeros(count, dtype=bool)
    for row in values:
        nonzero += np.abs(row) > 0
        fractional |= row > np.floor(row)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    whole = ~fractional & (low < high)
    logged = fractional.any() and np.median(high[fractional]) <= HIGHEST_LOG
    codes = np.zeros(count, dtype=bool)
    for kind in (whole & (low == 0) & (high == 1), whole & logged):
        if kind.sum() <= _MOST_CODES and 2 * kind.sum() <= count:
            codes |= kind
    return codes & (nonzero >= _FEWEST_VALUES)
