import numpy as np
from regression_cases import close, result

from signatura.stats.multiplicity import benjamini_hochberg, bonferroni

WITH_GAP = np.array([0.01, np.nan, 0.04, 0.04, 0.03, 0.5])


def test_benjamini_hochberg_equals_r():
    expected = result("basic_tests", "benjamini_hochberg")
    close(benjamini_hochberg(np.array(expected["p"])), expected["adjusted"])
    close(benjamini_hochberg(WITH_GAP), result("basic_tests", "benjamini_hochberg_ties_missing"))


def test_bonferroni_counts_only_the_tests_made():
    close(bonferroni(WITH_GAP), [0.05, np.nan, 0.2, 0.2, 0.15, 1])
