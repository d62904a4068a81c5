"""Intervals from few patients, against tests and formulas from elsewhere."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from predictions import label, survival
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from signatura.small_samples import LARGE
from signatura.stats import intervals
from signatura.stats.concordance import Pairs
from signatura.stats.estimate import Estimate
from signatura.stats.reclassification import reclassification
from signatura.stats.roc import classification

Z = stats.norm.ppf(0.975)


def status_of(cases, controls):
    return label([1] * cases + [0] * controls).statuses[0]


@pytest.mark.parametrize(("cases", "controls"), [(1, 20), (3, 3), (8, 30), (16, 2), (60, 60)])
def test_perfect_separation_has_newcombes_limit(cases, controls):
    low, high = status_of(cases, controls).auc(-np.arange(cases + controls, dtype=float)).interval()
    others, pairs = (cases + controls) / 2 - 1, cases * controls
    variance = low * (1 - low) * (1 + others * ((1 - low) / (2 - low) + low / (1 + low))) / pairs
    assert (1 - 0.5 / pairs - low, high) == pytest.approx((Z * variance**0.5, 1))


@pytest.mark.parametrize(("cases", "controls"), [(2, 30), (4, 4), (8, 16), (30, 6)])
def test_chance_is_excluded_only_where_the_rank_sum_test_rejects_it(cases, controls):
    rng, status, verdicts = np.random.default_rng(0), status_of(cases, controls), []
    for _ in range(60):
        score = rng.normal(size=cases + controls) + 1.5 * status.case
        low, high = status.auc(score).interval()
        test = stats.mannwhitneyu(score[:cases], score[cases:], method="asymptotic")
        verdicts.append((not low <= 0.5 <= high, test.pvalue < 0.05))
    ours, theirs = np.transpose(verdicts)
    assert not (ours & ~theirs).any()
    assert ours.sum() >= 0.8 * theirs.sum() > 0


def test_the_variance_by_chance_is_that_of_all_orders_of_the_scores():
    time, event = np.array([1.0, 2, 2, 3, 4, 5]), np.array([1, 1, 0, 1, 0, 1], bool)
    pairs = Pairs.of_times(time, event, np.array([1, 2, 0.5, 1, 3, 1]))
    fold = np.array([0, 1, 0, 0, 1, 1])
    shares = [pairs.share(np.array(order, float), fold) for order in permutations(range(6))]
    assert 0.25 / pairs.estimate(time, fold).trials == pytest.approx(np.var(shares))


def test_recovered_limits_of_independent_proportions_are_newcombes():
    (a, b), (c, d) = intervals.binomial(9 / 10, 10), intervals.binomial(3 / 12, 12)
    below, above = intervals.recovered((0.9 - a, b - 0.9), (0.25 - c, d - 0.25), 0)
    expected = confint_proportions_2indep(9, 10, 3, 12, method="newcomb")
    assert (0.65 - below, 0.65 + above) == pytest.approx(expected)


def test_a_small_sample_has_students_interval_and_a_tiny_one_none():
    values = np.random.default_rng(0).normal(0.5, size=9)
    deviations = (values - values.mean()) / np.sqrt(9 * 8)
    small, test = Estimate(values.mean(), deviations, size=9), stats.ttest_1samp(values, 0)
    assert (*small.interval(), small.p) == pytest.approx((*test.confidence_interval(), test.pvalue))
    tiny = Estimate(values.mean(), deviations, size=4)
    assert np.isnan([*tiny.interval(), tiny.p]).all()
    assert "5 patients with the event" in tiny.remarks[0]


def test_cases_that_all_move_up_leave_doubt_about_the_nri():
    status = status_of(6, 50)
    gains = reclassification(status, np.where(status.case, 0.6, 0.1), np.full(56, 0.3))
    exact = stats.binomtest(6, 6).proportion_ci()
    assert gains["nri_events"].interval() == pytest.approx((2 * exact.low - 1, 1))
    assert gains["nri"].interval()[0] < 1.5
    assert gains["nri"].interval()[1] == 2


@pytest.mark.parametrize(("hits", "cases"), [(0, 1), (3, 4), (4, 4), (2, 9), (2, 10), (30, 45)])
def test_a_sensitivity_has_the_exact_interval_below_ten_cases(hits, cases):
    found = classification(status_of(cases, 20), np.arange(cases + 20) < hits)["sensitivity"]
    method = "exact" if cases < 10 else "wilson"
    assert found.interval() == pytest.approx(
        stats.binomtest(hits, cases).proportion_ci(method=method)
    )


@pytest.mark.parametrize(("cases", "controls"), [(6, 20), (8, 60), (15, 30), (40, 45)])
def test_the_interval_of_balanced_accuracy_covers_the_truth(cases, controls):
    status, limits = status_of(cases, controls), np.empty((cases + 1, controls + 1, 2))
    for hits, spared in np.ndindex(limits.shape[:2]):
        called = np.append(np.arange(cases) < hits, np.arange(controls) >= spared)
        limits[hits, spared] = classification(status, called)["balanced_accuracy"].interval()
    for sensitivity, specificity in [(0.58, 0.84), (0.5, 0.5), (0.9, 0.6), (0.55, 0.98)]:
        chances = np.outer(
            stats.binom.pmf(range(cases + 1), cases, sensitivity),
            stats.binom.pmf(range(controls + 1), controls, specificity),
        )
        truth = (sensitivity + specificity) / 2
        assert 0.93 < chances[(limits[..., 0] <= truth) & (truth <= limits[..., 1])].sum() < 0.995


def test_balanced_accuracy_is_uncertain_where_nobody_is_called_positive():
    found = classification(status_of(50, 50), np.zeros(100, dtype=bool))["balanced_accuracy"]
    assert found.interval() == pytest.approx(stats.binomtest(50, 100).proportion_ci())


def test_a_group_with_no_event_yet_has_a_rate_that_is_uncertain():
    outcome = survival([0.5] * 2 + [3] * 12, [0] * 14, horizons=(1,))
    wilson = stats.binomtest(0, 12).proportion_ci(method="wilson")
    assert outcome.statuses[0].rate(np.ones(14, bool)) == pytest.approx([0, *wilson])


@settings(max_examples=60)
@given(st.integers(1, LARGE + 10), st.integers(1, 60), st.floats(0, 6), st.integers(0, 10**6))
def test_limits_are_possible_and_agree_with_p(cases, controls, shift, seed):
    status, rng = status_of(cases, controls), np.random.default_rng(seed)
    score = rng.normal(size=cases + controls) + shift * status.case
    first, second = status.auc(score), status.auc((rng.normal(size=len(score)) - score).round())
    low, high = first.interval()
    assert 0 <= low <= first.value <= high <= 1
    assert low < high
    difference = first - second
    low, high = difference.interval()
    if min(cases, controls) < 5:
        assert np.isnan([low, high, difference.p]).all()
    else:
        assert -1 <= low <= difference.value <= high <= 1
        assert (difference.p < 0.05) == (low > 0 or high < 0)
