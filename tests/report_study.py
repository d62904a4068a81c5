"""A synthetic sheet and study for the tests of the report."""

import numpy as np
import pandas as pd
from scipy.special import expit

MARKUP, FORMULA, CHINESE, MATHS = (
    "<img src=x onerror=alert(1)>",
    "=SUM(1+1)",
    "肿瘤直径",
    r"$\frac$",
)
LONG = "Serum lactate dehydrogenase at diagnosis, as a multiple of the upper limit of normal"
GRADES = ["low", "middle", "high"]
PATIENTS = 140


def sheet(patients=PATIENTS, seed=0):
    rng = np.random.default_rng(seed)
    age, size, ldh = rng.normal(size=(3, patients))
    site, grade, smoker = (rng.integers(top, size=patients) for top in (3, 3, 2))
    risk = 0.8 * age + 0.7 * size + 0.6 * ldh + 0.6 * (site == 1) + 0.4 * grade + 0.5 * smoker - 1
    failed, lost = rng.exponential(30 * np.exp(-risk)), rng.uniform(10, 60, patients)
    table = pd.DataFrame(
        {
            "Case": [f"SECRET{n:03}" for n in range(patients)],
            "Record": [f"RECORD{n:03}" for n in range(patients)],
            "Hospital": rng.choice(["North", "South", "West"], patients),
            MARKUP: (60 + 10 * age).round(),
            FORMULA: np.array(["neck", "</script>", "=groin"])[site],
            CHINESE: (30 + 5 * size).round(1),
            MATHS: np.where(smoker, "yes", "no"),
            "LDH": np.exp(0.4 * ldh).round(2),
            "Grade": np.array(GRADES)[grade],
            "Signs": rng.choice(["fever", "sweats", "fever&sweats"], patients),
            "Noise": rng.normal(size=patients).round(3),
            "Index": (risk + rng.normal(0, 2.5, patients)).round(),
            "Months": np.minimum(failed, lost).round(1),
            "Died": (failed <= lost).astype(int),
            "Relapsed": (rng.random(patients) < expit(1.3 * risk)).astype(int),
        }
    )
    for column in (MARKUP, FORMULA, CHINESE, "Grade", "Signs"):
        table[column] = table[column].mask(rng.random(patients) < 0.06)
    return table


def study_in(folder, **changes):
    table = sheet()
    table.to_csv(folder / "sheet.csv", index=False)
    study = {
        "name": f"Synthetic {MARKUP}",
        "cohort": {
            "sheet": str(folder / "sheet.csv"),
            "id": "Case",
            "keep": {"Case": list(table["Case"][2:]), "Record": list(table["Record"][:-2])},
            "variables": {
                "LDH": {"label": LONG},
                "Grade": {"levels": GRADES, "ordered": True},
                "Signs": {"split": "&"},
            },
        },
        "outcomes": {
            "os": {"time": "Months", "event": "Died", "unit": "months", "horizons": [24, 500]},
            "relapse": {"label": "Relapsed"},
        },
        "signatures": {
            "clinical": {"columns": [MARKUP, FORMULA, MATHS, "Grade", "Signs"]},
            "size": {"columns": [CHINESE, "LDH"], "outcomes": "os", "risk_groups": "tertiles"},
            "combined": {"scores": ["clinical", "size"], "columns": [MARKUP], "outcomes": "os"},
        },
        "yardsticks": ["Index"],
        "validation": {"folds": 3, "repeats": 1},
        "report": {"kaplan_meier_by": [FORMULA, CHINESE]},
    }
    return study | changes
