"""Two names must give nearly one picture, wherever they are burnt in and whatever the mask."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from small_cohort import make_sheet, study_of, write_cohort

import signatura
from signatura.learn.blurring import smoothed, smoothed_labels, solid
from signatura.results.records import NetworkTraining

NAME = "DOE^JANE 1961"


def lettering(shape, size, top, name=NAME):
    picture = Image.new("L", shape[::-1])
    ImageDraw.Draw(picture).text((4, top), name, 255, ImageFont.load_default(size))
    return np.asarray(picture) > 127


def likeness(picture, letters):
    """How well a picture tells the letters from the gaps between them."""
    line = ndimage.find_objects(letters.astype(int))[0]
    values = np.nan_to_num(picture[line].astype(float)).ravel()
    return abs(np.corrcoef(values, letters[line].ravel())[0, 1]) if np.ptp(values) > 1e-6 else 0


@pytest.mark.parametrize(("side", "size"), [(64, 9), (224, 10), (224, 20), (224, 30), (600, 14)])
@pytest.mark.parametrize("ink", [0, 1])
def test_no_name_survives_inside_a_box(side, size, ink):
    letters, box = lettering((side, side), size, side // 3), np.ones((side, side), bool)
    picture = np.where(letters, ink, np.random.default_rng(0).normal(0.5, 0.05, box.shape))
    assert likeness(picture, letters) > 0.9
    assert likeness(smoothed(picture, box), letters) < 0.25
    assert likeness(smoothed_labels(1 + letters), letters) < 0.25
    assert likeness(solid(letters if ink else ~letters), letters) < 0.35


def test_the_lesion_is_shown_and_nothing_around_it_has_any_effect():
    radius = np.hypot(*(np.indices((120, 120)) - 60))
    inside, lesion = radius < 45, 1.0 * (radius < 25)
    shown = smoothed(lesion, inside)
    assert np.isnan(shown[radius > 47]).all()
    assert np.abs(shown - lesion)[inside].mean() < 0.05
    np.testing.assert_array_equal(smoothed(np.where(inside, lesion, 99), inside), shown)
    habitats = inside * (1 + (radius < 25))
    assert (smoothed_labels(habitats) == habitats).mean() > 0.98


def test_grad_cam_shows_no_name_when_the_mask_reaches_into_the_banner(tmp_path):
    pytest.importorskip("torch")
    sheet, rng = make_sheet(45), np.random.default_rng(0)
    write_cohort(tmp_path, sheet, pictures=True)
    letters = lettering((96, 96), 12, 2)
    for name in sheet["id"]:
        picture = np.where(letters, 255, rng.normal(90, 10, letters.shape)).astype(np.uint8)
        Image.fromarray(picture).save(tmp_path / "scans" / f"{name}.png")
        mask = np.pad(np.ones((94, 94), bool), 1)
        for reader in ("mask", "second"):
            Image.fromarray(mask).save(tmp_path / "scans" / f"{name}_{reader}.png")
    network = {"images": "bmode", "backbone": "small_2d", "size": 96, "epochs": 1}
    results = signatura.run(study_of(tmp_path, {"a": {"network": network}}, ["label"]), jobs=1)
    [training] = results.outcomes["label"].fits["a"].record.of_kind(NetworkTraining)
    assert len(training.heat_maps) == 6
    pictures = [picture for each in training.heat_maps for picture in (each.crop, each.heat)]
    assert max(likeness(each, letters) for each in pictures) < 0.25
