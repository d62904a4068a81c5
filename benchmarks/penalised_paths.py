"""CPU time of a 10-fold penalised path on one thread, and its ratio to a peer's.

    python benchmarks/penalised_paths.py [--no-peer]

The peer makes the same 11 fits at the strengths that we visited, with its default tolerance:
scikit-survival's Coxnet for Cox, and scikit-learn for a label (liblinear for the lasso, L-BFGS for
ridge). `5%` cases go down to that share of the largest strength; the rest end by themselves.
"""

import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from signatura.stats.penalised import (
    BinomialFamily,
    CoxFamily,
    Penalty,
    cross_validate_path,
    fit_at,
    fit_path,
)

DATA = Path(os.environ.get("SIGNATURA_DATA", Path(__file__).parents[2] / "shared" / "data"))


def synthetic(rows, columns, *, factors, noise, skew, seed=0):
    """Each column follows one of a few hidden factors; both outcomes follow three of those."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(rows, factors))
    x = hidden[:, rng.integers(factors, size=columns)] + noise * rng.normal(size=(rows, columns))
    x = np.sinh(x * rng.uniform(0.01, skew, columns))
    risk = hidden[:, :3] @ [1.0, -0.7, 0.5]
    death, censoring = rng.exponential(np.exp(-risk)), rng.exponential(1.5, rows)
    label = BinomialFamily(rng.random(rows) < expit(risk), np.ones(rows))
    return x, label, CoxFamily(np.minimum(death, censoring), death <= censoring, np.ones(rows))


def radiomics(name):
    table = pd.read_csv(DATA / "radiomics-radmlbench" / f"{name}.csv.gz", index_col="ID")
    label = table.pop("Target").to_numpy(bool)
    return table.to_numpy(float), BinomialFamily(label, np.ones(len(label)))


def lymphoma():
    folder = DATA / "lenz2008-gse10846"
    genes = pd.read_csv(folder / "expression.csv.gz", index_col=0).T
    sheet = pd.read_csv(folder / "clinical.csv", index_col=0).loc[genes.index[:330]]
    dead = (sheet["survival.status"] == "DEAD").to_numpy()
    return genes[:330].to_numpy(float), CoxFamily(sheet["FU"].to_numpy(float), dead, np.ones(330))


def cases():
    x, label, survival = synthetic(200, 1300, factors=20, noise=0.4, skew=1.2)
    for family in (label, survival):
        yield "synthetic radiomics, 5%", x, family, 1.0
        for l1_ratio in (1.0, 0.5, 0.0):
            yield "synthetic radiomics", x, family, l1_ratio
    if DATA.is_dir():
        for name in ("WORC-Lipo", "Song2020"):
            for l1_ratio in (1.0, 0.5, 0.0):
                yield name, *radiomics(name), l1_ratio
        x, survival = lymphoma()
        for l1_ratio in (1.0, 0.5, 0.1, 0.0):
            yield "lymphoma genes", x, survival, l1_ratio
    x, _, survival = synthetic(330, 20_000, factors=100, noise=1.0, skew=0.1)
    for l1_ratio in (1.0, 0.5, 0.0):
        yield "synthetic genes", x, survival, l1_ratio


def peer(x, family, l1_ratio, folds, strengths):
    for fold in range(-1, 10):
        z, part = scale(x[folds != fold]), family[folds != fold]
        if isinstance(part, CoxFamily):
            model = CoxnetSurvivalAnalysis(alphas=strengths, l1_ratio=l1_ratio)
            model.fit(z, Surv.from_arrays(part.event, part.time))
        else:
            solver = "liblinear" if l1_ratio else "lbfgs"
            model = LogisticRegression(l1_ratio=l1_ratio, solver=solver, warm_start=True)
            for strength in strengths:
                model.set_params(C=1 / (strength * len(z))).fit(z, part.event)


def timed(function, *arguments, repeats=1):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = function(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds), result


def main():
    print(f"{'':41}{'family':9}  L1 points columns  path s  one fit s  peer s  ratio")
    for name, x, family, l1_ratio in cases():
        penalty, folds, strengths = Penalty(l1_ratio), np.arange(len(x)) % 10, None
        if name.endswith("5%"):
            grid = fit_path(x, family, penalty).strengths
            strengths = grid[grid >= 0.049 * grid[0]]
        ours, found = timed(cross_validate_path, x, family, penalty, folds, strengths, repeats=2)
        best = found.path.strengths[found.minimum]
        single, point = timed(fit_at, x, family, penalty, best, repeats=2)
        line = (
            f"{name:26}{x.shape!s:15}{type(family).__name__:9}{l1_ratio:4}{len(found.loss):7}"
            f"{np.count_nonzero(point.coefficients):8}{ours:8.3f}{single:11.4f}"
        )
        has_peer = l1_ratio > 0 if isinstance(family, CoxFamily) else l1_ratio in (0, 1)
        if has_peer and "--no-peer" not in sys.argv:
            with warnings.catch_warnings(action="ignore"):
                theirs, _ = timed(peer, x, family, l1_ratio, folds, found.path.strengths)
            line += f"{theirs:8.2f}{theirs / ours:7.1f}"
        print(line, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
