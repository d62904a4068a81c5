"""Compares every feature with PyRadiomics 3.0.1 on real images.

python benchmarks/radiomics_agreement.py PYRADIOMICS_PYTHON
"""

import argparse
import sys

import pandas as pd
from radiomics_cases import all_filters, as_settings, cases
from radiomics_peer import ULTRASOUND, run_pyradiomics

from signatura.measure.radiomics import extract_features

RELATIVE = 1e-6
ABSOLUTE = 1e-12
"""For features that are zero but for rounding, such as the entropy of one grey level."""

NEW_SPACING = {"breast": [0.15, 0.15], "pet": [4, 4, 4], "ct": [2.5, 2.5, 2.5]}
NORMALISED = {"normalize": True, "normalizeScale": 100, "binWidth": 25, "voxelArrayShift": 300}


def disagreements(python, images, parameters):
    """How many values were compared, and those that differ."""
    settings = as_settings(parameters, images[0][0].ndim)
    theirs = pd.DataFrame(run_pyradiomics(python, images, parameters)[0])
    ours = pd.DataFrame([extract_features(*case, settings).values for case in images])
    if list(ours) != list(theirs):
        sys.exit(f"The columns differ: {set(ours) ^ set(theirs) or 'in their order'}")
    both = pd.DataFrame({"ours": ours.stack(), "theirs": theirs.stack()})
    close = (both.ours - both.theirs).abs() <= RELATIVE * both.theirs.abs() + ABSOLUTE
    return len(both), both[~close & both.notna().any(axis=1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pyradiomics", help="an interpreter that has PyRadiomics")
    parser.add_argument("--pictures", type=int, default=50)
    parser.add_argument("--volumes", type=int, default=10)
    given = parser.parse_args()
    failed = False
    for kind in NEW_SPACING:
        images = cases(kind, given.pictures if kind == "breast" else given.volumes)
        runs = {
            "default": all_filters(kind),
            "resampled": all_filters(kind, resampledPixelSpacing=NEW_SPACING[kind]),
            "normalised": all_filters(kind, **NORMALISED),
        }
        if kind == "breast":
            runs["our defaults"] = ULTRASOUND
        for name, parameters in runs.items():
            count, wrong = disagreements(given.pyradiomics, images, parameters)
            print(f"{kind}, {name}: {len(wrong)} of {count:,} values differ", flush=True)
            if len(wrong):
                failed = True
                print(wrong.to_string(max_rows=30, float_format="{:.10g}".format), flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main())
