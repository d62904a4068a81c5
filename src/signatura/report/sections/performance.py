"""Discrimination, calibration, decisions, and comparisons between signatures."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import nan
from typing import Any

import pandas as pd

from signatura.report import words
from signatura.report.figures.curves import Curves, curves, variation
from signatura.report.outline import Block, Figure, Table, Text
from signatura.report.subject import Subject, grouped, parts, records
from signatura.study.study import VALIDATION
from signatura.validate.evaluation import Evaluation

_CALIBRATION = ("calibration_slope", "calibration_intercept", "observed_expected")
_CALLS = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1")
_GAINS = (
    *(("nri", False), ("nri", True), ("nri_events", False), ("nri_non_events", False)),
    *(("idi", False), ("idi", True)),
)
_CELLS = ("true_positive", "false_positive", "false_negative", "true_negative")


def performance(subject: Subject) -> Iterator[Block]:
    if not subject.outcome.risk_columns:
        yield Text("Give this outcome `horizons` to get risks and their curves.", "note")
    for name in subject.drawn_sets:
        yield from _curve_figures(subject, name)
    yield from _variation(subject)
    accuracy = ("auc", "uno_c", "brier", "scaled_brier")
    yield from _metric_table(subject, "Discrimination and overall accuracy", accuracy, 3, "")
    perfect = "Perfect calibration has a slope of 1, an intercept of 0 and a ratio of 1."
    yield from _metric_table(subject, "Calibration", _CALIBRATION, 2, perfect)
    threshold = "Each model's threshold is Youden's, fixed on its training patients."
    yield from _metric_table(subject, "Classification", _CALLS, 2, threshold)
    yield from _confusion(subject)
    yield from _by_centre(subject)


def comparisons(subject: Subject) -> Iterator[Block]:
    table = subject.evaluated("comparisons", subject.tested_sets)
    family = table.groupby(["set", "metric", "horizon"], dropna=False)["p"]
    table["p_bonferroni"] = (table["p"] * family.transform("count")).clip(upper=1)
    main = table["metric"] == subject.outcome.headline_metric
    notes = [
        "Each pair is compared on the patients who have both scores. Holm's and Bonferroni's p "
        "allow for the comparisons of one metric, time and set."
    ]

    def difference(part: pd.DataFrame) -> list[str]:
        row = next(records(part))
        return [
            str(row.n),
            f"{words.number(row.value)} vs\xa0{words.number(row.reference_value)}",
            words.estimate(row.difference, row.low, row.high),
            words.p_value(row.p),
            words.p_value(row.p_adjusted),
            words.p_value(row.p_bonferroni),
        ]

    for some, title in ((table[main], subject.metric), (table[~main], "other metrics")):
        if len(some):
            keys = ["signature", "reference", *["metric", "horizon"] * (title != subject.metric)]
            header = ["Patients", "Figures", "Difference (95% CI)", "p", "Holm", "Bonferroni"]
            title, folded = f"Paired differences in {title}", title != subject.metric
            yield by_set(subject, title, some, keys, header, difference, notes, folded)

    table = subject.evaluated("reclassification", subject.tested_sets)
    if len(table):

        def gains(part: pd.DataFrame) -> list[str]:
            found = {row.metric: row for row in records(part)}
            return [
                words.p_value(row.p) if is_p else words.estimate(row.value, row.low, row.high)
                for metric, is_p in _GAINS
                for row in [found[metric]]
            ]

        header = ["p" if is_p else words.METRICS[metric] for metric, is_p in _GAINS]
        note = (
            "NRI: category-free net reclassification improvement. IDI: integrated discrimination "
            "improvement. With 95% intervals."
        )
        keys = ["signature", "reference", "horizon"]
        yield by_set(subject, "Reclassification", table, keys, header, gains, [note], True)


def by_set(
    subject: Subject,
    title: str,
    table: pd.DataFrame,
    keys: Sequence[str],
    header: Sequence[str],
    cells: Callable[[pd.DataFrame], Sequence[str]],
    notes: Sequence[str],
    folded: bool = False,
) -> Table:
    """Under a heading for each set, a line for each value of `keys`, filled by `cells`."""
    naming: dict[str, tuple[str, Callable[[Any], str]]] = {
        "signature": ("Signature", subject.label),
        "reference": ("Against", subject.label),
        "metric": ("Metric", words.METRICS.__getitem__),
        "horizon": ("At", subject.time),
        "risk_group": ("Risk group", str),
    }
    keys = [key for key in keys if table[key].notna().any()]
    rows: list[Sequence[str]] = []
    for (name,), of_set in grouped(table, "set"):
        rows.append([subject.sets[name]])
        for values, part in grouped(of_set, *keys):
            names = [naming[key][1](value) for key, value in zip(keys, values, strict=True)]
            rows.append([*names, *cells(part)])
    header = [*(naming[key][0] for key in keys), *header]
    title = f"{title}, for {subject.name}"
    return Table(title, header, rows, notes, table, len(keys), folded=folded)


def reasons(subject: Subject, metrics: Sequence[str]) -> list[str]:
    """Why figures of these metrics are not estimable, or what they leave out."""
    notes = subject.evaluated("notes")
    notes = notes[notes["metric"].isin([*metrics, "all", "risk"])]
    sentences = []
    for (name, horizon, note), part in grouped(notes, "set", "horizon", "note"):
        who = words.series(map(subject.label, part["signature"].unique()))
        place = ", ".join(filter(None, [subject.sets[name], subject.time(horizon), who]))
        sentences.append(f"{place}: {note}.")
    return sentences


def _metric_table(
    subject: Subject, title: str, wanted: Sequence[str], decimals: int, note: str
) -> Iterator[Table]:
    table = subject.evaluated("metrics")
    table = table[table["metric"].isin(wanted)]
    metrics = [name for name in wanted if name in set(table["metric"])]
    tests = subject.evaluated("hosmer_lemeshow")
    fit = {(row.set, row.signature): row.p for row in records(tests) if wanted == _CALIBRATION}

    def cells(part: pd.DataFrame) -> list[str]:
        rows = list(records(part))
        found = {row.metric: words.estimate(row.value, row.low, row.high, decimals) for row in rows}
        p = words.p_value(fit.get((rows[0].set, rows[0].signature), nan))
        return [*(found.get(name, "–") for name in metrics), *[p] * bool(fit)]

    if metrics:
        header = [*(words.METRICS[name] for name in metrics), *["Hosmer–Lemeshow p"] * bool(fit)]
        notes = [f"With 95% intervals. {note}".strip(), *reasons(subject, metrics)]
        yield by_set(subject, title, table, ["signature", "horizon"], header, cells, notes)


def _confusion(subject: Subject) -> Iterator[Table]:
    if len(table := subject.evaluated("confusion")):
        yield by_set(
            subject,
            "Confusion matrices",
            table,
            ["signature"],
            [words.capital(name.replace("_", " ")) for name in _CELLS],
            lambda part: [f"{round(part[name].iloc[0], 1):g}" for name in _CELLS],
            ["Where validation has several repeats, counts are their means."],
        )


def _by_centre(subject: Subject) -> Iterator[Table]:
    centres = {each.split.fold: each.split.label for each in subject.result.resamples}
    if any(centres.values()):
        table = subject.result.sets[VALIDATION].evaluation.by_fold
        table = table.assign(centre=table["fold"].map(centres))
        rows = [
            [row.centre, subject.label(row.signature), f"{row.n} ({row.events})", figure]
            for row in records(table.sort_values("fold", kind="stable"))
            for figure in [words.estimate(row.value, row.low, row.high)]
        ]
        header = ["Centre", "Signature", "Patients (events)", f"{subject.metric} (95% CI)"]
        title = f"{subject.metric} in each left-out centre, for {subject.name}"
        yield Table(title, header, rows, numbers=table, text_columns=2)


def curve_rows(subject: Subject, evaluation: Evaluation) -> list[Curves]:
    rows = []
    areas = evaluation.metrics[evaluation.metrics["metric"] == "auc"]
    for (horizon,), part in grouped(areas, "horizon"):
        roc, calibration, decisions = (
            table[table["horizon"].isin([horizon])]
            for table in (evaluation.roc, evaluation.calibration, evaluation.decision_curves)
        )
        if len(roc):
            auc = {row.signature: f"AUC {words.number(row.value)}" for row in records(part)}
            rows.append(Curves(subject.time(horizon), roc, auc, calibration, decisions))
    return rows


def _curve_figures(subject: Subject, name: str) -> Iterator[Figure]:
    rows = curve_rows(subject, subject.result.sets[name].evaluation)
    groups = "fifths" if subject.has_time else "tenths"
    legend = f"Calibration is by {groups} of predicted risk; bars are 95% intervals."
    legend += " A decision curve breaks where it is not estimable." * subject.has_time
    legend += {
        "cross_validation": " ROC curves are averaged over the folds, the others over the repeats.",
        "bootstrap": " Curves are of out-of-bag predictions; the AUC is corrected for optimism.",
    }.get(subject.result.sets[name].scheme, "")
    for suffix, some in parts(rows, 3):
        title = f"ROC, calibration and net benefit for {subject.name}. {subject.sets[name]}"
        yield Figure(title + suffix, legend, partial(curves, some, subject.series))


def _variation(subject: Subject) -> Iterator[Figure]:
    folds = subject.result.sets[subject.tested_sets[0]].evaluation.by_fold
    tables = {
        subject.sets[name]: subject.result.sets[name].evaluation.auc_over_time
        for name in subject.drawn_sets
    }
    over_time = {title: table for title, table in tables.items() if len(table)}
    shown = {
        "by fold": "Boxes span the quartiles of the folds, which are the dots." * bool(len(folds)),
        "over time": "Bands are 95% intervals at each time." * bool(over_time),
    }
    if names := [name for name, legend in shown.items() if legend]:
        yield Figure(
            f"Discrimination {words.series(names)}, for {subject.name}",
            " ".join(shown[name] for name in names),
            partial(
                variation, folds, over_time, subject.series, subject.metric, subject.time_label
            ),
        )
