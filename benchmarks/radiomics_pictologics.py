"""Times Pictologics, under its own interpreter, on the families that it shares with Signatura."""

import os
import time

import numpy as np
from radiomics_peer import serve

TEXTURE = ("glcm", "glrlm", "glszm", "ngtdm", "ngldm")


def _seconds(cases, bin_width, with_shape, repeats):
    """The fastest of `repeats` runs on each case. Cropping and conversion are done for it."""
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"
    from pictologics import Image
    from pictologics.features.intensity import calculate_intensity_features
    from pictologics.features.morphology import calculate_morphology_features
    from pictologics.features.texture import calculate_all_texture_features
    from pictologics.preprocessing import apply_mask, discretise_image

    fastest = []
    for pixels, inside, spacing in cases:
        box = tuple(slice(along.min(), along.max() + 1) for along in np.nonzero(inside))
        image, mask = pixels[box].astype(np.float64), inside[box].astype(np.uint8)
        seconds = []
        for _ in range(repeats):
            start = time.process_time()
            calculate_intensity_features(apply_mask(image, mask))
            levels = discretise_image(image, "FBS", mask, bin_width=bin_width)
            top = int(apply_mask(levels, mask).max())
            calculate_all_texture_features(levels, mask, top, families=TEXTURE)
            if with_shape:
                calculate_morphology_features(Image(mask, tuple(spacing), (0.0, 0.0, 0.0)))
            seconds.append(time.process_time() - start)
        fastest.append(min(seconds))
    return fastest


if __name__ == "__main__":
    serve(_seconds)
