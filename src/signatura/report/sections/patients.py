"""Who was studied: the flow of patients, Table 1, survival and the cohort's size."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import isnan
from typing import Any

import pandas as pd

from signatura.report import words
from signatura.report.figures.canvas import Series
from signatura.report.figures.flow import Chart, flow
from signatura.report.figures.groups import Groups, survival
from signatura.report.outline import INDENT, Block, Figure, Table, Text
from signatura.report.sections.methods import outcome_definition, validation_in_brief
from signatura.report.subject import Subject, grouped, parts, records, stacked
from signatura.study.study import APPARENT, VALIDATION
from signatura.validate.describe import TableOne
from signatura.validate.evaluation import KaplanMeierTables, kaplan_meier
from signatura.validate.overview import MOST_DEFAULT_COLUMNS, head_counts


def patients(subject: Subject) -> Iterator[Block]:
    yield Text(outcome_definition(subject))
    yield flow_chart(subject)
    by_outcome = subject.by_outcome("Censored" if subject.has_time else "No event", "Event")
    if len(by_outcome.summaries):
        yield characteristics(subject, by_outcome, "outcome")
    else:
        yield Text("To get Table 1, name its columns under `report: {describe: …}`.", "note")
    training = "Development" if subject.result.resamples else "Training set"
    if by_set := subject.by_set(subject.sets | {APPARENT: training}):
        yield characteristics(subject, by_set, "set")
    if not subject.described.labels:
        yield from _survival(subject)
    yield _sample_size(subject)


def median_time(value: float, low: float, high: float) -> str:
    """A median that is NaN was not reached."""
    value_text, *ends = ("NR" if isnan(x) else words.significant(x) for x in (value, low, high))
    return f"{value_text} {words.limits(*ends)}"


def flow_chart(subject: Subject) -> Figure:
    def sized(title: str, patients: int, events: int, unlabelled: int) -> str:
        sizes = f"{title}\n{words.count(patients, 'patient')}, {words.count(events, 'event')}"
        return sizes + f", {unlabelled:,} censored earlier" * bool(unlabelled)

    charts = []
    for name, each in subject.flows().items():
        uses = []
        if name is None and subject.result.resamples:
            validation = validation_in_brief(subject.results.study.validation)
            uses = [f"Validated by {validation}", "Locked model, fitted to all of them"]
        elif name is None:
            for title, key in (("Training set", APPARENT), ("Test set", VALIDATION)):
                outcome = subject.result.sets[key].truth.outcome
                uses.append(sized(title, *head_counts(outcome)))
        cohort = f"External cohort {name}" if name else "Development cohort"
        reasons = [f"{count:,} left out: {reason}" for reason, count in each.left_out]
        start = f"{words.count(each.start, 'patient')} in the sheet"
        kept = sized(cohort, each.patients, each.events, each.unlabelled)
        charts.append(Chart(start, reasons, kept, uses))
    legend = "A patient is counted under the first reason that applies."
    return Figure(f"Flow of patients for {subject.name}", legend, partial(flow, charts))


def characteristics(subject: Subject, table: TableOne, by: str) -> Table:
    tests = {(row.variable, row.label): row for row in records(table.comparisons)}
    blank, rows = [""] * (len(table.groups) + 1), []
    for key, part in grouped(table.summaries, "variable", "label"):
        test, kind = tests[key], part["summary"].iloc[0]
        compared = [words.number(test.standardised_difference, 2), words.p_value(test.p), test.test]
        levels = {level: list(records(each)) for (level,), each in grouped(part, "level")}
        first = next(iter(levels.values()))
        if kind == "count":
            rows.append([f"{key[1]}, n (%)", *blank, *compared])
            rows += [[INDENT + k, *map(_summary, each), "", "", ""] for k, each in levels.items()]
        else:
            shown = "mean (SD)" if kind == "mean" else "median (quartiles)"
            rows.append([f"{key[1]}, {shown}", *map(_summary, first), *compared])
        if first[0].missing:
            rows.append([f"{INDENT}missing", *(str(row.missing) for row in first), "", "", ""])
    sizes = {"All": table.patients}.items(), table.groups.items()
    groups = [f"{name} (n\xa0=\xa0{size})" for each in sizes for name, size in each]
    notes = ["SMD: absolute standardised difference. Shares are of the patients with a value."]
    if by == "outcome" and subject.has_time:
        notes.append("These tests ignore the length of follow-up; the hazard ratios do not.")
    if len(subject.table) < len(subject.result.everyone):
        notes.append("A patient with several rows is described by the first.")
    if (
        not subject.results.study.report.describe
        and len(subject.signature_columns) > MOST_DEFAULT_COLUMNS
    ):
        notes.append(f"Only the signatures' first {MOST_DEFAULT_COLUMNS} columns are described.")
    return Table(
        f"Patients' characteristics by {by}, for {subject.name}",
        ["Characteristic", *groups, "SMD", "p", "Test"],
        rows,
        [*notes, *table.notes],
        table.summaries.merge(table.comparisons, on=["variable", "label"]),
        muted=[len(groups) + 3],
    )


def _summary(row: Any) -> str:
    if not row.known:
        return "–"
    if row.summary == "count":
        return f"{row.count:.0f}\xa0({100 * row.share:.1f})"
    if row.summary == "mean":
        return f"{words.significant(row.mean)}\xa0({words.significant(row.sd)})"
    quartiles = words.limits(words.significant(row.q1), words.significant(row.q3))
    return f"{words.significant(row.median)} {quartiles}"


def _survival(subject: Subject) -> Iterator[Block]:
    notes: list[str] = []
    cohorts = {"Development cohort": subject.outcome} | {
        subject.sets[name]: subject.result.sets[name].truth.outcome
        for name in subject.tested_sets[1:]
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
            "Ticks mark censoring, and bands are 95% intervals.",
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
            times.append(
                [
                    name,
                    f"{row.n} ({row.events})",
                    median_time(row.median, row.median_low, row.median_high),
                    f"{median_time(*mean)}, to\xa0{words.significant(row.restricted_to)}",
                    median_time(row.follow_up, row.follow_up_low, row.follow_up_high),
                ]
            )
            own = records(tables.rates[tables.rates["group"] == row.group])
            rates.append([name, *(words.percent(at.survival, at.low, at.high) for at in own)])

    def numbers(table: str) -> pd.DataFrame:
        by_title = {title: getattr(each, table) for title, each in found.items()}
        return stacked(by_title, "patients")

    yield Table(
        f"{subject.time_label} to the event of {subject.name}",
        ["", "Patients (events)", "Median", "Restricted mean", "Median follow-up"],
        times,
        ["With 95% intervals. NR: not reached. Follow-up is by reverse Kaplan–Meier.", *notes],
        numbers("summary"),
    )
    if horizons := [subject.spec.by] if subject.spec.by else subject.spec.horizons:
        header = ["", *map(subject.time, horizons)]
        title = f"Share of patients free of the event of {subject.name}"
        yield Table(title, header, rates, ["Kaplan–Meier, with 95% intervals."], numbers("rates"))


def _sample_size(subject: Subject) -> Table:
    sizes = subject.sample_sizes()
    rows = [
        [
            subject.label(row.signature),
            f"{row.parameters:,}",
            f"{row.patients} ({row.events})",
            f"{row.needed:,}",
            row.criterion.replace("_", " "),
            "yes" if row.met else "no",
        ]
        for row in records(sizes)
    ]
    note = (
        f"The model is assumed to reach a Nagelkerke R² of {sizes['nagelkerke_r2'].iloc[0]:g}. "
        "Parameters are counted before selection, with those of any signature that is built on."
    )
    header = ["Signature", "Parameters", "Patients (events)", "Needed", "Set by", "Enough"]
    return Table(
        f"Sample size by Riley's criteria, for {subject.name}", header, rows, [note], sizes
    )
