"""The demo of `ultrasound-diagnosis`: four views of each nodule, some outlined three times."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from signatura.arrays import Floats
from signatura.demo.ultrasound import bmode, doppler, elastogram, lesion_mask, smooth_noise
from signatura.study.recipes import recipe_with

_REREAD = 30


def write_cohort(folder: Path, seed: int, patients: int = 200) -> str:
    rng = np.random.default_rng(seed)
    ids = [f"N{number:03}" for number in range(1, patients + 1)]
    malignant = rng.random(patients) < 0.53
    lean = malignant - 0.5

    def sign(strength: float, absent: str = "no", present: str = "yes") -> list[str]:
        return [
            present if seen else absent for seen in rng.random(patients) < expit(strength * lean)
        ]

    sheet = {
        "Case": ids,
        "Age": rng.normal(50 - 5 * lean, 11).round().astype(int),
        "Sex": rng.choice(["female", "male"], patients, p=[0.78, 0.22]),
        "Echogenicity": sign(1.6, "medium or high", "low"),
        "Shape": sign(1.6, "regular", "irregular"),
        "Microcalcification": sign(2),
        "Multifocal": sign(0),
        "Pixel size": 0.2,
        "Pathology": np.where(malignant, "malignant", "benign"),
    }
    traits = rng.normal(1.1 * lean[:, None], 1, (patients, 3))
    for number, (case, own) in enumerate(zip(ids, traits, strict=True)):
        _write_views(folder / "scans" / case, own, rng, reread=number < _REREAD)
    pd.DataFrame(sheet).to_csv(folder / "clinical.csv", index=False)
    (folder / "study.yaml").write_text(recipe_with("ultrasound-diagnosis", {}), encoding="utf-8")
    return (
        "This cohort is synthetic. Malignant nodules are more often dark, irregular and "
        "calcified, their patients are younger, and in the pictures they are patchier, more "
        f"vascular and stiffer. It has {patients} patients, where the paper has 735."
    )


def _write_views(folder: Path, traits: Floats, rng: np.random.Generator, *, reread: bool) -> None:
    unevenness, flow, stiffness = traits
    along, across = lesion_mask(rng), lesion_mask(rng)
    grey = [bmode(rng, mask, unevenness) for mask in (along, across, along, along)]
    kilopascals = np.where(along, 60 * np.exp(0.3 * stiffness), 20)
    views = {
        "longitudinal": (grey[0], along),
        "transverse": (grey[1], across),
        "microvascular": (doppler(rng, grey[2], along, 0.4 * expit(flow), micro=True), along),
        "elastography": (elastogram(rng, grey[3], kilopascals), along),
    }
    folder.mkdir(parents=True)
    for view, (picture, mask) in views.items():
        Image.fromarray(picture).save(folder / f"{view}.png")
        Image.fromarray(mask).save(folder / f"{view}_mask.png")
        for reader, slip in {"second": 0.2, "repeat": 0.1}.items() if reread else ():
            edge = gaussian_filter(mask.astype(float), 4) + slip * np.tanh(smooth_noise(rng, 10))
            Image.fromarray(edge > 0.5).save(folder / f"{view}_{reader}.png")
