"""The real images, and the PyRadiomics parameters, that the radiomics benchmarks share."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk
from PIL import Image
from radiomics_peer import ULTRASOUND

from signatura.measure.radiomics import read_parameter_file

DATA = Path(os.environ.get("SIGNATURA_DATA", Path(__file__).parents[2] / "shared" / "data"))
SIGMAS = {"breast": [0.2, 0.4, 0.6], "pet": [3.0, 4.0, 5.0], "ct": [2.0, 3.0, 4.0]}
BIN_WIDTHS = {"breast": 25, "pet": 0.25, "ct": 25}


def read_volume(path):
    image = sitk.ReadImage(path)
    return sitk.GetArrayFromImage(image), image.GetSpacing()[::-1]


def cases(kind, count):
    """The first cases of "breast", "pet" or "ct", each as (image, mask, spacing)."""
    if kind == "breast":
        folder = DATA / "breast-usg"
        sheet = pd.read_excel(next(folder.glob("*.xlsx")), engine="calamine")
        rows = pd.read_csv(folder / "files.csv").dropna(subset="mask").merge(sheet, on="CaseID")
        return [
            (
                np.array(Image.open(folder / row.image).convert("L")),
                np.array(Image.open(folder / row.mask)) > 0,
                (10 * row.Pixel_size,) * 2,
            )
            for row in rows.head(count).itertuples()
        ]
    found = []
    for folder in sorted((DATA / "sts-petct-cohort").glob("STS_*"))[:count]:
        image, spacing = read_volume(folder / f"{kind}.nii.gz")
        found.append((image, read_volume(folder / f"{kind}_mask.nii.gz")[0] > 0, spacing))
    return found


def all_filters(kind, **setting):
    """Every class on every image type but LBP 3D, which PyRadiomics no longer runs unpatched."""
    return {
        "setting": {"binWidth": BIN_WIDTHS[kind], **setting},
        "imageType": {**ULTRASOUND["imageType"], "LoG": {"sigma": SIGMAS[kind]}, "LBP2D": {}},
    }


def as_settings(parameters, dimensions):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "parameters.json")
        path.write_text(json.dumps(parameters), encoding="utf-8")
        return read_parameter_file(path).resolved(None, dimensions)
