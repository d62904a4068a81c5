"""Each mask over its image, a page at a time, with a slider for the slices of a volume."""

from base64 import b64encode
from functools import lru_cache

import numpy as np
from flask import Blueprint, Response, abort, render_template, request

from signatura.app.study import Draft
from signatura.cohort.images import Case, Region, load_region
from signatura.cohort.load import load_cohort
from signatura.measure.scans import Scan, find_scans
from signatura.problems import Findings
from signatura.study.file import read_study
from signatura.workflow.output.overlay import overlay_png

pages = Blueprint("gallery", __name__)

AT_ONCE = 12
SLICES_BEYOND = 3

_volumes: dict[str, Case] = {}
"""The volumes that a gallery has shown, by their fingerprint."""


@pages.get("/check/gallery")
def page() -> str:
    study, folder = read_study(Draft().file)
    cohort = load_cohort(study.cohort, study.outcomes, folder, Findings())
    image, first = request.args["image"], max(request.args.get("first", 0, type=int), 0)
    if image not in cohort.spec.images:
        abort(404)
    rows = range(len(cohort.ids))[first : first + AT_ONCE]
    scans = find_scans(cohort, [image], Findings(), rows=rows, jobs=1)[image, "mask"]
    return render_template(
        "gallery.html",
        image=image,
        tiles=[(cohort.ids[row], _tile(scans[row])) for row in rows],
        rows=rows,
        total=len(cohort.ids),
        step=AT_ONCE,
    )


@pages.get("/check/slice")
def one_slice() -> Response:
    if (key := request.args["volume"]) not in _volumes:
        abort(404)
    region = _region(key)
    z = min(max(request.args.get("z", 0, type=int), 0), len(region.image) - 1)
    return Response(overlay_png(region, z), mimetype="image/png")


def _tile(scan: Scan | None) -> dict[str, object] | None:
    if scan is None:
        return None
    png, slices = scan.compute("gallery", _first_view)
    if slices:
        _volumes[scan.fingerprint] = scan.case
    return {"png": b64encode(png).decode(), "slices": slices, "volume": scan.fingerprint}


def _first_view(region: Region) -> tuple[bytes, tuple[int, ...]]:
    """The picture to show first and, for a volume, the slider's first, current and last slice."""
    if region.mask.ndim == 2 or not region.mask.any():
        return overlay_png(region), ()
    areas = region.mask.sum(axis=(1, 2))
    (low, high), z = np.flatnonzero(areas)[[0, -1]].tolist(), int(areas.argmax())
    return overlay_png(region, z), (
        max(low - SLICES_BEYOND, 0),
        z,
        min(high + SLICES_BEYOND, len(areas) - 1),
    )


@lru_cache(maxsize=1)
def _region(key: str) -> Region:
    return load_region(_volumes[key])
