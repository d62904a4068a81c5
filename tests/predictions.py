"""Outcomes and tables of predictions for the tests of evaluation: R's data, and synthetic."""

import numpy as np
import pandas as pd
from r_reference import answers, dataset

from signatura.outcomes import Binary, Survival
from signatura.validate.samples import Truth
from signatura.validate.schemes import Apparent, Bootstrap, RandomHoldOut, RepeatedFolds

APPARENT, HELD_OUT, CV, BOOTSTRAP = Apparent(), RandomHoldOut(0.3), RepeatedFolds(), Bootstrap(20)


def result(topic, *path):
    entry = answers(topic)
    for key in path:
        entry = entry[key]
    return entry["result"]


def label(event, weight=None):
    weight = np.ones(len(event)) if weight is None else np.asarray(weight, float)
    return Binary(event=np.array(event, bool), weight=weight)


def survival(time, event, horizons=(), unit="years"):
    return Survival(
        time=np.array(time, float),
        event=np.array(event, bool),
        weight=np.ones(len(event)),
        unit=unit,
        horizons=horizons,
    )


def real_survival(name, time="time", horizons=()):
    table = dataset(name)
    return table, survival(table[time], table.event, horizons)


def truth_of(outcome, groups=None):
    rows = np.arange(len(outcome))
    return Truth([f"P{row}" for row in rows], outcome, rows if groups is None else groups)


def table_of(signature, score, repeat=1, fold=1, **columns):
    ids = [f"P{row}" for row in range(len(score))]
    given = {name: np.asarray(values) for name, values in {"score": score, **columns}.items()}
    return pd.DataFrame({"id": ids, "signature": signature, "repeat": repeat, "fold": fold} | given)


def synthetic(kind, n, seed=0, horizons=(0.3, 0.7, 1.2)):
    """An outcome and its true linear predictor."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=n)
    if kind == "label":
        return label(signal + rng.logistic(size=n) > 0), signal
    time, lost = rng.exponential(np.exp(-signal)), rng.uniform(0, 4, n)
    return survival(np.minimum(time, lost), time <= lost, horizons), signal


def predicted(outcome, signature, score, **columns):
    offsets = np.log(outcome.horizons) if isinstance(outcome, Survival) else [0]
    risks = zip(outcome.risk_columns, offsets, strict=True)
    return table_of(
        signature,
        score,
        risk_group=(score > 0).astype(int),
        called_positive=score > 0,
        **{name: outcome.risk(score + offset) for name, offset in risks},
        **columns,
    )


def cross_validated(outcome, signal, noises, repeats, seed=0):
    """Five folds; each signature is the signal plus its own amount of noise."""
    rng, n = np.random.default_rng(seed), len(outcome)
    folds = {repeat: rng.permutation(n) % 5 + 1 for repeat in range(1, repeats + 1)}
    tables = [
        predicted(outcome, name, signal + noise * rng.normal(size=n), repeat=repeat, fold=fold)
        for name, noise in noises.items()
        for repeat, fold in folds.items()
    ]
    return pd.concat(tables, ignore_index=True)
