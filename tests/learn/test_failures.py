"""A fit that the rows cannot support is reported. A bug is raised."""

import numpy as np
import pytest
from small_cohort import make_sheet, study_of, write_cohort

import signatura
from signatura.learn.learners import LEARNERS
from signatura.learn.learners.regression import Logistic


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNATURA_CACHE", str(tmp_path / "cache"))


def study(folder, learners, sheet=None, outcome="label", **keys):
    write_cohort(folder, make_sheet() if sheet is None else sheet)
    return study_of(folder, {"s": {"columns": "x0", "learner": learners}}, [outcome], **keys)


def plant(monkeypatch, error, when=lambda training: True):
    class Planted(Logistic):
        def learn(self, candidates):
            if when(candidates.training):
                raise error("planted")
            return super().learn(candidates)

    monkeypatch.setitem(LEARNERS, "planted", Planted)


def notes(given):
    [outcome] = signatura.run(given, jobs=1).outcomes.values()
    return " ".join(note.text for note in outcome.fits["s"].record.notes)


@pytest.mark.parametrize("error", [ValueError, ZeroDivisionError])
def test_a_bug_in_one_of_several_learners_is_raised(tmp_path, monkeypatch, error):
    plant(monkeypatch, error)
    with pytest.raises(error, match="planted"):
        signatura.run(study(tmp_path, ["ridge", "planted"]), jobs=1)


def test_a_bug_that_only_a_validation_fold_meets_is_raised(tmp_path, monkeypatch):
    plant(monkeypatch, ValueError, when=lambda training: len(training) == 60)
    with pytest.raises(ValueError, match="planted"):
        signatura.run(study(tmp_path, "planted", validation={"folds": 3, "repeats": 1}), jobs=1)


def test_a_matrix_that_cannot_be_factored_fails_one_learner(tmp_path, monkeypatch):
    plant(monkeypatch, np.linalg.LinAlgError)
    assert "planted failed" in notes(study(tmp_path, ["ridge", "planted"]))


def test_adaboost_fails_alone_where_no_split_beats_chance(tmp_path):
    sheet = make_sheet()
    for _, rows in sheet.groupby("set"):
        place = np.arange(len(rows))
        sheet.loc[rows.index, ["label", "x0"]] = np.column_stack([place % 2, place // 2 % 2])
    assert "adaboost failed" in notes(
        study(tmp_path, ["logistic", {"adaboost": {"trees": 5}}], sheet)
    )


def test_a_feature_too_small_to_scale_fails_the_learner_that_scales_it(tmp_path):
    sheet = make_sheet().assign(x0=lambda sheet: sheet["x0"] * 1e-170)
    with pytest.raises(signatura.InputError, match="Give it another unit"):
        signatura.run(study(tmp_path, "naive_bayes", sheet), jobs=1)
