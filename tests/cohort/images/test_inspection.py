import numpy as np
import pytest
import SimpleITK as sitk
from image_files import body, lesion, load, save, speckle, volume, write
from PIL import Image, ImageDraw
from scipy import ndimage

from signatura.cohort.images import Region, find_copies, inspect_region


def inspected(image, mask=None):
    mask = lesion(image.shape) if mask is None else mask
    return inspect_region(Region(np.asarray(image), mask, (1, 1), spacing_known=False), "us")


@pytest.mark.parametrize("mark", ["+", "x", "LT 4A"])
def test_marks_count_only_at_the_region(mark):
    for place, expected in (((18, 14), 1), ((50, 45), 0)):
        picture = Image.fromarray(speckle() // 2)
        ImageDraw.Draw(picture).text(place, mark, fill=255, font_size=14)
        assert len(inspected(np.asarray(picture)).warnings) == expected


def test_fine_vessels_are_no_marks():
    grey = speckle() // 2
    colour = np.dstack([grey] * 3)
    colour[:, ::9], grey[:, ::9] = (255, 190, 40), 255
    region = Region(grey, lesion(), (1, 1), colour=colour)
    assert inspected(grey).warnings
    assert not inspect_region(region, "us").warnings


def test_an_unfilled_outline_is_flagged():
    line = lesion() & ~ndimage.binary_erosion(lesion(), iterations=2)
    assert inspected(speckle(), line).unfilled
    assert not inspected(speckle(), lesion()).unfilled


def test_an_ordinary_echo_between_two_dark_holes_is_no_mark():
    grey = speckle() // 8 + 130
    grey[10:30, [19, 23]] = 20
    found = inspected(grey)
    assert (found.dimensions, found.voxels, found.warnings) == (2, lesion().sum(), ())
    grey[10:30, 21] = 255
    assert "Callipers" in inspected(grey).warnings[0]


def test_copies_among_frames_with_the_same_lettering(tmp_path):
    frames = []
    for seed in range(20):
        frame = Image.fromarray(np.pad(speckle(seed, (120, 160)), 60))
        ImageDraw.Draw(frame).text((5, 5), "MI 1.2  TIs 0.4  L12-5\n" * 3, fill=255)
        frames.append(np.asarray(frame))
    with Image.open(save(tmp_path / "a.jpg", frames[3], quality=60)) as again:
        frames += [np.asarray(again), frames[7] * np.uint16(257)]
    assert find_copies([inspected(frame) for frame in frames]) == [(3, 20), (7, 21)]
    assert find_copies([]) == []


def test_copies_are_found_across_a_large_cohort():
    rng = np.random.default_rng(0)
    found = [inspected(rng.integers(0, 255, (40, 40), np.uint8)) for _ in range(600)]
    assert find_copies([*found, found[1], found[550]]) == [(1, 600), (550, 601)]


def test_a_converted_volume_is_a_copy_and_the_same_anatomy_is_not(tmp_path):
    _, mask = body(0, (8, 60, 60))
    images = [volume(body(seed, mask.shape)[0] / 100 + 500 * mask) for seed in range(3)]
    images.append(sitk.DICOMOrient(sitk.Cast(images[0], sitk.sitkFloat32), "LAI"))
    drawn = write(tmp_path / "m.nii", volume(mask))
    regions = [load(write(tmp_path / f"{i}.nii", each), drawn) for i, each in enumerate(images)]
    assert find_copies([inspect_region(region, "ct") for region in regions]) == [(0, 3)]
