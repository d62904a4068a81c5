"""For PETs with no masks: a doctor keeps or drops what was proposed, and that becomes the mask."""

import re
from base64 import b64encode
from dataclasses import replace
from pathlib import Path

import pandas as pd
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from signatura.app.study import Draft
from signatura.cohort.images import load_region
from signatura.folders import inside
from signatura.problems import Findings, InputError
from signatura.report.csv import write_csv
from signatura.study.undecided import is_undecided
from signatura.workflow.patient_files import file_name
from signatura.workflow.pet import propose_lesions

pages = Blueprint("lesions", __name__)


def takes_proposals(draft: Draft, image: str) -> bool:
    mask = draft.get(*draft.mask_place(image))
    is_pet = draft.get("cohort", "images", image, "modality") == "pet"
    return is_pet and (is_undecided(mask) or mask == _pattern(draft, image))


@pages.route("/check/lesions", methods=["GET", "POST"])
def page() -> ResponseReturnValue:
    draft, image = Draft(), request.args["image"]
    ids, row = draft.cohort.ids, request.args.get("row", 0, type=int)
    if not (takes_proposals(draft, image) and 0 <= row < len(ids)):
        abort(404)
    trouble, table, picture = Findings(), None, ""
    with trouble.collecting():
        if (case := draft.case(image, row, masked=False)) is None:
            raise InputError(f"The study names no '{image}' for {ids[row]}.")
        mask = _mask(draft, image, ids[row])
        stem = inside(mask.parent / ".candidates") / case.fingerprint()[:16]
        labels, png, sheet = (inside(stem.with_suffix(end)) for end in (".nii.gz", ".png", ".csv"))
        if not sheet.exists():
            for unfinished in (labels, png):
                unfinished.unlink(missing_ok=True)
            found = propose_lesions(case.image, labels, png, reading={"suv": case.reading.suv})
            write_csv(found.assign(kept=False), sheet)
        table, picture = pd.read_csv(sheet), b64encode(png.read_bytes()).decode()
        if request.method == "POST":
            if mask.exists() and not table["kept"].any():
                raise InputError(f"{mask} exists, and was not chosen here. Move it away first.")
            with draft.editing() as document:
                document.set(draft.mask_place(image), _pattern(draft, image))
            table["kept"] = table["label"].isin(request.form.getlist("keep", type=int))
            if keep := tuple(map(str, table.loc[table["kept"], "label"])):
                reading = case.reading.model_copy(update={"keep": keep})
                region = load_region(replace(case, masks=(labels,), reading=reading))
                region.write_nifti(region.mask, mask)
            else:
                mask.unlink(missing_ok=True)
            write_csv(table, sheet)
            flash(f"{ids[row]}: kept {len(keep)} of {len(table)}.")
            more = row + 1 < len(ids)
            return redirect(
                url_for(".page", image=image, row=row + 1) if more else url_for("check.page")
            )
    done = [(draft.cohort.folder / _pattern(draft, image, each)).exists() for each in ids]
    shown = {"image": image, "row": row, "table": table, "picture": picture, "done": done}
    return render_template("lesions.html", draft=draft, problems=trouble.errors, **shown)


def _pattern(draft: Draft, image: str, case_id: str | None = None) -> str:
    placeholder = f"{{{draft.get('cohort', 'id')}}}"
    return f"lesions/{file_name(image)}/{case_id or placeholder}.nii.gz"


def _mask(draft: Draft, image: str, case_id: str) -> Path:
    if re.search(r'[/\\:*?"<>|]', case_id):
        raise InputError(f"The ID '{case_id}' cannot name a file. Change it in the sheet.")
    return inside(draft.cohort.folder / _pattern(draft, image, case_id))
