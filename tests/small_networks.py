"""A tiny backbone in a folder, so that no test downloads; and volumes for the small cohort."""

import json

import numpy as np
import pytest
import SimpleITK as sitk

VOLUME = {"modality": "mr", "image": "scans/{id}.nii", "mask": "scans/{id}_mask.nii"}


def write_backbone(folder, architecture="test_resnet", seed=0, **arguments):
    """As the hub would fill the folder, but with random weights."""
    timm, torch = pytest.importorskip("timm"), pytest.importorskip("torch")
    from safetensors.torch import save_file

    torch.manual_seed(seed)
    model = timm.create_model(architecture, **arguments)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(model.state_dict(), folder / "model.safetensors")
    config = {
        "architecture": architecture,
        "num_classes": model.num_classes,
        "model_args": arguments,
        "pretrained_cfg": model.pretrained_cfg | {"tag": "tiny"},
    }
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    return folder


def write_volume(folder, name, shade, rng):
    """A ball, brighter than its surroundings by `shade`."""
    radius = np.linalg.norm(np.indices((14, 18, 20)).T - [7, 9, 10], axis=-1).T
    mask = radius < rng.uniform(4, 5.5)
    values = rng.normal(6, 1, mask.shape) + shade * mask
    (folder / "scans").mkdir(parents=True, exist_ok=True)
    for suffix, array in (("", values.clip(0).astype("float32")), ("_mask", mask.astype("uint8"))):
        image = sitk.GetImageFromArray(array)
        image.SetSpacing((2, 2, 3))
        sitk.WriteImage(image, folder / "scans" / f"{name}{suffix}.nii")
