"""Runs PyRadiomics, which lives in an environment of its own, on arrays.

Import `run_pyradiomics` from Signatura's environment. It starts this same file under the other
interpreter, which needs only PyRadiomics.
"""

import logging
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

ULTRASOUND = {
    "setting": {"binCount": 32},
    "imageType": {
        name: {}
        for name in (
            "Original", "Wavelet", "Square", "SquareRoot", "Logarithm", "Exponential", "Gradient"
        )
    },
}  # fmt: skip
"""Signatura's defaults for an ultrasound picture, as PyRadiomics' parameters."""

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
    ),
    "1",
)


def run_in(python, script, job):
    """What `script`'s call of `serve` returns for `job` under another interpreter."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.pickle")
        path.write_bytes(pickle.dumps(job))
        subprocess.run([python, script, path], check=True, env=os.environ | ONE_THREAD)
        return pickle.loads(path.read_bytes())


def serve(work):
    path = Path(sys.argv[1])
    path.write_bytes(pickle.dumps(work(*pickle.loads(path.read_bytes()))))


def run_pyradiomics(python, cases, parameters=ULTRASOUND, maps=False):
    """The features of each (image, mask, spacing by array axis), and the CPU seconds of each.

    Only the extraction is timed, on one thread. A map holds the voxels of `image[mask]`.
    """
    return run_in(python, __file__, (list(cases), parameters, maps))


def _extract(cases, parameters, maps):
    import scipy.special
    import SimpleITK as sitk
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    # LBP 3D calls a function that SciPy 1.17 removed.
    if not hasattr(scipy.special, "sph_harm"):
        scipy.special.sph_harm = lambda m, n, azimuth, polar: scipy.special.sph_harm_y(
            n, m, np.abs(polar), azimuth
        )
    logging.getLogger("radiomics").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    extractor = RadiomicsFeatureExtractor(parameters, additionalInfo=False)
    # With a whole-number width, PyRadiomics' top edge overflows on 8-bit images under NumPy 2.
    extractor.settings["binWidth"] = float(extractor.settings.get("binWidth", 25))
    features, seconds = [], []
    for pixels, inside, spacing in cases:
        image, mask = sitk.GetImageFromArray(pixels), sitk.GetImageFromArray(inside.astype("u1"))
        for each in (image, mask):
            each.SetSpacing([float(step) for step in spacing[::-1]])
        start = time.process_time()
        found = extractor.execute(image, mask, voxelBased=maps)
        seconds.append(time.process_time() - start)
        if maps:
            for name, small in found.items():
                whole = sitk.Resample(small, image, interpolator=sitk.sitkNearestNeighbor)
                found[name] = sitk.GetArrayFromImage(whole)[inside]
        features.append({name: v if maps else float(v) for name, v in found.items()})
    return features, seconds


if __name__ == "__main__":
    serve(_extract)
