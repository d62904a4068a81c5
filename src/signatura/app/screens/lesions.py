"""Lesions: a doctor chooses among the candidates in a PET, and her choice becomes its mask."""

import re
from base64 import b64encode
from pathlib import Path

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from signatura.app.lesions import LesionChoice, Lesions
from signatura.app.saving import saved
from signatura.app.study import Draft
from signatura.folders import inside
from signatura.problems import Findings, InputError

pages = Blueprint("lesions", __name__)

SUVS = ("4", "2.5")


@pages.get("/check/lesions")
def page() -> str:
    draft, image = Draft(), request.args["image"]
    masks = _masks(draft, image)
    row, suv = _asked_for(masks)
    findings, shown = Findings(), dict[str, object]()
    with findings.collecting():
        lesions = _lesions(draft, image, row, masks[row])
        if lesions.is_foreign:
            shown = {"foreign": lesions.mask}
        else:
            choice = lesions.choice
            suv = suv or (choice.suv if choice else SUVS[0])
            table, picture = lesions.candidates(suv)
            shown = {"table": table, "picture": b64encode(picture).decode(), "choice": choice}
    done = [mask.exists() for mask in masks]
    where = {"draft": draft, "image": image, "row": row, "done": done, "suv": suv, "suvs": SUVS}
    return render_template("lesions.html", problems=findings.errors, **where, **shown)


@pages.post("/check/lesions")
def save() -> ResponseReturnValue:
    """Save the mask if a tick was changed, and go on to the next patient."""
    draft, image = Draft(), request.args["image"]
    masks, ids = _masks(draft, image), draft.cohort.ids
    row, suv = _asked_for(masks)
    keep = request.form.getlist("keep", type=int)
    if suv and keep != request.form.getlist("was:keep", type=int):
        with draft.editing() as revision:
            revision.set(draft.mask_place(image), draft.chosen_masks(image))
            _lesions(draft, image, row, masks[row]).choose(LesionChoice(suv, keep))
        flash(f"{ids[row]}: kept {len(keep)}." if keep else f"{ids[row]} has no mask now.")
    if row + 1 < len(ids):
        return saved(url_for(".page", image=image, row=row + 1))
    return saved(url_for("check.page"))


def _masks(draft: Draft, image: str) -> list[Path]:
    if not (pattern := draft.chosen_masks(image)):
        abort(404)
    folder = draft.cohort.folder / pattern.partition("/{")[0]
    return [folder / f"{case_id}.nii.gz" for case_id in draft.cohort.ids]


def _asked_for(masks: list[Path]) -> tuple[int, str | None]:
    """The row and SUV that the request names. The row defaults to the first with no mask."""
    first = next((row for row, mask in enumerate(masks) if not mask.exists()), 0)
    row, suv = request.args.get("row", first, type=int), request.args.get("suv")
    if not (0 <= row < len(masks) and suv in (None, *SUVS)):
        abort(404)
    return row, suv


def _lesions(draft: Draft, image: str, row: int, mask: Path) -> Lesions:
    case_id = draft.cohort.ids[row]
    if re.search(r'[/\\:*?"<>|]', case_id):
        raise InputError(f"The ID '{case_id}' cannot name a file. Change it in the sheet.")
    if (case := draft.case(image, row, masked=False)) is None:
        raise InputError(f"The study names no '{image}' for {case_id}.")
    return Lesions(case, inside(mask), draft.file)
