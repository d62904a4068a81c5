"""A new patient: her values and images, scored by the locked model. Nothing is kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from flask import Blueprint, abort, render_template, request

from signatura.app.freshness import Comparison
from signatura.app.outlining import drawn_uploads
from signatura.app.outlining.drawing import read_view
from signatura.app.screens.editor import proposals_for
from signatura.app.study import Draft
from signatura.app.uploads import images_to_upload, uploads_in
from signatura.cohort.cohort import Cohort
from signatura.folders import inside
from signatura.model.model import Model
from signatura.model.new_patients import read_new_patients
from signatura.model.storage import load_model
from signatura.outcomes import outcome_type
from signatura.outcomes.titles import outcome_titles
from signatura.problems import Findings, InputError, listing
from signatura.study.images import SpacingColumn
from signatura.text import natural_order
from signatura.validate.explain.contributions import contributions
from signatura.validate.pet_columns import pet_labels

pages = Blueprint("patient", __name__)

MOST_CHOICES = 50
MOST_WORDS = 8
MOST_DRIVERS = 8
MOST_TYPED = 40
BOX_EDGES = ("left", "top", "right", "bottom")


@dataclass(frozen=True)
class Entry:
    """How the form asks for one column."""

    label: str
    choices: Sequence[str] = ()
    hint: str = ""


@pages.get("/patient")
def page() -> str:
    draft = Draft()
    if not _folder(draft).exists():
        return render_template("patient.html", draft=draft, model=None)
    model = load_model(_folder(draft))
    asked, wide = _columns(model), set(model.table_features)
    table = {name: Entry(name) for name in asked if name in wide}
    table = table if len(table) > MOST_TYPED else {}
    columns = {name: _entry(draft, name) for name in asked if name not in table}
    for name, spec in images_to_upload(model).items():
        for column, edge in zip(spec.box, BOX_EDGES, strict=False):
            columns[column] = Entry(f"{column}: {edge} of the box on {name}", hint="in pixels")
    for size in (spec.spacing for spec in images_to_upload(model).values()):
        if isinstance(size, SpacingColumn):
            columns[size.column] = Entry(f"{size.column}, in {size.unit}")
    return render_template(
        "patient.html",
        draft=draft,
        model=model,
        columns=columns,
        table=table,
        images=images_to_upload(model),
        verdict=Comparison(draft.file, draft.output("results")).verdict(),
    )


@pages.post("/patient")
def score() -> str:
    draft = Draft()
    model = load_model(_folder(draft))
    case_id = request.form.get("id", "").strip() or "New patient"
    cells = _cells(model)
    if not (any(map(str.strip, cells.values())) or any(request.files.values())):
        raise InputError(
            "The form is empty, so there is no risk to show. Enter the patient's values first."
        )
    cells[model.cohort.id] = case_id
    sheet = pd.DataFrame([cells])
    with uploads_in(draft.file.parent) as uploads:
        model = uploads.receive(model, cells)
        predictions = model.predict(sheet, folder=uploads.folder, jobs=1)
        _, patient = read_new_patients(model, sheet, uploads.folder, Findings())
        parts = contributions(model, patient)
    predictions["flags"] = predictions["flags"].map(uploads.with_sent_names)
    return render_template(
        "risks.html",
        model=model,
        case_id=case_id,
        rows=predictions.astype(object).where(predictions.notna(), None).to_dict("records"),
        lacking={(o, name): listing(s.lacking(patient)) for o, name, s in model.signatures()},
        drivers={key: each.head(MOST_DRIVERS) for key, each in parts.items()},
        labels=_labels(model),
        outcome_type=outcome_type,
        titles=outcome_titles({name: each.definition for name, each in model.outcomes.items()}),
        verdict=Comparison(draft.file, draft.output("results")).verdict(),
        warnings=list(map(uploads.worded, predictions.attrs["warnings"])),
    )


@pages.post("/patient/picture")
def picture() -> dict[str, Any]:
    """An uploaded image, as the mask editor shows it."""
    draft = Draft()
    model, name = load_model(_folder(draft)), request.args["image"]
    if (spec := images_to_upload(model).get(name)) is None:
        abort(404)
    cells = _cells(model) | {model.cohort.id: request.form.get("id", "")}
    with uploads_in(draft.file.parent) as uploads:
        view = read_view(case := uploads.receive_image(name, spec, cells))
        asked = {"isBoxOnly": True} if spec.box else {"proposals": proposals_for(view)}
        return drawn_uploads.for_editor(case, view) | asked


@pages.app_template_filter()
def column_field(column: str) -> str:
    """A field's name that survives a multipart form, whose parser reads `\\` and `%22`."""
    return "column:" + quote(column, safe=" ").replace("%", "$")


def _cells(model: Model) -> dict[str, str]:
    return {name: request.form.get(column_field(name), "") for name in _columns(model)}


def _labels(model: Model) -> dict[str, str]:
    """The words for the variables that have some, by their names."""
    given = {name: each.label for name, each in model.cohort.variables.items() if each.label}
    return {str(feature): label for feature, label in pet_labels(model.needs).items()} | given


def _folder(draft: Draft) -> Path:
    return inside(draft.output("results") / "model")


def _columns(model: Model) -> list[str]:
    """The columns that the form asks for. A derived variable is asked for by its source."""
    roots = [[name, *model.cohort.sources(name)][-1] for name in model.needs.columns]
    beside = [name for spec in images_to_upload(model).values() for name in spec.columns]
    return [name for name in dict.fromkeys(roots + beside) if name != model.cohort.id]


def _entry(draft: Draft, name: str) -> Entry:
    """The form's field for a column, with choices or a hint from the study's sheet, if any."""
    if not (draft.columns and draft.cohort.matching(name)):
        return Entry(name)
    header = draft.cohort.header(name)
    column, values = draft.cohort.columns[header], _readable_cells(draft.cohort, header)
    if not values:
        return Entry(column.label)
    # Such as yes and no, or roman stages, which are read as numbers.
    are_words = len(values) <= MOST_WORDS and all(map(str.isalpha, values))
    if (column.kind in ("category", "ordinal") or are_words) and len(values) <= MOST_CHOICES:
        return Entry(column.label, choices=values)
    if column.type in ("number", "quantity"):
        read = draft.cohort.table[header]
        return Entry(column.label, hint=f"{read.min():g} to {read.max():g}")
    return Entry(column.label, hint=values[-1])


def _readable_cells(cohort: Cohort, header: str) -> list[str]:
    """Returns the column's distinct cells that were read as values, and not as missing."""
    derived = [name for name in cohort.columns if header in cohort.spec.sources(name)]
    is_read = cohort.table[[header, *derived]].notna().any(axis=1)
    cells = cohort.cells[header][is_read]
    if cohort.columns[header].kind == "ordinal":
        cells = cells.loc[cohort.table[header][is_read].sort_values().index]
        return list(filter(None, cells.unique()))
    return sorted(set(cells) - {""}, key=natural_order)
