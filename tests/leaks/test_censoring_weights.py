"""A label derived from survival: its weights for censoring are learned, and so could leak."""

import numpy as np
import pytest
from small_cohort import OUTCOMES, make_sheet, study_of, write_cohort

import signatura
from signatura.outcomes import EventBy

pytestmark = pytest.mark.slow

BY_COX = [{"univariable": {"p": 0.3, "test": "cox"}}, {"multivariable": {"p": 0.3, "test": "cox"}}]
SIGNATURES = {
    "plain": {"columns": "x*", "select": [{"univariable": {"p": 0.5, "test": "mann_whitney"}}]},
    "cox": {"columns": "x*", "select": BY_COX, "learner": ["lasso", "naive_bayes"]},
    "both": {"scores": ["plain", "cox"]},
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(name, sheet, **keys):
        monkeypatch.setenv("SIGNATURA_CACHE", str(tmp_path / name / "cache"))
        signatures = {key: each | {"outcomes": "early"} for key, each in SIGNATURES.items()}
        study = study_of(write_cohort(tmp_path / name, sheet), signatures, **keys)
        study["outcomes"] = {"pfs": OUTCOMES["pfs"], "early": {"from": "pfs", "by": 20}}
        return signatura.run(study, jobs=1)

    return run


def models_before_and_after_test_patients_drop_out(run):
    sheet = make_sheet(120)
    tested, other = sheet["set"] == "test", sheet.copy()
    other.loc[tested & (sheet.index % 2 == 0), ["months", "event"]] = [1, 0]
    return [run(name, each).model.model_dump_json() for name, each in (("a", sheet), ("b", other))]


def test_no_test_patients_follow_up_reaches_the_model(run):
    before, after = models_before_and_after_test_patients_drop_out(run)
    assert before == after


def test_weights_from_all_patients_would_be_caught(run, monkeypatch):
    monkeypatch.setattr(EventBy, "recounted", lambda self, case_weight: self)
    before, after = models_before_and_after_test_patients_drop_out(run)
    assert before != after


def test_in_cross_validation_a_folds_censoring_never_reaches_its_scores(run):
    sheet, design = make_sheet(120), {"validation": {"folds": 2, "repeats": 1}}
    before = run("a", sheet, **design).predictions.query("set == 'validation'")
    first = sheet["id"].isin(before.loc[before["fold"] == 1, "id"])
    # Folds are dealt by event, so only the censored change.
    sheet.loc[first & (sheet["event"] == 0), "months"] /= 4
    after = run("b", sheet, **design).predictions.query("set == 'validation'")
    same = np.equal(before["risk"], after["risk"])
    assert same[before["fold"] == 1].all()
    assert not same[before["fold"] == 2].all()
