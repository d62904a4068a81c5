"""Synthetic cohorts with a known truth."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from signatura.demo import (
    basic,
    gene_survival,
    pet_habitats,
    small_cohort,
    ultrasound_diagnosis,
    ultrasound_survival,
)
from signatura.problems import InputError, did_you_mean
from signatura.validate.runs import Run
from signatura.workflow.output.folder import writing_to
from signatura.workflow.run import run

# Each writes a cohort and its `study.yaml` into a folder, from a seed, and says what it planted.
DEMOS: dict[str, Callable[[Path, int], str]] = {
    "basic": basic.write_cohort,
    "gene-survival": gene_survival.write_cohort,
    "ultrasound-survival": ultrasound_survival.write_cohort,
    "ultrasound-diagnosis": ultrasound_diagnosis.write_cohort,
    "pet-habitats": pet_habitats.write_cohort,
    "small-cohort": small_cohort.write_cohort,
}


@dataclass(frozen=True)
class Demo:
    study: Path
    note: str
    results: Run


def run_demo(
    recipe: str = "basic",
    out: str | Path = "signatura-demo",
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> Demo:
    """Makes a synthetic cohort with a known truth, and runs its study.

    Args:
        recipe: `basic`, or the name of a recipe.
        out: The folder that gets the cohort under `cohort` and the results under `results`.
        seed: Each seed gives its own cohort.
        jobs: How many processes to use, by default one for each core. No result depends on it.

    Returns:
        The path of the `study`, a `note` on what was planted, and the `results` of `run`.

    Example:
        >>> import signatura
        >>> demo = signatura.run_demo("basic", "demo")
        >>> demo.study.as_posix()
        'demo/cohort/study.yaml'
    """
    if recipe not in DEMOS:
        raise InputError(f"There is no demo '{recipe}'. {did_you_mean(recipe, DEMOS)}")
    study = Path(out, "cohort", "study.yaml")
    with writing_to(study.parent, [study.name]) as folder:
        note = DEMOS[recipe](folder, seed)
    return Demo(study, note, run(study, Path(out, "results"), jobs=jobs))
