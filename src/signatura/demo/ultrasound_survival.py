"""A synthetic cohort for the recipe `ultrasound-survival`, with a signal for each signature."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.ndimage import distance_transform_edt
from scipy.special import expit

from signatura.demo.ultrasound import bmode, doppler, elastogram, lesion_mask
from signatura.outcomes import Survival
from signatura.study.recipes import recipe_with

OUTLINED_TWICE = 30
PIXEL_MM = 0.3
SCALED_DOWN = {
    "signatures.radiomics.radiomics.filters": ["original"],
    "signatures.deep.network.backbone": "small_2d",
    "signatures.deep.network.size": 32,
    "signatures.deep.network.epochs": 24,
    "signatures.deep.network.cycle": 24,
    "signatures.deep.network.patience": 12,
}


def write_cohort(folder: Path, seed: int, signal: float = 1.0, patients: int = 280) -> str:
    rng = np.random.default_rng(seed)
    ids = [f"P{number:03}" for number in range(1, patients + 1)]
    stage = rng.choice([1, 2, 3, 4], patients, p=[0.15, 0.2, 0.3, 0.35])
    bulky, no_hilum, peripheral = rng.random((3, patients)) < [[0.36], [0.53], [0.4]]
    patchiness, rim = rng.standard_normal((2, patients))
    flow = rng.uniform(0.03, 0.25, patients)
    clinical = 0.6 * (stage - 2.85) + 1.0 * (bulky - 0.36)
    descriptors = 0.8 * (no_hilum - 0.53) + 0.8 * (peripheral - 0.4)
    risk = signal * (clinical + descriptors + 0.9 * patchiness + 0.9 * rim)
    progression, last_visit = rng.exponential(45 * np.exp(-risk)), rng.uniform(24, 54, patients)
    months, progressed = np.minimum(progression, last_visit).round(1), progression <= last_visit

    diameters = [
        _write_scans(
            folder / "scans" / case, rng, patchiness[i], rim[i], flow[i], i < OUTLINED_TWICE
        )
        for i, case in enumerate(ids)
    ]
    sheet = {
        "Case": ids,
        "Sex": rng.choice(["female", "male"], patients),
        "Age": rng.normal(61, 13, patients).clip(18, 92).astype(int),
        "Stage": np.array(["I", "II", "III", "IV"])[stage - 1],
        "Extranodal": rng.choice(["no", "yes"], patients),
        "LDH": rng.choice(["normal", "raised"], patients),
        "ECOG": rng.binomial(3, 0.45, patients),
        "Bulky": np.where(bulky, "yes", "no"),
        "Double expressor": rng.choice(["no", "no", "yes"], patients),
        "Long diameter": np.round(diameters, 1),
        "Location": rng.choice(["cervical", "axillary", "inguinal"], patients, p=[0.6, 0.2, 0.2]),
        "Boundary": rng.choice(["clear", "clear", "ill-defined"], patients),
        "Hilum": np.where(no_hilum, "absent", "present"),
        "Flow pattern": np.where(peripheral, "peripheral", "central"),
        "Vascular index": np.where(flow > 0.14, "high", "low"),
        "Pixel size": PIXEL_MM,
        "Months": months,
        "Status": np.where(progressed, "Progressed", "In remission"),
    }
    pd.DataFrame(sheet).to_csv(folder / "clinical.csv", index=False)
    study = recipe_with("ultrasound-survival", SCALED_DOWN)
    (folder / "study.yaml").write_text(study, encoding="utf-8")

    truth = Survival(time=months, event=progressed, weight=np.ones(patients), unit="", horizons=())
    return (
        "This cohort is synthetic. Its risk rises with stage and bulk (clinical), a lost hilum and "
        "peripheral flow (descriptors), a patchy echo inside the node (radiomics), and a stiff rim "
        "outside the outline, which only the network can see (deep). That true risk has a C-index "
        f"of {truth.concordance(risk):.3f}. Scaled down for a CPU: radiomics of the unfiltered "
        "pictures only, and a three-layer network from random weights, at 32 × 32 for 24 epochs, "
        "in place of a pretrained DenseNet121 at 224 × 224 for 96."
    )


def _write_scans(
    folder: Path, rng: np.random.Generator, patchiness: float, rim: float, flow: float, twice: bool
) -> float:
    """Writes a patient's pictures and masks, and returns the node's long diameter in mm."""
    mask = lesion_mask(rng)
    grey, outside = bmode(rng, mask, patchiness), distance_transform_edt(~mask)
    # The rim keeps clear of the outline, so that no filter of the radiomics reaches it.
    around = 15 + 90 * expit(rim) * ((outside > 5) & (outside < 13))
    vessels = doppler(rng, grey, mask, 1.5 * flow, micro=True)
    pictures = {
        "bmode": grey,
        "doppler": doppler(rng, grey, mask, flow),
        # Translucent, or fine bright vessels would be taken for callipers.
        "microvascular": vessels // 3 + grey[..., None] // 3 * 2,
        "elastography": elastogram(rng, grey, np.where(mask, rng.uniform(55, 75), around)),
    }
    folder.mkdir(parents=True)
    for mode, picture in pictures.items():
        Image.fromarray(picture).save(folder / f"{mode}.jpg", quality=92)
        Image.fromarray(mask).save(folder / f"{mode}_mask.png")
        if twice:
            second = np.roll(mask, rng.integers(-1, 2, 2), (0, 1))
            Image.fromarray(second).save(folder / f"{mode}_second.png")
    return float(mask.any(axis=0).sum() * PIXEL_MM)
