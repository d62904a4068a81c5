"""A setting that changes nothing is named, and no other is."""

import numpy as np
import pytest

from signatura.measure.radiomics import RadiomicsSettings, extract_features
from signatura.measure.radiomics.request import Geometry, Request
from signatura.problems import InputError

pytestmark = pytest.mark.slow

PICTURE = Geometry(2, one_slice=False, spacing_known=True)
SLICE = Geometry(2, one_slice=True, spacing_known=True)
VOLUME = Geometry(3, one_slice=False, spacing_known=True)


def of_file(folder, text):
    (folder / "params.yaml").write_text(text, encoding="utf-8")
    return Request.of_file(folder / "params.yaml")


@pytest.mark.parametrize(
    ("text", "geometry", "named"),
    [
        ("imageType: {Original: {}, LoG: {sigma: [1.0]}}", SLICE, "`LoG`"),
        ("imageType: {Original: {}, LoG: {sigma: [1.0]}}", Geometry(3, True, True), "`LoG`"),
        ("imageType: {Original: {}, LoG: {}}", VOLUME, "`LoG`"),
        ("imageType: {Original: {}, LBP3D: {}}", PICTURE, "`LBP3D`"),
        ("featureClass: {shape: , glcm: }", PICTURE, "`shape`"),
        ("featureClass: {shape2D: , glcm: }", SLICE, "`shape2D`"),
        ("setting: {force2D: true}", PICTURE, "`force2D`"),
        ("setting: {force2Ddimension: 1}", VOLUME, "`force2Ddimension`"),
        ("setting: {resampledPixelSpacing: [1, 1, 1]}", SLICE, "The third value of `resampledPix"),
        ("setting: {resampledPixelSpacing: [1, 1, 1]}", PICTURE, "The third value"),
        ("setting: {resampledPixelSpacing: [1, 1, 1], interpolator: }", VOLUME, "`resampledPix"),
        ("setting: {normalizeScale: 100}", VOLUME, "`normalizeScale`"),
        ("setting: {binWidth: 5, binCount: 32}", VOLUME, "`binWidth`"),
        ("setting: {sigma: [1.0]}", VOLUME, "`sigma`"),
        ("setting: {geometryTolerance: 0.01}", VOLUME, "`geometryTolerance`"),
        ("voxelSetting: {kernelRadius: 2}", VOLUME, "`voxelSetting`"),
    ],
)
def test_a_parameter_with_no_effect_is_named_as_the_file_names_it(tmp_path, text, geometry, named):
    [remark] = of_file(tmp_path, text).resolved(None, geometry)[1]
    assert remark.startswith(named)
    assert "has no effect" in remark


@pytest.mark.parametrize(
    "keys",
    [
        {"force_2d": True},
        {"force_2d_axis": 1},
        {"interpolator": "linear"},
        {"pad_distance": 1},
        {"pre_crop": True},
        {"normalize_scale": 100},
        {"remove_outliers": 1},
        {"resegment_mode": "sigma"},
        {"resegment_shape": True},
        {"distances": 2},
        {"weighting": "euclidean"},
        {"dependence_tolerance": 1},
        {"intensity_shift": 9},
    ],
    ids=str,
)
@pytest.mark.parametrize("geometry", [PICTURE, VOLUME])
@pytest.mark.parametrize(
    "others",
    [
        {"features": ["firstorder_Mean", "glszm"]},
        {"filters": "wavelet", "resample": 0.8, "normalize": True, "resegment": [-1, 1]},
    ],
)
def test_a_setting_is_named_exactly_when_it_changes_no_value(keys, geometry, others):
    image = np.random.default_rng(0).normal(0, 50, (12,) * geometry.dimensions)
    mask = np.pad(np.ones((4,) * geometry.dimensions, bool), 4)
    found = []
    for given in (others, others | keys):
        settings, remarks = Request(RadiomicsSettings(**given)).resolved(None, geometry)
        found.append(extract_features(image, mask, (1,) * image.ndim, settings).values)
    assert bool(remarks) == (found[0] == found[1])


def test_only_a_parameter_file_or_dimensions_makes_one_slice_a_volume(tmp_path):
    requests = [Request(RadiomicsSettings(dimensions=each)) for each in (None, 3)]
    requests.append(of_file(tmp_path, "setting: {}"))
    assert [each.resolved("us", SLICE)[0].dimensions for each in requests] == [2, 3, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setting:\n  binWidth: 5\n  binWidth: 9", "line 3: 'binWidth' is given twice"),
        ("voxelSetting: {binWidth: 5}", "Move it under setting"),
        ("imageType: {LoG: {sigma: [1.0]}}", "`LoG` needs four slices"),
    ],
)
def test_what_cannot_be_followed_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        of_file(tmp_path, text).resolved(None, SLICE)
