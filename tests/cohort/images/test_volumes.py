import struct

import numpy as np
import pytest
import SimpleITK as sitk
from image_files import ORIGIN, SPACING, body, lesion, load, speckle, volume, write
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from signatura.cohort.images import Case, load_region
from signatura.problems import InputError

VALUES, MASK = body()


@pytest.fixture
def image(tmp_path):
    return write(tmp_path / "ct.nii", volume(VALUES))


@pytest.fixture
def mask(tmp_path):
    return write(tmp_path / "mask.nii.gz", volume(MASK))


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".nrrd", ".mha"])
@pytest.mark.parametrize("kind", [np.int16, np.float64])
def test_formats_under_any_name(tmp_path, mask, suffix, kind):
    path = write(tmp_path / f"a{suffix}", volume(VALUES.astype(kind)))
    region = load(path.rename(tmp_path / f"患者 ü{suffix.upper()}"), mask)
    assert_array_equal(region.image, VALUES.astype(kind), strict=True)
    assert_array_equal(region.mask, MASK)
    assert_allclose(region.spacing, SPACING[::-1])


def test_a_rescaled_nifti_equals_itk(image, mask):
    content = bytearray(image.read_bytes())
    content[112:120] = struct.pack("<ff", 0.37, -1024)
    image.write_bytes(content)
    expected = sitk.GetArrayFromImage(sitk.ReadImage(str(image)))
    assert_array_equal(load(image, mask).image, expected, strict=True)


@pytest.mark.parametrize("axes", ["LPS", "RAS", "LAI", "PIR", "SRA"])
def test_a_flipped_cropped_and_nudged_mask_is_aligned(tmp_path, image, axes):
    nudged = volume(MASK, origin=np.add(ORIGIN, 1e-5).tolist())
    for number, drawn in enumerate([nudged, nudged[2:12, 1:8, 1:5]]):
        path = write(tmp_path / f"{number}.nrrd", sitk.DICOMOrient(drawn, axes))
        assert_array_equal(load(image, path).mask, MASK)


@pytest.mark.parametrize("seed", range(5))
def test_a_mask_on_an_oblique_grid_equals_itk(tmp_path, seed):
    rng = np.random.default_rng(seed)
    image = volume(np.zeros((20, 40, 60), np.int16), origin=(-21, -22, -25))
    turn = Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
    drawn = volume(rng.random((5, 6, 7)) < 0.6, rng.uniform(0.5, 1.6, 3), (0, 0, 0), turn)
    expected = sitk.Resample(drawn, image, sitk.Transform(), sitk.sitkNearestNeighbor)
    region = load(write(tmp_path / "a.mha", image), write(tmp_path / "m.mha", drawn))
    # A centre within a thousandth of a voxel of a tie may fall to either side.
    assert (region.mask != sitk.GetArrayFromImage(expected)).sum() <= 0.02 * region.mask.sum()


@pytest.mark.parametrize(
    ("drawn", "message"),
    [
        (volume(MASK, origin=(-12, 30, 115)), "outside its image, by 3.75 mm along z"),
        (volume(MASK, origin=(500, 30, 105)), "mm along x"),
        (volume(MASK, (1, 1, 1), (0, 0, 0)), "lost its spacing"),
        (volume(VALUES), "looks like an image"),
        (volume(MASK * np.uint8(3) + ~MASK), "labels 1, 3"),
        (sitk.JoinSeries([volume(MASK)] * 2), "several volumes"),
    ],
)
def test_wrong_masks_are_named(tmp_path, image, drawn, message):
    with pytest.raises(InputError, match=message):
        load(image, write(tmp_path / "m.nii", drawn))


@pytest.mark.parametrize("suffix", [".nii", ".nii.gz", ".nrrd", ".mha"])
def test_a_truncated_file_is_refused(tmp_path, mask, suffix):
    path = write(tmp_path / f"a{suffix}", volume(VALUES))
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match="again"):
        load(path, mask)


def test_an_absurd_header_is_refused(image, mask):
    content = bytearray(image.read_bytes())
    content[42:48] = struct.pack("<3h", 5000, 5000, 30000)
    image.write_bytes(content)
    with pytest.raises(InputError, match="claims a size of 5000 x 5000 x 30000"):
        load(image, mask)


def test_missing_values_count_only_inside(tmp_path, mask):
    outside = write(tmp_path / "a.nii", volume(np.where(MASK, VALUES, np.nan)))
    assert_array_equal(load(outside, mask).image, VALUES * MASK)
    with pytest.raises(InputError, match="missing or infinite"):
        load(write(tmp_path / "b.nii", volume(np.where(MASK, np.nan, VALUES))), mask)


@pytest.mark.parametrize("suffix", [".nii", ".nrrd"])
def test_one_slice_is_a_picture(tmp_path, suffix):
    rgb = np.dstack([speckle()] * 3)
    image = write(tmp_path / f"a{suffix}", sitk.GetImageFromArray(rgb, isVector=True))
    mask = write(tmp_path / "m.nii", volume(lesion()[None], (1, 1, 1), (0, 0, 0)))
    region = load(image, mask)
    assert_array_equal(region.image, speckle())
    assert not region.spacing_known


def test_spacing_can_be_dropped_but_not_replaced(image, mask):
    assert load_region(Case(image, (mask,), spacing="pixels")).spacing == (1, 1, 1)
    with pytest.raises(InputError, match="`spacing` is for 2D"):
        load_region(Case(image, (mask,), spacing=0.5))


def test_a_map_is_written_at_the_image_s_place(tmp_path, mask):
    original = sitk.DICOMOrient(volume(VALUES), "PIR")
    region = load(write(tmp_path / "a.mha", original), mask)
    region.write_nifti(region.image, tmp_path / "图.nii.gz")
    written = sitk.ReadImage(str((tmp_path / "图.nii.gz").rename(tmp_path / "b.nii.gz")))
    # ITK subtracts only images that lie at the same place.
    assert not sitk.GetArrayFromImage(written - original).any()
