"""A model that anyone may have edited, with its fingerprint made to match."""

import shutil

import numpy as np
import pandas as pd
import pytest
from forged_models import forged, opened
from small_cohort import FEW_FEATURES, make_sheet, study_of, write_cohort

import signatura
from signatura.measure.backbones import Backbone
from signatura.model.storage import save_model
from signatura.parts import name_of

SIGNATURES = {
    "plain": {"columns": ["x0", "x2", "kind"]},
    "radiomics": {"radiomics": {"images": "bmode", **FEW_FEATURES}, "learner": "ridge"},
    "genes": {"genes": {"probes": "mean"}},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    sheet = make_sheet(45)
    folder = write_cohort(tmp_path_factory.mktemp("hospital") / "study", sheet, pictures=True)
    values = np.random.default_rng(0).normal(8, 1, (3, 45))
    pd.DataFrame(values, ["A", "B", "C"], sheet["id"]).to_csv(folder / "e.csv", index_label="ID")
    cohort = {"expression": "e.csv"}
    model = signatura.run(study_of(folder, SIGNATURES, ["label"], cohort), jobs=1).model
    save_model(model, folder / "model")
    sheet.head(3).to_csv(folder / "new.csv", index=False)
    shutil.copytree(folder / "scans", folder.parent / "private")
    return folder


def test_arrays_cannot_be_shaped_to_multiply_each_other(folder, tmp_path):
    content, arrays = opened(folder, "plain")
    for key, shape in (("centres", (10**5, 1, 1)), ("coefficients", (10**5, 1, 1, 1))):
        arrays[name_of(np.ones(shape))] = np.ones(shape)
        scorer = content["outcomes"]["label"]["signatures"]["plain"]["scorer"]
        scorer[key] = {"array": name_of(np.ones(shape))}
    with pytest.raises(signatura.InputError, match="do not fit together"):
        forged(tmp_path, content, arrays)


def scorer_of_one_feature(signature, arrays):
    arrays[name_of(np.ones(1))] = np.ones(1)
    signature["scorer"] |= {k: {"array": name_of(np.ones(1))} for k in ("centres", "coefficients")}


@pytest.mark.parametrize(
    "edit",
    [
        scorer_of_one_feature,
        lambda signature, _: signature["pipeline"]["inputs"].clear(),
        lambda signature, _: signature["pipeline"]["inputs"][0]["factors"].clear(),
        lambda signature, _: signature["pipeline"]["outputs"][0]["variables"].__setitem__(
            0, "absent"
        ),
    ],
)
def test_parts_that_do_not_fit_each_other_are_refused_at_loading(folder, tmp_path, edit):
    content, arrays = opened(folder, "plain")
    edit(content["outcomes"]["label"]["signatures"]["plain"], arrays)
    with pytest.raises(signatura.InputError, match=r"damaged.*do not fit together"):
        forged(tmp_path, content, arrays)


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"format": "x"}', '{"format": 1}', "[" * 5000], ids=len
)
def test_a_file_that_holds_no_model_is_refused(folder, tmp_path, text):
    shutil.copytree(folder / "model", tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.json").write_text(text, encoding="utf-8")
    with pytest.raises(signatura.InputError, match="damaged"):
        signatura.load_model(tmp_path)


@pytest.mark.parametrize("place", ["scorers.Linear.score", "documents.name_of"])
def test_a_bug_of_ours_is_not_blamed_on_the_model(folder, monkeypatch, place):
    monkeypatch.setattr(f"signatura.model.{place}", lambda *_: int("planted"))
    with pytest.raises(ValueError, match="planted"):
        signatura.load_model(folder / "model").predict(folder / "new.csv", jobs=1)
    with pytest.raises(ValueError, match="planted"):
        signatura.validate_model(folder / "model", folder / "sheet.csv", jobs=1)


def looking_at(folder, tmp_path, pattern, **variables):
    content, arrays = opened(folder, "radiomics")
    content["cohort"]["images"]["bmode"]["image"] = pattern
    content["cohort"]["variables"] |= variables
    return forged(tmp_path, content, arrays)


@pytest.mark.parametrize(
    "pattern",
    [
        "../private/{id}.png",
        r"scans\..\..\private\{id}.png",
        "PARENT/private/{id}.png",
        "s*/../../private/{id}.png",
        "{dot}{dot}/private/{id}.png",
        "{dot}./private/{id}.png",
        "{slash}PARENT/private/{id}.png",
        "{folder}/../../private/{id}.png",
        "{planted}/{id}.png",
        "..#1",
    ],
)
def test_a_model_cannot_lead_predict_out_of_the_sheets_folder(folder, tmp_path, pattern):
    planted = {"mapped": {"from": "folder", "map": {"scans": "../private"}}}
    planted["planted"] = {"from": "mapped"}
    model = looking_at(folder, tmp_path, pattern.replace("PARENT", str(folder.parent)), **planted)
    sheet = make_sheet(45).head(2).assign(dot=".", slash="/", folder="scans")
    with pytest.raises(signatura.InputError, match=r"outside the sheet's folder.*--allow"):
        model.predict(sheet, folder=folder, jobs=1)


def test_the_user_may_allow_a_folder_or_name_any_path_in_her_own_sheet(folder, tmp_path):
    sheet = make_sheet(45).head(2)
    sheet["file"] = [
        f"../private/{sheet['id'][0]}",
        str(folder.parent / "private" / sheet["id"][1]),
    ]
    scores = [
        looking_at(folder, tmp_path, pattern).predict(sheet, folder=folder, allow=allow, jobs=1)
        for pattern, allow in (
            ("scans/{id}.png", ()),
            ("../private/{id}.png", [folder.parent / "private"]),
            ("{file}.png", ()),
        )
    ]
    assert scores[0]["score"].notna().all()
    assert len({tuple(each["score"]) for each in scores}) == 1


def test_validation_is_confined_too_but_not_the_hospitals_own_pattern(folder, tmp_path):
    looking_at(folder, tmp_path, "../private/{id}.png")
    with pytest.raises(signatura.InputError, match="--allow"):
        signatura.validate_model(tmp_path, folder / "sheet.csv", jobs=1)
    own = {"images": {"bmode": {"image": str(folder.parent / "private" / "{id}.png")}}}
    found = signatura.validate_model(tmp_path, folder / "sheet.csv", settings=own, jobs=1)
    assert len(found.predictions) == 45


@pytest.mark.parametrize(
    "expression", [{"file": "../e.csv"}, {"file": "/e.csv"}, {"file": "GSE1"}, {"cdf": "e.csv"}]
)
def test_a_model_names_no_expression_elsewhere(folder, tmp_path, expression):
    content, arrays = opened(folder, "genes")
    content["cohort"]["expression"] = expression
    with pytest.raises(signatura.InputError, match="outside the sheet's folder"):
        forged(tmp_path, content, arrays)


def test_a_few_weights_cannot_name_a_giant_network():
    pytest.importorskip("timm")
    giant = Backbone(
        architecture="vit_gigantic_patch14_224", channels=1, shape=(224, 224), weights={}
    )
    with pytest.raises(signatura.InputError, match="far too few"):
        giant.features(np.zeros((1, 224, 224), np.float16))
