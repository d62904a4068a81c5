"""The settings for a computer with no GPU, and what the Methods say of them."""

from itertools import count

import pytest
import yaml

import signatura
from signatura.demo.pet_habitats import OUTLINED_TWICE, write_cohort
from signatura.problems import InputError
from signatura.study.papers import PAPERS
from signatura.study.recipes import recipe_text, recipe_with
from signatura.study.revision import value_at
from signatura.study.study import Study
from signatura.validate.collect.departures import departures
from signatura.workflow.checks import duration
from signatura.workflow.init import overnight

NETWORK = "signatures.deep.network"


def drafted(folder, recipe, **options):
    rows = "".join(f"P{n},{40 + n},{n % 2},{n + 1}\n" for n in range(12))
    (folder / "sheet.csv").write_text(f"Case,Age,Status,Months\n{rows}")
    signatura.init(folder / "sheet.csv", folder / "study.yaml", recipe=recipe, **options)
    return (folder / "study.yaml").read_text(encoding="utf-8")


def assert_has_settings(text, recipe, of_the_paper):
    written, papers = yaml.safe_load(text), yaml.safe_load(recipe_text(recipe))
    for path, smaller in PAPERS[recipe].overnight.items():
        theirs = value_at(papers, path.split("."))
        assert theirs not in (None, smaller)
        assert value_at(written, path.split(".")) == (theirs if of_the_paper else smaller)
    assert ("to finish overnight" in text) != of_the_paper


@pytest.mark.parametrize("recipe", PAPERS)
@pytest.mark.parametrize("settings", [None, "paper"])
def test_init_needs_no_torch_and_the_paper_is_one_option_away(
    recipe, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(overnight, "find_spec", lambda _: None)
    text = drafted(tmp_path, recipe, settings=settings)
    assert_has_settings(text, recipe, of_the_paper=settings == "paper")
    if not settings:
        epochs = yaml.safe_load(recipe_text(recipe))["signatures"]["deep"]["network"]["epochs"]
        assert f"#   deep.network.epochs: {epochs}\n" in text


@pytest.mark.parametrize(
    ("recipe", "gpu", "settings", "of_the_paper"),
    [
        ("pet-habitats", "cuda", None, True),
        ("pet-habitats", "cuda", "overnight", False),
        ("pet-habitats", "mps", None, False),
        ("ultrasound-survival", "mps", None, True),
        ("ultrasound-survival", None, None, False),
    ],
)
def test_a_gpu_counts_if_it_can_train_the_network(
    recipe, gpu, settings, of_the_paper, tmp_path, monkeypatch
):
    torch = pytest.importorskip("torch")
    monkeypatch.delenv("SIGNATURA_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu == "cuda")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: gpu == "mps")
    assert_has_settings(drafted(tmp_path, recipe, settings=settings), recipe, of_the_paper)


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [("pet-habitats", "papers", "paper"), ("basic", "overnight", "one set of settings")],
)
def test_settings_that_do_not_exist_are_refused(recipe, settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        drafted(tmp_path, recipe, settings=settings)


def said(recipe, changes):
    return departures(Study.model_validate(yaml.safe_load(recipe_with(recipe, changes))))[1:]


@pytest.mark.parametrize("recipe", PAPERS)
def test_own_data_and_a_default_that_is_written_out_are_no_departure(recipe):
    theirs = value_at(yaml.safe_load(recipe_text(recipe)), f"{NETWORK}.images".split("."))
    changes = {
        f"{NETWORK}.momentum": 0.9,
        f"{NETWORK}.images": [name.upper() for name in theirs],
        "signatures.clinical.label": "mine",
    }
    assert said(recipe, changes) == (
        "This study kept the recipe's settings for the models and the validation.",
    )


def test_the_methods_give_the_reason_for_the_overnight_settings():
    assert said("ultrasound-survival", PAPERS["ultrasound-survival"].overnight) == (
        "This study started from the smaller settings for a computer with no GPU.",
        "For “deep”, the network's input size was 128 × 128 instead of 224 × 224; the largest "
        "number of epochs was 32 instead of 96.",
    )
    overnight = said("pet-habitats", PAPERS["pet-habitats"].overnight)
    assert "the number of backbones was 2 instead of 7" in overnight[-1]


def test_the_order_of_channels_counts_and_that_of_combined_models_does_not():
    changes = {
        f"{NETWORK}.images": ["bmode", "doppler", "elastography", "microvascular"],
        "signatures.combined.scores": ["deep", "clinical", "radiomics"],
    }
    assert said("ultrasound-survival", changes)[-1] == (
        "For “deep”, the input was bmode, doppler, elastography and microvascular instead of "
        "bmode, doppler, microvascular and elastography."
    )


def test_the_methods_give_the_cycle_that_the_training_had():
    assert said("ultrasound-survival", {f"{NETWORK}.epochs": 2})[-1] == (
        "For “deep”, the largest number of epochs was 2 instead of 96; the number of epochs in a "
        "cycle of the learning rate was 2 instead of 32."
    )


def test_the_methods_name_what_was_turned_off_or_left_out():
    recipe = yaml.safe_load(recipe_text("ultrasound-survival"))
    changes = {
        "signatures.radiomics.select": recipe["signatures"]["radiomics"]["select"][1:],
        "signatures.radiomics.radiomics.resample": 0.2,
        f"{NETWORK}.gradient_limit": None,
    }
    assert said("ultrasound-survival", changes)[1:] == (
        "For “radiomics”, the selection of features differed, and left out the step “agreement "
        "between two outlines (ICC)”; the resampling was 0.2 instead of off.",
        "For “deep”, the limit on the norm of gradients was off instead of 5.",
    )


def test_the_order_of_pet_measures_is_no_departure():
    path = "signatures.screened.pet.measures"
    theirs = value_at(yaml.safe_load(recipe_text("pet-habitats")), path.split("."))
    assert said("pet-habitats", {path: theirs[::-1]}) == said("pet-habitats", {})


def test_fewer_images_and_another_threshold_for_lesions_are_departures():
    changes = {
        f"{NETWORK}.images": ["pet"],
        "signatures.habitat.habitats.k": [2, 5],
        "cohort.images.pet.mask.threshold": "benchmark",
    }
    assert said("pet-habitats", changes)[1:] == (
        "For “habitat”, the number of clusters to try was 2 to 5 instead of 3 to 10.",
        "For “deep”, the input was pet instead of pet and ct.",
        "The threshold for lesions on PET differed.",
    )


def test_the_methods_follow_the_users_edits_and_name_no_folder():
    changes = {
        f"{NETWORK}.backbone": "C:/Users/me/weights",
        f"{NETWORK}.size": [128, 96],
        f"{NETWORK}.dropout": 0.5,
        f"{NETWORK}.augment": False,
        "signatures.radiomics.select.1": {"correlation": 0.8},
        "signatures.mine": {"columns": ["Age"]},
        "validation": {"folds": 5},
    }
    assert said("ultrasound-survival", changes) == (
        "This study differed from the recipe.",
        "For “radiomics”, the selection of features differed.",
        "For “deep”, the choice of backbone differed; the network's input size was 128 × 96 "
        "instead of 224 × 224; the dropout rate was 0.5 instead of 0.2; the "
        "use of random flips and crops was off instead of on.",
        "We added “mine”.",
        "The design of the validation differed.",
    )


@pytest.mark.slow
def test_the_estimate_counts_each_row_once_for_each_reading_and_measurement(tmp_path, monkeypatch):
    write_cohort(tmp_path, 0, patients=OUTLINED_TWICE)
    (tmp_path / "b").mkdir()
    write_cohort(tmp_path / "b", 1, patients=12)
    study = yaml.safe_load((tmp_path / "study.yaml").read_text(encoding="utf-8"))
    study["external"] = {"b": {"sheet": "b/clinical.csv", "independent": True}}
    habitats = {"images": "pet", "k": 2, "window": 3, "radiomics": {"filters": ["original"]}}
    study |= {"signatures": {"habitat": {"habitats": habitats}}, "report": {}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    # Whatever is timed takes one minute by this clock.
    monkeypatch.setattr(duration, "process_time", count(step=60).__next__)
    *_, whole = signatura.check(tmp_path / "study.yaml", jobs=1).advice
    # Voxels, tumour and habitats are read and measured in two outlines; two readings are besides.
    minutes = OUTLINED_TWICE * (3 * 2 * 2 + 2)
    minutes += 12 * (3 * 2 + 2)  # An external cohort's second outlines are not read.
    assert f"the work on images takes about {minutes / 60:.1f} hours" in whole
