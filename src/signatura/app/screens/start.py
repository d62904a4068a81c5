"""Start: from a sheet and a recipe, from a demo, or from an earlier study."""

import re
from itertools import count, islice
from pathlib import Path

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from signatura.app.study import ENDINGS
from signatura.demo import DEMOS
from signatura.folders import given_folders, inside, is_inside
from signatura.study.recipes import RECIPES
from signatura.workflow.init import init
from signatura.workflow.init.files import MOST_FILES, walk

pages = Blueprint("start", __name__)

SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
MOST_LISTED = 300


def files_ending(*endings: str) -> list[Path]:
    found = (path for folder in given_folders() for path in islice(walk(folder), MOST_FILES))
    wanted = {path for path in found if path.suffix.lower() in endings and is_inside(path)}
    return sorted(wanted, key=lambda path: (len(path.parts), path))[:MOST_LISTED]


@pages.get("/")
def page() -> str:
    # A recipe's first sentence says what it is for.
    heads = {name: file.read_text(encoding="utf-8") for name, file in RECIPES.items()}
    recipes = {name: re.split(r"\.\s|, after", t)[0].replace("#", "") for name, t in heads.items()}
    return render_template(
        "start.html",
        sheets=files_ending(*SHEETS),
        studies=files_ending(*ENDINGS),
        folders=given_folders(),
        recipes=recipes,
        demos=DEMOS,
    )


@pages.post("/new")
def new() -> ResponseReturnValue:
    sheets = [inside(Path(each)) for each in dict.fromkeys(request.form.getlist("sheet")) if each]
    if not sheets:
        abort(400, "Choose a sheet.")
    study = _unused(sheets[0].with_name("study.yaml"))
    init(sheets, study, recipe=request.form["recipe"])
    flash("Outcomes, predictors and images were proposed from their names. Look them over.")
    return redirect(url_for("cohort.page", study=study))


@pages.post("/demo")
def demo() -> ResponseReturnValue:
    if (name := request.form["demo"]) not in DEMOS:
        abort(404)
    folder = _unused(given_folders()[0] / f"demo-{name}")
    folder.mkdir()
    flash(DEMOS[name](folder, 0))
    return redirect(url_for("cohort.page", study=folder / "study.yaml"))


def _unused(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not name.exists())
