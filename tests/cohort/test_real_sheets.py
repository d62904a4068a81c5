"""Published sheets, read without any edit."""

import numpy as np
import pandas as pd
import pytest

from signatura.cohort.load import load_cohort
from signatura.problems import Findings
from signatura.study.cohort import CohortSpec
from signatura.study.outcomes import OutcomeSpec

BREAST = "BrEaST-Lesions-USG-clinical-data-Dec-15-2023.xlsx"
LUNG = "NSCLCR01Radiogenomic_DATA_LABELS_2018-05-22_1500-shifted.csv"


def load(folder, outcome, used=(), **spec):
    findings = Findings()
    outcomes = {"y": OutcomeSpec.parse(outcome)}
    cohort = load_cohort(CohortSpec.parse(spec), outcomes, folder, findings, used=used)
    assert findings.errors == []
    return cohort, cohort.outcomes["y"]


def test_hmrn(data):
    cohort, outcome = load(
        data / "hmrn-gse181063-clinical",
        {"time": "Os_followup_y", "event": "Os_status", "unit": "years"},
        used=["*"],
        sheet="GSE181063_sample_info.txt",
        id="Accession",
        keep={"Diagnostic_group": "DLBCL", "Firstline_regimen": "CHOP-R"},
        variables={"Performance_status_ecog": {"missing": 8}},
    )
    table = cohort.table
    assert (len(table), table["Os_status"].sum()) == (802, 358)
    assert cohort.exclusions[0].patients == 1310 - 1149
    assert len(outcome.rows) == (table["Os_followup_y"] >= 0).sum()
    assert set(table["Stage"].dropna()) == {1, 2, 3, 4}
    assert table["Performance_status_ecog"].max() == 4
    assert list(table["Ldh"].cat.categories) == ["low", "normal", "raised"]


def test_lung_follow_up_from_dates(data):
    cohort, outcome = load(
        data / "nsclc-sheet",
        {"start": "CT Date", "events": "Date of Death", "last_seen": "Date of Last Known Alive"},
        used=["Weight (lbs)", "Histology", "Pack Years", "Tumor Location*"],
        sheet=LUNG,
        id="Case ID",
        centre="Patient affiliation",
    )
    died = outcome.values.event
    assert (len(died), died.sum()) == (211, 63)
    assert list(died) == list(cohort.table["Survival Status"] == "Dead")
    plain = pd.read_csv(data / "nsclc-sheet" / LUNG, index_col="Case ID").loc[list(cohort.ids)]
    start, death, seen = (
        pd.to_datetime(plain[name], format="%m/%d/%Y")
        for name in ("CT Date", "Date of Death", "Date of Last Known Alive")
    )
    np.testing.assert_array_equal(outcome.values.time, (death.fillna(seen) - start).dt.days)
    assert cohort.columns["Weight (lbs)"].kind == "number"


def test_breast_workbook_joined_with_its_files(data):
    cohort, outcome = load(
        data / "breast-usg",
        {"label": "Classification", "positive": "malignant"},
        used=["*"],
        sheet=[BREAST, "files.csv"],
        id="CaseID",
        keep={"Classification": ["benign", "malignant"]},
        variables={"Signs": {"split": "&"}},
    )
    assert (len(cohort.ids), outcome.values.event.sum()) == (252, 98)
    assert cohort.cells.loc[9, "image"] == "images/case010.jpg"
    assert cohort.table["Age"].count() == 211
    assert cohort.columns["BIRADS"].kind == "category"
    assert ("palpable", "skin retraction") in set(cohort.table["Signs"])


@pytest.mark.parametrize(("arm", "patients", "deaths"), [("CHOP", 181, 105), ("R-CHOP", 233, 60)])
def test_lymphoma(data, arm, patients, deaths):
    folder = data / "lenz2008-gse10846"
    plain = pd.read_csv(folder / "clinical.csv", index_col="GEO.ID")
    cohort, outcome = load(
        folder,
        {"time": "FU", "event": "survival.status", "positive": "dead"},
        used=["age", "ECOG", "stage", "LDH", "No.Extra.Nodal", "ipi"],
        sheet="clinical.csv",
        id="GEO.ID",
        keep={"chemo": arm},
    )
    assert (len(outcome.rows), outcome.values.event.sum()) == (patients, deaths)
    np.testing.assert_allclose(cohort.table["LDH"], plain.loc[list(cohort.ids), "LDH"])


def test_several_pictures_a_patient(data):
    cohort, outcome = load(
        data / "bus-uclm",
        {"label": "label", "positive": "Malignant"},
        sheet="files.csv",
        id="Image",
        patient="patient",
    )
    assert (len(cohort.ids), len(set(cohort.patients))) == (86, 35)
    assert outcome.values.weight[outcome.values.event].sum() == pytest.approx(17)
    assert cohort.cells.loc[0, "image"] == f"images/{cohort.ids[0][:-4]}.jpg"


def test_thyroid_cases_with_several_pictures(data):
    cohort, outcome = load(
        data / "ddti-thyroid",
        {"label": "tirads", "positive": ["4a", "4b", "4c", 5]},
        used=["age", "sex", "margins"],
        sheet=["cases.csv", "files.csv"],
        id="number",
    )
    assert (len(cohort.ids), len(set(cohort.patients))) == (187, 159)
    assert outcome.values.weight[outcome.values.event].sum() == pytest.approx(108)
