"""Univariable and multivariable ratios of the sheet's columns."""

from collections.abc import Iterator
from functools import partial
from math import isnan
from typing import Any

import pandas as pd

from signatura.report import words
from signatura.report.figures.forest import Mark, forest
from signatura.report.outline import INDENT, Block, Figure, Table, Text
from signatura.report.subject import Subject, grouped, parts, records

AFTER_SELECTION = (
    "† The same patients chose these variables, so the p-values are too small and the intervals "
    "too narrow."
)


def regression(subject: Subject) -> Iterator[Block]:
    tables = subject.regressions()
    found = {"Univariable": tables.univariable, "Multivariable": tables.multivariable}
    found = {title: table for title, table in found.items() if len(table)}
    if not found:
        return
    yield Text(
        f"These {tables.ratio_name}s describe the development cohort, and are no part of any "
        "signature. A number's ratio is for one unit more."
    )
    yield from _cuts(subject)
    for title, table in found.items():
        yield _ratio_table(subject, title, table)
    if tables.notes:
        yield Text(" ".join(tables.notes), "note")
    yield from _forest_plots(subject, found)


def _cuts(subject: Subject) -> Iterator[Text]:
    sentences = [
        f"{row.label} ({subject.metric} {words.number(row.concordance)}) is cut at "
        f"{words.significant(row.cut, 6)}, where Youden's index is highest"
        + f" ({words.number(row.youden)})"
        * (not isnan(row.youden))
        + ". These same patients chose that cut, so its ratios and log-rank test overstate the "
        "effect and their p-values are too small. No signature uses it."
        for row in records(subject.markers.cuts)
    ]
    if text := " ".join([*sentences, *subject.markers.notes]):
        yield Text(text, "warning")


def _lines(table: pd.DataFrame) -> Iterator[tuple[tuple[Any, ...], str, Any, Any]]:
    """Each line's key and label, its variable's first row if it opens one, and its own row."""
    for key, part in grouped(table, "variable", "label", "time_interaction"):
        rows = list(records(part))
        label = key[1] + " × log(time)" * bool(key[2])
        yield key, label, rows[0], None if rows[0].level else rows[0]
        yield from (((*key, row.level), INDENT + row.level, None, row) for row in rows if row.level)


def _ratio(row: Any) -> str:
    return "reference" if row.reference else words.ratio(row.ratio, row.low, row.high)


def _ratio_table(subject: Subject, title: str, table: pd.DataFrame) -> Table:
    together, selected = title == "Multivariable", bool(table["after_selection"].any())
    extras = {"Bonferroni": "p_bonferroni", "BH": "p_benjamini_hochberg"}
    if together and not subject.described.labels:
        extras["PH p"] = "schoenfeld_p"
    rows = []
    for _, label, first, own in _lines(table):
        cells = [label + " *" * bool(first and first.firth)]
        size = (first.patients, first.events) if first else (own.level_patients, own.level_events)
        cells += ["{:.0f}\xa0({:.0f})".format(*size), _ratio(own) if own else ""]
        if own is None or not own.reference:
            cells.append(words.p_value(own.p if own else first.overall_p) + "†" * selected)
        else:
            cells.append("")
        cells += [words.p_value(getattr(first, key)) if first else "" for key in extras.values()]
        cells += [words.number(own.vif, 2) if own and not own.reference else ""] * together
        rows.append(cells)
    notes = [
        "A category's first line has the joint p of its levels. Bonferroni and BH "
        "(Benjamini–Hochberg) adjust each variable's p for the number of variables."
    ]
    if together:
        notes.append("VIF: variance inflation factor.")
        if not isnan(overall := table["global_schoenfeld_p"].iloc[0]):
            notes.append(
                "PH p: Schoenfeld's test of proportional hazards; for the whole model, "
                f"{words.p_is(overall)}."
            )
        if forced := list(table.loc[table["forced"], "label"].unique()):
            notes.append(f"Forced into the model: {words.series(forced)}.")
    notes += ["* By Firth's method, because of separation."] * bool(table["firth"].any())
    notes += [AFTER_SELECTION] * selected
    ratio = f"{words.capital(subject.described.ratio_name)} (95% CI)"
    header = ["Variable", "Patients (events)", ratio, "p", *extras, *["VIF"] * together]
    return Table(f"{title} regression of {subject.name}", header, rows, notes, table)


def _forest_plots(subject: Subject, found: dict[str, pd.DataFrame]) -> Iterator[Figure]:
    labels: dict[tuple[Any, ...], str] = {}
    marks: dict[str, dict[tuple[Any, ...], Mark]] = {title: {} for title in found}
    for title, table in found.items():
        for key, label, _, own in _lines(table):
            labels[key] = label
            if own:
                figures = own.ratio, own.low, own.high
                marks[title][key] = Mark(_ratio(own), *figures, hollow=own.reference)
    name = subject.described.ratio_name
    for suffix, keys in parts(list(labels), 30):
        panels = {title: [each.get(key, Mark()) for key in keys] for title, each in marks.items()}
        yield Figure(
            f"{words.capital(name)}s for {subject.name}{suffix}",
            "On a log scale, with 95% intervals. An arrow marks one that runs off the axis.",
            partial(
                forest, [labels[key] for key in keys], panels, words.capital(name), ratios=True
            ),
        )
