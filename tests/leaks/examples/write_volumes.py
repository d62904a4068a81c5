"""A small PET and CT of each patient. A wrecked one is far hotter, and has larger voxels."""

import numpy as np
from image_files import volume
from image_files import write as write_image


def write(folder, sheet, wrecked):
    (folder / "volumes").mkdir(exist_ok=True)
    radius = np.linalg.norm(np.indices((10, 10, 10)) - 4.5, axis=0)
    for number, (name, shade) in enumerate(zip(sheet["id"], sheet["shade"], strict=True)):
        rng, spoilt = np.random.default_rng(number), name in wrecked
        core = radius < 2.5 + 0.5 * shade
        images = {
            "pet": rng.gamma(30, 0.1, radius.shape) * (1 + core) * (1 + 4 * spoilt),
            "ct": rng.normal(40, 20, radius.shape) + 300 * spoilt * core,
            "mask": radius < 3.6,
        }
        for kind, values in images.items():
            image = volume(values, (4.0 + spoilt,) * 3)
            write_image(folder / "volumes" / f"{name}_{kind}.nii", image)
