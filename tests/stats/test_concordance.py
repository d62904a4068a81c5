import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from predictions import label, real_survival, result, survival
from sklearn.metrics import roc_auc_score

from signatura.stats.concordance import Pairs
from signatura.stats.resampling import draw_counts


@pytest.mark.parametrize(
    ("entry", "data", "time", "score", "until"),
    [
        ("harrell_rotterdam", "rotterdam", "time", "lp_full", np.inf),
        ("harrell_gbsg", "gbsg", "time", "lp_full", np.inf),
        ("harrell_gbsg_small", "gbsg", "time", "lp_small", np.inf),
        ("harrell_gbsg_to_5", "gbsg", "time", "lp_full", 5),
        ("harrell_lung_months", "lung", "months", "lp", np.inf),
    ],
)
def test_harrell_equals_r(entry, data, time, score, until):
    table, outcome = real_survival(data, time)
    found = outcome.pairs.reweighted(outcome.time <= until).estimate(table[score].to_numpy())
    expected = result("survival_metrics", entry)
    assert (found.value, found.error) == pytest.approx((expected["c"], expected["se"]), abs=1e-10)


@given(st.integers(0, 10**6), st.integers(2, 30))
def test_weighted_pairs_within_folds_equal_a_plain_count(seed, n):
    rng = np.random.default_rng(seed)
    time, score = rng.integers(5, size=(2, n)).astype(float)
    event, fold, weight = rng.random(n) < 0.6, rng.integers(3, size=n), rng.random(n)
    counts = draw_counts(n, 4, rng)
    later = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    paired = event[:, None] & later & (fold[:, None] == fold)
    credit = (1 + np.sign(score[:, None] - score)) / 2
    with np.errstate(invalid="ignore"):
        expected = [w @ (paired * credit) @ w / (w @ paired @ w) for w in counts.T * weight]
    found = Pairs.of_times(time, event, weight).resampled(score, fold, counts)
    assert found == pytest.approx(expected, nan_ok=True)


def test_the_bootstrap_and_the_jackknife_agree_on_a_large_sample():
    table, outcome = real_survival("gbsg")
    counts = draw_counts(len(table), 2000, np.random.default_rng(0))
    assert (counts.sum(axis=0) == len(table)).all()
    shares = outcome.pairs.resampled(table.lp_full.to_numpy(), None, counts)
    assert shares.std() == pytest.approx(result("survival_metrics", "harrell_gbsg")["se"], rel=0.05)


def test_a_labels_concordance_is_the_weighted_auc():
    rng = np.random.default_rng(0)
    event, score, weight = (
        rng.random(80) < 0.4,
        rng.normal(size=80).round(1),
        rng.integers(3, size=80),
    )
    expected = roc_auc_score(event, score, sample_weight=weight)
    assert label(event, weight).concordance(score) == pytest.approx(expected)


@pytest.mark.parametrize("outcome", [label([1, 1, 1]), survival([1, 2, 3], [0, 0, 0]), label([])])
def test_no_pairs_give_one_half(outcome):
    assert outcome.concordance(np.arange(len(outcome), dtype=float)) == 0.5
