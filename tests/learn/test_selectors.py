import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from small_cohort import FEW_FEATURES, make_sheet, study_of, write_cohort

import signatura
from signatura.learn.selectors.correlation import _uncorrelated


def fit(folder, sheet, signature, pictures=False, **keys):
    study = study_of(write_cohort(folder, sheet, pictures), {"s": signature}, ["label"], **keys)
    return signatura.run(study, jobs=1)


def kept(folder, sheet, columns, select):
    results = fit(folder, sheet, {"columns": columns, "select": select, "learner": "logistic"})
    return list(results.model.outcomes["label"].signatures["s"].pipeline.names)


def test_variance_is_on_each_features_own_scale(tmp_path):
    sheet = make_sheet().assign(tiny=lambda s: s["x3"] / 100, huge=lambda s: s["x4"] * 100)
    assert kept(tmp_path, sheet, ["tiny", "x0", "huge"], {"variance": 0.01}) == ["x0", "huge"]
    assert kept(tmp_path, sheet, ["tiny", "x0", "huge"], {"variance": {"top": 1}}) == ["huge"]


def test_correlation_keeps_the_feature_more_strongly_tied_to_the_outcome(tmp_path):
    sheet = make_sheet(600).assign(blurred=lambda s: -s["x0"] + 0.45 * s["x5"])
    assert kept(tmp_path, sheet, ["blurred", "x0", "x1"], {"correlation": 0.8}) == ["x0", "x1"]


@given(st.integers(0, 10_000), st.integers(1, 600), st.floats(0.3, 0.95))
def test_correlation_equals_the_plain_greedy_rule(seed, count, limit):
    series = np.random.default_rng(seed).standard_normal((count, 6))
    correlation, expected = np.abs(np.atleast_2d(np.corrcoef(series))), []
    for index in range(count):
        expected += [index] * bool((correlation[index, expected] <= limit).all())
    assert list(np.flatnonzero(_uncorrelated(series, limit, np.zeros(count, bool)))) == expected


def test_univariable_and_multivariable_follow_statsmodels(tmp_path):
    sheet, names = make_sheet(300, seed=3), ["x0", "x1", "x3", "x4", "x5", "x6", "shade"]
    train = sheet.query("set == 'train'")

    def p_values(columns):
        return (
            sm.Logit(train["label"], sm.add_constant(train[columns])).fit(disp=0).pvalues[columns]
        )

    alone = [name for name in names if p_values([name])[name] < 0.5]
    together = [name for name, p in p_values(alone).items() if p < 0.05]
    assert set(together) < set(alone) < set(names)
    assert kept(tmp_path, sheet, names, {"univariable": 0.5}) == alone
    assert kept(tmp_path, sheet, names, [{"univariable": 0.5}, "multivariable"]) == together


@pytest.mark.parametrize("select", ["univariable", "multivariable", "stepwise"])
def test_a_category_is_kept_whole(tmp_path, select):
    sheet = make_sheet(300)
    sheet.loc[sheet["x0"] > 0.5, "kind"] = "spiculated"
    assert len(kept(tmp_path, sheet, "kind", select)) == 3


def test_the_one_se_rule_keeps_fewer_features(tmp_path):
    sheet = make_sheet(300, columns=40)
    strict, loose = (kept(tmp_path, sheet, "x*", {"lasso": rule}) for rule in ("one_se", "minimum"))
    assert {"x0", "x1"} <= set(strict) < set(loose)


def test_icc_drops_what_differs_between_readers_on_training_patients(tmp_path):
    signature = {"radiomics": {"images": "bmode", **FEW_FEATURES}, "select": [{"icc": 0.9}]}
    results = fit(tmp_path, make_sheet(), signature | {"learner": "ridge"}, pictures=True)
    locked = results.outcomes["label"].fits["s"]
    table = locked.record.tables["icc"]
    steady = set(table.query("icc > 0.9")["feature"])
    assert "bmode_original_firstorder_Mean" in steady
    assert set(locked.signature.pipeline.names) == steady < set(table["feature"])
    assert set(table["cases"]) == {60}
    assert set(results.agreement.features["cases"]) == {90}
    # Discs of radius 9 to 14, one pixel apart, overlap by about 1 - 2 / (pi r).
    assert results.agreement.dice["dice"].between(0.91, 0.97).all()


def test_combat_removes_a_centres_shift_and_leaves_an_unseen_centre_alone(tmp_path):
    sheet = make_sheet(400)
    sheet.loc[sheet["centre"] == "south", [f"x{i}" for i in range(8)]] += 6
    runs = [
        fit(tmp_path, sheet, {"columns": "x*", "prepare": prepare}, cohort={"centre": "centre"})
        for prepare in ({}, {"combat": {"reference": "north"}})
    ]
    new = sheet.head(1).loc[[0, 0, 0]].assign(id=list("abc"), centre=["north", "south", "west"])
    scored = runs[1].model.predict(new)
    assert scored["score"][0] == scored["score"][2] > scored["score"][1] + 3
    assert ["not harmonised" in flags for flags in scored["flags"]] == [False, False, True]
    assert runs[1].model.predict(new.drop(columns="centre"))["score"].nunique() == 1
    plain, harmonised = (run.headlines.query("set == 'validation'")["value"].item() for run in runs)
    assert harmonised > plain
