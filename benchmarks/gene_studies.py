"""Studies of gene expression that take minutes.

    python benchmarks/gene_studies.py shuffles   the lymphoma example's `both`, on shuffled outcomes
    python benchmarks/gene_studies.py full-size  the recipe on a synthetic 471 by 54,675 cohort

The exit code is 1 if the shuffles' mean C is off 0.5 by more than 0.03, or if the full-size run
takes over an hour of CPU or 4 GB, or finds fewer than half of the planted genes.
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import signatura
from signatura.demo.gene_survival import PLANTED, write_cohort
from signatura.study.recipes import RECIPES

ROOT = Path(__file__).parents[1]
LENZ = Path(os.environ.get("SIGNATURA_DATA", ROOT.parent / "shared" / "data"), "lenz2008-gse10846")


def shuffles(folder):
    study = yaml.safe_load((ROOT / "examples" / "lymphoma-genes.yaml").read_text(encoding="utf-8"))
    del study["report"], study["outcomes"]["pfs"], study["yardsticks"]
    study["outcomes"]["os"]["horizons"] = [3]
    study["signatures"] = {k: study["signatures"][k] for k in ("five_columns", "all_genes", "both")}
    files = study["cohort"]["expression"]
    study["cohort"]["expression"] = {
        key: str(LENZ.absolute() / each) for key, each in files.items()
    }
    study["cohort"]["sheet"] = str(folder / "shuffled.csv")
    sheet, outcome, figures = pd.read_csv(LENZ / "clinical.csv"), ["FU", "survival.status"], []
    for seed in range(10):
        shuffled = sheet[outcome].sample(frac=1, random_state=seed).reset_index(drop=True)
        sheet.assign(**shuffled).to_csv(folder / "shuffled.csv", index=False)
        headlines = signatura.run(study, jobs=1).headlines
        figures += list(headlines.query("signature == 'both' and set == 'validation'")["value"])
    print(f"C of ten shuffles: {np.round(figures, 3)}; mean {np.mean(figures):.3f}")
    return abs(np.mean(figures) - 0.5) <= 0.03


def full_size(folder):
    print(write_cohort(folder, seed=0, patients=471, probes=54_675).partition(" To be quick")[0])
    recipe = RECIPES["gene-survival"].read_text(encoding="utf-8")
    (folder / "study.yaml").write_text(recipe.replace("search: 10", "search: 3"), encoding="utf-8")
    start = time.process_time()
    results = signatura.run(folder / "study.yaml", folder / "results", jobs=1)
    minutes = (time.process_time() - start) / 60
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    found = {
        name: len(PLANTED.keys() & each.fits["svm"].signature.pipeline.names)
        for name, each in results.outcomes.items()
    }
    print(results.headlines.query("set == 'validation'").round(3).to_string())
    print(
        f"{minutes:.1f} CPU minutes, {gigabytes:.1f} GB; of {len(PLANTED)} planted genes: {found}"
    )
    return minutes < 60 and gigabytes < 4 and min(found.values()) >= len(PLANTED) / 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SIGNATURA_CACHE"] = str(Path(scratch, "cache"))
        passed = {"shuffles": shuffles, "full-size": full_size}[sys.argv[1]](Path(scratch))
    sys.exit(int(not passed))
