"""The recipes: each is one paper's method, as a commented study file for its demo's cohort."""

from collections.abc import Mapping
from pathlib import Path

from signatura.problems import InputError, did_you_mean
from signatura.study.papers import PAPERS
from signatura.study.revision import value_at
from signatura.study.rewriting import pieces_of, rewritten

RECIPES = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.yaml"))}


def recipe_text(name: str) -> str:
    if name not in RECIPES:
        raise InputError(f"There is no recipe '{name}'. {did_you_mean(name, RECIPES)}")
    return RECIPES[name].read_text(encoding="utf-8")


def recipe_with(name: str, changes: Mapping[str, object]) -> str:
    """The recipe's text with other values at paths such as `signatures.deep.network.epochs`.

    A number in a path is a place in a list, from 0. Aliases of a changed value follow it.
    """
    study = pieces_of(text := recipe_text(name)).value
    for path, value in changes.items():
        *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
        node = study
        for key in parents:
            node = node[key]
        node[last] = value
    return rewritten(text, study)


def is_overnight(settings: object) -> bool:
    """Whether a study has all the smaller settings of the recipe that it follows."""
    paper = PAPERS.get(str(value_at(settings, ["recipe"])))
    return paper is not None and all(
        value_at(settings, path.split(".")) == each for path, each in paper.overnight.items()
    )
