import numpy as np
import pytest

from signatura.cohort.images import Region
from signatura.measure.crops import Crop


def crop_of(region, shape, margin=0.0):
    return Crop(image="any", shape=shape, margin=margin).measure(region).values


def z_scored(values):
    return (values - values.mean()) / values.std()


@pytest.fixture
def volume():
    mask = np.zeros((20, 30, 40), dtype=bool)
    mask[4:12, 6:16, 8:20] = True
    mask[4:7, 6:9] = mask[8:12, 13:16] = False
    image = np.random.default_rng(0).random(mask.shape)
    return Region(image, mask, (3.0, 2.0, 1.0), affine=np.diag([1.0, 2, 3, 1]))


def test_a_crop_is_the_z_scored_box_with_its_margin_as_far_as_the_picture_reaches():
    image = np.random.default_rng(0).integers(0, 256, (50, 60), dtype=np.uint8)
    mask = np.zeros(image.shape, dtype=bool)
    mask[1:11, 20:40] = True
    crop = crop_of(Region(image, mask, (1.0, 1.0)), (13, 28), margin=0.2)
    np.testing.assert_allclose(crop, z_scored(image[:13, 16:44]), atol=2e-3)


def test_a_volume_gives_the_same_crop_however_it_is_stored(volume):
    # Stored as (x, z, y), with x running backwards.
    image, mask = (np.flip(each.transpose(2, 0, 1), 0) for each in (volume.image, volume.mask))
    affine = np.array([[0, 0, -1, 39], [2, 0, 0, 0], [0, 3, 0, 0], [0, 0, 0, 1.0]])
    for region in (volume, Region(image, mask, (1.0, 3.0, 2.0), affine=affine)):
        expected = z_scored(volume.image[4:12, 6:16, 8:20])
        np.testing.assert_allclose(crop_of(region, (8, 10, 12)), expected, atol=2e-3)


def test_a_volumes_picture_is_its_largest_slice(volume):
    expected = z_scored(volume.image[7, 6:16, 8:20])
    np.testing.assert_allclose(crop_of(volume, (10, 12)), expected, atol=2e-3)


def test_shrinking_does_not_alias():
    y, x = np.mgrid[:90, :90]
    crop = crop_of(Region(y / 90 + x % 2, np.ones(y.shape, bool), (1.0, 1.0)), (10, 10))
    assert np.ptp(crop, axis=1).max() < 0.3


def test_a_flat_region_of_one_pixel_is_blank():
    mask = np.arange(25).reshape(5, 5) == 12
    assert not crop_of(Region(np.full((5, 5), 0.1), mask, (1.0, 1.0)), (8, 8)).any()
