import numpy as np
import pandas as pd
import pytest
from predictions import label, real_survival, result, survival
from statsmodels.duration.survfunc import SurvfuncRight

CURVE = {
    "time": "time",
    "at_risk": "n_risk",
    "events": "n_event",
    "censored": "n_censor",
    "survival": "surv",
    "low": "lower",
    "high": "upper",
}


def assert_columns(table, expected, names):
    for ours, theirs in names.items():
        np.testing.assert_allclose(table[ours], np.array(expected[theirs], float), atol=1e-9)


def limits_of(name):
    return {name: "median", f"{name}_low": "lower", f"{name}_high": "upper"}


@pytest.mark.parametrize(
    ("entry", "time", "by"), [("lung_log", "time", None), ("lung_months_by_sex", "months", "sex")]
)
def test_curves_and_medians_equal_r(entry, time, by):
    table, outcome = real_survival("lung", time)
    found, expected = outcome.kaplan_meier(by and table[by]), result("kaplan_meier", entry)
    assert_columns(found.curves.query("time > 0"), expected["curve"], CURVE)
    assert_columns(found.summary, expected["median"], limits_of("median") | {"events": "events"})


def test_a_median_on_a_plateau_is_its_middle():
    found = survival([1, 2, 4, 8], [1, 1, 1, 1], horizons=(9,)).kaplan_meier()
    expected = result("kaplan_meier", "median_on_a_plateau")
    assert_columns(found.curves[1:], expected["curve"], CURVE)
    assert_columns(found.summary, expected["median"], limits_of("median"))
    assert found.rates.survival.item() == 0


@pytest.mark.parametrize("by", ["risk_group", "hormon"])
def test_rates_and_numbers_at_risk_equal_r(by):
    table, outcome = real_survival("gbsg", horizons=tuple(range(8)))
    groups = pd.Categorical(table[by], ["low", "middle", "high"] if by == "risk_group" else None)
    found, expected = outcome.kaplan_meier(groups), result("kaplan_meier", f"gbsg_by_{by}")
    rates = found.rates.merge(found.at_risk.rename(columns={"time": "horizon"})).query(
        "at_risk > 0"
    )
    listed = rates.query("horizon <= 6")
    names = {"survival": "surv", "low": "lower", "high": "upper", "at_risk": "n_risk"}
    assert_columns(listed, expected["curve"], names)
    assert_columns(found.summary, expected["median"], limits_of("median"))


@pytest.mark.parametrize(
    ("entry", "data", "time"),
    [("gbsg", "gbsg", "time"), ("lung", "lung", "time"), ("lung_months", "lung", "months")],
)
def test_follow_up_equals_r(entry, data, time):
    found = real_survival(data, time)[1].kaplan_meier()
    assert_columns(
        found.summary, result("kaplan_meier", f"follow_up_{entry}"), limits_of("follow_up")
    )


@pytest.mark.parametrize(
    ("entry", "data", "time", "by"),
    [
        ("lung_sex", "lung", "time", "sex"),
        ("lung_ecog3", "lung", "time", "ecog3"),
        ("lung_months_ecog3", "lung", "months", "ecog3"),
        ("gbsg_hormon", "gbsg", "time", "hormon"),
        ("gbsg_risk_group", "gbsg", "time", "risk_group"),
    ],
)
def test_log_rank_equals_r(entry, data, time, by):
    table, outcome = real_survival(data, time)
    expected = result("kaplan_meier", f"logrank_{entry}")
    found = outcome.kaplan_meier(table[by]).log_rank.iloc[0].tolist()
    assert found == pytest.approx(
        [expected["chisq"], expected["df"], expected["p"]], rel=1e-9, abs=0
    )


def test_the_restricted_mean_is_the_area_under_the_curve():
    _, outcome = real_survival("gbsg", horizons=(1, 5))
    curve, grid = SurvfuncRight(outcome.time, outcome.event), np.linspace(0, 5, 200_001)
    area = 5 * np.append(1, curve.surv_prob)[np.searchsorted(curve.surv_times, grid)].mean()
    assert outcome.kaplan_meier().summary.restricted_mean.item() == pytest.approx(area, abs=1e-4)


def test_with_no_censoring_the_restricted_mean_is_a_plain_mean():
    time = np.random.default_rng(0).exponential(size=50)
    found = survival(time, np.ones(50), horizons=(1,)).kaplan_meier().summary.iloc[0]
    cut = time.clip(max=1)
    assert found.restricted_mean_high == pytest.approx(cut.mean() + 1.959964 * cut.std() / 50**0.5)


def test_a_rate_past_follow_up_is_unknown_and_months_go_by_years():
    found = survival([5, 30, 70], [1, 1, 0], horizons=(1, 80), unit="months").kaplan_meier()
    assert found.rates.survival.tolist() == pytest.approx([1, np.nan], nan_ok=True)
    assert found.at_risk.time.tolist() == [0, 12, 24, 36, 48, 60]


def test_a_label_has_no_curves():
    assert label([0, 1]).kaplan_meier() is None


def test_a_grouping_that_no_patient_has_a_value_of_gives_no_rows():
    found = survival([1, 2], [1, 0]).kaplan_meier([None, None])
    assert found.curves.empty
    assert found.summary.empty
