import numpy as np
import pandas as pd
import pytest
from r_reference import dataset
from regression_cases import close, result
from scipy.stats import fisher_exact

from signatura.stats import group_tests

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def p_of(name):
    return result("basic_tests", name)["p"]


def crossed(data, first, second):
    return pd.crosstab(dataset(data)[first], dataset(data)[second]).to_numpy()


@pytest.mark.parametrize(
    ("name", "data", "column"),
    [("bmi", "pima_train", "bmi"), ("ped", "pima_train", "ped"), ("missing", "lung", "wt_loss")],
)
def test_shapiro_equals_r(name, data, column):
    close(group_tests.shapiro_p(dataset(data)[column].dropna().to_numpy()), p_of(f"shapiro_{name}"))


@pytest.mark.parametrize(
    ("name", "compare", "data", "column", "by"),
    [
        ("t_welch", group_tests.compare_means, "pima_train", "glu", "y"),
        ("t_missing", group_tests.compare_means, "lung", "wt_loss", "sex"),
        ("anova_welch", group_tests.compare_means, "gbsg", "age", "grade"),
        ("wilcoxon_corrected", group_tests.compare_ranks, "pima_train", "npreg", "y"),
        ("kruskal", group_tests.compare_ranks, "gbsg", "nodes", "grade"),
        ("kruskal_missing", group_tests.compare_ranks, "lung", "wt_loss", "ecog3"),
    ],
)
def test_numbers_equal_r(name, compare, data, column, by):
    groups = [part.dropna().to_numpy(float) for _, part in dataset(data).groupby(by)[column]]
    close(compare(groups).p, p_of(name))


def test_few_untied_ranks_get_the_exact_test():
    first = np.array([0.8, 0.83, 1.89, 1.04, 1.45, 1.38, 1.91, 1.64, 0.73, 1.46])
    second = np.array([1.15, 0.88, 0.9, 0.74, 1.21])
    close(group_tests.compare_ranks([first, second]).p, p_of("wilcoxon_exact"))


@pytest.mark.parametrize(
    ("name", "test", "table"),
    [
        ("chisq_yates", "chi-square", crossed("gbsg", "hormon", "event")),
        ("chisq_3x3", "chi-square", crossed("gbsg", "size", "grade")),
        ("fisher_2x2_zero_cell", "Fisher's exact", [[7, 0, 0], [3, 0, 6]]),
        ("fisher_2x4", "Fisher's exact", crossed("lung", "sex", "ecog")),
        (
            "fisher_4x4",
            "Fisher's exact",
            [[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]],
        ),
    ],
)
def test_counts_get_the_fitting_test_and_rs_p(name, test, table):
    assert group_tests.compare_counts(np.array(table)) == (test, pytest.approx(p_of(name), 1e-6))


@pytest.mark.parametrize(("name", "column"), [("fisher_2x2", "event"), ("fisher_2x3", "grade")])
def test_fisher_on_large_counts_equals_r(name, column):
    close(group_tests.fisher(crossed("gbsg", "hormon", column)).p, p_of(name))


def test_fisher_equals_scipy_on_two_by_two_with_equally_likely_tables():
    for table in np.random.default_rng(0).integers(1, 6, (40, 2, 2)):
        close(group_tests.fisher(table).p, fisher_exact(table).pvalue)


def test_a_huge_table_is_simulated_and_near_chi_square():
    table = np.random.default_rng(0).poisson(60, (6, 4))
    simulated = group_tests.fisher(table)
    assert simulated.name == "Fisher's exact (simulated)"
    assert simulated.p == pytest.approx(group_tests.compare_counts(table).p, abs=0.02)


def test_nothing_to_compare():
    assert group_tests.compare_counts(np.array([[3, 4], [0, 0]])).name == ""
    assert group_tests.compare_ranks([np.ones(3), np.ones(4)]).name == ""


def test_standardised_differences_follow_their_formulas():
    groups = [np.array([1.0, 2, 3]), np.array([2.0, 5, 8]), np.array([1.0, 2, 3])]
    close(group_tests.mean_difference(groups[:2]), 3 / np.sqrt(5))
    close(group_tests.mean_difference(groups), 2 / np.sqrt(5))
    close(group_tests.share_difference(np.array([[2, 10], [8, 10]])), 0.3 / np.sqrt(0.205))
    # Without the first level: shares (0.3, 0.5) and (0.3, 0.2).
    variance = np.array([[0.21, -0.105], [-0.105, 0.205]])
    expected = 0.3 * np.sqrt(np.linalg.inv(variance)[1, 1])
    close(group_tests.share_difference(np.array([[2, 5], [3, 3], [5, 2]])), expected)


def test_standardised_differences_at_the_extremes():
    assert group_tests.share_difference(np.array([[3, 0], [4, 0], [0, 5]])) == np.inf
    assert group_tests.share_difference(np.array([[3, 6], [4, 8]])) == 0
    assert group_tests.share_difference(np.array([[3, 6]])) == 0
    assert group_tests.mean_difference([np.ones(3), np.zeros(3)]) == np.inf
