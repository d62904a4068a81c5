"""Computes the radiomic features of one case or a batch, without a study."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import PositiveFloat

from signatura.cohort.grids import SHEETS
from signatura.cohort.images import Case, load_region
from signatura.cohort.images.boxes import Box
from signatura.cohort.images.inspection import LARGEST_ONLY, notes_on_marks
from signatura.cohort.sheets import read_sheet
from signatura.measure.radiomic_features import measure_alone
from signatura.measure.radiomics import RadiomicsSettings
from signatura.measure.radiomics.request import Request
from signatura.parallel import map_tasks
from signatura.problems import InputError
from signatura.study.images import Modality, Reading
from signatura.study.spec import Spec
from signatura.text import Headers

_CHOICES = ("label", "structure", "keep")


class _Job(Spec):
    request: Request
    modality: Modality | None
    spacing: PositiveFloat | Literal["pixels"] | None
    reading: dict[str, Any]
    folder: Path


def extract(
    image: str | Path | pd.DataFrame,
    mask: str | Path | None = None,
    *,
    params: str | Path | Mapping[str, Any] | None = None,
    modality: str | None = None,
    reading: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Computes the radiomic features of one case, or of a batch.

    Args:
        image: An image file or DICOM folder. For a batch, give a sheet or DataFrame with the
            columns `Image` and `Mask` and, if need be, `Label`, `Structure` and `Frame`. A sheet's
            paths start from its folder. In place of `Mask`, the columns `x0`, `y0`, `x1` and `y1`
            give a box, which has no shape features.
        mask: The mask of a single image.
        params: A PyRadiomics parameter file, or a study's `radiomics` settings as a mapping.
        modality: The modality, such as `us` or `pet`, whose defaults fill what `params` leaves
            open. Without it, PyRadiomics' defaults do.
        reading: Keys of a study's image, such as `label`. Its `spacing` is a pixel's size in mm, or
            `pixels`.
        encoding: The encoding of text files, such as `big5`. By default it is detected.
        jobs: How many processes to use, by default one for each core. No result depends on it.

    Returns:
        A row for each case: the batch's own columns, `Problem`, `Notes`, and then the features. In
        a batch, a bad case gets a `Problem` and the others are still measured.

    Example:
        >>> import signatura
        >>> settings = {"filters": "original", "features": "firstorder_Mean"}
        >>> features = signatura.extract("bmode.png", "mask.png", params=settings, modality="us")
        >>> features.columns[-1]
        'original_firstorder_Mean'
    """
    if isinstance(params, str | Path):
        request = Request.of_file(Path(params))
    else:
        request = Request(RadiomicsSettings.parse(params or {}, "params"))
    chosen = {key: value for key, value in (reading or {}).items() if value}
    cases, folder = _cases(image, mask, encoding)
    given = {"request": request, "modality": modality, "spacing": chosen.pop("spacing", None)}
    job = _Job.parse(given | {"reading": chosen, "folder": folder})
    tasks = [
        (job, {str(k).casefold(): v for k, v in row.items()}) for row in cases.to_dict("records")
    ]
    found = pd.DataFrame(map_tasks(_extract, tasks, jobs=jobs, title="Extracting"))
    if mask is not None and (problem := found["Problem"][0]):
        raise InputError(problem)
    return cases.drop(columns=found.columns, errors="ignore").join(found)


def _cases(
    image: str | Path | pd.DataFrame, mask: str | Path | None, encoding: str | None
) -> tuple[pd.DataFrame, Path]:
    if isinstance(image, pd.DataFrame):
        cases, folder, name = image.reset_index(drop=True), Path(), "the DataFrame"
    elif mask is not None:
        return pd.DataFrame({"Image": [str(image)], "Mask": [str(mask)]}), Path()
    elif Path(image).suffix.lower() in SHEETS:
        cases = read_sheet(Path(image), key=["Image"], encoding=encoding)
        folder, name = Path(image).parent, str(image)
    else:
        raise InputError(f"Give a mask after {image}, or a sheet with Image and Mask columns.")
    headers = Headers(map(str, cases.columns))
    needed = ("Image", "Mask") if headers.named("Mask") else ("Image", *Box._fields)
    if cases.empty or not all(map(headers.named, needed)):
        raise InputError(
            f"{name} needs the columns Image and Mask, and a row for each case. In place of Mask, "
            "x0, y0, x1 and y1 may give a box."
        )
    return cases.rename(columns={headers.named(n)[0]: n for n in needed}), folder


def _extract(task: tuple[_Job, dict[str, Any]]) -> dict[str, str | float]:
    try:
        return _features(*task)
    except InputError as error:
        return {"Problem": " ".join(error.problems), "Notes": ""}
    except Exception as error:  # Whatever one case runs into, the others are still written.
        return {"Problem": f"This case could not be measured ({error!r:.200}).", "Notes": ""}


def _features(job: _Job, row: dict[str, Any]) -> dict[str, str | float]:
    cells = {
        key: str(cell).removesuffix(".0")
        for key, cell in row.items()
        if pd.notna(cell) and cell != ""
    }
    box = None if "mask" in row else Box.of_cells({key: cells.get(key, "") for key in Box._fields})
    if "image" not in cells or not (box or "mask" in cells):
        raise InputError(f"This row's Image or {'Mask' if 'mask' in row else 'box'} is empty.")
    mask = None if box else job.folder / str(row["mask"])
    case = replace(Case.of(job.folder / str(row["image"]), mask, _reading(job, cells)), box=box)
    if box and (case.reading.structure or case.reading.keep or (case.reading.label or 1) > 1):
        raise InputError("A box has no labels or structures to choose from. Remove that choice.")
    if case.reading.marks == "remove" and (job.modality != "us" or job.request.from_file):
        raise InputError("Marks are removed only with the modality `us`, and no parameter file.")
    region = load_region(replace(case, modality=job.modality, spacing=job.spacing))
    if job.request.from_file:
        region = region.as_stored()
    in_pixels, stiffness = job.spacing == "pixels", case.reading.values == "stiffness"
    found = measure_alone(region, job.request, job.modality, in_pixels, stiffness)
    values = dict(zip(found.names, found.values.tolist(), strict=True))
    notes = [*found.notes, *notes_on_marks(region)]
    if region.omits_lesions:
        notes.append(LARGEST_ONLY)
    return {"Problem": "", "Notes": " ".join(notes), **values}


def _reading(job: _Job, cells: Mapping[str, str]) -> Reading:
    """Returns how to read a row. Its own choice of region overrules the batch's and the file's."""
    own = {key: cells[key] for key in ("label", "structure", "frame") if key in cells}
    keys: dict[str, Any] = {"label": job.request.settings.label}
    if job.request.from_file:
        keys["several_lesions"] = "united"  # as in PyRadiomics
    for later in (job.reading, own):
        if not later.keys().isdisjoint(_CHOICES):
            keys = {key: value for key, value in keys.items() if key not in _CHOICES}
        keys |= later
    return Reading.parse(keys)
