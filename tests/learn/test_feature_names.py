"""Two features of one signature never pass for one."""

import numpy as np
import pytest
from saved import saved_subject
from small_cohort import FEW_FEATURES, make_sheet, study_of, write_cohort

import signatura
from signatura.problems import InputError
from signatura.validate.explain.terms import linear_form

CLINICAL = {"clinical": {"columns": ["x0", "x1"]}}
MEAN = "bmode_original_firstorder_Mean"


def study(folder, signatures, extra, pictures=False, **keys):
    sheet = make_sheet(60).assign(**extra)
    return study_of(write_cohort(folder, sheet, pictures), signatures, ["label"], **keys)


def noise(sheet):
    return np.random.default_rng(5).standard_normal(len(sheet))


@pytest.mark.parametrize("values", [noise, lambda sheet: sheet["centre"]])
@pytest.mark.parametrize(
    ("name", "signature", "other"),
    [
        ("clinical score", {"scores": "clinical"}, "the score of 'clinical'"),
        ("clinical score", {"selected": "stack"}, "the score of 'clinical'"),
        ("kind=oval", {"columns": ["kind"]}, "the value 'oval' of 'kind'"),
        (
            "x2 missing",
            {"columns": ["x2"], "prepare": {"missing_indicators": 0.01}},
            "the indicator that 'x2' is missing",
        ),
    ],
)
def test_check_names_both_features(tmp_path, name, signature, other, values):
    signature = signature | {"columns": [*signature.get("columns", []), name]}
    signatures = CLINICAL | {"stack": {"scores": "clinical"}, "s": signature}
    [error] = signatura.check(study(tmp_path, signatures, {name: values}), jobs=1).errors
    assert f"the column '{name}'" in error
    assert other in error


def test_the_advice_to_rename_gives_both_features(tmp_path):
    signatures = CLINICAL | {"s": {"scores": "clinical", "columns": "theirs"}}
    renamed = {"rename": {"clinical score": "theirs"}}
    given = study(tmp_path, signatures, {"clinical score": noise}, cohort=renamed)
    pipeline = signatura.run(given, jobs=1).outcomes["label"].fits["s"].signature.pipeline
    assert set(pipeline.names) == {"clinical score", "theirs"}


def test_a_column_with_the_name_of_an_image_feature_is_refused(tmp_path):
    signatures = {"s": {"columns": MEAN, "radiomics": {"images": "bmode", **FEW_FEATURES}}}
    with pytest.raises(InputError, match=f"the column '{MEAN}' has the name of another"):
        signatura.run(study(tmp_path, signatures, {MEAN: noise}, pictures=True), jobs=1)


def test_one_image_measured_in_two_ways_is_refused(tmp_path):
    own, other = ({"images": "bmode", "bin_count": bins, **FEW_FEATURES} for bins in (8, 32))
    signatures = {
        "a": {"radiomics": other, "learner": {"ridge": {"penalty": 1}}},
        "s": {"radiomics": own, "selected": "a"},
    }
    with pytest.raises(InputError, match="each have their own 'bmode_original"):
        signatura.run(study(tmp_path, signatures, {}, pictures=True), jobs=1)


def test_features_that_would_print_alike_keep_their_names(tmp_path):
    labels = {"x0": "Size", "x1": "Size", "x3": "Age", "clinical score": "Not this"}
    signatures = CLINICAL | {
        "s": {"scores": "clinical", "columns": ["x0", "x1", "x3", "kind", "kind: oval"]}
    }
    variables = {name: {"label": label} for name, label in labels.items()}
    variables["kind"] = {"reference": "round"}
    extra = {"kind: oval": noise, "clinical score": noise}
    results = signatura.run(
        study(tmp_path, signatures, extra, cohort={"variables": variables}), jobs=1
    )
    names = ["x0", "x1", "x3", "kind=oval", "kind: oval", "kind=irregular", "clinical score"]
    assert list(map(saved_subject(results, "label").feature_label, names)) == [
        *("x0", "x1", "Age", "kind=oval", "kind: oval", "kind: irregular", "clinical score")
    ]


def test_a_column_that_no_signature_takes_changes_no_formula(tmp_path):
    measured = {"images": "bmode", "filters": ["original"], "features": ["firstorder_Mean"]}
    extra = {MEAN: ["yes", "no"] * 30}
    results = signatura.run(study(tmp_path, {"s": {"radiomics": measured}}, extra, True), jobs=1)
    signature = results.outcomes["label"].fits["s"].signature
    [term] = linear_form(signature, results.cohort).terms
    assert (term.name, term.slope, term.levels) == (MEAN, signature.scorer.coefficients[0], {})
