import numpy as np
import pytest
from image_files import lesion, load, save, speckle
from matplotlib import colormaps

from signatura.measure.colour import ColourSpec, colour_features
from signatura.problems import InputError

MASK = lesion()
STIFFNESS = ColourSpec(measures="stiffness")
TRUTH = np.tile(np.linspace(0, 360, 80), (60, 1)).clip(0, 180)
BAR = {"low_at": (90, 127), "high_at": (90, 0), "high": 180}


@pytest.mark.parametrize("tint", [(1, 1, 1), (0.85, 1, 1.3), (1.4, 1, 0.55)])
def test_flow_is_told_from_a_tinted_b_mode(tmp_path, tint):
    picture = np.clip(speckle()[..., None] * np.array(tint), 0, 255).astype(np.uint8)
    mask = save(tmp_path / "m.png", MASK)
    plain = load(save(tmp_path / "a.png", picture), mask)
    assert colour_features(plain, ColourSpec()) == {"flow_share": 0}
    for row, colour in enumerate([(200, 0, 0), (0, 0, 120), (255, 230, 0), (0, 200, 255)]):
        picture[18 + row, 15:25] = picture[50 + row] = colour
    flowing = load(save(tmp_path / "b.png", picture), mask)
    assert colour_features(flowing, ColourSpec()) == {"flow_share": 40 / MASK.sum()}


def elastogram(folder, opacity):
    jet = colormaps["jet"]
    picture = np.zeros((128, 100, 3))
    picture[:60, :80] = opacity * 255 * jet(TRUTH / 180)[..., :3]
    picture[:60, :80] += (1 - opacity) * speckle()[..., None]
    picture[18:22, 20:25] = 90
    picture[:, 88:93] = 255 * jet(np.linspace(1, 0, 128))[:, None, :3]
    mask = save(folder / "m.png", np.pad(MASK, ((0, 68), (0, 20))))
    return save(folder / "a.png", picture.round().astype(np.uint8)), mask


@pytest.mark.parametrize("opacity", [1, 0.5])
def test_colours_give_back_the_stiffness(tmp_path, opacity):
    files, bar = elastogram(tmp_path, opacity), BAR | {"opacity": opacity}
    covered = MASK.copy()
    covered[18:22, 20:25] = False
    found = colour_features(load(*files, colour_bar=bar), STIFFNESS)
    assert found["stiffness_coverage"] == covered.sum() / MASK.sum()
    for name, summary in {"mean": np.mean, "sd": np.std, "max": np.max}.items():
        assert found[f"stiffness_{name}"] == pytest.approx(summary(TRUTH[covered]), abs=1)
    region = load(*files, colour_bar=bar, values="stiffness")
    assert np.isfinite(region.image).all()
    assert region.image[region.mask] == pytest.approx(TRUTH[covered], abs=2)


def test_a_wrong_colour_bar_is_named(tmp_path):
    files = elastogram(tmp_path, 0.5)
    with pytest.raises(InputError, match="`opacity`"):
        load(*files, colour_bar=BAR | {"opacity": 1})
    for end in ((99, 127), (90, 500)):
        with pytest.raises(InputError, match="has no colour bar"):
            load(*files, colour_bar=BAR | {"opacity": 0.5, "low_at": end})
    with pytest.raises(InputError, match="needs the image's `colour_bar`"):
        colour_features(load(*files), STIFFNESS)


def test_a_real_split_screen(data, tmp_path):
    on_b_mode = np.zeros((540, 720), bool)
    on_b_mode[362:405, 320:365] = True
    region = load(
        data / "swe-frame/muscle_swe_split_screen.png",
        save(tmp_path / "m.png", on_b_mode),
        panel="top",
        mask_shift=(0, -225),
        colour_bar={"low_at": (693, 176), "high_at": (693, 67), "high": 300, "opacity": 1},
    )
    found = colour_features(region, STIFFNESS)
    assert found["stiffness_coverage"] == 1
    # The reference is of the whole clip, and this is a screenshot of one frame: 3% of the scale.
    assert found["stiffness_median"] == pytest.approx(30.28, abs=9)
