"""`init` on class folders of synthetic pictures, in the layouts of public and hospital sets."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import signatura
from signatura.cli.commands import app
from signatura.cohort.images import locate
from signatura.study.file import read_study, read_yaml
from signatura.study.revision import Revision
from signatura.study.undecided import is_undecided

CLASSES = ("benign", "malignant")


def draw(path, mask=False, blank=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        shape = {"label": "lesion", "points": [[6, 6], [18, 18]], "shape_type": "rectangle"}
        path.write_text(json.dumps({"version": "5.4.1", "flags": {}, "shapes": [shape]}))
        return
    pixels = np.random.default_rng(list(path.as_posix().encode())).integers(0, 255, (32, 32))
    if mask:
        pixels[:] = 0
        pixels[6:20, 8:24] = 0 if blank else 255
    Image.fromarray(pixels.astype("u1")).save(path)


def lay_out(folder, image, *masks, each=8, restart=False):
    """Returns each picture's class and masks. `{n}` counts on through the classes, or restarts."""
    truth = {}
    for index in range(2 * each):
        name = CLASSES[index // each]
        n = (index % each if restart else index) + 1
        keys = {"c": name, "n": n, "s": "test" if n % 4 == 0 else "train"}
        path, *outlines = (folder / text.format(**keys) for text in (image, *masks))
        draw(path)
        for outline in outlines:
            draw(outline, mask=True)
        truth[path] = (name, set(outlines))
    return truth


def answered(file):
    study = Revision(file.read_text(encoding="utf-8"))
    study.set(["outcomes", "class", "positive"], "malignant")
    file.write_text(study.text(), encoding="utf-8")
    return read_study(file)[0]


def found_by(file):
    """Each picture's class and masks, as a run would find them."""
    cohort = answered(file).cohort
    sheet = pd.read_csv(file.parent / cohort.sheet[0], dtype=str, keep_default_na=False)
    assert sheet[cohort.id].is_unique
    cases = [
        (locate(image, row, file.parent), row["Class"])
        for row in sheet.to_dict("records")
        for image in cohort.images.values()
    ]
    return {case.image.resolve(): (c, {m.resolve() for m in case.masks}) for case, c in cases}


@pytest.mark.parametrize(
    ("image", "mask", "restart", "pattern"),
    [
        ("{c}/images/P{n:02}.png", "{c}/mask/P{n:02}_mask.png", False, "*/images/{Case}.png"),
        ("{c}/{c} ({n}).png", "{c}/{c} ({n})_mask.png", True, "*/{Case}.png"),
        ("images/{c}/{n}.jpg", "masks/{c}/{n}.png", False, "images/*/{Case}.jpg"),
        ("{c}/bus_{n:04}-l.png", "Masks/mask_{n:04}-l.png", False, "*/{Case}.png"),
        ("{c}/case{n}.png", "{c}_masks/case{n}_tumor.png", False, "*/{Case}.png"),
        ("{c}/P{n}/image.png", "{c}/P{n}/mask.png", False, "*/{Case}/image.png"),
        ("{c}/原图/{n}.png", "{c}/掩膜/{n}.png", False, "*/原图/{Case}.png"),
        ("{c}/P{n}.png", "{c}/P{n}.json", False, "*/{Case}.png"),
        ("data/{s}/{c}/{n}.png", "data/{s}/{c}/{n}_seg.png", False, "data/*/*/{Case}.png"),
        ("{c}/images/{n}.png", "{c}/masks/{n}.png", True, "{Image}"),
        ("{c}/{n}/us.png", "{c}/{n}/us_roi.png", True, "{Image}"),
        ("{c}/=病例[{n}].PNG", "{c}/=病例[{n}]_mask.PNG", False, "{Image}"),
    ],
)
def test_each_picture_gets_its_class_and_its_mask(tmp_path, image, mask, restart, pattern):
    truth = lay_out(tmp_path, image, mask, restart=restart)
    [question] = signatura.init(tmp_path, tmp_path / "study.yaml")
    assert "'Class' holds benign, malignant" in question
    assert found_by(tmp_path / "study.yaml") == truth
    study = answered(tmp_path / "study.yaml")
    assert [each.image for each in study.cohort.images.values()] == [pattern]
    assert (list(study.signatures), study.cohort.patient) == (["radiomics"], None)
    assert study.validation.test == (("test",) if "{s}" in image else ())


@pytest.mark.parametrize("recipe", ["basic", "ultrasound-diagnosis"])
def test_busi_passes_the_check_with_its_second_lesions_and_without_its_normals(tmp_path, recipe):
    folder, file = tmp_path / "BUSI", tmp_path / "work" / "study.yaml"
    truth = lay_out(folder, "{c}/{c} ({n}).png", "{c}/{c} ({n})_mask.png", each=20, restart=True)
    draw(second := folder / "benign/benign (1)_mask_1.png", mask=True)
    truth[folder / "benign/benign (1).png"][1].add(second)
    for n in (1, 2, 3):
        draw(folder / f"normal/normal ({n}).png")
        draw(folder / f"normal/normal ({n})_mask.png", mask=True, blank=True)
    signatura.init(folder, file, recipe=recipe)
    assert {path: each for path, each in found_by(file).items() if each[0] != "normal"} == truth
    assert read_yaml(file)["cohort"]["keep"] == {"Class": {"except": ["normal"]}}
    assert signatura.check(file, jobs=1).errors == []


@pytest.mark.parametrize("name", ["P{n}_K", "P{n}/K", "P{n} (K)", "P{n}/IMG_{n}0K"])
def test_pictures_of_one_patient_stay_together(tmp_path, name):
    truth = {}
    for frame in "12":
        stem = "{c}/" + name.replace("K", frame)
        truth |= lay_out(tmp_path, f"{stem}.png", f"{stem}_mask.png")
    signatura.init(tmp_path, tmp_path / "study.yaml")
    assert found_by(tmp_path / "study.yaml") == truth
    patient = read_yaml(tmp_path / "study.yaml")["cohort"]["patient"]
    patients = pd.read_csv(tmp_path / "cases.csv")[patient].value_counts().to_dict()
    assert patients == {f"P{n}": 2 for n in range(1, 17)}


@pytest.mark.parametrize("name", ["P{n}_K", "P{n}/K", "K/P{n}", "K/{n}"])
def test_the_same_views_of_everyone_are_images_of_one_row(tmp_path, name):
    truth = {}
    for view in ("long", "trans"):
        stem = "{c}/" + name.replace("K", view)
        truth |= lay_out(tmp_path, f"{stem}.png", f"{stem}_mask.png")
    signatura.init(tmp_path, tmp_path / "study.yaml")
    assert found_by(tmp_path / "study.yaml") == truth
    assert list(read_yaml(tmp_path / "study.yaml")["cohort"]["images"]) == ["long", "trans"]


def test_a_name_in_two_classes_is_asked_about(tmp_path):
    lay_out(tmp_path, "{c}/P{n}.png", "{c}/P{n}_mask.png")
    draw(tmp_path / "malignant/P1.png")
    signatura.init(tmp_path, tmp_path / "study.yaml")
    assert is_undecided(read_yaml(tmp_path / "study.yaml")["cohort"]["patient"])


def test_hospitals_are_not_classes(tmp_path):
    for site in "AB":
        lay_out(tmp_path, f"Hospital {site}/{{c}}/{site}{{n}}.png")
    signatura.init(tmp_path, tmp_path / "study.yaml")
    cohort, sheet = (
        read_yaml(tmp_path / "study.yaml")["cohort"],
        pd.read_csv(tmp_path / "cases.csv"),
    )
    assert set(sheet["Class"]) == set(CLASSES)
    assert set(sheet[cohort["centre"]]) == {"Hospital A", "Hospital B"}
    assert is_undecided(cohort["images"]["ultrasound"]["mask"])


def test_a_view_that_some_lack_keeps_a_patient_together(tmp_path):
    lay_out(tmp_path, "bmode/{c}/{n}.png")
    for name, n in (("benign", 1), ("benign", 2), ("malignant", 9)):
        draw(tmp_path / f"doppler/{name}/{n}.png")
    signatura.init(tmp_path, tmp_path / "study.yaml")
    patient = read_yaml(tmp_path / "study.yaml")["cohort"]["patient"]
    counts = pd.read_csv(tmp_path / "cases.csv")[patient].value_counts()
    assert set(counts.index[counts == 2]) == {1, 2, 9}


def test_of_two_unknown_levels_the_inner_is_the_class_and_the_other_a_column(tmp_path):
    for n in range(24):
        draw(tmp_path / ["North", "South"][n % 2] / ["LNM", "none"][n // 12] / f"{n}.png")
    signatura.init(tmp_path, tmp_path / "study.yaml")
    sheet = pd.read_csv(tmp_path / "cases.csv")
    assert (set(sheet["Class"]), set(sheet["Folder 1"])) == ({"LNM", "none"}, {"North", "South"})


def test_a_new_picture_is_scored_from_a_folder_of_no_class(tmp_path):
    lay_out(tmp_path, "{c}/P{n}.png", "{c}/P{n}_mask.png", each=20)
    signatura.init(tmp_path, file := tmp_path / "study.yaml")
    answered(file)
    study = Revision(file.read_text(encoding="utf-8"))
    study.set(["validation"], {"holdout": 0.25})
    radiomics = {"images": "ultrasound", "filters": "original", "features": "firstorder_Mean"}
    study.set(["signatures", "radiomics"], {"radiomics": radiomics, "learner": "ridge"})
    file.write_text(study.text(), encoding="utf-8")
    model, new = signatura.run(file, jobs=1).model, pd.DataFrame({"Case": ["P1"]})
    expected = model.predict(new, folder=tmp_path, jobs=1)["score"].tolist()
    (tmp_path / "benign").rename(tmp_path / "new")
    assert model.predict(new, folder=tmp_path, jobs=1)["score"].tolist() == expected


def test_the_command_keeps_the_users_files_and_names_what_it_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = lay_out(tmp_path, "{c}/P{n}.png", "{c}/P{n}_mask.png")
    draw(tmp_path / "figure.png")
    draw(tmp_path / "benign/P1_7_mask.png", mask=True)
    (tmp_path / "cases.csv").write_text("mine")
    said = " ".join(CliRunner().invoke(app, ["init", "."]).output.split())
    assert "benign/P1_7_mask.png, figure.png" in said
    assert "Wrote cases-2.csv" in said
    assert (tmp_path / "cases.csv").read_text() == "mine"
    assert found_by(tmp_path / "study.yaml") == truth


@pytest.mark.parametrize("image", ["P{n}.png", "images/P{n}.png", "P{n}/us.png"])
def test_a_folder_with_no_classes_is_refused_and_left_as_it_was(tmp_path, image):
    lay_out(tmp_path, image, each=4)
    before = set(tmp_path.rglob("*"))
    with pytest.raises(signatura.InputError, match="no folders of pictures that could be classes"):
        signatura.init(tmp_path, tmp_path / "study.yaml")
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("image", "mask", "pattern"),
    [
        ("{c}/images/P{n}.png", "{c}/mask/P{n}_mask.png", "*/images/{Case}.png"),
        ("{s}/{c}/P{n}.png", "{s}/{c}/P{n}_mask.png", "*/*/{Case}.png"),
        ("{c}/{c}_P{n}.png", "{c}/{c}_P{n}_mask.png", "*/*_{Case}.png"),
        ("us/P{n}_{c}.png", "masks/P{n}.png", "us/{Case}_*.png"),
        ("{c}/P{n}.png", "{c}/P{n}.json", "*/{Case}.png"),
    ],
)
def test_with_a_sheet_the_classes_are_one_image_and_not_two_views(tmp_path, image, mask, pattern):
    truth = lay_out(tmp_path, image, mask)
    if "_mask" in mask:
        outlines = next(iter(truth.values()))[1]
        draw(second := min(outlines).with_stem(f"{min(outlines).stem}_1"), mask=True)
        outlines.add(second)
    sheet = {"Case": [f"P{n}" for n in range(1, 17)], "Class": np.repeat(CLASSES, 8)}
    pd.DataFrame(sheet).to_csv(tmp_path / "sheet.csv", index=False)
    signatura.init(tmp_path / "sheet.csv", tmp_path / "study.yaml")
    assert found_by(tmp_path / "study.yaml") == truth
    [found] = read_yaml(tmp_path / "study.yaml")["cohort"]["images"].values()
    assert found["image"] == pattern


def test_the_drafted_sheet_finds_the_same_files_again(tmp_path):
    truth = lay_out(tmp_path, "{c}/{c} ({n}).png", "{c}/{c} ({n})_mask.png", restart=True)
    signatura.init(tmp_path, tmp_path / "first.yaml")
    signatura.init(tmp_path / "cases.csv", tmp_path / "second.yaml")
    assert found_by(tmp_path / "second.yaml") == truth
