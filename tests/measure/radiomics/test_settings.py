import pytest

from signatura.measure.radiomics import RadiomicsSettings, feature_names, read_parameter_file
from signatura.problems import InputError

MODALITIES = [None, "us", "ct", "pet", "mr"]


@pytest.mark.parametrize("modality", MODALITIES)
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(
    "keys", [{}, {"resample": False, "bin_count": 9, "filters": [{"log": {"sigma": [2, 2.0]}}]}]
)
def test_resolved_settings_are_final(modality, dimensions, keys):
    settings = RadiomicsSettings.parse(keys).resolved(modality, dimensions)
    stored = RadiomicsSettings.model_validate_json(settings.model_dump_json())
    assert feature_names(stored) == feature_names(settings)
    assert all(stored.resolved(other, dimensions) == settings for other in MODALITIES)


def test_a_given_key_replaces_the_modalitys():
    settings = RadiomicsSettings.parse({"bin_count": 16, "resample": False}).resolved("ct", 3)
    assert (settings.bin_width, settings.bin_count, settings.resample) == (None, 16, (0, 0, 0))


def test_one_spacing_stays_within_the_slices_under_force_2d():
    assert RadiomicsSettings(force_2d=True).resolved("ct", 3).resample == (2, 2, 0)


def test_whole_and_decimal_sigmas_keep_their_own_names():
    for sigma, name in ((2, "log-sigma-2-mm-3D"), (2.0, "log-sigma-2-0-mm-3D")):
        keys = {"filters": [{"log": {"sigma": sigma}}], "features": "glcm_Id"}
        assert feature_names(RadiomicsSettings.parse(keys).resolved(None, 3)) == (
            f"{name}_glcm_Id",
        )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"binwidth": 5}, "Did you mean 'bin_width'"),
        ({"bin_width": 5, "bin_count": 8}, "not both"),
        ({"bin_count": 1_000_000}, "bin_count"),
        ({"filters": ["wavelets"]}, "Did you mean 'wavelet'"),
        ({"filters": ["log"]}, "sigma: this key is required"),
        ({"filters": [{"log": 2}]}, "by name"),
        ({"filters": {"original": None, "wavelet": None}}, "as a list"),
        ({"filters": ["square", "square"]}, "same name"),
        ({"filters": [{"wavelet": {"wavelet": "coiflet1"}}]}, "Did you mean 'coif1'"),
        ({"features": ["glcm_contrast"]}, "Did you mean 'glcm_Contrast'"),
        ({"features": "shape2D"}, "None of the chosen features"),
        ({"resample": True}, "resample: give a number"),
        ({"resample": [1, 1]}, "one spacing or three"),
        ({"lesion": False}, "Add a ring"),
        ({"padding": "zero"}, "convention: ibsi"),
        ({"dimensions": 2}, "this image is 3D"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(InputError, match=message):
        RadiomicsSettings.parse(keys).resolved("ct", 3)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "参数 1.yaml"
        path.write_bytes(text.encode(encoding))
        return read_parameter_file(path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_as_it_is_typed(read, encoding):
    text = """# 特征提取的参数，用于肺部结节的图像
imageType:
  Original: {}
  LoG: {}
  Wavelet:
    binWidth: 1e-1
featureClass:
  shape:
  glcm:
    - 'Contrast'
setting:
  label: 2
  interpolator: 'sitkBSpline'
  resampledPixelSpacing:
  weightingNorm:
  correctMask: True
  minimumROISize: 50
  wavelet: haar
voxelSetting:
  initValue: nan
""".replace("\n", "\r\n")
    settings = read(text, encoding).resolved("pet", 3)
    assert (settings.label, settings.bin_width, settings.min_voxels) == (2, 25, 51)
    assert settings.resample == (0, 0, 0)
    assert [(f.name, f.bin_width) for f in settings.filters] == [
        ("original", None),
        ("wavelet", 0.1),
    ]
    assert settings.filters[1].wavelet == "haar"
    assert len(feature_names(settings)) == 14 + 9


@pytest.mark.parametrize("text", ["", '{\n\t"setting": {\n\t\t"binWidth": 25\n\t}\n}'])
def test_what_a_file_omits_is_pyradiomics_default(read, text):
    assert read(text).resolved("mr", 3) == RadiomicsSettings(label=1).resolved(None, 3)


def test_every_setting_that_is_not_honoured_is_named_at_once(read):
    text = """
settings: {}
setting: {symmetricalGLCM: false, binwidth: 5, interpolator: sitkGaussian, padDistance: -1}
imageType: {Wavelet: {force2D: true}, Log: {}, LBP2D: {lbp2DMethod: var}}
featureClass: {glcm: [Homogeneity1]}
"""
    with pytest.raises(InputError) as refusal:
        read(text)
    named = "settings symmetricalGLCM binwidth sitkGaussian force2D Log lbp2DMethod Homogeneity1"
    for name, problem in zip([*named.split(), "padDistance"], refusal.value.problems, strict=True):
        assert name in problem
        assert "参数 1.yaml" in problem


@pytest.mark.parametrize("text", ["setting: [", "- a list", "setting: 5", "imageType: [Original]"])
def test_a_file_of_another_form_is_refused(read, text):
    with pytest.raises(InputError, match=r"参数 1\.yaml"):
        read(text)


NESTED_ALIASES = "a0: &a0 [1]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 10}]\n" for level in range(6)
)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("#" * 1_000_001, "1,000,000 bytes"),
        (NESTED_ALIASES + "setting: *a6", "200,000 values"),
        ("setting: " + "[" * 2000 + "]" * 2000, "30 deep"),
    ],
    ids=["size", "aliases", "depth"],
)
def test_a_file_has_the_limits_of_a_study_file(read, text, limit):
    with pytest.raises(InputError, match=limit):
        read(text)
