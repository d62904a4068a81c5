"""Against PyRadiomics 3.0.1, through its parameter files. See make_pyradiomics_values.py."""

import json
from pathlib import Path

import numpy as np
import pytest

from signatura.measure.radiomics import (
    RadiomicsSettings,
    extract_features,
    feature_maps,
    read_parameter_file,
)

STORED = dict(np.load(Path(__file__).with_name("pyradiomics_values.npz")))
INDEX = json.loads(STORED["index"].tobytes())


def arrays(name):
    return [STORED[f"{INDEX[name]['image']} {part}"] for part in ("image", "mask", "spacing")]


def settings(name, folder):
    path = folder / "parameters.json"
    path.write_text(json.dumps(INDEX[name]["parameters"]), encoding="utf-8")
    # The modality must change nothing of what a parameter file means.
    return read_parameter_file(path).resolved("mr", arrays(name)[0].ndim)


def assert_equal(found, name):
    assert list(found) == INDEX[name]["columns"]
    wrong = {
        column: (ours, theirs)
        for (column, ours), theirs in zip(found.items(), STORED[name], strict=True)
        if not np.allclose(ours, theirs, rtol=1e-6, atol=1e-12)
    }
    assert not wrong


@pytest.mark.parametrize("name", [name for name in INDEX if name != "maps"])
def test_names_order_and_values(name, tmp_path):
    assert_equal(extract_features(*arrays(name), settings(name, tmp_path)).values, name)


def test_ultrasound_defaults():
    defaults = RadiomicsSettings().resolved("us", 2)
    assert_equal(extract_features(*arrays("ultrasound"), defaults).values, "ultrasound")


def test_maps(tmp_path):
    maps = feature_maps(*arrays("maps"), settings("maps", tmp_path), radius=2)
    assert_equal({f"original_{name}": voxels[::5] for name, voxels in maps.items()}, "maps")
