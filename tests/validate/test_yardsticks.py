import io

import numpy as np
import pandas as pd
import pytest

from signatura.cohort.load import load_cohort
from signatura.problems import Findings, InputError
from signatura.study.cohort import CohortSpec
from signatura.study.signatures import Named
from signatura.validate.yardsticks import parse_yardstick

# Each patient stands on one side of a published limit; the indices were added up by hand.
PATIENTS = pd.read_csv(
    io.StringIO(
        """id,age,stage,ecog,ratio,sites,major,IPI,R-IPI,NCCN-IPI
        1,40,II,1,1.0,1,no,0,0,0
        2,41,I,0,1.01,0,no,1,1,2
        3,60,III,1,0.5,1,yes,1,1,3
        4,61,II,2,0.9,0,no,2,1,3
        5,75,IV,1,3.0,1,no,3,2,4
        6,76,IV,4,3.1,2,yes,5,2,8
        7,70,IV,,3.1,2,yes,,,"""
    )
)
PARTS = {"age": "age", "stage": "stage", "ecog": "ecog", "ldh_ratio": "ratio"}


def scores(sheet, given, folder="."):
    yardstick = parse_yardstick(Named.model_validate(given))
    spec = CohortSpec(sheet=(), id=sheet.columns[0])
    return yardstick.scores(load_cohort(spec, {}, folder, Findings(), frame=sheet))


@pytest.mark.parametrize("index", ["IPI", "R-IPI", "NCCN-IPI"])
def test_an_index_follows_its_published_limits(index):
    last = {"major_extranodal": "major"} if index == "NCCN-IPI" else {"extranodal_sites": "sites"}
    np.testing.assert_array_equal(scores(PATIENTS, {index: PARTS | last}), PATIENTS[index])


def test_ldh_may_be_a_value_or_a_verdict():
    sheet = PATIENTS.assign(
        ldh=PATIENTS["ratio"] * 250, raised=np.where(PATIENTS["ratio"] > 1, "yes", "no")
    )
    others = {"age": "age", "stage": "stage", "ecog": "ecog", "extranodal_sites": "sites"}
    for ldh in ({"ldh": "ldh", "ldh_upper_limit": 250}, {"ldh_raised": "raised"}):
        np.testing.assert_array_equal(scores(sheet, {"IPI": others | ldh}), PATIENTS["IPI"])
    for mistaken in ("ldh", "raised"):
        with pytest.raises(InputError, match=f"'{mistaken}'"):
            scores(sheet, {"IPI": others | {"ldh_ratio": mistaken}})


def test_a_bare_name_is_a_column():
    np.testing.assert_array_equal(scores(PATIENTS, "IPI"), PATIENTS["IPI"])
    np.testing.assert_array_equal(
        scores(PATIENTS, {"age": {"higher_is_better": True}}), -PATIENTS["age"]
    )


def test_the_ipi_equals_the_one_recorded_for_a_real_cohort(data):
    sheet = pd.read_csv(data / "lenz2008-gse10846" / "clinical.csv").sort_values("GEO.ID")
    parts = {"age": "age", "stage": "stage", "ecog": "ECOG", "ldh_ratio": "LDH"}
    computed = scores(sheet, {"IPI": parts | {"extranodal_sites": "No.Extra.Nodal"}})
    np.testing.assert_array_equal(computed, sheet["ipi"])


@pytest.mark.parametrize(("part", "limit"), [("age", 60), ("extranodal_sites", 1)])
def test_a_part_given_as_yes_or_no_is_refused(part, limit):
    parts = PARTS | {"extranodal_sites": "sites"}
    sheet = PATIENTS.assign(**{parts[part]: np.where(PATIENTS[parts[part]] > limit, "yes", "no")})
    with pytest.raises(InputError, match="holds yes and no"):
        scores(sheet, {"IPI": parts})
