"""A model that anyone may have edited, with its fingerprint made to match.

SIGNATURA_MUTATIONS sets how many mutations of each signature are tried.
"""

import copy
import json
import os
import shutil
import tracemalloc
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file
from small_cohort import FEW_FEATURES, make_sheet, study_of, write_cohort

import signatura
from signatura.measure.backbones import Backbone
from signatura.model.model import fingerprint_of
from signatura.model.storage import save_model
from signatura.parts import name_of

MUTATIONS = int(os.environ.get("SIGNATURA_MUTATIONS", 25))
FEW = {"columns": ["x0", "x2", "kind"]}
SIGNATURES = {
    "plain": FEW | {"prepare": {"combat": {}}},
    "radiomics": {"radiomics": {"images": "bmode", **FEW_FEATURES}, "learner": "ridge"},
    "genes": {"genes": {"probes": "mean"}},
    "stacked": {"scores": "plain", "selected": "genes"},
    **{
        name: FEW | {"learner": {name: {"search": 0}}}
        for name in ("decision_tree", "svm", "knn", "naive_bayes", "mlp")
    },
}
ODD = [None, True, -1, 0, 3, 10**9, 10**30, 1e-9, 1e300, "NaN", "", "x0", "../x", "{id}", [], {}]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    sheet = make_sheet(45)
    folder = write_cohort(tmp_path_factory.mktemp("hospital") / "study", sheet, pictures=True)
    values = np.random.default_rng(0).normal(8, 1, (3, 45))
    pd.DataFrame(values, ["A", "B", "C"], sheet["id"]).to_csv(folder / "e.csv", index_label="ID")
    cohort = {"expression": "e.csv", "centre": "centre"}
    model = signatura.run(study_of(folder, SIGNATURES, ["label"], cohort), jobs=1).model
    save_model(model, folder / "model")
    sheet.head(3).to_csv(folder / "new.csv", index=False)
    shutil.copytree(folder / "scans", folder.parent / "private")
    return folder


def opened(folder, signature):
    content = json.loads((folder / "model" / "model.json").read_bytes())["model"]
    outcome = content["outcomes"]["label"]
    for key in ("signatures", "inputs"):
        outcome[key] = {signature: outcome[key][signature]}
    return content, load_file(folder / "model" / "arrays.safetensors")


def forged(folder, content, arrays):
    document = {"format": 1, "model": content, "fingerprint": fingerprint_of(content)}
    (folder / "model.json").write_text(json.dumps(document))
    save_file(arrays, folder / "arrays.safetensors")
    return signatura.load_model(folder)


def places(node):
    """Each container with each of its keys. Of a long list, only the first few."""
    keys = node if isinstance(node, dict) else range(len(node))[:3]
    for key in list(keys):
        yield node, key
        if isinstance(node[key], dict | list) and "array" not in (node[key] or ()):
            yield from places(node[key])


def odd_array(array, rng):
    flat = array.ravel()
    choices = [
        *(flat[:-1], flat[:0], np.tile(flat, 2), flat[:, None], flat[::-1], -1 - flat * 1.0),
        *(flat * np.nan, flat + np.inf, flat * 0, flat > 0, np.array(1.0)),
        np.full(array.shape, 2**40),
        np.ones((30_000, *[1] * rng.integers(4)), dtype=np.int8),
    ]
    return np.array(choices[rng.integers(len(choices))], order="C")


def mutate(content, arrays, rng):
    everywhere = list(places(content))
    (node, key), (other, its_key) = (everywhere[i] for i in rng.integers(len(everywhere), size=2))
    old, way = node[key], rng.random()
    if isinstance(old, dict) and old.get("array") in list(arrays) and way < 0.8:
        array = odd_array(arrays[old["array"]], rng)
        arrays[name_of(array)] = array
        node[key] = {"array": name_of(array)}
    elif type(old) in (int, float) and way < 0.6:
        node[key] = type(old)([0, -1, 1e-4, 1e3, 1e6][rng.integers(5)] * (old or 1))
    elif way < 0.6:
        node[key] = copy.deepcopy(ODD[rng.integers(len(ODD))])
    elif way < 0.75:
        node[key] = copy.deepcopy(old * 2 if isinstance(old, list) else other[its_key])
    else:
        del node[key]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("signature", SIGNATURES)
def test_any_edit_gives_scores_or_a_message_in_little_memory(folder, tmp_path, signature):
    forged(tmp_path, *opened(folder, signature)).predict(folder / "new.csv", jobs=1)
    scored = 0
    tracemalloc.start()
    try:
        for seed in range(MUTATIONS):
            rng, edited = (
                np.random.default_rng([seed, *signature.encode()]),
                opened(folder, signature),
            )
            for _ in range(1 + seed % 2):
                mutate(*edited, rng)
            with suppress(signatura.InputError):
                scored += len(forged(tmp_path, *edited).predict(folder / "new.csv", jobs=1)) > 0
            assert tracemalloc.get_traced_memory()[1] < 500e6, seed
    finally:
        tracemalloc.stop()
    assert 0 < scored < MUTATIONS


def test_arrays_cannot_be_shaped_to_multiply_each_other(folder, tmp_path):
    content, arrays = opened(folder, "plain")
    for key, shape in (("centres", (10**5, 1, 1)), ("coefficients", (10**5, 1, 1, 1))):
        arrays[name_of(np.ones(shape))] = np.ones(shape)
        scorer = content["outcomes"]["label"]["signatures"]["plain"]["scorer"]
        scorer[key] = {"array": name_of(np.ones(shape))}
    with pytest.raises(signatura.InputError, match="do not fit together"):
        forged(tmp_path, content, arrays)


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
