"""The CPU time of the recipes with networks, with the settings that `init` writes without a GPU.

python benchmarks/overnight.py scans RECIPE --patients 4
    Takes patients with images and lesions of real sizes through all the work that a run does for
    each patient, and extrapolates to the paper's cohort. It times a few steps of each backbone,
    and counts every epoch of every training. The learners and the report are left to `demo`.

python benchmarks/overnight.py demo RECIPE [--patients N] [--epochs N]
    Runs the demo's cohort (seed 0) to the end, report included. It prints the estimate of `check`,
    the CPU time of the run, and the held-out results. A test set is small, so the locked model is
    then validated on a second cohort of the same size (seed 1).
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from overnight_cohorts import enlarge_pet, enlarge_ultrasound

import signatura
from signatura.demo import pet_habitats, ultrasound_survival
from signatura.measure.needs import Needs
from signatura.study.papers import PAPERS
from signatura.study.recipes import recipe_with
from signatura.workflow.output.patient_files import _write_cohort
from signatura.workflow.stages.fit import measure_images
from signatura.workflow.stages.prepare import prepare

# The demo, its larger scans, and the paper's numbers of patients in all and in training.
RECIPES = {
    "pet-habitats": (pet_habitats, enlarge_pet, 242, 193),
    "ultrasound-survival": (ultrasound_survival, enlarge_ultrasound, 281, 196),
}
OUTLINED_TWICE = 30


def write_cohort(recipe: str, folder: Path, seed: int, patients: int | None) -> None:
    RECIPES[recipe][0].write_cohort(folder, seed, **({"patients": patients} if patients else {}))


def write_demo(recipe: str, folder: Path, patients: int | None, epochs: int | None = None) -> Path:
    write_cohort(recipe, folder, 0, patients)
    shorter = {f"signatures.deep.network.{key}": epochs for key in ("epochs", "cycle") if epochs}
    study = folder / "study.yaml"
    study.write_text(recipe_with(recipe, {**PAPERS[recipe].overnight, **shorter}))
    return study


def demo(recipe: str, folder: Path, patients: int | None, epochs: int | None) -> None:
    study = write_demo(recipe, folder, patients, epochs)
    print(*signatura.check(study, jobs=1).advice, sep="\n", flush=True)
    os.environ["SIGNATURA_CACHE"] = str(folder / "empty cache")
    began = time.process_time()
    results = signatura.run(study, folder / "results", jobs=1)
    print(f"The run took {(time.process_time() - began) / 60:.1f} CPU minutes.")
    print(results.headlines.query("set == 'validation'").round(3).to_string(), flush=True)

    (new := folder / "new").mkdir()
    write_cohort(recipe, new, 1, patients)
    outside = signatura.validate_model(folder / "results/model", new / "clinical.csv", jobs=1)
    print(outside.headlines.round(3).to_string())


def scans(recipe: str, folder: Path, patients: int) -> None:
    _, enlarge, cohort_size, trained = RECIPES[recipe]
    study, hours = write_demo(recipe, folder, patients), {}
    for second in folder.glob("scans/*/*second*"):
        second.unlink()
    enlarge(folder, np.random.default_rng(0))
    study.write_text(re.sub(r".*(second_mask|- icc):.*\n", "", study.read_text()))

    @contextmanager
    def timed(stage: str, times: float) -> Iterator[None]:
        began = time.process_time()
        yield
        hours[stage] = (time.process_time() - began) * times / 3600
        print(f"{stage:40}{hours[stage]:6.2f} core-hours", flush=True)

    # A second outline counts as a further patient.
    scale = (cohort_size + OUTLINED_TWICE) / patients
    import timm  # noqa: F401  Libraries are loaded once, however many the patients are.

    with timed("reading", scale):
        prepared = prepare(study, 1)
    prepared.findings.errors.clear()  # So few patients could not be fitted.
    with timed("measuring", scale):
        measure_images(prepared, 1)
    needs, rows = Needs(), prepared.rows_with(next(iter(prepared.study.outcomes)), 0)
    if plan := prepared.plans.get("habitat"):
        with timed("habitats", scale):
            needs = Needs.of_all(each.input.needs for each in plan.sources[0][1].fit(rows, {}))
    with timed("overlays and maps", cohort_size / patients):
        _write_cohort(prepared, Needs.of_all([prepared.needs, needs]), folder / "patients", 1)
    network = prepared.plans["deep"].sources[0][1]
    cost = network.cost(rows[np.arange(trained) % patients], 1)
    hours["networks"] = cost.seconds / 3600
    print(cost.remarks[0], f"In all: {sum(hours.values()):.2f} core-hours.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=["scans", "demo"])
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--patients", type=int)
    parser.add_argument("--epochs", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"SIGNATURA_CACHE": f"{name}/cache", "SIGNATURA_DEVICE": "cpu"}
        if given.part == "scans":
            scans(given.recipe, Path(name), given.patients or 4)
        else:
            demo(given.recipe, Path(name), given.patients, given.epochs)
