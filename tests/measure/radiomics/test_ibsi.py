"""Against the standard's consensus values. benchmarks/radiomics_ibsi.py runs the slow rest."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from signatura.measure.radiomics import RadiomicsSettings, extract_features

pytestmark = pytest.mark.slow


@pytest.fixture
def ibsi(data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    return importlib.import_module("radiomics_ibsi")


@pytest.mark.parametrize(
    ("configuration", "count"),
    [("digital_phantom", 370), ("A", 257), ("B", 257), ("C", 144), ("D", 144)],
)
def test_reference_values(ibsi, configuration, count):
    computed = ibsi.feature_table(configuration).dropna(subset="ours")
    assert list(computed.tag[~computed.passed]) == []
    assert len(computed) == count


# The standard's values and tolerances, which reference_values.csv lacks for this configuration.
CONFIGURATION_E = {
    "shape_VoxelVolume": (368_000, 6_000),
    "firstorder_Minimum": (-743, 13),
    "firstorder_10Percentile": (-310, 21),
    "firstorder_Median": (43, 0.5),
    "firstorder_90Percentile": (93, 0.2),
    "firstorder_Maximum": (345, 9),
    "firstorder_Mean": (-22.6, 4.1),
    "firstorder_Variance": (35_100, 2_200),
    "firstorder_Skewness": (-2.3, 0.07),
    "firstorder_Kurtosis": (4.44, 0.33),
    "firstorder_Entropy": (3.22, 0.02),
    "firstorder_Uniformity": (0.184, 0.001),
    "glcm_MaximumProbability": (0.153, 0.003),
    "glcm_JointAverage": (22.1, 0.3),
    "glcm_JointEntropy": (5.6, 0.03),
    "glcm_DifferenceAverage": (1.7, 0.01),
    "glcm_Contrast": (11.1, 0.1),
    "glcm_Idm": (0.576, 0.001),
    "glcm_Correlation": (0.771, 0.006),
    "glcm_ClusterShade": (-2_070, 70),
}


def test_a_range_and_then_outliers_as_in_configuration_e(ibsi):
    keys = {"resegment": [-1000, 400], "resegment_outliers": 3, "resample": 2, "bin_count": 32}
    settings = RadiomicsSettings(convention="ibsi", features=list(CONFIGURATION_E), **keys)
    found = extract_features(*ibsi._phantom("ct_phantom"), settings.resolved(None, 3)).values
    for name, (value, tolerance) in CONFIGURATION_E.items():
        assert found[f"original_{name}"] == pytest.approx(value, abs=tolerance), name


def test_outliers_are_judged_among_the_voxels_in_range():
    image = np.array([[9.0, 10, 11] * 3 + [10, 30, 5000]] * 2)
    keys = {"resegment_outliers": 2, "features": "firstorder_Maximum", "bin_count": 8}
    assert list(measured(image, image > 0, **keys).values.values()) == [30]
    assert list(measured(image, image > 0, resegment=[0, 99], **keys).values.values()) == [11]


def test_response_maps(ibsi):
    assert list(ibsi.response_table().passed) == [True] * 9


def measured(image, mask, **keys):
    settings = RadiomicsSettings(convention="ibsi", **keys).resolved(None, image.ndim)
    return extract_features(image, mask, (1,) * image.ndim, settings)


def test_kurtosis_is_the_excess():
    image = np.random.default_rng(0).gamma(2, 30, (9, 9))
    found = measured(image, image > 0).values["original_firstorder_Kurtosis"]
    assert found == pytest.approx(stats.kurtosis(image, axis=None))


def test_bins_start_at_the_range_or_else_at_the_minimum():
    image = np.array([[24, 26], [26, 48]])
    assert measured(image, image > 0).grey_levels == 1
    found = measured(image, image > 0, resegment=[-50, 100]).values
    assert found["original_gldm_HighGrayLevelEmphasis"] == (9 + 3 * 16) / 4


@pytest.mark.parametrize("padding", ["mirror", "periodic"])
def test_the_new_grid_shares_the_images_centre(padding):
    ramp, mask = np.tile(np.arange(40.0), (40, 1)), np.pad(np.ones((12, 12), bool), 14)
    found = measured(ramp, mask, resample=1.7, interpolator="linear", padding=padding)
    assert found.values["original_firstorder_Mean"] == pytest.approx(19.5)
