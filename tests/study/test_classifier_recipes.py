"""The diagnosis and small-cohort recipes, and their examples, are valid for their cohorts."""

from pathlib import Path

import pytest

import signatura
from signatura.demo import small_cohort, ultrasound_diagnosis
from signatura.study.file import read_yaml
from signatura.study.recipes import RECIPES


@pytest.mark.parametrize(
    ("recipe", "demo", "patients"),
    [("ultrasound-diagnosis", ultrasound_diagnosis, 24), ("small-cohort", small_cohort, 122)],
)
def test_the_recipe_as_it_stands_suits_its_demos_cohort(tmp_path, recipe, demo, patients):
    assert "synthetic" in demo.write_cohort(tmp_path, seed=0, patients=patients)
    (tmp_path / "recipe.yaml").write_bytes(RECIPES[recipe].read_bytes())
    checked = signatura.check(tmp_path / "recipe.yaml", jobs=1)
    assert checked.errors == []
    assert set(checked.outcomes["patients"]) == {patients}


def test_the_lymphoma_example_keeps_the_patients_censored_early(data):
    study = read_yaml(Path(__file__).parents[2] / "examples" / "lymphoma-small-cohort.yaml")
    study["cohort"]["sheet"] = str(data / study["cohort"]["sheet"].removeprefix("data/"))
    checked = signatura.check(study, jobs=1)
    assert checked.errors == []
    patients = checked.outcomes.set_index("outcome")["patients"]
    assert (patients["os_3y"], patients["pfs_3y"]) == (233, 220)  # as the data's source has them
