"""Against the standard's consensus values. benchmarks/radiomics_ibsi.py runs the slow rest."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from signatura.measure.radiomics import RadiomicsSettings, extract_features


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
