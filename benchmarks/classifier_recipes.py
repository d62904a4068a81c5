"""CPU time and peak memory of a recipe at its paper's size, report included, with an empty cache.

Usage: python benchmarks/classifier_recipes.py ultrasound-diagnosis|small-cohort

The cohorts are synthetic. The diagnosis recipe reads a feature table, so it has no ICC step.
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import signatura
from signatura.demo import small_cohort
from signatura.study.file import read_yaml
from signatura.study.recipes import RECIPES


def feature_table(folder, study, patients=735, features=5268):
    """Radiomic features come in correlated families. Here a fifth of the families carry signal."""
    rng = np.random.default_rng(0)
    label = rng.random(patients) < 0.53
    families = rng.normal(0.45 * np.outer(label, np.arange(60) < 12))
    x = families[:, np.arange(features) % 60] + 0.6 * rng.standard_normal((patients, features))
    signs = {f"sign{k}": (rng.normal(label * 0.7) > 0.3).astype(int) for k in range(6)}
    sheet = pd.DataFrame({"Case": range(patients), "Malignant": label.astype(int), **signs})
    sheet.join(pd.DataFrame(x.round(4)).add_prefix("feature")).to_csv(folder / "f.csv", index=False)
    study |= {"cohort": {"sheet": str(folder / "f.csv"), "id": "Case"}, "report": {}}
    study["outcomes"] = {"malignant": {"label": "Malignant"}}
    study["signatures"]["clinical"]["columns"] = "sign*"
    radiomics = study["signatures"]["radiomics"]
    del radiomics["radiomics"]
    radiomics |= {"columns": "feature*", "select": radiomics["select"][1:]}


def sheet_of_122(folder, study):
    small_cohort.write_cohort(folder, seed=0)
    study["cohort"]["sheet"] = str(folder / "clinical.csv")


if __name__ == "__main__":
    recipe = sys.argv[1]
    study = read_yaml(RECIPES[recipe])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SIGNATURA_CACHE"] = str(folder / "cache")
        {"ultrasound-diagnosis": feature_table, "small-cohort": sheet_of_122}[recipe](folder, study)
        start = time.process_time()
        results = signatura.run(study, folder / "results", jobs=1)
        seconds = time.process_time() - start
    print(results.headlines.round(3).to_string(index=False))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{recipe}: {seconds:.0f} s of CPU, {peak:.0f} MB")
