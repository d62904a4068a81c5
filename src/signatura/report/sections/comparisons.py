"""Signatures against each other and against yardsticks, on the same patients."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from signatura.report import words
from signatura.report.figures.pairs import heat_maps
from signatura.report.outline import Block, Figure
from signatura.report.sections.by_set import by_set, no_interval
from signatura.report.subject import Subject, first, records

_MAPPED = range(3, 11)
"""Signatures. Two need no map, and more would not fit one."""


def comparisons(subject: Subject) -> Iterator[Block]:
    table = subject.evaluated("comparisons", subject.tested_sets)
    main, pair = table["metric"] == subject.outcome_type.headline_metric, ["signature", "reference"]
    if len(some := table[main]):
        title = f"Paired differences in {subject.metric}"
        yield by_set(subject, title, some, pair, difference_cells, difference_notes(some))
    if len(some := table[~main]):
        title, keys = "Paired differences in other metrics", [*pair, "metric", "horizon"]
        yield by_set(
            subject, title, some, keys, difference_cells, difference_notes(some), folded=True
        )
    if len(some := subject.evaluated("reclassification", subject.tested_sets)):
        notes = [
            "NRI: category-free net reclassification improvement. IDI: integrated discrimination "
            "improvement. With 95% intervals.",
            *no_interval(some["value"], some["low"]),
        ]
        keys = [*pair, "horizon"]
        yield by_set(subject, "Reclassification", some, keys, _gains, notes, folded=True)
    for name in subject.tested_sets:
        if len(subject.result.signatures) - len(subject.result.sets[name].not_scorable) in _MAPPED:
            yield _heat_maps(subject, name)


def difference_notes(table: pd.DataFrame) -> list[str]:
    return [
        "Each pair is compared on the patients who have both scores. Holm's and Bonferroni's p "
        "allow for the comparisons of one metric, time and set.",
        *no_interval(table["difference"], table["low"]),
    ]


def difference_cells(part: pd.DataFrame) -> dict[str, str]:
    row = first(part)
    return {
        "Patients": str(row.n),
        "Estimates": f"{words.number(row.value)} vs\xa0{words.number(row.reference_value)}",
        "Difference (95% CI)": words.estimate(row.difference, row.low, row.high),
        "p": words.p_value(row.p),
        "Holm": words.p_value(row.p_adjusted),
        "Bonferroni": words.p_value(row.p_bonferroni),
    }


def _gains(part: pd.DataFrame) -> dict[str, str]:
    cells = {}
    for row in records(part):
        title = words.METRICS[row.metric]
        cells[title] = words.estimate(row.value, row.low, row.high)
        if row.metric in ("nri", "idi"):
            cells[f"p of {title}"] = words.p_value(row.p)
    return cells


def _heat_maps(subject: Subject, name: str) -> Figure:
    evaluation = subject.result.sets[name].evaluation
    pairs, gains = evaluation.comparisons, evaluation.reclassification
    pairs = pairs[pairs["metric"] == subject.outcome_type.headline_metric]
    panels = {f"Difference in {subject.metric}": pairs.assign(value=pairs["difference"])}
    if len(horizons := gains.dropna(subset="value")["horizon"].unique()):
        middle = horizons[len(horizons) // 2]
        for metric in ("nri", "idi"):
            title = ", ".join(filter(None, [words.METRICS[metric], subject.time(middle)]))
            panels[title] = gains[(gains["metric"] == metric) & gains["horizon"].isin([middle])]
    return Figure(
        f"Pairwise comparisons for {subject.name}. {subject.sets[name]}",
        "Each row's signature against each column's, with the unadjusted p. Blue is a gain, and "
        "red a loss. The tables above have the intervals.",
        partial(heat_maps, panels, {key: each.label for key, each in subject.series.items()}),
    )
