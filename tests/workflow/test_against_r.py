"""A whole run gives R's coefficients, risks and figures."""

import numpy as np
import pytest
from r_reference import FOLDER, dataset
from sklearn.metrics import roc_auc_score
from sksurv.metrics import concordance_index_censored

import signatura

BREAST = ["age", "meno", "size", "grade", "nodes", "pgr", "er", "hormon"]


def external_run(development, external, outcome, columns, **keys):
    study = {
        "cohort": {"sheet": str(FOLDER / f"{development}.csv"), "id": "id"},
        "outcomes": {"y": outcome},
        "signatures": {"full": {"columns": columns, **keys}},
        "validation": {"folds": 2, "repeats": 1},
        "external": {"new": {"sheet": str(FOLDER / f"{external}.csv")}},
    }
    results = signatura.run(study, jobs=1)
    ours = results.predictions.query("set == 'new'").astype({"id": int}).set_index("id")
    theirs = dataset(external).set_index("id")
    return ours.loc[theirs.index], theirs, results.headlines.set_index("set")["value"]["new"]


def test_cox_risks_and_groups_in_an_external_cohort():
    outcome = {"time": "time", "event": "event", "unit": "years", "horizons": [1, 3, 5]}
    ours, r, c_index = external_run("rotterdam", "gbsg", outcome, BREAST, risk_groups="tertiles")
    assert np.ptp(ours["score"] - r["lp_full"]) < 1e-6
    for horizon in (1, 3, 5):
        np.testing.assert_allclose(ours[f"risk_{horizon}"], r[f"risk_full_{horizon}"], atol=1e-6)
    in_order = r.groupby("risk_group")["lp_full"].mean().rank().sub(1)
    assert list(ours["risk_group"]) == list(r["risk_group"].map(in_order))
    expected = concordance_index_censored(r["event"] == 1, r["time"], r["lp_full"])[0]
    assert c_index == pytest.approx(expected, abs=1e-6)


def test_logistic_risks_in_an_external_cohort():
    columns = ["npreg", "glu", "bp", "skin", "bmi", "ped", "age"]
    ours, r, auc = external_run("pima_train", "pima_test", {"label": "y"}, columns)
    np.testing.assert_allclose(ours["score"], r["lp_full"], atol=1e-6)
    np.testing.assert_allclose(ours["risk"], r["p_full"], atol=1e-6)
    assert auc == pytest.approx(roc_auc_score(r["y"], r["p_full"]), abs=1e-6)


def test_risks_with_heavily_tied_times():
    study = {
        "cohort": {"sheet": str(FOLDER / "lung.csv"), "id": "id"},
        "outcomes": {
            "os": {"time": "months", "event": "event", "unit": "months", "horizons": [6, 12]}
        },
        "signatures": {"small": {"columns": ["age", "sex"]}},
        "validation": {"folds": 2, "repeats": 1},
    }
    ours = signatura.run(study, jobs=1).predictions.query("set == 'apparent'")
    risks = ["risk_6", "risk_12"]
    np.testing.assert_allclose(ours[risks], dataset("lung")[risks], atol=1e-6)
