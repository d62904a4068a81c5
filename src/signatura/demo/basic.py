"""The first demo: a sheet and one picture a patient, with a survival and a binary outcome."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import expit

from signatura.demo.ultrasound import bmode, lesion_mask
from signatura.outcomes import Binary, Survival
from signatura.study.recipes import recipe_with


def write_cohort(folder: Path, seed: int, patients: int = 200) -> str:
    rng = np.random.default_rng(seed)
    ids = [f"P{number:03}" for number in range(1, patients + 1)]
    age = rng.normal(61, 13, patients).clip(18, 92).round()
    stage = rng.choice([1, 2, 3, 4], patients, p=[0.15, 0.3, 0.25, 0.3])
    ldh = rng.lognormal(0.1, 0.45, patients).round(2)
    unevenness = rng.standard_normal(patients)
    risk = 0.035 * (age - 61) + 0.4 * (stage - 2.7) + 0.7 * (ldh - 1.2) + 0.9 * unevenness

    progression, last_visit = rng.exponential(45 * np.exp(-risk)), rng.uniform(12, 72, patients)
    months, progressed = np.minimum(progression, last_visit).round(1), progression <= last_visit
    refractory = rng.random(patients) < expit(1.3 * risk - 0.9)
    sheet = {
        "Case": ids,
        "Age": age.astype(int),
        "Sex": rng.choice(["female", "male"], patients),
        "Stage": np.array(["I", "II", "III", "IV"])[stage - 1],
        "LDH": np.where(rng.random(patients) < 0.05, "not done", ldh.astype(str)),
        "ECOG": rng.binomial(3, expit((age - 80) / 20)),
        "Extranodal": rng.poisson(0.3 * stage),
        "Pixel size": 0.2,
        "Months": months,
        "Status": np.where(progressed, "Progressed", "In remission"),
        "Refractory": np.where(refractory, "yes", "no"),
    }
    (folder / "scans").mkdir(parents=True)
    for case, texture in zip(ids, unevenness, strict=True):
        mask = lesion_mask(rng)
        Image.fromarray(bmode(rng, mask, texture)).save(folder / "scans" / f"{case}.png")
        Image.fromarray(mask).save(folder / "scans" / f"{case}_mask.png")
    pd.DataFrame(sheet).to_csv(folder / "clinical.csv", index=False)
    pd.DataFrame({"Case": ids, "True risk score": risk}).to_csv(folder / "truth.csv", index=False)
    (folder / "study.yaml").write_text(recipe_with("basic", {}), encoding="utf-8")

    ones = np.ones(patients)
    survival = Survival(time=months, event=progressed, weight=ones, unit="months", horizons=())
    c_index = survival.concordance(risk)
    auc = Binary(event=refractory, weight=ones).concordance(risk)
    return (
        "This cohort is synthetic. Its risk rises with age, stage, LDH and a patchy echo. That "
        f"true risk, which a model can only approach, has a C-index of {c_index:.3f} and an AUC "
        f"of {auc:.3f}."
    )
