"""How often do the 95% intervals cover the locked model's figure on a large fresh sample?

    python benchmarks/coverage.py [--cohorts 500] [--seed 1] [--bootstrap]

Cohorts are synthetic: 150 patients, independent normal features, and a signal shared by the first
three. The learner weighs the (at most) ten features most correlated with the outcome by that
correlation. The paired difference is against the same learner on the first two features.
The exit code is 1 if an interval covers less than 90%, or if on noise the p between risk groups
is below 0.05 more than 8% of the time.
"""

import argparse
import sys
import time
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from signatura.outcomes import Binary, Survival
from signatura.stats.resampling import draw_counts
from signatura.validate.evaluation.metrics import rank_figures
from signatura.validate.evaluation.samples import Sample
from signatura.validate.evaluation.schemes import design_of
from signatura.validate.evaluation.stratify import log_ratios

PATIENTS, FRESH, FOLDS, KEPT, RESAMPLES = 150, 10_000, 5, 10, 100
# The standard deviation of the true log odds or log hazard.
SIGNALS = {
    "label": {"none": 0, "weak": 0.6, "strong": 1.8},
    "survival": {"none": 0, "weak": 0.45, "strong": 1.3},
}


def cohort(rng, kind, signal, patients, features):
    x = rng.normal(size=(patients, features))
    linear = SIGNALS[kind][signal] * x[:, :3].sum(axis=1) / np.sqrt(3)
    weight = np.ones(patients)
    if kind == "label":
        return x, Binary(event=linear + rng.logistic(size=patients) > 0.7, weight=weight)
    failed, lost = rng.exponential(np.exp(-linear)), rng.uniform(0, 2, patients)
    seen = np.minimum(failed, lost)
    return x, Survival(time=seen, event=failed <= lost, weight=weight, unit="years", horizons=())


def learn(x, outcome, training):
    """A row of coefficients for each row of `training`, which counts each patient's copies."""
    residuals = np.zeros(training.shape)
    for counts, row in zip(training, residuals, strict=True):
        row[:] = counts * outcome.weighted(counts).residuals
        row -= counts * row.sum() / counts.sum()
    strength = residuals @ x
    weakest = np.sort(np.abs(strength), axis=1)[:, -KEPT:][:, :1]
    return np.where(np.abs(strength) >= weakest, strength, 0)


def sample(outcome, score, *, fold=1, drawn=1, high=0):
    rows = np.arange(len(score))
    zero = np.zeros_like(rows)
    return Sample(
        repeat=1,
        outcome=outcome,
        groups=len(rows),
        group=rows,
        fold=zero + fold,
        drawn=zero + drawn,
        score=score,
        risks=np.empty((len(rows), 0)),
        risk_group=zero + high,
        called=zero > 0,
    )


def cross_validate(x, outcome, folds):
    """Risk groups are cut at each training set's median."""
    for fold in folds:
        training = fold != np.arange(FOLDS)[:, None]
        scores = learn(x, outcome, training.astype(float)) @ x.T
        cuts = np.median(scores[training].reshape(FOLDS, -1), axis=1)
        score = scores[fold, np.arange(len(x))]
        yield sample(outcome, score, fold=fold + 1, high=score > cuts[fold])


def bootstrap(x, outcome, counts):
    for drawn, score in zip(counts, learn(x, outcome, counts) @ x.T, strict=True):
        copies = drawn.astype(int)
        yield sample(outcome, score, drawn=copies, high=score > np.median(score.repeat(copies)))


def validations(rng, inputs, outcome, by_bootstrap):
    """The name of each validation, its design, and the predictions from each of `inputs`."""
    if by_bootstrap:
        counts = np.vstack([np.ones(PATIENTS), draw_counts(PATIENTS, RESAMPLES, rng).T])
        signatures = [list(bootstrap(x, outcome, counts)) for x in inputs]
        yield "bootstrap", design_of("bootstrap", PATIENTS, 0), signatures
        return
    orders = (np.lexsort((rng.random(PATIENTS), outcome.event)) for _ in range(5))
    folds = [np.argsort(order) % FOLDS for order in orders]
    signatures = [list(cross_validate(x, outcome, folds)) for x in inputs]
    design = design_of("cross_validation", PATIENTS, rng.integers(2**32))
    for repeats in (1, 5):
        yield f"{repeats} x {FOLDS}", design, [each[:repeats] for each in signatures]


def trial(rng, kind, signal, fresh_x, fresh, by_bootstrap):
    x, outcome = cohort(rng, kind, signal, PATIENTS, fresh_x.shape[1])
    inputs, truths = (x, x[:, :2]), []
    for each in inputs:
        (locked,) = learn(each, outcome, np.ones((1, PATIENTS)))
        used = np.flatnonzero(locked)
        truths.append(fresh.concordance(fresh_x[:, used] @ locked[used]))
    key = outcome.headline_metric, None
    for name, design, signatures in validations(rng, inputs, outcome, by_bootstrap):
        full, small = (rank_figures(design, each)[key] for each in signatures)
        p = np.nan
        if signal == "none":
            p = log_ratios(design.of_shown, design.shown(signatures[0]))[1].p
        yield {
            "validation": name,
            "truth": truths[0],
            "figure": abs(full.value - truths[0]) / full.error,
            "difference": abs((full - small).value - (truths[0] - truths[1]))
            / (full - small).error,
            "width": np.ptp(full.interval()),
            "p": p,
        }


def simulate(cohorts, seed, by_bootstrap):
    """A row for each cohort and validation; `figure` and `difference` are in standard errors."""
    rows = []
    cells = product(SIGNALS, (3,) if by_bootstrap else (3, 200), ("none", "weak", "strong"))
    for number, (kind, features, signal) in enumerate(cells):
        rng = np.random.default_rng([seed, number])
        fresh_x, fresh = cohort(rng, kind, signal, FRESH, features)
        fresh_x = np.asfortranarray(fresh_x)
        cell = {"outcome": kind, "features": features, "signal": signal}
        for _ in range(cohorts):
            rows += [cell | row for row in trial(rng, kind, signal, fresh_x, fresh, by_bootstrap)]
    return pd.DataFrame(rows)


def summarise(trials):
    rates = trials.assign(
        figure=trials["figure"] <= 1.96,
        difference=trials["difference"] <= 1.96,
        p=(trials["p"] < 0.05).where(trials["p"].notna()).astype(float),
    )
    table = rates.groupby(["outcome", "features", "signal", "validation"], sort=False).mean()
    return table.rename(columns={"p": "p < 0.05"})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--bootstrap", action="store_true", help="in place of cross-validation")
    given = parser.parse_args()
    with threadpool_limits(1):
        table = summarise(simulate(given.cohorts, given.seed, given.bootstrap))
    print(table.round(3).to_string(na_rep=""), f"\n{time.process_time():.0f} s of CPU")
    return int(table[["figure", "difference"]].min().min() < 0.9 or table["p < 0.05"].max() > 0.08)


if __name__ == "__main__":
    sys.exit(main())
