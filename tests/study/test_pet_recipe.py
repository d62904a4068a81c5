from pathlib import Path

import pandas as pd
import pytest

import signatura
from signatura.demo import pet_habitats
from signatura.learn.plan import Plan
from signatura.measure.blocks import ImageBlock
from signatura.study.file import read_study
from signatura.study.recipes import RECIPES, recipe_with

pytestmark = pytest.mark.slow


def test_the_recipe_suits_its_demos_cohort(tmp_path):
    """Timing the seven networks would take minutes."""
    pytest.importorskip("torch"), pytest.importorskip("lightgbm")
    assert "synthetic" in pet_habitats.write_cohort(tmp_path, seed=0, patients=30)
    changes = {k: v for k, v in pet_habitats.SCALED_DOWN.items() if "habitats" not in k}
    (tmp_path / "recipe.yaml").write_text(recipe_with("pet-habitats", changes), encoding="utf-8")
    checked = signatura.check(tmp_path / "recipe.yaml", jobs=1)
    assert checked.errors == []
    assert set(checked.outcomes["patients"]) == {len(pd.read_csv(tmp_path / "clinical.csv"))}


def test_the_recipe_and_the_example_are_valid_as_they_stand():
    for file in (RECIPES["pet-habitats"], Path(__file__).parents[2] / "examples/sarcoma-pet.yaml"):
        study, _ = read_study(file)
        plans = [Plan.parse(k, each, tuple(study.outcomes)) for k, each in study.signatures.items()]
        assert {image for plan in plans for image in plan.needs[ImageBlock]} == {"pet", "ct"}
