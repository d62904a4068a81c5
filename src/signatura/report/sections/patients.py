"""Who was studied: the flow of patients, Table 1, survival and the cohort's size."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from math import isnan, nan
from typing import Any

import pandas as pd

from signatura.cohort.rare import FEWEST_PATIENTS
from signatura.report import words
from signatura.report.figures.canvas import Series
from signatura.report.figures.flow import Chart, flow
from signatura.report.figures.groups import Groups, marks_of, survival
from signatura.report.outline import INDENT, Block, Figure, Table, Text
from signatura.report.sections.methods import outcome_definition
from signatura.report.sections.rare import rare_values
from signatura.report.sections.sample_size import sample_size
from signatura.report.subject import Subject, first, grouped, parts, records, stacked
from signatura.study.study import APPARENT, VALIDATION
from signatura.validate.describe import TableOne
from signatura.validate.evaluation import KaplanMeierTables, kaplan_meier
from signatura.validate.flow import Flow
from signatura.validate.overview import MOST_DEFAULT_COLUMNS

_SUMMARIES = {"count": "n (%)", "mean": "mean (SD)", "median": "median (quartiles)"}


def patients(subject: Subject) -> Iterator[Block]:
    yield Text(outcome_definition(subject))
    yield _flow_chart(subject)
    if subject.result.fits and "outcome" not in subject.characteristics:
        yield Text("To get Table 1, name its columns under `report: {describe: …}`.", "note")
    for by, table in subject.characteristics.items():
        yield _characteristics(subject, table, by)
    yield from rare_values(subject.results)
    if not subject.described.labels:
        yield from _survival(subject)
    yield from sample_size(subject)


def median_time(value: float, low: float, high: float) -> str:
    """A median that is NaN was not reached."""
    value_text, *ends = ("NR" if isnan(x) else words.significant(x) for x in (value, low, high))
    return f"{value_text} {words.limits(*ends)}"


def _flow_chart(subject: Subject) -> Figure:
    def sized(title: str, of: Flow) -> str:
        sizes = f"{title}\n{words.count(of.patients, 'patient')}, {words.count(of.events, 'event')}"
        return f"{sizes}, {of.unlabelled:,} censored earlier" if of.unlabelled else sizes

    charts = []
    for name, each in subject.flows().items():
        uses = []
        if name is None and subject.results.validation.resampled:
            validation = subject.results.validation.method
            uses = [f"Validated by {validation}", "Locked model, fitted to all of them"]
        elif name is None:
            for title, key in (("Training set", APPARENT), ("Test set", VALIDATION)):
                uses.append(sized(title, Flow.of(subject.result.sets[key].truth.outcome)))
        cohort = f"External cohort {name}" if name else "Development cohort"
        reasons = [f"{count:,} left out: {reason}" for reason, count in each.left_out]
        start = f"{words.count(each.start, 'patient')} in the sheet"
        charts.append(Chart(start, reasons, sized(cohort, each), uses))
    legend = "A patient is counted under the first reason that applies."
    return Figure(f"Flow of patients for {subject.name}", legend, partial(flow, charts))


def _characteristics(subject: Subject, table: TableOne, by: str) -> Table:
    sizes = [("All", table.patients), *table.groups.items()]
    groups = [f"{name} (n\xa0=\xa0{size})" for name, size in sizes]

    def line(label: str, cells: Iterable[str]) -> dict[str, str]:
        return {"Characteristic": label, **dict(zip(groups, cells, strict=True))}

    lines, numbers = [], table.summaries.merge(table.comparisons, on=["variable", "label"])
    few = numbers["known"].between(1, FEWEST_PATIENTS - 1)
    numbers.loc[few, ["count", "share", "mean", "sd", "median", "q1", "q3"]] = nan
    for (_, label), part in grouped(numbers, "variable", "label"):
        row, own = first(part), part.head(len(groups))
        cells = [""] * len(groups) if row.level else map(_summary, records(own))
        smd, p = words.number(row.standardised_difference, 2), words.p_value(row.p)
        test = {"SMD": smd, "p": p, "Test": row.test}
        lines.append(line(f"{label}, {_SUMMARIES[row.summary]}", cells) | test)
        for (level,), rows in grouped(part[part["level"] != ""], "level"):
            lines.append(line(INDENT + level, map(_summary, records(rows))))
        if row.missing:
            lines.append(line(f"{INDENT}missing", map(str, own["missing"])))
    notes = ["SMD: absolute standardised difference. Shares are of the patients with a value."]
    if few.any():
        notes.append(f"A dash: fewer than {FEWEST_PATIENTS} of these patients have a value.")
    if by == "outcome" and subject.has_time:
        notes.append("These tests ignore the length of follow-up; the hazard ratios do not.")
    if len(subject.table) < len(subject.result.everyone):
        notes.append("A patient with several rows is described by the first.")
    if (
        not subject.results.study.report.describe
        and subject.signature_columns[MOST_DEFAULT_COLUMNS:]
    ):
        notes.append(f"Only the signatures' first {MOST_DEFAULT_COLUMNS} columns are described.")
    title = f"Patients' characteristics by {by}, for {subject.name}"
    return Table.of(title, lines, [*notes, *table.notes], numbers, muted=["Test"])


def _summary(row: Any) -> str:
    if row.known < FEWEST_PATIENTS:
        return "–"
    if row.summary == "count":
        return f"{row.count:.0f}\xa0({100 * row.share:.1f})"
    if row.summary == "mean":
        return words.mean(row.mean, row.sd)
    quartiles = words.limits(words.significant(row.q1), words.significant(row.q3))
    return f"{words.significant(row.median)} {quartiles}"


def _survival(subject: Subject) -> Iterator[Block]:
    notes: list[str] = []
    cohorts = {"Development cohort": subject.outcome} if subject.result.fits else {}
    cohorts |= {
        subject.sets[n]: subject.result.sets[n].truth.outcome for n in subject.external_sets
    }
    found = {title: kaplan_meier(each.survival or each) for title, each in cohorts.items()}
    found |= {f"By {label}": each for label, each in subject.survival_by_variable(notes).items()}
    panels = []
    for title, tables in found.items():
        names = enumerate(tables.summary["group"])
        groups = {name: Series.numbered(place, str(name)) for place, name in names}
        remark = "".join(f"Log-rank {words.p_is(p)}" for p in tables.log_rank["p"])
        panels.append(Groups(title, remark, groups, tables.curves, tables.at_risk))
    for suffix, some in parts(panels, 6):
        yield Figure(
            f"Kaplan–Meier curves of {subject.name}{suffix}",
            marks_of(some),
            partial(survival, some, subject.time_label),
        )
    yield from _survival_tables(subject, found, notes)


def _survival_tables(
    subject: Subject, found: Mapping[str, KaplanMeierTables], notes: list[str]
) -> Iterator[Table]:
    times, rates = [], []
    for title, tables in found.items():
        for row in records(tables.summary):
            name = title if len(tables.summary) == 1 else f"{title}: {row.group}"
            mean = row.restricted_mean, row.restricted_mean_low, row.restricted_mean_high
            follow_up = row.follow_up, row.follow_up_low, row.follow_up_high
            until = words.significant(row.restricted_to)
            times.append(
                {
                    "": name,
                    words.PATIENTS: words.with_events(row.n, row.events),
                    "Median": median_time(row.median, row.median_low, row.median_high),
                    "Restricted mean": f"{median_time(*mean)}, to\xa0{until}",
                    "Median follow-up": median_time(*follow_up),
                }
            )
            own = records(tables.rates[tables.rates["group"] == row.group])
            rates.append([name, *(words.percent(at.survival, at.low, at.high) for at in own)])

    def numbers(table: str) -> pd.DataFrame:
        return stacked({title: getattr(each, table) for title, each in found.items()}, "patients")

    title = f"{subject.time_label} to the event of {subject.name}"
    note = "With 95% intervals. NR: not reached. Follow-up is by reverse Kaplan–Meier."
    yield Table.of(title, times, [note, *notes], numbers("summary"))
    if horizons := [subject.spec.by] if subject.spec.by else subject.spec.horizons:
        header = ["", *map(subject.time, horizons)]
        title = f"Share of patients free of the event of {subject.name}"
        yield Table(title, header, rates, ["Kaplan–Meier, with 95% intervals."], numbers("rates"))
