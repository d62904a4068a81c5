"""A new patient: her values and images, scored by the locked model. Nothing is kept."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from flask import Blueprint, render_template, request
from werkzeug.datastructures import FileStorage
from werkzeug.utils import secure_filename

from signatura.app.study import Draft
from signatura.folders import inside
from signatura.model.model import Model
from signatura.model.storage import load_model
from signatura.problems import Findings, InputError
from signatura.report import words
from signatura.study.images import ImageSpec
from signatura.workflow.drivers import drivers

pages = Blueprint("patient", __name__)

MOST_CHOICES = 50
MOST_DRIVERS = 8
ENDING = re.compile(r"(\.nii|\.cel|\.[ct]sv|\.txt)?\.[a-z]{1,5}$", re.IGNORECASE)


@pages.get("/patient")
def page() -> str:
    draft = Draft()
    if not (draft.output("results") / "model").exists():
        return render_template("patient.html", draft=draft, model=None)
    model = _model(draft)
    columns = {name: _entry(draft, name) for name in _columns(model)}
    return render_template(
        "patient.html", draft=draft, model=model, columns=columns, images=_images(model)
    )


@pages.post("/patient")
def score() -> str:
    draft = Draft()
    model = _model(draft)
    case_id = request.form.get("id", "").strip() or "New patient"
    cells = {name: request.form.get(f"column:{name}", "") for name in _columns(model)}
    sheet = pd.DataFrame([cells | {model.cohort.id: case_id}])
    with TemporaryDirectory(prefix=".upload-", dir=draft.file.parent) as temporary:
        folder, names = Path(temporary), dict[str, str]()
        try:
            model = _with_uploads(model, folder, case_id, names)
            predictions = model.predict(sheet, folder=folder, jobs=1)
            parts = drivers(model, sheet, folder)
        except InputError as error:
            raise InputError(*(_as_uploaded(each, names) for each in error.problems)) from None
    return render_template(
        "risks.html",
        model=model,
        case_id=case_id,
        rows=predictions.astype(object).where(predictions.notna(), None).to_dict("records"),
        drivers={key: each.head(MOST_DRIVERS) for key, each in parts.items()},
        warnings=[_as_uploaded(each, names) for each in predictions.attrs["warnings"]],
        words=words,
    )


def _model(draft: Draft) -> Model:
    return load_model(inside(draft.output("results") / "model"))


def _images(model: Model) -> dict[str, ImageSpec]:
    """Those that the model needs, with the patterns at which uploads are put."""
    specs, needed = model.cohort.images, model.needs.images
    names = dict.fromkeys([*filter(None, (specs[name].drawn_on for name in needed)), *needed])
    images = {}
    for number, name in enumerate(names):
        paths = dict.fromkeys(specs[name].paths) | {"image": f"{number}/image*"}
        if not specs[name].drawn_on:
            paths["mask"] = f"{number}/mask/*"
            paths["exclude"] = specs[name].exclude and f"{number}/exclude/*"
        images[name] = specs[name].model_copy(update=paths)
    return images


def _columns(model: Model) -> list[str]:
    """For a derived variable, the column that it comes from."""
    roots = [[name, *model.cohort.sources(name)][-1] for name in model.needs.columns]
    beside = [name for spec in _images(model).values() for name in spec.columns]
    return [name for name in dict.fromkeys(roots + beside) if name != model.cohort.id]


def _entry(draft: Draft, name: str) -> dict[str, object]:
    """The values that the study's own sheet has, where it is still at hand."""
    with Findings().collecting():
        for header in draft.cohort.matching(name)[:1]:
            column, values = draft.cohort.columns[header], draft.values(header)
            if column.kind in ("category", "ordinal") or _are_words(values):
                return {"label": column.label, "choices": values[:MOST_CHOICES], "hint": ""}
            read = draft.cohort.table[header]
            span = (
                f"{read.min():g} to {read.max():g}"
                if column.type in ("number", "quantity")
                else values[-1:]
            )
            return {"label": column.label, "choices": [], "hint": "".join(span)}
    return {"label": name, "choices": [], "hint": ""}


def _are_words(values: list[str]) -> bool:
    """Such as yes and no, or roman stages."""
    return len(values) <= 8 and all(map(str.isalpha, values))


def _with_uploads(model: Model, folder: Path, case_id: str, names: dict[str, str]) -> Model:
    """The model, looking for files where they are now put. `names` gets their names as sent."""

    def put(upload: FileStorage, stem: Path) -> Path:
        ending = ENDING.search(upload.filename or "")
        file = stem.with_name(stem.name + (ending[0] if ending else ""))
        file.parent.mkdir(parents=True, exist_ok=True)
        upload.save(file)
        names[str(file)] = upload.filename or ""
        return file

    def sent(field: str) -> list[FileStorage]:
        return [each for each in request.files.getlist(field) if each.filename]

    images = _images(model)
    for number, (name, spec) in enumerate(images.items()):
        files = {key: sent(f"{key}:{name}") for key in spec.paths}
        if "mask" in files and bool(files["image"]) != bool(files["mask"]):
            raise InputError(f"Add both the image '{name}' and its mask, or neither.")
        for key, uploads in files.items():
            place = folder / str(number) / key
            for index, upload in enumerate(uploads):
                put(upload, place if (key, len(uploads)) == ("image", 1) else place / str(index))
    expression = model.cohort.expression
    if expression:
        stem = folder / "expression" / (secure_filename(case_id) or "sample")
        file = next((str(put(each, stem)) for each in sent("expression")), None)
        expression = expression.at(file)
    # The form already has the columns under their new names.
    changes = {"images": images, "expression": expression, "rename": {}}
    return model.model_copy(update={"cohort": model.cohort.model_copy(update=changes)})


def _as_uploaded(problem: str, names: dict[str, str]) -> str:
    for path in sorted(names, reverse=True):
        problem = problem.replace(path, names[path])
    return problem.replace("the DataFrame", "The form")
