"""The default learner on four radMLBench tables, beside that benchmark's 616 configurations.

`validated` is Signatura's headline under its default 5 x 5 folds. `pooled` is the benchmark's own
measure: one AUC over the out-of-fold risks of a 10-fold cross-validation, averaged over repeats.
"""

import argparse
import os
from pathlib import Path
from time import process_time

import pandas as pd
from sklearn.metrics import roc_auc_score

import signatura

DATA = Path(os.environ.get("SIGNATURA_DATA", Path(__file__).parents[2] / "shared" / "data"))
TABLES = DATA.resolve() / "radiomics-radmlbench"


def run(sheet, **keys):
    study = {
        "cohort": {"sheet": str(sheet), "id": "ID"},
        "outcomes": {"target": {"label": "Target"}},
        "signatures": {"default": {"columns": "*"}},
        **keys,
    }
    return signatura.run(study, jobs=1)


def measure(name, repeats):
    sheet, start = TABLES / f"{name}.csv.gz", process_time()
    headline = run(sheet).headlines.query("set == 'validation'").iloc[0]
    seconds = process_time() - start
    tested = run(sheet, validation={"folds": 10, "repeats": repeats}).outcomes["target"]
    validation = tested.sets["validation"]
    label = pd.Series(validation.truth.outcome.event, index=validation.truth.ids)
    pooled = [
        roc_auc_score(label[part["id"]], part["risk"])
        for _, part in validation.predictions.groupby("repeat")
    ]
    return {
        "validated": headline["value"],
        "low": headline["low"],
        "high": headline["high"],
        "pooled": sum(pooled) / repeats,
        "cpu_seconds": seconds,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the benchmark itself has 30")
    repeats = parser.parse_args().repeats
    reference = pd.read_csv(TABLES / "reference_auc.csv", index_col="dataset")
    table = pd.DataFrame({name: measure(name, repeats) for name in reference.index}).T
    table = table.join(reference[["median_auc", "best_auc"]])
    table.loc["mean"] = table.drop(columns=["low", "high"]).mean()
    print(table.round(3).to_string(na_rep=""))
