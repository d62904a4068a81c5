import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML
from typer.testing import CliRunner

from signatura import InputError
from signatura.cli.commands import app
from signatura.learn.plan import Plan
from signatura.study.study import Study
from signatura.workflow.schema import study_schema

ROOT = Path(__file__).parents[2]
STUDIES = sorted([*ROOT.glob("examples/*.yaml"), *ROOT.glob("src/signatura/study/recipes/*.yaml")])
EDITOR = Draft7Validator(study_schema())


def as_an_editor_reads(text):
    return json.loads(json.dumps(YAML(typ="safe").load(text)))


def study_with(signature="", image="mask: m", top=""):
    return as_an_editor_reads(f"""
cohort: {{sheet: a.csv, id: id, images: {{b: {{modality: pet, image: i, {image}}}}}}}
outcomes: {{y: {{label: y}}}}
signatures: {{s: {{columns: x, {signature}}}}}
{top}
""")


def product_accepts(settings):
    try:
        study = Study.parse(settings)
        Plan.parse("s", study.signatures["s"], ("y",))
        for name in study.external:
            study.externals[name].cohort(study.cohort)
    except InputError:
        return False
    return True


@pytest.mark.parametrize("file", STUDIES, ids=lambda file: file.stem)
def test_every_recipe_and_example_is_valid(file):
    EDITOR.validate(as_an_editor_reads(file.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("place", "right", "wrong"),
    [
        ("signature", "select: {correlation: 0.9}", "select: {corelation: 0.9}"),
        ("signature", "select: [{correlation: 0.9}]", "select: [{correlation: 9}]"),
        ("signature", "select: lasso", "selekt: lasso"),
        ("signature", "select: [{lasso: null}, stepwise]", "select: {lasso: null, rfe: 3}"),
        ("signature", "select: {vote: [lasso, {rfe: 3}]}", "select: {vote: [lasso, {rfee: 3}]}"),
        ("signature", "learner: {lasso: {rule: one_se}}", "learner: {lasso: {rul: one_se}}"),
        ("signature", "learner: [{mlp: [6, 4]}, lda]", "learner: [{mlp: [6, 4]}, ldaa]"),
        ("signature", "prepare: {impute: knn, combat: true}", "prepare: {impute: mode}"),
        ("signature", "radiomics: b", "radiomic: b"),
        ("signature", "radiomics: {images: b, resample: false}", "radiomics: {resample: 1}"),
        (
            "signature",
            "radiomics: {images: b, filters: [original, {log: {sigma: 2}}]}",
            "radiomics: {images: b, filters: [original, {log: {sigmas: 2}}]}",
        ),
        ("image", "mask: {file: m, threshold: 40%}", "mask: {file: m, treshold: 40%}"),
        ("image", "mask: {from: c}", "mask: {form: c}"),
        ("top", "validation: {holdout: 0.3}", "validaton: {holdout: 0.3}"),
        ("top", "external: {e: {keep: {a: 1, b: {above: 2}}}}", "external: {e: {kep: {a: 1}}}"),
        ("top", "external: {e: {images: {b: null}}}", "external: {e: {keep: {b: {over: 2}}}}"),
        ("top", "report: {regression: {select: stepwise}}", "report: {regression: {select: step}}"),
    ],
)
def test_the_schema_and_the_product_agree(place, right, wrong):
    for text, valid in ((right, True), (wrong, False)):
        settings = study_with(**{place: text})
        assert (EDITOR.is_valid(settings), product_accepts(settings)) == (valid, valid), text


def test_the_command_writes_a_schema_and_replaces_no_file(tmp_path):
    file = tmp_path / "my schema.json"
    arguments = ["schema", "--out", str(file)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    written = json.loads(file.read_text(encoding="utf-8"))
    Draft7Validator.check_schema(written)
    assert not Draft7Validator(written).is_valid({})
    assert isinstance(CliRunner().invoke(app, arguments).exception, InputError)
