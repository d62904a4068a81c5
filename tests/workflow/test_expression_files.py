"""Expression files from other programs, through `check` and `run`."""

import numpy as np
import pandas as pd
import pytest
from saved import saved_view
from scipy.optimize import minimize_scalar
from scipy.stats import CensoredData, ecdf
from small_cohort import make_sheet, study_of, write_cohort

import signatura
from signatura.measure.blocks import ExpressionBlock
from signatura.report.sections.expression import chosen_genes
from signatura.workflow.stages.prepare import prepare

SHEET = make_sheet(patients=90)
GENES = [f"G{i}" for i in range(20)]
MATRIX = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (20, 90)).round(2), GENES, SHEET["id"])


def study(folder, matrix, sheet=SHEET, genes="all", **expression):
    matrix.to_csv(write_cohort(folder, sheet) / "m.csv")
    cohort = {"expression": {"file": "m.csv", **expression}}
    return study_of(folder, {"m": {"genes": genes}}, ["pfs"], cohort)


def hazard_ratio(x, rows):
    """By maximising Cox's partial likelihood as it is written."""
    months, events = rows["months"].to_numpy(), rows["event"].to_numpy()
    at_risk = months >= months[:, None]
    fit = minimize_scalar(lambda b: events @ (np.log(at_risk @ np.exp(b * x)) - b * x))
    return np.exp(fit.x)


def read(given):
    prepared = prepare(given, 1)
    assert prepared.findings.errors == []
    return prepared.dataset.block(ExpressionBlock).samples, prepared.findings.warnings


@pytest.mark.parametrize("version", ["", ".1"])
def test_every_gene_is_kept_whatever_its_ensembl_version(tmp_path, version):
    ids = [f"ENSG{i:011}" for i in range(20)]
    annotation = pd.DataFrame({"id": [each + version for each in ids], "gene_name": GENES})
    annotation.to_csv(tmp_path / "a.csv", index=False)
    matrix = MATRIX.set_axis([f"{each}.{1 + i % 5}" for i, each in enumerate(ids)])
    expression, warnings = read(study(tmp_path, matrix, genes=["G1", ids[2]], annotation="a.csv"))
    assert (list(expression.genes), warnings) == (GENES, [])


def test_names_that_r_changed_lose_no_patient(tmp_path):
    sheet = SHEET.assign(id=SHEET["id"].str.replace("P00", "AB-"))
    matrix = MATRIX.set_axis(sheet["id"].str.replace("-", "."), axis=1)
    expression, _ = read(study(tmp_path, matrix, sheet))
    np.testing.assert_array_equal(expression.values, MATRIX.T)


def test_an_outcome_under_another_name_is_no_gene(tmp_path):
    matrix = MATRIX.T.assign(T2D=SHEET["months"].to_numpy())
    expression, warnings = read(study(tmp_path, matrix))
    assert list(expression.genes) == GENES
    assert "copies of an outcome's column: T2D" in warnings[0]


def test_patients_without_a_sample_are_in_no_genes_curve_or_ratio(tmp_path):
    matrix = MATRIX[:1].T[:50].assign(G1=MATRIX.T["G1"][:40], core_set=np.arange(50) % 2)
    matrix["G0"] += SHEET["x0"][:50].to_numpy()
    given = study(tmp_path, matrix)
    given["signatures"]["m"]["learner"] = "ridge"
    given["validation"] = {"folds": 2, "repeats": 1}
    _, table, curves = chosen_genes(saved_view(signatura.run(given, jobs=1), "pfs"))
    ratios, panels = table.numbers.set_index("gene"), curves.draw.args[0]
    assert set(ratios.index) == set(panels) == {"G0", "G1"}
    for gene, count in (("G0", 50), ("G1", 40)):
        values = matrix[gene].to_numpy()[:count]
        ratio = hazard_ratio(values / values.std(ddof=1), SHEET[:count])
        assert ratios.loc[gene, ["patients", "ratio"]].tolist() == pytest.approx(
            [count, ratio], 1e-3
        )
        for above, curve in panels[gene][1].groupby("group"):
            half = SHEET[:count][(values > np.median(values)) == above]
            peer = ecdf(CensoredData.right_censored(half["months"], half["event"] == 0)).sf
            assert list(curve["survival"]) == pytest.approx(peer.evaluate(curve["time"]))
        assert panels[gene][1]["group"].nunique() == 2
