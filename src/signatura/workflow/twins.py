"""Finds one patient under two IDs, whom no split may part."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from signatura.arrays import Ints
from signatura.cohort.cohort import Cohort
from signatura.cohort.expression.samples import twin_rows
from signatura.cohort.images import find_copies
from signatura.measure.records import Records
from signatura.problems import Findings, listing

MOST_ALIASES = 4
BY_CHANCE = 0.001
"""The most pairs of strangers, in a whole cohort, that may be expected to pass for one patient."""


def groups_with_twins(cohort: Cohort, records: Records, findings: Findings) -> Ints:
    """The group of each row: its patient, joined with any patient who seems to be the same."""
    names, owner = np.unique(records.patient_ids, return_inverse=True)
    evidence = {
        "picture": copied_rows(records),
        "expression": twin_rows(records.expression) if records.expression else [],
        "values": list(_equal_rows(cohort, records.columns)),
    }
    links: list[tuple[int, int]] = []
    for what, pairs in evidence.items():
        if found := sorted({(owner[a], owner[b]) for a, b in pairs if owner[a] != owner[b]}):
            links += found
            findings.warn(
                f"{listing((f'{names[a]} and {names[b]}' for a, b in found), 100)} have the same "
                f"{what}. They are kept on one side of every split; check whether they are one "
                "patient."
            )
    ends = np.array(links, dtype=int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(len(names), len(names)))
    return np.asarray(connected_components(graph, directed=False)[1][owner], dtype=np.int64)


def copied_rows(*cohorts: Records) -> list[tuple[int, int]]:
    """Pairs of rows with the same picture: within one cohort, or one from each of two."""
    found = [
        (side, row, scan.inspection)
        for side, records in enumerate(cohorts)
        for (_, reader), scans in records.scans.items()
        for row, scan in enumerate(scans)
        if scan and reader == "mask"
    ]
    pairs = (sorted((found[a][:2], found[b][:2])) for a, b in find_copies([f[2] for f in found]))
    return sorted({(a[1], b[1]) for a, b in pairs if b[0] - a[0] == len(cohorts) - 1})


def _equal_rows(cohort: Cohort, predictors: Collection[str]) -> Iterator[tuple[int, int]]:
    """Pairs of rows that agree in every predictor and outcome, in values too rare for chance."""
    outcomes = {name for each in cohort.outcomes.values() for name in each.columns}
    table = cohort.table[[*(cohort.matching(name)[0] for name in predictors), *sorted(outcomes)]]
    if table.empty:
        return
    kinds = pd.util.hash_pandas_object(table, index=False)
    repeated = kinds[kinds.duplicated(keep=False)]
    if repeated.empty:
        return
    codes = np.column_stack([pd.factorize(values)[0] for _, values in table.items()])
    for rows in repeated.groupby(repeated).groups.values():
        first, *others = map(int, rows)
        if len({cohort.patients[row] for row in rows}) > MOST_ALIASES:
            continue
        alike = (codes == codes[first]) | (codes[first] < 0)
        shares = (alike.sum(axis=0) - len(others)) / len(table)
        # An outcome's columns repeat each other, so only the rarest of them counts.
        chance = shares[: len(predictors)].prod() * shares[len(predictors) :].min(initial=1)
        if chance * len(table) ** 2 / 2 < BY_CHANCE:
            yield from ((first, other) for other in others)
