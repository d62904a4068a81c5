"""The Cox screen against a loop over lifelines, and stability selection against one over Coxnet.

    python benchmarks/gene_selection.py PYTHON

PYTHON is the interpreter of an environment with lifelines, which needs an older pandas than ours.
Its loop runs over a sample of the genes, and its time is scaled up. The exit code is 1 if the
screen is less than 1,000 times as fast, or stability selection less than 5 times.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from signatura.stats.penalised import CoxFamily, largest_strength, selections
from signatura.stats.screen import screen_cox

PATIENTS, GENES, SAMPLED, SCREENED, BOOTSTRAPS = 400, 20_000, 60, 500, 200
LIFELINES = """
import sys, time, numpy as np, pandas as pd
from lifelines import CoxPHFitter
given, fits = np.load(sys.argv[1]), []
tables = [pd.DataFrame({"x": x, "t": given["seen"], "e": given["event"]}) for x in given["x"].T]
start = time.process_time()
for table in tables:
    fit = CoxPHFitter().fit(table, "t", "e")
    fits.append([fit.params_["x"], fit.standard_errors_["x"]])
np.savez(sys.argv[1], fits=fits, seconds=time.process_time() - start)
"""


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def screen(x, seen, event, python):
    ones = np.ones(PATIENTS)
    screen_cox(x[:, :2], seen, event, ones)  # compiles the kernel
    ours, our_time = timed(lambda: screen_cox(x, seen, event, ones))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "genes.npz")
        np.savez(file, x=x[:, :SAMPLED], seen=seen, event=event)
        subprocess.run([python, "-c", LIFELINES, file], check=True)
        with np.load(file) as theirs:
            fits, their_time = theirs["fits"], theirs["seconds"] * GENES / SAMPLED
    gap = np.abs(np.column_stack([ours.coefficient, ours.standard_error])[:SAMPLED] - fits).max()
    print(f"Screen: lifelines {their_time:.0f} s, Signatura {our_time:.2f} s", end=": ")
    print(f"{their_time / our_time:.0f} times; they differ by at most {gap:.1e}")
    return ours, gap < 1e-4 and their_time / our_time >= 1000


def stability(x, seen, event, l1_ratio, ratio, rng):
    family, records = CoxFamily(seen, event, np.ones(PATIENTS)), Surv.from_arrays(event, seen)
    strength = ratio * largest_strength(x, family, l1_ratio)
    draws = rng.multinomial(PATIENTS, np.full(PATIENTS, 1 / PATIENTS), BOOTSTRAPS)
    selections(x, family, l1_ratio, strength, draws[:1].astype(float))  # compiles the kernel
    ours, our_time = timed(lambda: selections(x, family, l1_ratio, strength, draws.astype(float)))

    def coxnet(counts):
        rows = np.repeat(np.arange(PATIENTS), counts)
        z = (x[rows] - x[rows].mean(axis=0)) / x[rows].std(axis=0)
        fit = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, alphas=[strength]).fit(z, records[rows])
        return fit.coef_[:, 0] != 0

    theirs, their_time = timed(lambda: np.array([coxnet(counts) for counts in draws]))
    gap = np.abs(ours.mean(axis=0) - theirs.mean(axis=0)).max()
    print(
        f"Stability (L1 ratio {l1_ratio}, penalty ratio {ratio}): Coxnet {their_time:.1f} s, "
        f"Signatura {our_time:.2f} s: {their_time / our_time:.1f} times; frequencies differ by at "
        f"most {gap:.3f}"
    )
    return gap <= 0.05 and their_time / our_time >= 5


def main(python):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(PATIENTS, GENES))
    failed, lost = rng.exponential(np.exp(-x[:, :8].sum(axis=1) * 0.4)), rng.uniform(0, 1, PATIENTS)
    seen, event = np.minimum(failed, lost).round(3), failed <= lost
    found, passed = screen(x, seen, event, python)
    best = x[:, np.argsort(found.p)[:SCREENED]]
    results = [
        stability(best, seen, event, *each, rng) for each in [(1, 0.5), (0.8, 0.2), (0.5, 0.1)]
    ]
    return int(not (passed and all(results)))


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main(sys.argv[1]))
