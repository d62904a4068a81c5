"""Cohort: the sheets, outcomes, predictors and images of a study."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from signatura.app import sections
from signatura.app.fields import write_changed
from signatura.app.screens.lesions import takes_proposals
from signatura.app.screens.start import SHEETS, files_ending
from signatura.app.study import Draft
from signatura.cohort.text import fold
from signatura.folders import given_folders, inside
from signatura.problems import Findings, InputError
from signatura.study.editing import Document, refill
from signatura.study.undecided import MARK, is_undecided, open_questions
from signatura.workflow.init import drop_image_signatures
from signatura.workflow.init.columns import with_tab
from signatura.workflow.init.files import files_under, find_patterns, path_from
from signatura.workflow.init.images import propose_images
from signatura.workflow.init.outcomes import positive_of

pages = Blueprint("cohort", __name__)

MOST_COLUMNS = 200
NEW_OUTCOMES = {
    "yes or no": ["label"],
    "time and status": ["time", "event", "unit", "horizons"],
    "dates": ["start", "events", "last_seen", "unit", "horizons"],
}
DESIGNS: dict[str, dict[str, float]] = {
    "5 folds, repeated 5 times": {"folds": 5, "repeats": 5},
    "5 folds, once": {"folds": 5, "repeats": 1},
    "A test set of 30%": {"holdout": 0.3},
}


@dataclass(frozen=True)
class ColumnList:
    """One list of columns in the study, which several signatures may share."""

    title: str
    place: tuple[str, ...]
    items: list[str]

    def has(self, column: str) -> bool:
        return fold(column) in map(fold, self.items)


@pages.get("/cohort")
def page() -> str:
    draft, unread = Draft(), Findings()
    columns: list[str] = []
    questions = open_questions(draft.settings)
    with unread.collecting():
        columns = list(draft.cohort.columns)
    outcomes, images = (
        (draft.keys("outcomes"), draft.keys("cohort", "images")) if columns else ([], [])
    )
    return render_template(
        "cohort.html",
        draft=draft,
        problems=unread.errors,
        questions=len(questions),
        sheets=files_ending(*SHEETS),
        folders=_folders(),
        fields=sections.sheet_fields(draft, columns),
        outcomes={name: sections.outcome_fields(draft, name) for name in outcomes},
        images={name: sections.image_fields(draft, name) for name in images},
        columns=columns[:MOST_COLUMNS],
        lists=_column_lists(draft),
        undecided=is_undecided,
        takes_proposals=takes_proposals,
        new_outcomes=NEW_OUTCOMES,
        designs=DESIGNS,
    )


@pages.post("/cohort")
def save() -> ResponseReturnValue:
    draft, form = Draft(), request.form
    action, _, subject = form.get("action", "").partition(":")
    with draft.editing() as document:
        if "columns" in form:
            write_changed(sections.sheet_fields(draft, list(draft.cohort.columns)), document)
            _write_outcomes(draft, document)
            for name in draft.keys("cohort", "images"):
                write_changed(sections.image_fields(draft, name), document)
            for each in _column_lists(draft):
                _write_list(draft, each, document)
        else:
            write_changed(sections.sheet_fields(draft, []), document)
        if design := DESIGNS.get(form.get("design", "")):
            document.set(["validation"], design)
        _act(action, subject, draft, document)
    if action == "check":
        return redirect(url_for("check.page"))
    if action == "column":
        return redirect(url_for(".column", name=subject))
    flash(f"Saved to {draft.file.name}.")
    return redirect(url_for(".page", _anchor=action.partition("-")[2] or None))


@pages.route("/cohort/column", methods=["GET", "POST"])
def column() -> ResponseReturnValue:
    draft, name = Draft(), request.args["name"]
    if name not in draft.cohort.columns:
        abort(404)
    fields, replacements = sections.column_fields(draft, name)
    if request.method == "GET":
        shown = {"column": draft.cohort.columns[name], "replacements": replacements}
        return render_template("column.html", draft=draft, fields=fields, **shown)
    with draft.editing() as document:
        write_changed(fields + replacements, document)
    return redirect(url_for(".page", _anchor="columns"))


@pages.route("/cohort/text", methods=["GET", "POST"])
def text() -> ResponseReturnValue:
    draft = Draft()
    if request.method == "GET":
        return render_template("text.html", draft=draft)
    draft.save(request.form["text"].replace("\r\n", "\n"))
    return redirect(url_for("check.page"))


@pages.get("/cohort/files")
def files() -> str:
    draft, image = Draft(), request.args["image"]
    place = draft.mask_place(image)
    masked = place[-1] != "from" and not is_undecided(draft.get(*place))
    rows = []
    for row, case_id in enumerate(draft.cohort.ids):
        missed, case = Findings(), None
        with missed.collecting():
            case = draft.case(image, row, masked=masked)
        rows.append((case_id, case, " ".join(missed.errors)))
    return render_template("files.html", rows=sorted(rows, key=lambda row: row[1] is not None))


def _folders() -> list[Path]:
    below = (path for each in given_folders() for path in sorted(each.glob("[!.]*/"))[:100])
    return [*given_folders(), *below]


def _column_lists(draft: Draft) -> list[ColumnList]:
    """Lists that are aliases of one another are one."""
    lists: dict[int, ColumnList] = {}
    for name in draft.keys("signatures"):
        place = ("signatures", name, "columns")
        if isinstance(value := draft.get(*place), list | str):
            lists.setdefault(id(value), ColumnList(name, place, draft.items(*place)))
    plain = [each for each in draft.items("yardsticks") if not each.startswith("{")]
    return [*lists.values(), ColumnList("yardstick", ("yardsticks",), plain)]


def _write_list(draft: Draft, each: ColumnList, document: Document) -> None:
    """Patterns, settings and columns that are not shown stay as they are."""
    shown, ticked = list(draft.cohort.columns)[:MOST_COLUMNS], request.form.getlist(str(each.place))
    added = [name for name in ticked if not each.has(name)]
    dropped = {fold(name) for name in shown if each.has(name) and name not in ticked}
    if added or dropped or not any(map(is_undecided, each.items)):
        dropped |= {fold(name) for name in each.items if not draft.cohort.matching(name)}
    if added or dropped:
        for place, more in ((each.place, added), ((*each.place[:-1], "always"), [])):
            if more or draft.get(*place):
                old = document.get(place)
                old = old if isinstance(old, list) else [old] * (old is not None)
                document.set(place, [x for x in old if fold(str(x)) not in dropped] + more)


def _write_outcomes(draft: Draft, document: Document) -> None:
    for name in draft.keys("outcomes"):
        fields = sections.outcome_fields(draft, name)
        write_changed(fields, document)
        # What was ticked as the event belonged to the column before.
        for status in (f for f in fields if f.place[-1] in ("label", "event") and f.changed):
            for header in draft.cohort.matching(request.form[status.name])[:1]:
                asked = positive_of(draft.cohort, header).get("positive")
                document.set(["outcomes", name, "positive"], asked)


def _act(action: str, subject: str, draft: Draft, document: Document) -> None:
    form, sheets = request.form, draft.items("cohort", "sheet")
    if action == "add-sheets" and form["sheet"]:
        sheet = path_from(draft.file.parent, with_tab(inside(Path(form["sheet"]))))
        document.set(["cohort", "sheet"], list(dict.fromkeys([*sheets, sheet])))
    elif action == "remove-sheets":
        document.set(["cohort", "sheet"], [each for each in sheets if each != subject])
    elif action == "add-outcomes":
        name = form["outcome"].strip() or f"outcome {len(draft.keys('outcomes')) + 1}"
        if name in draft.keys("outcomes"):
            raise InputError(f"There is an outcome '{name}' already. Choose another name.")
        keys = NEW_OUTCOMES.get(form["kind"], [])
        document.set(["outcomes", name], dict.fromkeys(keys, f"{MARK}choose it."))
    elif action == "remove-outcomes":
        gone = [
            n for n in draft.keys("outcomes") if subject in (n, draft.get("outcomes", n, "from"))
        ]
        for name in gone:
            document.set(["outcomes", name], None)
        labels = document.anchored_lists().get("labels", [])
        refill(labels, [name for name in labels if name not in gone])
    elif action == "remove-images":
        _set_images(document, {subject: None})
    elif action == "find-images":
        _find_images(draft, document, inside(Path(form["folder"])))


def _find_images(draft: Draft, document: Document, folder: Path) -> None:
    """They join the study's images, and take the place of those that were still to be found."""
    cohort = draft.cohort
    patterns = find_patterns(cohort, files_under(folder, cohort.folder))
    old = {
        name: draft.get("cohort", "images", name, "image")
        for name in draft.keys("cohort", "images")
    }
    changes: dict[str, Any] = {name: None for name, each in old.items() if is_undecided(each)}
    found = propose_images(cohort, patterns, {}, needed=False)
    new = {name: spec for name, spec in found.items() if spec["image"] not in old.values()}
    if not new:
        flash(f"No further images under {folder.name} are named by the sheet's cells.")
        return
    for name, spec in new.items():
        changes[f"{name}_{len(old) + 1}" if name in old and name not in changes else name] = spec
    if not old and not {"radiomics", "combined"} & set(draft.keys("signatures")):
        steps = [{"correlation": 0.9}, "lasso"]
        document.set(["signatures", "radiomics"], {"radiomics": list(new), "select": steps})
        document.get(["signatures", "radiomics", "radiomics"]).yaml_set_anchor("images", True)
        document.set(
            ["signatures", "combined"], {"scores": [*draft.keys("signatures")[:1], "radiomics"]}
        )
    _set_images(document, changes)


def _set_images(document: Document, changes: dict[str, Any]) -> None:
    for name, spec in changes.items():
        document.set(["cohort", "images", name], spec)
    if (used := document.anchored_lists().get("images")) is not None:
        names = dict.fromkeys([*used, *changes])
        refill(used, [name for name in names if changes.get(name, True)])
    drop_image_signatures(document)
