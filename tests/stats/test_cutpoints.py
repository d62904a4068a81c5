import numpy as np
import pytest
from predictions import label, real_survival, result, survival, synthetic
from r_reference import dataset

from signatura.stats.cutpoints import log_rank_scan


@pytest.mark.parametrize(
    ("entry", "data", "score"),
    [
        ("asah_s100b", "asah", "s100b"),
        ("asah_ndka", "asah", "ndka"),
        ("asah_wfns", "asah", "wfns"),
        ("pima_full", "pima_test", "p_full"),
        ("pima_small", "pima_test", "p_small"),
    ],
)
def test_youden_equals_proc(entry, data, score):
    table = dataset(data)
    expected = result("binary_metrics", entry, "youden")["threshold"]
    assert [label(table.y).best_cut(table[score].to_numpy(float))] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("entry", "data", "time", "score"),
    [
        ("maxstat_pgr_lau92", "gbsg", "time", "pgr"),
        ("maxstat_lung_age_lau92", "lung", "time", "age"),
    ],
)
def test_the_log_rank_scan_equals_maxstat(entry, data, time, score):
    table, outcome = real_survival(data, time)
    values, expected = table[score].to_numpy(float), result("kaplan_meier", entry)
    cuts, statistics = log_rank_scan(values, outcome.time, outcome.event, outcome.weight)
    assert cuts.tolist() == expected["scan"]["cut"]
    assert statistics == pytest.approx(expected["scan"]["statistic"], abs=1e-9)
    assert outcome.best_cut(values) == expected["cutpoint"]


def test_the_scan_equals_maxstat_under_heavy_ties():
    table, outcome = real_survival("lung", "months")
    expected = result("kaplan_meier", "maxstat_lung_months_age_lau92")["scan"]
    scan = log_rank_scan(table.age.to_numpy(float), outcome.time, outcome.event, outcome.weight)
    found = dict(zip(*scan, strict=True))
    assert [found[cut] for cut in expected["cut"]] == pytest.approx(expected["statistic"])


def test_youden_for_survival_is_at_the_middle_horizon():
    table, outcome = real_survival("gbsg", horizons=(5, 1, 3))
    score, status = table.lp_full.to_numpy(), outcome.statuses[2]

    def youden(cut):
        high = score > cut
        return np.average(high, weights=status.cases) - np.average(high, weights=status.controls)

    assert youden(outcome.youden_cut(score)) == pytest.approx(max(map(youden, score)))


@pytest.mark.parametrize("horizons", [(), (99,)])
def test_youden_falls_back_on_the_median_event_time(horizons):
    outcome = survival([1, 2, 3, 4, 5, 6], [1, 1, 1, 1, 1, 0], horizons)
    assert outcome.youden_cut(-outcome.time) == -3.5


@pytest.mark.parametrize("kind", ["label", "survival"])
@pytest.mark.parametrize("method", ["best_cut", "youden_cut"])
def test_a_constant_score_or_no_event_puts_everyone_low(kind, method):
    outcome, score = synthetic(kind, 40)
    assert getattr(outcome, method)(np.full(40, 0.3)) == 0.3
    calm = ~outcome.event
    assert getattr(outcome[calm], method)(score[calm]) == score[calm].max()


def test_patients_of_weight_zero_do_not_move_youdens_cut():
    assert label([0, 1, 0, 1], [1, 0, 0, 1]).best_cut(np.array([0.0, 1, 2, 10])) == 5


def test_neighbouring_floats_are_told_apart():
    score = 1 + np.finfo(float).eps * np.array([1, 2])
    assert (score > label([0, 1]).best_cut(score)).tolist() == [False, True]
