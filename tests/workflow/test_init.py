"""`init` on each recipe's synthetic cohort, and on real sheets."""

import inspect
from importlib import import_module

import pandas as pd
import pytest
from PIL import Image
from small_cohort import make_sheet
from typer.testing import CliRunner

import signatura
from signatura.cli.commands import app
from signatura.study.file import read_study, read_yaml
from signatura.study.images import PLACEHOLDER, cell_for
from signatura.study.recipes import RECIPES
from signatura.study.revision import Revision
from signatura.study.undecided import is_undecided
from signatura.workflow.stages.prepare import prepare

pytestmark = pytest.mark.slow

AGES = [40 + 7 * n % 31 for n in range(30)]
ANSWERS = {
    "basic": {"unit": "mm", "positive": "Progressed"},
    "ultrasound-survival": {"unit": "mm", "positive": "Progressed"},
    "ultrasound-diagnosis": {"unit": "mm", "positive": "malignant"},
    "gene-survival": {},
    "pet-habitats": {"threshold": "40%"},
    "small-cohort": {"unit": "months", "horizons": [12, 24, 36], "by": 36, "columns": ["MTV"]},
}


def answer(file, questions, answers):
    """Fills each place that a question names."""
    study = Revision(file.read_text(encoding="utf-8"))
    places = [question.place for question in questions]
    assert {place[-1] for place in places} == answers.keys()
    for place in places:
        study.set(place, answers[place[-1]])
    file.write_text(study.text(), encoding="utf-8")


@pytest.mark.parametrize("recipe", RECIPES)
def test_it_finds_what_the_demos_own_study_says(recipe, tmp_path):
    write = import_module(f"signatura.demo.{recipe.replace('-', '_')}").write_cohort
    small = {"patients": 30} if "patients" in inspect.signature(write).parameters else {}
    write(tmp_path, 0, **small)
    file = tmp_path / "mine.yaml"
    questions = signatura.init(tmp_path / "clinical.csv", file, recipe=recipe)
    if questions:
        assert signatura.check(file).errors == [f"mine.yaml: {each}" for each in questions]
    answer(file, questions, ANSWERS[recipe])

    (mine, _), (theirs, _) = read_study(file), read_study(RECIPES[recipe])
    assert mine.cohort.id == theirs.cohort.id
    assert mine.cohort.expression == theirs.cohort.expression
    assert list(mine.cohort.images.values()) == list(theirs.cohort.images.values())
    assert sorted(map(repr, mine.outcomes.values())) == sorted(map(repr, theirs.outcomes.values()))
    for name, own in mine.signatures.items():
        method = {"select", "learner", "prepare", "risk_groups"}
        assert own.model_dump(include=method) == theirs.signatures[name].model_dump(include=method)
    assert (mine.signatures.keys(), mine.validation) == (
        theirs.signatures.keys(),
        theirs.validation,
    )
    method = RECIPES[recipe].read_text(encoding="utf-8").partition("\nsignatures:")[2]
    text = file.read_text(encoding="utf-8")
    for line in method.splitlines():
        if "# " in line and "yardsticks" not in line and "Established scores" not in line:
            assert line[line.index("# ") :] in text
    if not mine.cohort.images or recipe == "basic":
        assert [error for error in prepare(file, 1).findings.errors if "event" not in error] == []


def proposed(sheets, folder, recipe="basic"):
    signatura.init(sheets, folder / "study.yaml", recipe=recipe)
    study = read_yaml(folder / "study.yaml")
    return study["cohort"], study["outcomes"], study["signatures"], study.get("yardsticks")


def test_breast_pictures_are_found_by_their_padded_id(data, tmp_path):
    sheet = next((data / "breast-usg").glob("*.xlsx"))
    cohort, outcomes, signatures, yardsticks = proposed(sheet, tmp_path, "ultrasound-diagnosis")
    [(name, image)] = cohort["images"].items()
    assert (cohort["id"], yardsticks) == ("CaseID", ["BIRADS"])
    assert image["image"] == "images/case{CaseID:03}.jpg"
    assert image["mask"] == "masks/case{CaseID:03}_tumor.png"
    assert cohort["variables"]["Margin"] == {"split": "&"}
    assert is_undecided(image["spacing"]["unit"])
    assert is_undecided(outcomes["classification"]["positive"])
    columns = set(signatures["clinical"]["columns"])
    assert {"Age", "Shape", "Margin"} <= columns
    assert not {"CaseID", "Diagnosis", "Verification", "Interpretation", "Pixel_size"} & columns
    assert signatures["radiomics"]["radiomics"]["images"] == [name]
    assert "icc" not in str(signatures)


@pytest.mark.parametrize(
    ("sheet", "recipe", "key", "pairs"),
    [
        (
            "lenz2008-gse10846/clinical.csv",
            "gene-survival",
            "GEO.ID",
            {("FU", "survival.status"), ("PFS.time", "PFS.status")},
        ),
        ("hmrn*/*.txt", "small-cohort", "Accession", {("Os_followup_y", "Os_status")}),
    ],
)
def test_times_meet_their_status_and_no_unit_is_guessed(data, tmp_path, sheet, recipe, key, pairs):
    cohort, outcomes, signatures, _ = proposed(next(data.glob(sheet)), tmp_path, recipe)
    timed = [each for each in outcomes.values() if "time" in each]
    assert (cohort["id"], {(each["time"], each["event"]) for each in timed}) == (key, pairs)
    assert all(is_undecided(each["unit"]) for each in timed)
    used = {name for each in signatures.values() for name in each["columns"]}
    assert not used & {key, "id", "Title", *sum(pairs, ())}


def test_a_time_that_only_the_dead_have_gives_way_to_dates(data, tmp_path):
    file = tmp_path / "study.yaml"
    questions = signatura.init(next(data.glob("nsclc-sheet/*.csv")), file)
    answer(file, questions, {"start": "CT Date"})
    study, _ = read_study(file)
    assert study.outcomes["os"].columns == ("CT Date", "Date of Death", "Date of Last Known Alive")
    assert list(study.signatures) == ["clinical"]
    columns = study.signatures["clinical"].sources["columns"]
    assert "Smoking status" in columns
    assert not [name for name in columns if "Date" in name or "Death" in name or "Recur" in name]


def test_a_sheet_with_no_outcome_asks_for_one(data, tmp_path):
    sheets = [data / "ddti-thyroid" / name for name in ("cases.csv", "files.csv")]
    cohort, outcomes, _, _ = proposed(sheets, tmp_path)
    assert is_undecided(outcomes["outcome"]["label"])
    assert cohort["patient"] == "number"
    assert cohort["images"] == {
        "ultrasound": {"modality": "us", "image": "{image}", "mask": "{mask}"}
    }


def test_pet_and_ct_keep_their_own_masks(data, tmp_path):
    sheet = data / "sts-petct-cohort" / "clinical.csv"
    cohort, outcomes, _, _ = proposed(sheet, tmp_path, "pet-habitats")
    assert outcomes == {"lung_mets": {"label": "lung_mets"}}
    for name in ("pet", "ct"):
        image = cohort["images"][name]
        assert (image["modality"], image["mask"]) == (name, f"{{patient_id}}/{name}_mask.nii.gz")


def test_awkward_names_stay_text(tmp_path):
    names = [
        "yes",
        "007",
        "a: b",
        "#1",
        "x, y?",
        "[z]",
        "*w",
        "null",
        "1.50",
        "年龄 'a\"",
        "<<",
        "&c",
    ]
    sheet = make_sheet(columns=len(names))[["id", "label", *(f"x{i}" for i in range(len(names)))]]
    sheet.set_axis(["id", "label", *names], axis=1).to_csv(tmp_path / "病例 1.csv", index=False)
    assert signatura.init(tmp_path / "病例 1.csv", tmp_path / "new" / "study.yaml") == []
    checked = signatura.check(tmp_path / "new" / "study.yaml", jobs=1)
    assert checked.errors == []
    assert list(checked.columns.query("used")["column"]) == ["label", *names]


def test_p1_does_not_take_the_files_of_p10_and_censored_is_not_an_event(tmp_path):
    ids = [f"P{number}" for number in range(1, 21)]
    sheet = {"Case": ids, "Weeks": range(20), "Censored": [0, 1] * 10, "Age": AGES[:20]}
    pd.DataFrame(sheet).to_csv(tmp_path / "sheet.csv", index=False)
    for kind in ("images", "masks"):
        (tmp_path / kind).mkdir()
        for case in ids:
            Image.new("L", (4, 4)).save(tmp_path / kind / f"{case}.png")
    cohort, outcomes, signatures, _ = proposed(tmp_path / "sheet.csv", tmp_path)
    [image] = cohort["images"].values()
    assert (image["image"], image["mask"]) == ("images/{Case}.png", "masks/{Case}.png")
    assert is_undecided(outcomes["survival"]["positive"])
    assert outcomes["survival"]["horizons"] == [52, 104, 157]
    assert signatures["clinical"]["columns"] == ["Age"]


@pytest.mark.parametrize(
    "names",
    [
        ("US", "CDFI", "SMI", "SWE"),
        ("grey", "colour", "AngioPLUS", "elasto"),
        ("US", "US_Doppler", "US_MVI", "US_strain"),
        ("灰阶", "彩色多普勒", "微血流", "弹性成像"),
    ],
)
def test_modes_of_ultrasound_take_the_recipes_order_under_any_usual_name(names, tmp_path):
    sheet = make_sheet()[:20]
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    for case in sheet["id"]:
        (tmp_path / case).mkdir()
        for name in names:
            Image.new("L", (4, 4)).save(tmp_path / case / f"{name}.png")
    signatura.init(tmp_path / "sheet.csv", tmp_path / "study.yaml", recipe="ultrasound-survival")
    study = Revision((tmp_path / "study.yaml").read_text(encoding="utf-8"))
    order = study.get(["signatures", "deep", "network", "images"])
    images = [study.get(["cohort", "images", name]) for name in order]
    assert order == ["bmode", "doppler", "microvascular", "elastography"]
    assert [each["image"] for each in images] == [f"{{id}}/{name}.png" for name in names]
    assert [each.get("marks") for each in images] == [None, None, "keep", None]


def test_an_id_that_lost_its_zeros_finds_its_own_files(tmp_path):
    sheet = make_sheet()[["id", "label", "x0"]]
    sheet["id"] = range(1, len(sheet) + 1)
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    for number in sheet["id"]:
        for name in (f"case{number:03}.png", f"case{number:03}_mask.png"):
            Image.new("L", (4, 4)).save(tmp_path / name)
    proposed(tmp_path / "sheet.csv", tmp_path)
    [image] = read_study(tmp_path / "study.yaml")[0].cohort.images.values()
    assert image.columns == ("id",)
    files = [
        [cell_for(each, {"id": cell}) for each in PLACEHOLDER.finditer(image.image)]
        for cell in ("1", "10", "1234", "B1", "")
    ]
    assert (image.image, files) == ("case{id:03}.png", [["001"], ["010"], ["1234"], ["B1"], [""]])


def test_what_follows_the_baseline_is_no_predictor(tmp_path):
    later = ["Chemotherapy", "First-line regimen", "Interim PET", "CR", "放疗"]
    earlier = ["Prior treatment", "Pretreatment LDH", "治疗前LDH"]
    sheet = pd.DataFrame({name: [0, 1] * 15 for name in later})
    sheet = sheet.assign(**{name: [0, 1, 1] * 10 for name in earlier})
    measured = {"Cr": range(60, 90), "glcm_Id": [n / 31 for n in range(30)]}
    sheet["Accession number"] = [f"19.{1001 + 37 * n}" for n in range(30)]
    sheet.assign(ID=range(30), **measured).to_csv(tmp_path / "sheet.csv", index=False)
    _, outcomes, signatures, _ = proposed(tmp_path / "sheet.csv", tmp_path)
    assert signatures["clinical"]["columns"] == [*earlier, *measured]
    assert is_undecided(outcomes["CR"]["positive"])
    assert "used):\n# Chemotherapy" in (tmp_path / "study.yaml").read_text(encoding="utf-8")


def test_the_command_lists_the_questions_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_sheet().rename(columns={"months": "time"}).to_csv("sheet.csv", index=False)
    assert "unit needs your answer" in CliRunner().invoke(app, ["init", "sheet.csv"]).output
    (tmp_path / "study.yaml").write_text("mine")
    with pytest.raises(signatura.InputError, match="exists already"):
        signatura.init("sheet.csv")
    assert (tmp_path / "study.yaml").read_text() == "mine"


@pytest.mark.parametrize("recipe", RECIPES)
def test_an_edit_keeps_every_comment_and_every_other_value(recipe, tmp_path):
    text = RECIPES[recipe].read_text(encoding="utf-8")
    study, expected = Revision(text), read_yaml(RECIPES[recipe])
    for place in (["cohort", "variables"], ["validation"], ["seed"]):
        study.set(place, None)
    del expected["cohort"]["variables"], expected["validation"], expected["seed"]
    (tmp_path / "edited.yaml").write_text(study.text(), encoding="utf-8")
    assert read_yaml(tmp_path / "edited.yaml") == expected
    comments = [line[line.index("# ") :] for line in text.splitlines() if "# " in line]
    assert [
        line[line.index("# ") :] for line in study.text().splitlines() if "# " in line
    ] == comments


def test_sheets_are_not_joined_on_their_row_numbers(tmp_path):
    names = [f"K{number}" for number in range(30)]
    pd.DataFrame({"code": names, "Age": AGES}).to_csv(tmp_path / "a.csv")
    pd.DataFrame({"code": names[::-1], "label": [0, 1] * 15}).to_csv(tmp_path / "b.csv")
    assert proposed([tmp_path / "a.csv", tmp_path / "b.csv"], tmp_path)[0]["id"] == "code"


def test_a_stated_encoding_reads_the_sheet_and_enters_the_study(tmp_path):
    sheet = pd.DataFrame({"ID": range(30), "歲": AGES, "label": [0, 1] * 15})
    sheet.to_csv(tmp_path / "s.csv", index=False, encoding="big5")
    with pytest.raises(signatura.InputError, match="no text encoding"):
        signatura.init(tmp_path / "s.csv", tmp_path / "study.yaml", encoding="big6")
    signatura.init(tmp_path / "s.csv", tmp_path / "study.yaml", encoding="big5")
    study = read_yaml(tmp_path / "study.yaml")
    assert study["cohort"]["encoding"] == "big5"
    assert study["signatures"]["clinical"]["columns"] == ["歲"]
