import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from learner_cases import candidates_of, simulate
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import mutual_info_score
from small_cohort import FEW_FEATURES, make_sheet, study_of, write_cohort

import signatura
from signatura.learn.selectors.correlation import Correlation
from signatura.learn.selectors.rfe import forest_importance
from signatura.learn.selectors.stability import Stability
from signatura.outcomes import Binary, Survival

pytestmark = pytest.mark.slow


def fit(folder, sheet, signature, pictures=False, **keys):
    study = study_of(write_cohort(folder, sheet, pictures), {"s": signature}, ["label"], **keys)
    return signatura.run(study, jobs=1)


def kept(folder, sheet, columns, select):
    results = fit(folder, sheet, {"columns": columns, "select": select, "learner": "logistic"})
    return list(results.model.outcomes["label"].signatures["s"].pipeline.names)


def record(folder, sheet, columns, select):
    results = fit(folder, sheet, {"columns": columns, "select": select, "learner": "logistic"})
    return results.outcomes["label"].fits["s"].record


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
    alike = Binary(event=np.ones(6, bool), weight=np.ones(6))  # so that the first comes first
    selection = Correlation(above=limit).select(candidates_of(series.T, alike))
    assert list(np.flatnonzero(selection.kept)) == expected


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


def test_rank_tests_adjusted_p_and_odds_ratios_follow_the_libraries(tmp_path):
    sheet, names = make_sheet(300, seed=3), ["x0", "x1", "x3", "x4", "shade"]
    train = sheet.query("set == 'train'")
    settings = {"test": "kruskal_wallis", "adjust": "bonferroni", "p": 0.01}
    screen = record(tmp_path, sheet, [*names, "kind"], {"univariable": settings}).records[0]
    table = screen.table.set_axis(list(map(str, screen.features))).loc[[*names, "kind"]]
    p = [
        *stats.kruskal(*(part[names] for _, part in train.groupby("label"))).pvalue,
        stats.chi2_contingency(pd.crosstab(train["kind"], train["label"])).pvalue,
    ]
    np.testing.assert_allclose(table["p"], p)
    np.testing.assert_allclose(table["fdr"], sm.stats.multipletests(p, method="fdr_bh")[1])
    assert list(table["kept"]) == list(np.array(p) < 0.01 / 6)
    logit = sm.Logit(train["label"], sm.add_constant(train["x1"])).fit(disp=0)
    expected = np.exp([logit.params["x1"], *logit.conf_int().loc["x1"]])
    np.testing.assert_allclose(table.loc["x1", ["ratio", "low", "high"]].tolist(), expected, 1e-6)


def test_mrmr_equals_the_plain_greedy_rule_and_passes_over_a_copy(tmp_path):
    sheet = make_sheet(450).assign(copy=lambda s: s["x0"] + 0.01 * s["x7"]).drop(columns="x2")
    train = sheet.query("set == 'train'")
    bins = {name: pd.qcut(train[name], 3) for name in sheet.filter(regex="^x|copy|shade")}
    order = []

    def merit(name):
        shared = [mutual_info_score(bins[name], bins[each]) for each in order] or [0]
        return mutual_info_score(bins[name], train["label"]) - np.mean(shared)

    for count in range(1, 5):
        order.append(max((name for name in bins if name not in order), key=merit))
        assert set(kept(tmp_path, sheet, list(bins), {"mrmr": count})) == set(order)
    assert not {"x0", "copy"} <= set(order[:3])


def test_the_forests_importance_is_that_of_a_gini_forest():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((150, 6))
    label = x[:, 0] + 0.6 * x[:, 1] + rng.logistic(0, 0.3, 150) > 0
    bags = rng.multinomial(150, np.full(150, 1 / 150), 300).astype(float)
    expected = RandomForestClassifier(300, random_state=0).fit(x, label).feature_importances_
    np.testing.assert_allclose(forest_importance(x, label - 0.5, bags, rng), expected, atol=0.025)


def test_rfe_finds_an_interaction_in_any_unit(tmp_path):
    sheet = make_sheet(450).assign(label=lambda s: (s["x4"] * s["x6"] > 0).astype(int))
    sheet["x4"] = 1 + sheet["x4"] * 1e-9
    assert kept(tmp_path, sheet, "x*", {"rfe": {"top": 2, "trees": 10}}) == ["x4", "x6"]


@pytest.mark.parametrize("select", [{"mrmr": 1}, {"rfe": {"top": 1, "trees": 10}}])
def test_a_forced_feature_takes_no_place_in_the_count(tmp_path, select):
    results = fit(tmp_path, make_sheet(450), {"columns": "x*", "select": select, "always": "x5"})
    assert results.outcomes["label"].fits["s"].signature.pipeline.names == ("x0", "x5")


def test_the_count_is_the_top_of_its_curve(tmp_path):
    sheet = make_sheet(600, columns=60, signal=1.5)
    found = record(tmp_path, sheet, ["x*", "shade"], {"mrmr": [1, 3, 500]})
    curve = found.records[0].table
    assert list(curve["features"]) == [1, 3, 61]
    assert (
        list(curve["chosen"]) == [False, True, False] == list(curve["value"] == max(curve["value"]))
    )
    assert dict(found.funnel)["mrmr"] == 3


def test_a_vote_keeps_what_enough_members_keep_alone(tmp_path):
    sheet, members = make_sheet(150, columns=20), ["lasso", {"mrmr": 4}, {"univariable": 0.4}]
    votes = pd.Series([name for each in members for name in kept(tmp_path, sheet, "x*", each)])
    outcomes = set()
    for at_least in (1, 2, 3):
        expected = frozenset(votes.value_counts().loc[lambda n, k=at_least: n >= k].index)
        vote = {"vote": {"of": members, "at_least": at_least}}
        assert set(kept(tmp_path, sheet, "x*", vote)) == expected
        outcomes.add(expected)
    assert len(outcomes) == 3


@pytest.mark.parametrize(
    ("outcome", "select", "message"),
    [
        ("label", {"vote": ["laso", "rfe"]}, "'laso' is unknown. Did you mean 'lasso'"),
        ("label", {"vote": ["lasso", {"rfe": {"tree": 5}}]}, "unknown key 'tree'"),
        ("label", {"vote": "lasso"}, "list two or more selectors"),
        ("label", {"vote": {"of": ["lasso", "rfe"], "at_least": 3}}, "only 2 vote"),
        ("label", {"vote": ["lasso", "icc"]}, "no patient has a `second_mask`"),
        ("pfs", {"vote": ["lasso", {"univariable": {"test": "t"}}]}, "survival outcome 'pfs'"),
        ("label", {"multivariable": {"test": "cox"}}, "binary outcome 'label'"),
    ],
)
def test_check_names_a_mistake(tmp_path, outcome, select, message):
    signatures = {"s": {"columns": "x*", "select": select}}
    study = study_of(write_cohort(tmp_path, make_sheet()), signatures, [outcome])
    (error,) = signatura.check(study, jobs=1).errors
    assert message in error


@pytest.mark.parametrize("select", ["univariable", "multivariable", "stepwise"])
def test_a_category_is_kept_whole(tmp_path, select):
    sheet = make_sheet(300)
    sheet.loc[sheet["x0"] > 0.5, "kind"] = "spiculated"
    assert len(kept(tmp_path, sheet, "kind", select)) == 3


def test_a_forced_column_takes_none_of_the_top_places(tmp_path):
    signature = {"columns": "x*", "always": ["x0", "x1"], "select": {"univariable": {"top": 2}}}
    assert len(fit(tmp_path, make_sheet(), signature).model.needs.columns) == 4


def test_the_one_se_rule_keeps_fewer_features(tmp_path):
    sheet = make_sheet(300, columns=40)
    strict, loose = (kept(tmp_path, sheet, "x*", {"lasso": rule}) for rule in ("one_se", "minimum"))
    assert {"x0", "x1"} <= set(strict) < set(loose)


def test_icc_drops_what_differs_between_readers_on_training_patients(tmp_path):
    signature = {"radiomics": {"images": "bmode", **FEW_FEATURES}, "select": [{"icc": 0.9}]}
    results = fit(tmp_path, make_sheet(), signature | {"learner": "ridge"}, pictures=True)
    locked = results.outcomes["label"].fits["s"]
    agreement = locked.record.records[0]
    table = agreement.table.assign(feature=list(map(str, agreement.features)))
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


@pytest.mark.parametrize(("test", "suited"), [("t", Binary), ("cox", Survival)])
@pytest.mark.parametrize("kind", [Binary, Survival])
def test_the_screen_of_stability_must_suit_the_outcome(test, suited, kind):
    assert Stability(screen={"test": test}).suits(simulate(kind)[1]) == (kind is suited)


def test_stability_claims_tuning_only_when_it_has_a_choice():
    assert "tuned" in Stability(l1_ratio=1).describe()
    assert "tuned" not in Stability(l1_ratio=1, penalty_ratio=0.2).describe()
