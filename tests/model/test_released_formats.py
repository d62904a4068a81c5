"""What users stored with a release opens in every later one. Never edit the `format_*` folders."""

import re
from pathlib import Path

import pandas as pd

import signatura
from signatura.learn.plan import Plan
from signatura.model.kinds import KINDS
from signatura.study.file import read_study

FORMAT_1 = Path(__file__).parent / "format_1"


def test_a_model_of_format_1_gives_the_scores_that_it_gave():
    then = pd.read_csv(FORMAT_1 / "scores.csv", dtype={"model": str})
    now = signatura.predict(FORMAT_1 / "model", FORMAT_1 / "new.csv", jobs=1)
    assert then["score"].notna().all()
    kept = [name for name in then if name != "flags"]
    pd.testing.assert_frame_equal(now[kept], then[kept].astype(now[kept].dtypes), atol=1e-4)


def test_every_kind_of_part_is_in_a_kept_model():
    models = FORMAT_1.parent.glob("format_*/model/model.json")
    text = "".join(file.read_text(encoding="utf-8") for file in models)
    assert set(KINDS) <= set(re.findall(r'"kind": "(\w+)"', text))


def test_its_study_file_still_reads():
    study, _ = read_study(FORMAT_1 / "study.yaml")
    plans = [
        Plan.parse(name, each, tuple(study.outcomes)) for name, each in study.signatures.items()
    ]
    assert len(plans) == 14
