import numpy as np
import pytest
from r_reference import dataset
from regression_cases import close, result

from signatura.stats.icc import icc

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RATINGS = dataset("shrout_fleiss").to_numpy(float)


@pytest.mark.parametrize(
    ("name", "readers"), [("icc_2_1", [0, 1, 2, 3]), ("icc_2_1_two_raters", [0, 3])]
)
def test_equals_r_in_any_units(name, readers):
    expected = result("icc", name)
    features = RATINGS[:, readers, None] * [1, 1e-200, -1e200, 1] + [0, 0, 0, 1e6]
    for feature in np.transpose(icc(features)):
        close(feature, [expected["icc"], expected["lower"], expected["upper"]])


def test_a_missing_reading_drops_that_patient_for_that_feature_alone():
    features = np.dstack([RATINGS, RATINGS])
    features[0, 2, 1] = np.nan
    expected = np.hstack([icc(RATINGS[:, :, None]), icc(RATINGS[1:, :, None])])
    close(icc(features), expected)


def test_perfect_constant_and_absent_features():
    same = RATINGS[:, [0, 0]]
    agreement = icc(np.dstack([same, np.full((6, 2), 0.1), 0 * same, np.nan * same]))
    close(agreement, [[1, np.nan, np.nan, np.nan]] * 3)
