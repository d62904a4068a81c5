"""The agreement between readers, and what the ranking and voting selectors recorded."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from signatura.learn.selectors.icc import Icc
from signatura.report import words
from signatura.report.figures.selectors import agreement, count_curve
from signatura.report.outline import Block, Figure, Table
from signatura.report.subject import Subject, grouped, records
from signatura.validate.results import Results

_MOST_ROWS = 60


def readers(results: Results) -> Iterator[Block]:
    """Of every patient who was outlined twice, whether or not a signature filters by it."""
    dice, features = results.agreement.dice_summary, results.agreement.features
    if dice.empty:
        return
    steps = (step for plan in results.plans.values() for _, step in plan.selectors)
    threshold = next((step for step in steps if isinstance(step, Icc)), Icc()).above
    images = list(results.agreement.dice["image"].unique())
    features = features.dropna(subset="icc").assign(image="")
    for image in sorted(images, key=len):
        features.loc[features["feature"].astype(str).str.startswith(f"{image}_"), "image"] = image
    features = features[features["image"] != ""]
    icc = features.assign(steady=features["icc"] > threshold).groupby(["image", "comparison"])
    counts = icc.agg(features=("icc", "size"), steady=("steady", "sum"), median=("icc", "median"))
    table = dice.join(counts, on=["image", "comparison"])
    rows = [
        [
            row.image,
            row.comparison,
            str(row.cases),
            f"{words.number(row.mean)} ({words.number(row.sd)})",
            words.number(row.lowest),
            words.number(row.median),
            f"{row.steady:,.0f} of {row.features:,.0f}" if row.features > 0 else "–",
        ]
        for row in records(table)
    ]
    header = ["Image", "Outlines", "Cases", "Dice, mean (SD)", "Lowest Dice", "Median ICC"]
    header.append(f"Features with ICC > {threshold:g}")
    note = (
        "ICC(2,1): two-way random effects, absolute agreement. All patients with two outlines are "
        "described here; a signature's filter uses only those among its training patients."
    )
    yield Table("Agreement between outlines", header, rows, [note], table, text_columns=2)
    if panels := {words.capital(name): part for (name,), part in grouped(features, "comparison")}:
        legend = f"The dotted line is at {threshold:g}. An ICC below 0 is drawn at 0."
        draw = partial(agreement, panels, images, threshold)
        yield Figure("Intraclass correlation of the features", legend, draw)


def counts(step: str, subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    """`step` is the selector's name as it is printed."""
    curve = tables[f"{step.lower()}_counts"]
    return Figure(
        f"{subject.metric} against the number of features by {step}, {of}",
        "Of a ridge regression in the inner folds, with standard errors. The chosen number, "
        f"{curve.loc[curve['chosen'], 'features'].item()}, is red. These figures served to choose, "
        "and are optimistic: earlier steps saw all the training patients.",
        partial(count_curve, curve, subject.metric),
    )


def votes(subject: Subject, of: str, tables: Mapping[str, pd.DataFrame]) -> Block:
    table = tables["vote"].sort_values("votes", ascending=False, kind="stable")
    marks = table.drop(columns=["feature", "votes"])
    rows = [
        [subject.feature_label(feature), *("yes" if mark else "–" for mark in own)]
        for feature, own in zip(table["feature"].head(_MOST_ROWS), records(marks), strict=False)
    ]
    header = ["Feature", *marks.columns[:-1], "Kept"]
    notes = [f"The workbook has all {len(table):,}."] * (len(table) > _MOST_ROWS)
    return Table(f"Votes for the features {of}", header, rows, notes, table, folded=True)
