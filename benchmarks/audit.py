"""What the audit and outside validation find on real cohorts, and on noise.

Usage: python benchmarks/audit.py lymphoma | breast | noise | outside [FOLDER_FOR_THE_REPORT]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import chisquare

import signatura
from signatura.model.storage import save_model
from signatura.validate.audit.procedure import Procedure
from signatura.validate.audit.shuffles import against_chance, run_trial
from signatura.workflow.stages.prepare import prepare

DATA = Path(os.environ.get("SIGNATURA_DATA", Path(__file__).parents[2] / "shared/data")).absolute()
LYMPHOMA = DATA / "lenz2008-gse10846"
TWENTY_GENES = {"genes": "all", "select": {"univariable": {"top": 20}}, "learner": "cox"}


def lymphoma_study(**keys):
    cohort = {"sheet": str(LYMPHOMA / "clinical.csv"), "id": "GEO.ID"}
    death = {"event": "survival.status", "positive": "DEAD"}
    return {
        "cohort": cohort | {"expression": "expression.csv.gz"} | keys.pop("cohort", {}),
        "outcomes": {"os": {"time": "FU", "unit": "years", "horizons": [1, 3, 5], **death}},
        "signatures": {"genes": TWENTY_GENES},
        **keys,
    }


def show(audit):
    for name in ("chance", "shortcuts", "confounders", "learning"):
        print(getattr(audit, name).round(3).to_string(index=False), end="\n\n")


def lymphoma(out):
    show(signatura.audit(lymphoma_study(), out, shuffles=19, repeats=1, jobs=1, announce=print))


def breast(out):
    folder, spacing = DATA / "breast-usg", {"column": "Pixel_size", "unit": "cm"}
    image = {"modality": "us", "image": "{image}", "mask": "{mask}", "spacing": spacing}
    book = f"{next(folder.glob('*.xlsx'))}#BrEaST-Lesions-USG clinical dat"
    study = {
        "cohort": {
            "sheet": [book, str(folder / "files.csv")],
            "id": "CaseID",
            "keep": {"Classification": ["benign", "malignant"]},
            "images": {"bmode": image},
        },
        "outcomes": {"malignant": {"label": "Classification", "positive": "malignant"}},
        "signatures": {"radiomics": {"radiomics": "bmode"}},
    }
    show(signatura.audit(study, out, shuffles=5, repeats=2, jobs=1, announce=print))


def noise(out, cohorts=100, shuffles=39):
    """The audit's own trials and p, without its other parts."""
    p_values = []
    for seed in range(cohorts):
        rng = np.random.default_rng(seed)
        sheet = pd.DataFrame(rng.normal(size=(60, 3))).add_prefix("x")
        sheet.assign(y=rng.integers(2, size=60)).to_csv(out / "sheet.csv", index_label="id")
        study = {
            "seed": seed,
            "cohort": {"sheet": str(out / "sheet.csv"), "id": "id"},
            "outcomes": {"y": {"label": "y"}},
            "signatures": {"plain": {"columns": "x*", "learner": "logistic"}},
            "validation": {"folds": 2, "repeats": 1},
        }
        found = prepare(study, 1)
        own = Procedure(found.plans, found.all_rows["y"], found.scheme, found.splits["y"])
        real, *shuffled = (run_trial(own, n, shortcuts=False) for n in range(shuffles + 1))
        p_values.append(against_chance(real, shuffled)["p"].item())
    fifths = np.histogram(np.array(p_values) - 1e-9, 5, (0, 1))[0]
    print(f"p by fifths: {fifths}; chi-square p against uniform {chisquare(fifths).pvalue:.2f}")
    print(f"p <= 0.05 in {sum(p <= 0.05 for p in p_values)}; mean {np.mean(p_values):.3f}")


def outside(out):
    theirs = {"keep": {"chemo": "R-CHOP"}}
    clinical = {"columns": ["age", "ECOG", "stage", "LDH", "No.Extra.Nodal"]}
    study = lymphoma_study(
        cohort={"keep": {"chemo": "CHOP"}},
        signatures={
            "clinical": clinical,
            "genes": TWENTY_GENES,
            "both": {"scores": ["clinical", "genes"]},
        },
        yardsticks=["ipi"],
        validation={"folds": 2, "repeats": 1},
        external={"R-CHOP": theirs},
    )
    run = signatura.run(study, jobs=1)
    save_model(run.model, out / "model")
    settings = theirs | {"name": "R-CHOP", "yardsticks": ["ipi"]}
    sheet = LYMPHOMA / "clinical.csv"
    again = signatura.validate_model(
        out / "model", sheet, out, settings=settings, recalibrate=True, jobs=1
    )
    for name in ("metrics", "predictions"):
        first, second = (getattr(each, name).query("set == 'R-CHOP'") for each in (run, again))
        ours, theirs = (set(each.to_csv(index=False).splitlines()[1:]) for each in (first, second))
        lacking = sorted({row.split(",")[1] for row in ours - theirs})
        print(f"{name}: {len(ours & theirs)} of {len(theirs)} equal; only in the run: {lacking}")
    print(again.headlines.round(3).to_string(index=False))


with tempfile.TemporaryDirectory() as scratch:
    os.environ["SIGNATURA_CACHE"] = str(Path(scratch, "cache"))
    parts = {each.__name__: each for each in (lymphoma, breast, noise, outside)}
    parts[sys.argv[1]](Path(sys.argv[2] if sys.argv[2:] else scratch))
print(f"{time.process_time():.0f} s of CPU")
