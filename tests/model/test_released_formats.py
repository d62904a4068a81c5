"""What users stored with a release opens in every later one. Never edit the `format_*` folders."""

import re
from pathlib import Path

import pandas as pd
import pytest

import signatura
from signatura.learn.plan import Plan
from signatura.model.kinds import KINDS
from signatura.study.file import read_study

KEPT = sorted(Path(__file__).parent.glob("format_*"))


@pytest.mark.parametrize("folder", KEPT, ids=lambda folder: folder.name)
def test_a_kept_model_gives_the_scores_that_it_gave(folder):
    if '"kind": "network"' in (folder / "model" / "model.json").read_text(encoding="utf-8"):
        pytest.importorskip("timm")
    then = pd.read_csv(folder / "scores.csv", dtype={"model": str})
    now = signatura.predict(folder / "model", folder / "new.csv", jobs=1)
    assert then["score"].notna().all()
    kept = [name for name in then if name != "flags"]
    pd.testing.assert_frame_equal(now[kept], then[kept].astype(now[kept].dtypes), atol=1e-4)


def test_every_kind_of_part_is_in_a_kept_model():
    text = "".join((each / "model" / "model.json").read_text(encoding="utf-8") for each in KEPT)
    unreleased = {"scorer_per_column"}  # No outcome type of a release has several columns.
    assert set(KINDS) - unreleased <= set(re.findall(r'"kind": "(\w+)"', text))


@pytest.mark.parametrize("folder", KEPT, ids=lambda folder: folder.name)
def test_its_study_file_still_reads(folder):
    study, _ = read_study(folder / "study.yaml")
    plans = [Plan.parse(*each, tuple(study.outcomes)) for each in study.signatures.items()]
    assert {plan.name for plan in plans} == set(pd.read_csv(folder / "scores.csv")["signature"])
