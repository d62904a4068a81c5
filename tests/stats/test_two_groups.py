import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from signatura.stats import two_groups

ORACLES = {
    two_groups.welch_t: lambda a, b: stats.ttest_ind(a, b, equal_var=False),
    two_groups.kruskal_wallis: stats.kruskal,
    two_groups.mann_whitney: lambda a, b: stats.mannwhitneyu(a, b, method="asymptotic"),
}


@pytest.mark.parametrize("test", ORACLES)
@given(seed=st.integers(0, 10_000))
def test_equals_scipy_with_ties_and_with_weights_as_repeated_rows(test, seed):
    rng = np.random.default_rng(seed)
    label, repeats = np.arange(40) % 3 == 0, rng.integers(0, 4, 40)
    x = (rng.standard_normal((40, 3)) + label[:, None]).round(seed % 3)
    copies, copied = np.repeat(x, repeats, axis=0), np.repeat(label, repeats)
    expected = ORACLES[test](copies[copied], copies[~copied]).pvalue
    np.testing.assert_allclose(test(x, label, repeats.astype(float)), expected, rtol=1e-9)


@pytest.mark.parametrize("test", ORACLES)
def test_a_constant_column_or_a_single_class_has_a_p_of_one(test):
    x, weight = np.column_stack([np.full(30, 0.1), np.arange(30.0)]), np.full(30, 0.7)
    assert test(x, np.arange(30) < 11, weight)[0] == 1
    assert (test(x, np.zeros(30, bool), weight) == 1).all()


@given(st.integers(0, 10_000), st.integers(2, 5))
def test_chi_square_equals_scipy(seed, levels):
    rng = np.random.default_rng(seed)
    level, label = rng.permutation(60) % levels, rng.permutation(60) < 25
    expected = stats.chi2_contingency(stats.contingency.crosstab(level, label).count, False).pvalue
    with_an_unseen_level = np.eye(levels + 1)[level][:, 1:]
    assert two_groups.chi_square(with_an_unseen_level, label, np.ones(60)) == pytest.approx(
        expected
    )


def test_weights_above_one_do_not_inflate_the_false_positives():
    rng = np.random.default_rng(0)
    weight = two_groups.counted(rng.choice([0.0, 1.0, 5.0], 300))
    p = two_groups.kruskal_wallis(rng.standard_normal((300, 4000)), rng.random(300) < 0.4, weight)
    assert np.mean(p < 0.05) == pytest.approx(0.05, abs=0.015)
