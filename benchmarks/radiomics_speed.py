"""Times the radiomics engine beside PyRadiomics and Pictologics: one thread, CPU time, real cases.

python benchmarks/radiomics_speed.py PYRADIOMICS_PYTHON [--pictologics PYTHON]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from radiomics_cases import BIN_WIDTHS, all_filters, as_settings, cases
from radiomics_peer import ULTRASOUND, run_in, run_pyradiomics
from threadpoolctl import threadpool_limits

from signatura.measure.radiomics import RadiomicsSettings, extract_features, feature_maps
from signatura.measure.radiomics.names import FAMILY

MAPPED = {
    "firstorder": ["Entropy", "MeanAbsoluteDeviation", "Median"],
    "glcm": [
        "DifferenceAverage", "DifferenceEntropy", "DifferenceVariance", "Imc1", "Imc2",
        "InverseVariance", "JointEnergy", "JointEntropy", "SumEntropy",
    ],
    "glrlm": ["LongRunEmphasis", "RunEntropy", "RunVariance"],
    "glszm": ["SizeZoneNonUniformityNormalized", "SmallAreaHighGrayLevelEmphasis"],
    "ngtdm": ["Contrast", "Strength"],
}  # fmt: skip


def seconds(work, images, settings, repeats=1):
    """CPU seconds for each case, the fastest of so many runs, once the kernels are loaded."""
    work(*images[0], settings)
    times = np.empty((len(images), repeats))
    for index, repeat in np.ndindex(times.shape):
        start = time.process_time()
        work(*images[index], settings)
        times[index, repeat] = time.process_time() - start
    return times.min(axis=1)


def report(job, images, theirs, ours):
    ratios, voxels = np.divide(theirs, ours), sum(mask.sum() for _, mask, _ in images)
    print(
        f"{job}: {len(images)} cases, {voxels:,} voxels; peer {sum(theirs):.3g} s, "
        f"ours {sum(ours):.3g} s: {sum(theirs) / sum(ours):.1f} times "
        f"({ratios.min():.1f} to {ratios.max():.1f} by case)",
        flush=True,
    )


def against_pyradiomics(python):
    for job, images, parameters in (
        ("2D, ultrasound defaults", cases("breast", 20), ULTRASOUND),
        ("2D, all filters", cases("breast", 20), all_filters("breast")),
        ("3D PET, all filters", cases("pet", 10), all_filters("pet")),
        ("3D CT, all filters", cases("ct", 10), all_filters("ct")),
    ):
        theirs = run_pyradiomics(python, images, parameters)[1]
        settings = as_settings(parameters, images[0][0].ndim)
        report(job, images, theirs, seconds(extract_features, images, settings))


def maps_against_pyradiomics(python):
    for kind in ("pet", "ct"):
        images = cases(kind, 4)
        parameters = {
            "setting": {"binWidth": BIN_WIDTHS[kind]},
            "featureClass": MAPPED,
            # In one batch, as by default, PyRadiomics needs gigabytes for a PET lesion.
            "voxelSetting": {"kernelRadius": 2, "voxelBatch": 500},
        }
        maps, theirs = run_pyradiomics(python, images, parameters, maps=True)
        settings = as_settings(parameters, 3)
        for case, expected in zip(images, maps, strict=True):
            for name, voxels in feature_maps(*case, settings).items():
                np.testing.assert_allclose(voxels, expected[f"original_{name}"], 1e-6, 1e-7)
        report(f"19 maps, {kind.upper()}", images, theirs, seconds(feature_maps, images, settings))


def against_pictologics(python):
    """The families that both have. Pictologics merges directions, and has no MCC."""
    script = Path(__file__).with_name("radiomics_pictologics.py")
    for kind in ("pet", "ct"):
        images = cases(kind, 10)
        for with_shape in (True, False):
            left_out = ("glcm_MCC",) if with_shape else ("glcm_MCC", "shape")
            settings = RadiomicsSettings(
                convention="ibsi",
                bin_width=BIN_WIDTHS[kind],
                weighting="equal",
                features=[name for name in FAMILY if not name.startswith(left_out)],
            ).resolved(None, 3)
            theirs = run_in(python, script, (images, BIN_WIDTHS[kind], with_shape, 5))
            job = f"Pictologics, {kind.upper()}, {'with' if with_shape else 'without'} shape"
            report(job, images, theirs, seconds(extract_features, images, settings, 5))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pyradiomics", help="an interpreter that has PyRadiomics")
    parser.add_argument("--pictologics", help="an interpreter that has Pictologics")
    given = parser.parse_args()
    with threadpool_limits(1):
        against_pyradiomics(given.pyradiomics)
        maps_against_pyradiomics(given.pyradiomics)
        if given.pictologics:
            against_pictologics(given.pictologics)


if __name__ == "__main__":
    main()
