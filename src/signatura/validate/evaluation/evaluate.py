"""The outline of an evaluation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from signatura.outcomes.base import Estimates
from signatura.stats.estimate import Estimate
from signatura.validate.evaluation import compare, curves, metrics, stratify
from signatura.validate.evaluation.result import Evaluation
from signatura.validate.evaluation.samples import (
    Repeats,
    Sample,
    Truth,
    read_signatures,
    read_yardsticks,
)
from signatura.validate.evaluation.schemes import Design, Scheme, design_of

_Tables: TypeAlias = Iterator[tuple[str, Iterable[tuple[Any, ...]]]]


def evaluate(
    predictions: pd.DataFrame,
    truth: Truth,
    scheme: Scheme,
    *,
    yardsticks: pd.DataFrame | None = None,
    seed: int = 0,
) -> Evaluation:
    """Every table for one outcome on one set of patients.

    `predictions` has `id, signature, repeat, fold, score`, the outcome's `risk_columns`,
    `risk_group` and, for a label, `called_positive`. A NaN score is a failed fit or a patient who
    could not be scored. Under "bootstrap", repeat 0 holds the apparent predictions, and `drawn`
    says how often each later repeat's resample held the patient.

    `yardsticks` is indexed by ID and has a column for each, NaN where missing.
    """
    signatures = read_signatures(predictions, truth)
    like = next(iter(signatures.values()))
    existing = {} if yardsticks is None else read_yardsticks(yardsticks, truth, like)
    if twice := signatures.keys() & existing.keys():
        raise ValueError(f"Both a signature and a yardstick: {sorted(twice)}.")
    everything = signatures | existing
    design = design_of(scheme, like[0].groups, seed)
    ranks = {name: metrics.rank_figures(design, repeats) for name, repeats in everything.items()}
    rows: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)

    def add(tables: _Tables, *names: str) -> None:
        for table, found in tables:
            rows[table].extend((*names, *row) for row in found)

    for name, repeats in everything.items():
        add(_rank_tables(design, repeats, ranks[name]), name)
        if scheme == "cross_validation":
            rows["by_fold"].extend((name, *row) for row in metrics.by_fold(repeats))
        if name in signatures:
            add(_risk_tables(design, repeats), name)
            add(_group_tables(design.of_shown, design.shown(repeats)), name)
    for old, new in (*combinations(signatures, 2), *product(existing, signatures)):
        add(_paired(design, everything[new], everything[old], (ranks[new], ranks[old])), new, old)
    result = Evaluation.from_rows(rows)
    return replace(result, comparisons=compare.with_adjusted_p(result.comparisons))


def headline(predictions: pd.DataFrame, truth: Truth, scheme: Scheme) -> dict[str, float]:
    """Each signature's C-index or AUC, as `evaluate` gives it. Needs no risks or groups."""
    key = truth.outcome.headline_metric, None

    def share(sample: Sample) -> Estimates:
        return {key: Estimate(sample.outcome.pairs.share(sample.score, sample.fold))}

    design = design_of(scheme, groups=1, seed=0)
    return {
        name: float(np.clip(design.estimate(share, repeats)[key].value, 0, 1))
        for name, repeats in read_signatures(predictions, truth).items()
    }


def _figure_tables(figures: Estimates) -> _Tables:
    for (metric, horizon), figure in figures.items():
        yield "metrics", [(metric, horizon, *metrics.with_limits(metric, figure))]
        yield "notes", [(metric, horizon, note) for note in figure.remarks]


def _rank_tables(design: Design, repeats: Repeats, figures: Estimates) -> _Tables:
    yield from _figure_tables(figures)
    yield "roc", curves.roc_curves(design.shown(repeats))
    yield "auc_over_time", curves.auc_over_time(design, repeats)


def _risk_tables(design: Design, repeats: Repeats) -> _Tables:
    yield from _figure_tables(metrics.risk_figures(design, repeats))
    yield "notes", metrics.gaps(repeats)
    yield "unscored", metrics.unscored(repeats)
    shown = design.shown(repeats)
    yield "calibration", curves.calibration_points(shown)
    yield "hosmer_lemeshow", curves.hosmer_lemeshow(design, shown)
    yield "decision_curves", curves.decision_curves(shown)
    yield "confusion", curves.confusion(shown)


def _group_tables(design: Design, repeats: Repeats) -> _Tables:
    first = repeats[0].scored()
    ratios = stratify.log_ratios(design, repeats)
    survival = stratify.kaplan_meier(first.outcome, first.risk_group)
    yield "group_rates", stratify.group_rates(first)
    yield "group_ratios", stratify.group_ratios(design, ratios)
    yield (
        "notes",
        [("group_ratio", None, note) for each in ratios.values() for note in each.remarks],
    )
    yield "group_tests", stratify.group_test(design, ratios, survival.log_rank)
    yield "km_curves", survival.curves.itertuples(index=False)
    yield "km_at_risk", survival.at_risk.itertuples(index=False)
    yield "km_summary", survival.summary.itertuples(index=False)
    yield "strip", stratify.strip(first)


def _paired(
    design: Design, new: Repeats, old: Repeats, ranks: tuple[Estimates, Estimates]
) -> _Tables:
    yield "comparisons", compare.differences(design, new, old, ranks)
    yield "reclassification", compare.reclassified(design, new, old)
