"""A synthetic lymphoma cohort with a transcriptome in which a few genes drive the outcome."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from signatura.arrays import Floats
from signatura.outcomes import Survival
from signatura.study.recipes import recipe_with

PLANTED = {f"GENE{number:05}": 0.4 * (-1) ** number for number in range(1, 9)}
"""The genes that drive the outcome, with their log hazard ratios per SD."""
_PATHWAYS = 12
_SCALED_DOWN = {
    "signatures.svm.select.0.stability.screen.top": 100,
    "signatures.svm.select.0.stability.bootstraps": 50,
    "signatures.svm.learner.survival_svm.search": 3,
    "signatures.boosting.learner.gradient_boosting.search": 0,
    "signatures.forest.learner": {"random_forest": {"search": 0, "trees": 60}},
    "report.regression.imputations": 5,
}


def write_cohort(folder: Path, seed: int, patients: int = 300, probes: int = 3000) -> str:
    rng = np.random.default_rng(seed)
    ids = [f"S{number:03}" for number in range(1, patients + 1)]
    hospital = rng.integers(3, size=patients)
    activity = _write_expression(folder, ids, hospital, probes, rng)

    age = rng.normal(61, 13, patients).clip(18, 92).round()
    stage = rng.choice([1, 2, 3, 4], patients, p=[0.2, 0.25, 0.25, 0.3])
    ecog, sites = rng.binomial(3, expit((age - 80) / 20)), rng.poisson(0.35 * stage)
    high_ldh = rng.random(patients) < expit(0.4 * (stage - 2))
    subtype = rng.choice(["GCB", "ABC", "unclassified"], patients, p=[0.48, 0.42, 0.1])
    risk = 0.025 * age + 0.25 * stage + 0.3 * ecog + 0.4 * high_ldh + 0.35 * (subtype == "ABC")
    risk += activity @ list(PLANTED.values())
    risk -= risk.mean()
    death, relapse = rng.exponential(np.exp(-risk) * [[130], [260]])
    relapse, last_visit = np.minimum(relapse, 0.8 * death), rng.uniform(30, 100, patients)
    sheet = {
        "Sample": ids,
        "Hospital": np.array(["North", "South", "West"])[hospital],
        "Age": age.astype(int),
        "ECOG": ecog,
        "Stage": np.array(["I", "II", "III", "IV"])[stage - 1],
        "LDH": np.where(rng.random(patients) < 0.06, "", np.where(high_ldh, "high", "normal")),
        "B symptoms": np.where(rng.random(patients) < 0.12 * stage, "yes", "no"),
        "Subtype": subtype,
        **{name: rng.integers(21, size=patients) * 5 for name in ("CD10", "BCL6", "FOXP1", "MUM1")},
        "Extranodal": sites,
        "IPI": np.sum([age > 60, stage > 2, ecog > 1, high_ldh, sites > 1], axis=0),
        "OS months": np.minimum(death, last_visit).round(1),
        "Died": (death <= last_visit).astype(int),
        "RFS months": np.minimum(relapse, last_visit).round(1),
        "Relapsed": (relapse <= last_visit).astype(int),
    }
    pd.DataFrame(sheet).to_csv(folder / "clinical.csv", index=False)
    pd.DataFrame({"Sample": ids, "True risk score": risk}).to_csv(folder / "truth.csv", index=False)
    (folder / "study.yaml").write_text(recipe_with("gene-survival", _SCALED_DOWN), encoding="utf-8")

    time, died = np.minimum(death, last_visit), death <= last_visit
    survival = Survival(time=time, event=died, weight=np.ones(patients), unit="months", horizons=())
    return (
        f"This cohort is synthetic. Risk follows age, stage, ECOG, LDH, subtype and the genes "
        f"{min(PLANTED)} to {max(PLANTED)}, among {probes:,} probes. That true risk has a C-index "
        f"of {survival.concordance(risk):.3f} for death. To be quick, the demo screens down to 100 "
        "genes, draws 50 bootstraps and 5 imputations, grows 60 trees in the forest, and tunes "
        "only the SVM, by 3 draws. The recipe has the paper's settings."
    )


def _write_expression(
    folder: Path, ids: list[str], hospital: np.ndarray, probes: int, rng: np.random.Generator
) -> Floats:
    """Writes the expression and annotation files. Returns the planted genes' true activity."""
    count = probes * 2 // 5
    loadings = rng.normal(0, 1, (_PATHWAYS, count)) * (rng.random((_PATHWAYS, count)) < 0.04)
    activity = rng.standard_normal((len(ids), _PATHWAYS)) @ loadings
    activity += rng.standard_normal(activity.shape)
    activity /= np.sqrt(1 + (loadings**2).sum(axis=0))

    # Each gene has one good probe. The other probes are weak, and some map to no gene or two.
    gene = np.append(np.arange(count), rng.integers(count, size=probes - count))
    good = np.arange(probes) < count
    values = activity[:, gene] * np.where(good, rng.uniform(0.7, 1.5, probes), 0.3)
    values += rng.normal(0, 0.3, values.shape) + rng.uniform(5, 12, probes)
    values += rng.normal(0, 0.15, (3, probes))[hospital]
    symbols = pd.Series([f"GENE{each + 1:05}" for each in gene])
    lot = np.where(good, 1, rng.random(probes))
    symbols = symbols.mask(lot < 0.35, symbols + " /// OTHER").mask(lot < 0.25, "")

    folder.mkdir(parents=True, exist_ok=True)
    names = pd.Index([f"{200_000 + number}_at" for number in range(probes)], name="ID")
    table = pd.DataFrame(values.T.round(3), names, ids)
    table.to_csv(folder / "expression.csv.gz", compression={"method": "gzip", "compresslevel": 1})
    symbols.set_axis(names).rename("Gene Symbol").to_csv(folder / "annotation.tsv", sep="\t")
    return np.asarray(activity[:, : len(PLANTED)])
