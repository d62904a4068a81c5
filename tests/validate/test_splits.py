import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from small_cohort import HOLD_OUT, make_sheet, study_of, write_cohort

import signatura
from signatura.learn.folds import deal_folds
from signatura.workflow.output.patient_files import write_patient_files
from signatura.workflow.stages.prepare import prepare

pytestmark = pytest.mark.slow

SIGNATURES = {"a": {"columns": ["x0", "x1"]}}


def predictions(folder, validation, sheet=None, signatures=SIGNATURES, jobs=1, **keys):
    folder = write_cohort(folder, make_sheet() if sheet is None else sheet)
    study = study_of(folder, signatures, ["label"], validation=validation, **keys)
    return signatura.run(study, jobs=jobs).predictions.drop(columns="model")


@given(st.integers(0, 10_000), st.integers(2, 10), st.integers(10, 80))
def test_folds_keep_groups_whole_and_events_even(seed, count, size):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, size, 2 * size)
    event = (rng.random(size) < 0.3)[groups]
    rows = pd.DataFrame(
        {"group": groups, "event": event, "fold": deal_folds(groups, event, count, rng)}
    )
    each = rows.drop_duplicates()
    assert each["group"].is_unique
    for members in (each, each[each["event"]]):
        assert np.ptp(np.bincount(members["fold"], minlength=count)) <= 1


def test_each_repeat_tests_every_patient_once(tmp_path):
    tested = predictions(tmp_path, {"folds": 4, "repeats": 3}).query("set == 'validation'")
    folds = tested.pivot(index="id", columns="repeat", values="fold")
    assert folds.shape == (90, 3)
    assert set(folds.stack()) == {1, 2, 3, 4}
    assert not folds[1].equals(folds[2])


def test_a_hold_out_is_stratified_and_apart_from_training(tmp_path):
    sheet = make_sheet(200).set_index("id", drop=False)
    scored = predictions(tmp_path, {"holdout": 0.3}, sheet).set_index("id")
    assert scored.index.is_unique
    for _, members in sheet.groupby("label"):
        assert (scored.loc[members.index, "set"] == "validation").sum() == round(0.3 * len(members))


def test_each_centre_is_left_out_in_turn(tmp_path):
    tested = predictions(tmp_path, {"by": "centre"}).query("set == 'validation'")
    assert list(tested.sort_values("id")["fold"]) == list(
        make_sheet()["centre"].map({"north": 1, "south": 2})
    )


def test_the_bootstrap_takes_the_optimism_off(tmp_path):
    folder = write_cohort(tmp_path, make_sheet(signal=0))
    study = study_of(folder, {"a": {"columns": "x*"}}, ["label"], validation={"bootstrap": 30})
    results = signatura.run(study, jobs=1)
    figure = results.headlines.set_index("set")["value"]
    assert figure["validation"] < figure["apparent"] - 0.05
    assert set(
        results.predictions.query("repeat > 0 and set == 'validation'")
        .groupby("repeat")["drawn"]
        .sum()
    ) == {90}


@pytest.mark.parametrize(
    "validation",
    [{"folds": 3, "repeats": 2}, {"holdout": 0.3}, HOLD_OUT, {"by": "centre"}, {"bootstrap": 20}],
    ids=lambda keys: next(iter(keys)),
)
def test_another_program_repeats_the_validation_from_the_saved_splits(tmp_path, validation):
    sheet = make_sheet().set_index("id", drop=False)
    sheet.loc[["P003", "P050"], "label"] = np.nan
    study = study_of(write_cohort(tmp_path, sheet), SIGNATURES, validation=validation)
    results = signatura.run(study, jobs=1)
    write_patient_files(prepare(study, 1), results.model.needs, tmp_path / "patients", 1)
    saved = pd.read_csv(tmp_path / "patients/splits.csv", index_col=["outcome", "id"])
    assert saved.groupby("outcome").size().to_dict() == {"pfs": 90, "label": 88}

    x, splits = sm.add_constant(sheet[["x0", "x1"]]), saved.loc["label"]
    ours = results.predictions.query("set == 'validation' and outcome == 'label'")
    for (repeat, fold), tested in ours.groupby(["repeat", "fold"]):
        drawn = splits.get(f"repeat_{repeat}_fold_{fold}", splits["locked"])
        trained = drawn.index.repeat(drawn)
        fit = sm.Logit(sheet.loc[trained, "label"], x.loc[trained]).fit(disp=False)
        ids = drawn.index if "bootstrap" in validation else drawn.index[drawn == 0]
        assert list(tested["id"]) == list(ids)
        np.testing.assert_allclose(tested["risk"], fit.predict(x.loc[ids]), atol=1e-6)


@pytest.mark.parametrize("change", ["jobs", "rows", "signatures"])
def test_results_do_not_depend_on_jobs_or_order(tmp_path, monkeypatch, change):
    signatures = {
        "a": {"columns": "x*", "select": "lasso"},
        "b": {"columns": "kind"},
        "c": {"scores": ["a", "b"]},
    }
    other = {
        "jobs": {"jobs": 2},
        "rows": {"sheet": make_sheet().iloc[::-1]},
        "signatures": {"signatures": dict(reversed(signatures.items()))},
    }[change]
    found = []
    for name, keys in (("first", {}), ("second", other)):
        monkeypatch.setenv("SIGNATURA_CACHE", str(tmp_path / name))
        scored = predictions(
            tmp_path, {"folds": 3, "repeats": 1}, **{"signatures": signatures} | keys
        )
        found.append(scored.sort_values(["set", "signature", "id"], ignore_index=True))
    pd.testing.assert_frame_equal(*found, check_exact=True)
