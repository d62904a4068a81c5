import numpy as np
import pandas as pd
import pytest

from signatura.cohort.load import load_cohort
from signatura.problems import Findings, InputError
from signatura.study.cohort import CohortSpec

SHEET = """id,Age,Stage,Smoker,Grade,Marker,Site
P10,71,III,yes,2,+,1
P2,45,I,no,4a,-,2
P1,17,IVB,no,3,++,1
P3,,II,yes,2,-,2
"""


def test_rows_are_sorted_whatever_the_sheets_order(load):
    header, *rows = SHEET.splitlines()
    first, second = load(SHEET), load("\n".join([header, *reversed(rows)]))
    assert first.cohort.ids == ("P1", "P2", "P3", "P10")
    pd.testing.assert_frame_equal(first.table, second.table)


def test_columns_take_the_studys_spelling(load):
    text = "ID ,Alter,size (MM),w_1,w_2,w_[1]\nA,1,2,3,4,5\n"
    cohort = load(text, rename={"alter": "Age"}, used=["Size (mm)"]).cohort
    assert list(cohort.table)[:3] == list(cohort.cells)[:3] == ["id", "Age", "Size (mm)"]
    assert cohort.matching("W_?") == ["w_1", "w_2"]
    assert cohort.matching("w_[1]") == ["w_[1]"]
    assert cohort.matching("absent") == []


def test_every_problem_is_found_at_once(load):
    errors = load(
        SHEET,
        outcome={"label": "Dead"},
        rename={"Agee": "x"},
        centre="Sites",
        keep={"Smoker": "maybe", "Stages": 1},
        variables={"Grades": {"type": "category"}, "Age": {"from": "Site", "above": 1}},
    ).errors
    for problem in ("'Dead'", "'Agee'", "'Sites'", "'maybe'", "'Stages'", "'Grades'", "already"):
        assert problem in errors


def test_a_missing_sheet_or_id_leaves_nothing_to_read(load):
    with pytest.raises(InputError, match="Did you mean 'Case ID'"):
        load("Case ID,x\n1,2\n", id="CaseID")
    with pytest.raises(InputError, match=r"(?s)a\.csv.*b\.csv"):
        load(sheet=["a.csv", "b.csv"])


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("id,x\nA,1\na,2\n", {}, "repeats the 'id' A"),
        ("id,x\nA,1\n,2\nB,3\n", {}, "no 'id' in row 3"),
        ("id,x\n1.23E+17,1\n", {}, "has rounded the IDs"),
        ("id,x,x\nA,1,2\n", {}, "two columns 'x'"),
        ("id,p\nA,1\nB,\n", {"patient": "p"}, "names no patient for B"),
    ],
)
def test_doubts_about_who_or_what_are_errors(load, text, keys, message):
    assert message in load(text, **keys).errors


def test_join(load):
    read = load(
        "id,x\nP1,1\nP10,2\n7.0,3\nP5,4\n", "Nr;y\n7;30\np1;10\nP10;20\nP6;0\n", rename={"Nr": "id"}
    )
    assert read.cohort.ids == ("7", "P1", "P10")
    assert list(read.table["y"]) == [30, 10, 20]
    assert [each.ids for each in read.cohort.exclusions] == [("P6",), ("P5",)]
    assert "sheet 2.csv lacks the 'id' P5" in read.warnings
    assert read.errors == ""


def test_lost_leading_zeros_are_not_a_silent_exclusion(load):
    assert "007 and 7" in load("id,x\n007,1\n100,2\n", "id,y\n7,1\n100,2\n").errors
    assert load("id,x\n007,1\n7,2\n").cohort.ids == ("007", "7")


def test_one_to_many(load):
    many = "id,file\nA,2.png\nB,3.png\nA,1.png\n"
    read = load("id,y\nA,1\nB,0\n", many, outcome={"label": "y"})
    assert read.cohort.patients == ("A", "A", "B")
    assert list(read.cohort.cells["file"]) == ["1.png", "2.png", "3.png"]
    assert list(read.y.values.weight) == [0.5, 0.5, 1]
    assert "Only one sheet" in load(many, many).errors
    assert load(many, spec=read.cohort.locked_spec([]), spec_reused=True).errors == ""


def test_a_column_in_two_sheets(load):
    first = "id,x\nA,1\nB,\n"
    assert list(load(first, "id,x\nA,1.0\nB,2\n").table["x"]) == [1, 2]
    assert "differs for A ('1', '5')" in load(first, "id,x\nA,5\nB,2\n").errors
    assert load(first, "id,x\nA,5\nB,2\n", used=[]).errors == ""


def test_keep_counts_each_rule(load):
    cohort = load(SHEET, keep={"age": {"at_least": 18}, "Stage": ["III", 4]}).cohort
    assert cohort.ids == ("P10",)
    assert [(each.reason, each.ids, each.patients) for each in cohort.exclusions] == [
        ("age is missing", ("P3",), 1),
        ("age is not at least 18", ("P1",), 1),
        ("Stage is not III or 4", ("P2",), 1),
    ]


def test_reasons_name_no_patient_and_count_only_those_who_are_gone(load):
    read = load("id,p\n1,A\n2,A\n3,B\n4b,C\n14,C\n", patient="p", keep={"id": [1, 14]})
    (exclusion,) = read.cohort.exclusions
    assert (exclusion.patients, read.errors) == (1, "")
    assert "14" not in exclusion.reason


def test_keep_can_name_those_to_leave_out(load):
    sheet = "id,arm\nP1,a\nP10,a\nP2,b\nP3,\n"
    cohort = load(sheet, keep={"id": {"except": "P1"}, "arm": {"except": ["B"]}}).cohort
    assert set(cohort.ids) == {"P10", "P3"}
    assert [each.ids for each in cohort.exclusions] == [("P1",), ("P2",)]
    assert "never holds 'P4'" in load(sheet, keep={"id": {"except": ["P1", "P4"]}}).errors


def test_odd_cells_of_excluded_rows_do_not_count(load):
    assert load("id,x,arm\nA,1,a\nB,2,a\nC,<5,b\n", keep={"arm": "a"}).errors == ""


def test_derived_variables(load):
    variables = {
        "Elderly": {"from": "Age", "above": 45},
        "Late": {"from": "Group", "at_least": 2},
        "Group": {"from": "Grade", "map": {2: 1, 3: 1, "4a": 2}},
    }
    table = load(SHEET, variables=variables).table
    np.testing.assert_array_equal(table["Elderly"], [0, 0, np.nan, 1])
    assert list(table["Late"]) == [0, 1, 0, 0]
    untidy = SHEET.replace("71", ">70")
    assert "'>70' (P10 in row 2)" in load(untidy, variables=variables, used=["Elderly"]).errors


def test_a_patient_alone_reads_as_in_development(load):
    used = ["Elderly", "Stage", "Smoker", "Grade", "Mark*"]
    variables = {"Elderly": {"from": "Age", "above": 45}}
    development = load(SHEET, used=used, centre="Site", variables=variables)
    assert development.cohort.columns["Site"].kind == "category"
    spec = development.cohort.locked_spec(used)
    header, *rows = SHEET.splitlines()
    for row in rows:
        alone = load(f"{header.upper()}\n{row}", spec=spec, used=used, spec_reused=True)
        same = development.table[development.table["id"] == alone.cohort.ids[0]]
        assert same.astype(str).fillna("").to_dict("records") == (
            alone.table.astype(str).fillna("").to_dict("records")
        )
    retyped = load("id,Stage,Smoker,Grade\nN,3,1,2.0\n", spec=spec, used=used, spec_reused=True)
    assert list(retyped.table.iloc[0]) == ["N", 3, 1, "2"]
    assert (retyped.errors, retyped.cohort.spec.centre) == ("", None)


def test_the_locked_spec_holds_nothing_of_the_patients(load):
    spec = load(SHEET, keep={"id": ["P1", "P10"]}).cohort.locked_spec(["*"])
    other = load("id,Age,Stage,Smoker,Grade,Marker,Site\nZ,1,2,0,high,+,9\n").cohort
    assert (
        spec == other.locked_spec(["*"]) == CohortSpec.model_validate_json(spec.model_dump_json())
    )
    assert (spec.sheet, spec.keep) == ((), {})


def test_only_scoring_may_lack_the_patient_column(load):
    text, keys = "id,y\nA,1\nB,0\n", {"patient": "p", "spec_reused": True}
    assert load(text, **keys).errors == ""
    assert "patient: no column 'p'" in load(text, outcome={"label": "y"}, **keys).errors


def test_a_dataframe_in_place_of_files(tmp_path):
    frame = pd.DataFrame(
        {
            "x": [1.234, np.nan],
            "n": pd.array([None, 3], dtype="Int64"),
            "smoker": [True, False],
            "seen": pd.to_datetime(["2021-03-04", None]),
        },
        index=pd.Index([7.0, 8.0], name="id"),
    )
    spec, findings = CohortSpec(sheet=(), id="id", decimal=","), Findings()
    cohort = load_cohort(spec, {}, tmp_path, findings, used=["*"], frame=frame)
    assert (cohort.ids, cohort.folder, findings) == (("7", "8"), tmp_path, Findings())
    np.testing.assert_array_equal(
        cohort.table[["x", "n", "smoker"]], [[1.234, np.nan, 1], [np.nan, 3, 0]]
    )
    assert cohort.table["seen"][0] == pd.Timestamp(2021, 3, 4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"variables": {"x": {"above": 1}}}, "needs `from`"),
        ({"variables": {"x": {"ordered": True}}}, "needs `levels`"),
        ({"variables": {"x": {"type": "number", "levels": [1]}}}, "has no `levels`"),
        ({"variables": {"x": {"levels": [1, 2], "reference": 3}}}, "not among"),
        ({"variables": {"x": {"from": "y"}, "y": {"from": "x"}}}, "derived from itself"),
        ({"keep": {"x": {"above": 5, "below": 5}}}, "no number is above 5 and below 5"),
        ({"keep": {"x": {"at_lest": 5}}}, "Did you mean 'at_least'"),
        ({"keep": {"x": []}}, "give the values"),
    ],
)
def test_senseless_settings_give_one_message(keys, message):
    with pytest.raises(InputError, match=message) as caught:
        CohortSpec.parse({"sheet": "a.csv", "id": "id"} | keys)
    assert len(caught.value.problems) == 1


def test_a_header_is_found_by_its_name_as_typed(load):
    cohort = load("id,Tumour Size\nA,1\nB,2\n").cohort
    assert cohort.header(" tumour  size") == "Tumour Size"
    with pytest.raises(InputError, match=r"no column 'Tumor Size'. Did you mean 'Tumour Size'"):
        cohort.header("Tumor Size")
