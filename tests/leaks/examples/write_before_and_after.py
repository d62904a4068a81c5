"""A PET before and after treatment. Some lesions go, and a wrecked one is far hotter and stays."""

import numpy as np
from image_files import volume
from image_files import write as write_image


def write(folder, sheet, wrecked):
    (folder / "treated").mkdir(exist_ok=True)
    radius = np.linalg.norm(np.indices((10, 10, 10)) - 4.5, axis=0)
    for number, (name, shade) in enumerate(zip(sheet["id"], sheet["shade"], strict=True)):
        rng, spoilt = np.random.default_rng(number), name in wrecked
        left = 4 if spoilt else 0 if shade < -0.5 else min(2.5 + 0.5 * shade, 4)
        for image, mask in (("pre", radius < 3.6), ("post", radius < left)):
            uptake = rng.gamma(30, 0.1, radius.shape) * (1 + mask * (1 + 4 * spoilt))
            for file, values in ((image, uptake), (f"{image}_mask", mask)):
                write_image(folder / "treated" / f"{name}_{file}.nii", volume(values, (4.0,) * 3))
