"""What each learner costs, and what choosing among all of them makes of noise. Synthetic data."""

import argparse
import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import signatura
from signatura.learn.learners import LEARNERS
from signatura.outcomes import Binary
from signatura.validate.explain.shap import shap_values
from signatura.validate.learners import compare_learners

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from learner_cases import CASES, candidates_of, quick, simulate
from small_cohort import make_sheet, study_of, write_cohort


def cost():
    """With default settings on 330 patients by 27 features: the search, the fit and the five
    inner fits of one validation split; then the report's SHAP values."""
    for name, kind in CASES:
        candidates = candidates_of(*simulate(kind, 330, 27))
        quick(name).learn(candidates)  # imports and compiles
        start, folds = process_time(), candidates.training.folds()
        learned = LEARNERS[name]().learn(candidates)
        for fold in np.unique(folds):
            learned.tuned.learn(candidates.rows(folds != fold))
        fitted = process_time()
        shap_values(
            learned.scorer,
            candidates.features.values[:, learned.used],
            type(candidates.training.outcome),
            0,
        )
        times = f"split {fitted - start:6.2f} s   SHAP {process_time() - fitted:5.2f} s"
        print(f"{name:18} {kind.__name__:9} {times}", flush=True)


def noise(cohorts=16):
    """Every learner of a label, with ensembles of 10 trees, on 240 patients in 3 folds."""
    learners = [
        {name: {"trees": 10} if "trees" in learner.model_fields else {}}
        for name, learner in LEARNERS.items()
        if Binary in learner.outcome_types
    ]
    rows = []
    for seed in range(cohorts):
        with tempfile.TemporaryDirectory() as folder:
            cohort = write_cohort(Path(folder), make_sheet(240, signal=0, seed=seed))
            signatures = {"any": {"columns": "x*", "learner": learners}}
            study = study_of(cohort, signatures, ["label"], validation={"folds": 3, "repeats": 1})
            results = signatura.run(study, jobs=1)
        each = compare_learners(results.outcomes["label"], "any").evaluation.metrics
        whole = results.headlines.query("set == 'validation'")["value"].item()
        rows.append({"procedure": whole, "best row": each.query("metric == 'auc'")["value"].max()})
    print(pd.DataFrame(rows).agg(["mean", "sem"]).round(3))


if __name__ == "__main__":
    jobs = {"cost": cost, "noise": noise}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    with threadpool_limits(1):
        jobs[parser.parse_args().job]()
