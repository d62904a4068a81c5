"""What the ranking, voting and stability selectors recorded."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from signatura.report.figures.expression import frequencies
from signatura.report.figures.selectors import count_curve
from signatura.report.outline import Block, Figure, Table
from signatura.report.subject import Subject, first

_MOST_BARS = 30


def counts(step: str, subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    """`step` is the selector's name as it is printed."""
    curve = tables[f"{step.lower()}_counts"]
    return Figure(
        f"{subject.metric} against the number of features by {step}, {of}",
        "Of a ridge regression in the inner folds, with standard errors. The chosen number, "
        f"{curve.loc[curve['chosen'], 'features'].item()}, is red. These figures served to choose, "
        "and are optimistic: any earlier step saw all the training patients.",
        partial(count_curve, curve, subject.metric),
    )


def votes(subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    table = tables["vote"].sort_values("votes", ascending=False, kind="stable")
    *voters, kept = table.columns.drop(["feature", "votes"])
    titles = {**{name: name for name in voters}, kept: "Kept"}
    lines = (
        {"Feature": subject.feature_label(row["feature"])}
        | {title: "yes" if row[name] else "–" for name, title in titles.items()}
        for row in table.to_dict("records")
    )
    return Table.of(f"Votes for the features {of}", lines, (), table, most=60, folded=True)


def stability(subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    table = tables["stability"]
    shown = table[(table["tier"] != "") | (table.index < _MOST_BARS)].head(2 * _MOST_BARS)
    row = first(table)
    return Figure(
        f"Selection frequencies {of}",
        f"How often an elastic net (L1 ratio {row.l1_ratio:g}, {row.penalty_ratio:g} times "
        f"the penalty that selects nothing) selected each of the commonest among {len(table):,} "
        f"features, in {row.bootstraps} bootstrap resamples of the locked model's patients. "
        "Dotted lines bound the core and the reserve.",
        partial(frequencies, [subject.feature_label(name) for name in shown["feature"]], shown),
    )
