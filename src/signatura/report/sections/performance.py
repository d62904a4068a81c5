"""Discrimination, calibration and decisions."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import nan

import pandas as pd

from signatura.report import words
from signatura.report.figures.curves import Curves, curves, curves_legend, has_bands, variation
from signatura.report.outline import Block, Figure, Table, Text
from signatura.report.rows import first_row, grouped, in_parts, rows_of
from signatura.report.sections.by_set import by_set, no_interval, reasons
from signatura.report.sections.risks import net_benefit_blocks, smooth_calibration_blocks
from signatura.report.sections.yardsticks import risk_notes
from signatura.report.thresholds import threshold_note
from signatura.report.view import OutcomeView, StudyOutcomeView
from signatura.results.evaluation import CALIBRATION, Evaluation
from signatura.study.study import VALIDATION

CLASSIFICATION = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "balanced_accuracy", "f1")
BOXES = "Each dot is one fold, and boxes span the interquartile range."
_BY_CLASS = (
    "Each class is compared with all the others. The Brier score of all classes is the sum of "
    "theirs, and runs from 0 to 2."
)
MEAN_COUNTS = "Where validation has several repeats, counts are their means."


def performance(outcome: OutcomeView) -> Iterator[Block]:
    if not outcome.risk_labels:
        yield Text("Give this outcome `horizons` to get risks and their curves.", "note")
    yield from risk_notes(outcome)
    for name in outcome.sets_with_curves:
        yield from _curve_figures(outcome, name)
    yield from _variation(outcome)
    accuracy = (*outcome.type.wording.tabled_metrics, "brier", "scaled_brier")
    note = _BY_CLASS if outcome.spec.classes else ""
    yield from _metric_table(outcome, "Discrimination and overall accuracy", accuracy, 3, note)
    perfect = "Perfect calibration has a slope of 1, an intercept of 0 and a ratio of 1."
    yield from _metric_table(outcome, "Calibration", CALIBRATION, 2, perfect)
    yield from smooth_calibration_blocks(outcome)
    yield from net_benefit_blocks(outcome)
    widened = {each.scheme.threshold_variance for each in outcome.result.sets.values()}
    threshold = " ".join([threshold_note(outcome), *sorted(filter(None, widened))])
    if outcome.spec.classes:
        threshold = "Each patient is assigned to the class with the highest predicted risk."
    yield from _metric_table(outcome, "Classification", CLASSIFICATION, 2, threshold)
    if len(table := outcome.evaluation_table("confusion")):
        title = "Confusion matrices"
        yield by_set(outcome, title, table, ["signature"], confusion_cells, [MEAN_COUNTS])
    if len(table := outcome.evaluation_table("class_confusion")):
        keys, title = ["signature", "observed"], "Confusion matrices"
        yield by_set(outcome, title, table, keys, _called_cells, [MEAN_COUNTS])


def _called_cells(part: pd.DataFrame) -> dict[str, str]:
    return {f"Predicted {row.called}": f"{round(row.n, 1):g}" for row in rows_of(part)}


def confusion_cells(part: pd.DataFrame) -> dict[str, str]:
    cells = ("true_positive", "false_positive", "false_negative", "true_negative")
    return {words.title(cell): f"{round(part[cell].item(), 1):g}" for cell in cells}


def _metric_table(
    outcome: OutcomeView, title: str, wanted: Sequence[str], decimals: int, note: str
) -> Iterator[Table]:
    table = outcome.evaluation_table("metrics")
    table = table[table["metric"].isin(wanted)]
    metrics = [name for name in wanted if name in set(table["metric"])]
    tests = {
        (row.set, row.signature): row.p
        for row in rows_of(outcome.evaluation_table("hosmer_lemeshow"))
    }

    def cells(part: pd.DataFrame) -> dict[str, str]:
        found = {r.metric: words.estimate(r.value, r.low, r.high, decimals) for r in rows_of(part)}
        line, row = {words.METRICS[name]: found.get(name, "–") for name in metrics}, first_row(part)
        if tests and wanted == CALIBRATION:
            line["Hosmer–Lemeshow p"] = words.p_value(tests.get((row.set, row.signature), nan))
        return line

    if metrics:
        notes = [f"With 95% confidence intervals. {note}".strip(), *reasons(outcome, metrics)]
        notes += no_interval(table["value"], table["low"])
        yield by_set(outcome, title, table, ["signature", "horizon"], cells, notes)


def by_centre(outcome: StudyOutcomeView) -> Iterator[Table]:
    if centres := outcome.result.centres:
        table = outcome.result.sets[VALIDATION].evaluation.by_fold
        table = table.assign(centre=table["fold"].map(centres))
        lines = (
            {
                "Centre": row.centre,
                "Model": outcome.label(row.signature),
                outcome.patients_heading: outcome.counted(row.n, row.events),
                f"{outcome.metric} (95% CI)": words.estimate(row.value, row.low, row.high),
            }
            for row in rows_of(table.sort_values("fold", kind="stable"))
        )
        title = f"{outcome.metric} in each left-out centre, for {outcome.title}"
        yield Table.of(title, lines, numbers=table, text_columns=2, topic="centres")


def curve_rows(outcome: OutcomeView, evaluation: Evaluation) -> list[Curves]:
    rows = []
    areas = evaluation.metrics[evaluation.metrics["metric"] == "auc"]
    key = "class_name" if "class_name" in areas else "horizon"
    for (at,), part in grouped(areas, key):
        roc, calibration, decisions = (
            table[table[key].isin([at])]
            for table in (evaluation.roc, evaluation.calibration, evaluation.decision_curves)
        )
        if len(roc):
            auc = {row.signature: f"AUC {words.number(row.value)}" for row in rows_of(part)}
            rows.append(
                Curves(
                    at if isinstance(at, str) else outcome.time(at),
                    roc,
                    auc,
                    calibration,
                    decisions,
                )
            )
    return rows


def _curve_figures(outcome: OutcomeView, name: str) -> Iterator[Figure]:
    rows = curve_rows(outcome, outcome.result.sets[name].evaluation)
    scheme = outcome.result.sets[name].scheme
    pooling = f"{scheme.curves} {scheme.risk_curves}"
    for suffix, some in in_parts(rows, 3):
        title = f"ROC, calibration and net benefit for {outcome.title}. {outcome.sets[name]}"
        draw = partial(curves, some, outcome.series)
        yield Figure(title + suffix, f"{curves_legend(some)} {pooling}".rstrip(), draw)


def _variation(outcome: OutcomeView) -> Iterator[Figure]:
    folds = outcome.result.sets[outcome.tested_sets[0]].evaluation.by_fold
    tables = {
        outcome.sets[name]: outcome.result.sets[name].evaluation.auc_over_time
        for name in outcome.sets_with_curves
    }
    over_time = {title: table for title, table in tables.items() if len(table)}
    legends = {"by fold": BOXES} if len(folds) else {}
    if over_time:
        banded = has_bands(outcome.series) and any(t["low"].count() for t in over_time.values())
        bands = ", with bands for its 95% confidence intervals" if banded else ""
        legends["over time"] = f"Lines are the AUC at each time{bands}."
    if legends:
        title = f"Discrimination {words.series(legends)}, for {outcome.title}"
        names = outcome.series, outcome.metric, outcome.time_label
        yield Figure(
            title, " ".join(legends.values()), partial(variation, folds, over_time, *names)
        )
