"""Time and memory of habitats at 1 mm, for 66 real lesion outlines on a synthetic whole-body PET.

python benchmarks/habitats.py     (SIGNATURA_DATA names the data folder)

It does all that a study does for one patient, with the settings of the recipe `pet-habitats`:
local features, clustering, radiomics of the tumour and of each habitat, and the map.
"""

import os
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from signatura.cohort.images import Case, load_region
from signatura.cohort.images.lesions import lesions_in
from signatura.learn.habitat_clusters import learn_clusters
from signatura.learn.sources.habitats import Habitats
from signatura.measure.habitats import HabitatFeatures
from signatura.study.file import read_yaml
from signatura.study.recipes import RECIPES

DATA = Path(os.environ.get("SIGNATURA_DATA", "../shared/data"))


def main() -> None:
    file = DATA / "wholebody-lesion-masks/fdg_3b1c9155f5_mask.nii.gz"
    region, rng = load_region(Case.of(file, file)), np.random.default_rng(0)
    suv = rng.random(region.mask.shape, np.float32)
    suv += 0.5
    for box, inside in lesions_in(region.mask):
        suv[box][inside] *= rng.uniform(4, 15)
    region = replace(region, image=suv)

    source = Habitats.parse(read_yaml(RECIPES["pet-habitats"])["signatures"]["habitat"]["habitats"])
    source._settings = {"pet": source._resolved("pet")}
    sample, whole = source._measurements(("pet",), 1)
    start = time.process_time()

    def done(step: str) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{step:32} {time.process_time() - start:6.1f} s {peak:5.2f} GB", flush=True)

    clusters, _ = learn_clusters([sample.measure(region).values], 3, 10, "steady", 0)
    done(f"local features and {len(clusters.centres)} centres")
    done(f"{len(whole.measure(region).names):,} features of the tumour")
    habitats = HabitatFeatures(**dict(whole), clusters=clusters)
    done(f"{len(habitats.measure(region).names):,} features of habitats")
    done(f"map of {np.count_nonzero(habitats.map(region)):,} voxels")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["SIGNATURA_CACHE"]:
        main()
