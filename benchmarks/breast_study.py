"""CPU time of the whole breast example, against PyRadiomics extracting its features alone.

Usage: python benchmarks/breast_study.py PYTHON_WITH_PYRADIOMICS
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from radiomics_peer import run_pyradiomics

import signatura
from signatura.cohort.images import load_region
from signatura.measure.blocks import ImageBlock

STUDY = Path(__file__).parents[1] / "examples" / "breast-ultrasound.yaml"

with tempfile.TemporaryDirectory() as folder:
    os.environ["SIGNATURA_CACHE"] = str(Path(folder, "cache"))
    results = signatura.run(STUDY, Path(folder, "results"), jobs=1)
    ours = time.process_time()

print(results.headlines.to_string(index=False))
scans = results.outcomes["malignant"].all_rows.dataset.block(ImageBlock).scans("bmode")
regions = [load_region(scan.case) for scan in scans]
features, seconds = run_pyradiomics(sys.argv[1], [(r.image, r.mask, r.spacing) for r in regions])
print(f"Signatura, the whole study with an empty cache, imports and report included: {ours:.0f} s")
print(f"PyRadiomics, {len(features[0])} features of {len(regions)} pictures: {sum(seconds):.0f} s")
print(f"Ratio: {sum(seconds) / ours:.1f}")
