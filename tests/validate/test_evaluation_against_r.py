"""Held-out figures, through `evaluate`, against R's."""

import numpy as np
import pandas as pd
import pytest
from predictions import (
    APPARENT,
    HELD_OUT,
    label,
    real_survival,
    result,
    table_of,
    truth_of,
)
from r_reference import dataset
from scipy.stats import binomtest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.multitest import multipletests

from signatura.validate.evaluation import evaluate

Z = 1.959963984540054


def close(expected):
    return pytest.approx(np.array(expected, float).ravel().tolist(), abs=1e-7, nan_ok=True)


def values(table, query, columns="value low high"):
    return table.query(query)[columns.split()].to_numpy(float).T.ravel().tolist()


def wald(value, error):
    value, error = np.array(value), np.array(error)
    return close([value, value - Z * error, value + Z * error])


def of_model(table, model, column="model"):
    return pd.DataFrame(table).query(f"{column} == '{model}'")


@pytest.fixture(scope="module")
def gbsg():
    table, outcome = real_survival("gbsg", horizons=(1, 3, 5))
    predictions = [
        table_of(
            name,
            table[f"lp_{name}"],
            risk_group=table.risk_group.map({"low": 0, "middle": 1, "high": 2}),
            **{f"risk_{years}": table[f"risk_{name}_{years}"] for years in (1, 3, 5)},
        )
        for name in ("full", "small")
    ]
    return evaluate(pd.concat(predictions), truth_of(outcome), HELD_OUT)


@pytest.fixture(scope="module")
def lung():
    table, outcome = real_survival("lung", "months", horizons=(6, 12))
    predictions = table_of("model", table.lp, risk_6=table.risk_6, risk_12=table.risk_12)
    return evaluate(predictions, truth_of(outcome), HELD_OUT)


def on_pima(data="pima_test", scheme=HELD_OUT, risk=lambda p: p):
    table = dataset(data)
    predictions = []
    for name in ("small", "full"):
        p = table[f"p_{name}"]
        high = p > result("binary_metrics", f"pima_{name}", "youden")["threshold"][0]
        predictions.append(table_of(name, p, risk=risk(p), called_positive=high, risk_group=high))
    return evaluate(pd.concat(predictions), truth_of(label(table.y)), scheme)


@pytest.fixture(scope="module")
def pima():
    return on_pima()


@pytest.fixture(scope="module")
def asah():
    table = dataset("asah")
    truth = truth_of(label(table.y))
    yardsticks = table[["wfns", "ndka"]].set_axis(truth.ids)[::-1]
    return evaluate(table_of("s100b", table.s100b), truth, HELD_OUT, yardsticks=yardsticks)


@pytest.mark.parametrize(
    ("data", "entry", "query"),
    [
        ("gbsg", "harrell_gbsg", "signature == 'full' and metric == 'c_index'"),
        ("gbsg", "harrell_gbsg_small", "signature == 'small' and metric == 'c_index'"),
        ("gbsg", "uno_gbsg_to_3", "signature == 'full' and metric == 'uno_c' and horizon == 3"),
        ("gbsg", "uno_gbsg_to_5", "signature == 'full' and metric == 'uno_c' and horizon == 5"),
        ("lung", "harrell_lung_months", "metric == 'c_index'"),
        ("lung", "uno_lung_months_to_12", "metric == 'uno_c' and horizon == 12"),
    ],
)
def test_concordance(request, data, entry, query):
    expected = result("survival_metrics", entry)
    assert values(request.getfixturevalue(data).metrics, query) == wald(
        expected["c"], expected["se"]
    )


@pytest.mark.parametrize(
    ("data", "entry", "model"),
    [("gbsg", "gbsg", "full"), ("gbsg", "gbsg", "small"), ("lung", "lung_months", "model")],
)
def test_auc_and_brier_at_horizons(request, data, entry, model):
    found, expected = request.getfixturevalue(data), result("survival_metrics", f"score_{entry}")
    metrics = found.metrics.query("signature == @model")
    auc, brier = of_model(expected["auc"], model), of_model(expected["brier"], model)
    assert values(metrics, "metric == 'auc'") == wald(auc.AUC, auc.se)
    assert values(metrics, "metric == 'brier'") == wald(brier.Brier, brier.se)
    assert values(metrics, "metric == 'scaled_brier'", "value") == close(brier.IPA)
    at_horizons = f"signature == '{model}' and time in {auc.times.tolist()}"
    assert values(found.auc_over_time, at_horizons) == wald(auc.AUC, auc.se)
    curves = found.roc.query("signature == @model").groupby("horizon")
    assert [np.trapezoid(c.sensitivity, c.false_positive_rate) for _, c in curves] == close(auc.AUC)


def test_survival_differences(gbsg):
    expected, columns = result("survival_metrics", "score_gbsg"), "difference low high p"
    for metric, name in (("auc", "delta.AUC"), ("brier", "delta.Brier")):
        contrasts = of_model(expected[f"{metric}_contrasts"], "full", "reference")
        found = values(gbsg.comparisons, f"metric == '{metric}'", columns)
        assert found == close(contrasts[[name, "lower", "upper", "p"]].T)
    c = result("survival_metrics", "harrell_difference")
    found = values(gbsg.comparisons, "metric == 'c_index'", columns)
    assert (found[:3], found[3:]) == (wald(-c["difference"], c["se"]), close(c["p"]))


@pytest.mark.parametrize(("data", "horizon"), [("gbsg", 1), ("gbsg", 3), ("gbsg", 5), ("lung", 12)])
def test_survival_calibration(request, data, horizon):
    metrics = request.getfixturevalue(data).metrics
    metrics = metrics.query("signature != 'small' and horizon == @horizon")
    slope = result("survival_metrics", f"calibration_{data}_{horizon}", "slope")
    ratio = result("survival_metrics", f"calibration_{data}_{horizon}", "observed_expected")
    assert values(metrics, "metric == 'calibration_slope'") == wald(slope["coef"], slope["se"])
    expected = close([ratio[name] for name in ("ratio", "lower", "upper")])
    assert values(metrics, "metric == 'observed_expected'") == expected
    shift = metrics.query("metric == 'calibration_intercept'").value.item()
    risk = dataset(data)["risk_12" if data == "lung" else f"risk_full_{horizon}"]
    assert 1 - ((1 - risk) ** np.exp(shift)).mean() == pytest.approx(ratio["observed"])


def test_survival_calibration_points(gbsg):
    found = values(
        gbsg.calibration, "signature == 'full' and horizon == 5", "n predicted observed low high"
    )
    assert found == close(list(result("survival_metrics", "calibration_groups_gbsg_5").values()))


@pytest.mark.parametrize(
    ("data", "topic", "entry", "query", "variable"),
    [
        ("gbsg", "survival", "_gbsg_5", "signature == 'full' and horizon == 5", "risk_full_5"),
        ("gbsg", "survival", "_gbsg_5", "signature == 'small' and horizon == 5", "risk_small_5"),
        ("lung", "survival", "_lung_12", "horizon == 12", "risk_12"),
        ("pima", "binary", "", "signature == 'full'", "p_full"),
        ("pima", "binary", "", "signature == 'small'", "p_small"),
    ],
)
def test_decision_curves(request, data, topic, entry, query, variable):
    found = request.getfixturevalue(data).decision_curves.query(query)[4::5]
    expected = result(f"{topic}_metrics", f"decision_curve{entry}")
    assert found.net_benefit.tolist() == close(of_model(expected, variable, "variable").net_benefit)
    assert found.treat_all.tolist() == close(of_model(expected, "all", "variable").net_benefit)


def test_survival_risk_groups(gbsg):
    expected, full = result("kaplan_meier", "logrank_gbsg_risk_group"), "signature == 'full'"
    assert values(gbsg.group_tests, full, "statistic df") == close([expected["chisq"], 2])
    medians = result("kaplan_meier", "gbsg_by_risk_group")["median"]
    assert values(gbsg.km_summary, full, "n median") == close([medians["n"], medians["median"]])
    table = dataset("gbsg")
    x = pd.get_dummies(table.risk_group, dtype=float)[["middle", "high"]].to_numpy()
    fit = PHReg(table.time, x, table.event, ties="efron").fit()
    assert np.log(values(gbsg.group_ratios, full, "ratio low high")).tolist() == wald(
        fit.params, fit.bse
    )


@pytest.mark.parametrize(
    "entry", ["asah_s100b", "asah_ndka", "asah_wfns", "pima_full", "pima_small"]
)
def test_delong_intervals(request, entry):
    data, name = entry.split("_")
    found = values(
        request.getfixturevalue(data).metrics, f"signature == '{name}' and metric == 'auc'"
    )
    assert found == close(list(result("binary_metrics", entry, "delong").values()))


@pytest.mark.parametrize(
    ("data", "entry", "reference"),
    [("asah", "s100b_wfns", "wfns"), ("asah", "s100b_ndka", "ndka"), ("pima", "pima", "small")],
)
def test_delong_tests(request, data, entry, reference):
    found = values(
        request.getfixturevalue(data).comparisons,
        f"reference == '{reference}' and metric == 'auc'",
        "value reference_value low high p",
    )
    expected = result("binary_metrics", f"paired_{entry}")
    assert found == close([*expected["auc"], *expected["difference_interval"], expected["p"]])


def test_adjusted_p_is_holms(asah):
    expected = multipletests(asah.comparisons.p, method="holm")[1]
    assert asah.comparisons.p_adjusted.tolist() == close(expected)


def test_roc_curve(asah):
    curve = asah.roc.query("signature == 'wfns'")[::-1]
    expected = result("binary_metrics", "asah_wfns_curve")
    assert curve.threshold.tolist() == close(expected["threshold"])
    assert curve.sensitivity.tolist() == close(expected["sensitivity"])
    assert (1 - curve.false_positive_rate).tolist() == close(expected["specificity"])


def test_calls(pima):
    expected, full = result("binary_metrics", "pima_full", "youden"), "signature == 'full'"
    metrics = pima.metrics.query(full).set_index("metric")
    names = ["sensitivity", "specificity", "ppv", "npv", "accuracy"]
    assert metrics.value[names].tolist() == close([expected[name] for name in names])
    tp, fp, fn, tn = (expected[name][0] for name in ("tp", "fp", "fn", "tn"))
    assert pima.confusion.query(full).iloc[0, 1:].tolist() == [tp, fp, fn, tn]
    assert metrics.value["f1"] == pytest.approx(2 * tp / (2 * tp + fp + fn))
    wilson = close(binomtest(tp, tp + fp).proportion_ci(method="wilson"))
    assert metrics.loc["ppv", ["low", "high"]].tolist() == wilson
    assert values(pima.group_rates, f"{full} and group == 1", "low high") == wilson
    square = Table2x2([[tp, fp], [fn, tn]])
    odds = [square.oddsratio, *square.oddsratio_confint()]
    assert values(pima.group_ratios, full, "ratio low high") == pytest.approx(odds)


def test_label_calibration(pima):
    metrics = pima.metrics.query("signature == 'full'")
    for metric, entry in (("slope", "slope"), ("intercept", "in_the_large")):
        fit = result("binary_metrics", f"calibration_{entry}")
        found = values(metrics, f"metric == 'calibration_{metric}'")
        assert found == wald(fit["coef"][-1], fit["se"][-1])
    for metric in ("brier", "observed_expected"):
        assert values(metrics, f"metric == '{metric}'", "value") == close(
            result("binary_metrics", metric)
        )


@pytest.mark.parametrize(
    ("data", "scheme", "p"), [("train", APPARENT, "p"), ("test", HELD_OUT, "p_with_df_10")]
)
def test_hosmer_lemeshow(data, scheme, p):
    found, expected = (
        on_pima(f"pima_{data}", scheme),
        result("binary_metrics", f"hosmer_lemeshow_{data}"),
    )
    full = "signature == 'full'"
    assert values(found.hosmer_lemeshow, full, "statistic p") == close(
        [expected["chisq"], expected[p]]
    )
    points = found.calibration.query(full)
    assert (points.n * points.observed).tolist() == close(expected["groups"]["observed"])
    assert (points.n * points.predicted).tolist() == close(expected["groups"]["expected"])


def test_reclassification(pima):
    expected = result("binary_metrics", "nri_idi_continuous")
    names = ["nri", "nri.ev", "nri.ne", "idi"]
    found = values(pima.reclassification, "reference == 'small'")
    assert found == wald(
        [expected[name] for name in names], [expected[f"se.{name}"] for name in names]
    )


def test_reclassification_of_banded_risks():
    found = on_pima(risk=lambda p: 0.1 + np.digitize(p, [0.2, 0.5]) / 3).reclassification
    expected = result("binary_metrics", "nri_categorical")
    assert values(found, "metric == 'nri'") == wald(expected["nri"], expected["se.nri"])
