"""Radiomics alone, for one case or a batch."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from signatura.cohort.images import Case, load_region
from signatura.cohort.sheets import read_sheet
from signatura.cohort.text import Headers
from signatura.measure.radiomics import RadiomicsSettings, extract_features, read_parameter_file
from signatura.parallel import map_tasks
from signatura.problems import InputError
from signatura.study.images import Modality, Reading
from signatura.study.spec import Spec

_SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xls")


class _Job(Spec):
    settings: RadiomicsSettings
    modality: Modality | None
    reading: dict[str, Any]
    folder: Path


def extract(
    image: str | Path | pd.DataFrame,
    mask: str | Path | None = None,
    *,
    params: str | Path | Mapping[str, Any] | None = None,
    modality: str | None = None,
    reading: Mapping[str, Any] | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """One row for each case: the batch's own columns, `Problem`, `Notes`, then the features.

    Give an image and its mask, or a sheet or DataFrame with `Image` and `Mask` columns and, if
    need be, `Label`, `Structure` and `Frame`. A sheet's paths start from its folder. `params` is
    a PyRadiomics parameter file, or a study's `radiomics` settings as a mapping; what it leaves
    open is taken from `modality`, or else from PyRadiomics. `reading` holds keys of a study's
    image, such as `label`. In a batch, a bad case gets a `Problem` and loses no other.
    """
    if isinstance(params, str | Path):
        settings = read_parameter_file(Path(params))
    else:
        settings = RadiomicsSettings.parse(params or {}, "params")
    chosen = {key: value for key, value in (reading or {}).items() if value}
    cases, folder = _cases(image, mask)
    job = _Job.parse(
        {"settings": settings, "modality": modality, "reading": chosen, "folder": folder}
    )
    tasks = [
        (job, {str(k).casefold(): v for k, v in row.items()}) for row in cases.to_dict("records")
    ]
    found = pd.DataFrame(map_tasks(_extract, tasks, jobs=jobs, title="Extracting"))
    if mask is not None and (problem := found["Problem"][0]):
        raise InputError(problem)
    return cases.drop(columns=found.columns, errors="ignore").join(found)


def _cases(image: str | Path | pd.DataFrame, mask: str | Path | None) -> tuple[pd.DataFrame, Path]:
    if isinstance(image, pd.DataFrame):
        cases, folder, name = image.reset_index(drop=True), Path(), "the DataFrame"
    elif mask is not None:
        return pd.DataFrame({"Image": [str(image)], "Mask": [str(mask)]}), Path()
    elif Path(image).suffix.lower() in _SHEETS:
        cases, folder, name = read_sheet(Path(image), key=["Image"]), Path(image).parent, str(image)
    else:
        raise InputError(f"Give a mask after {image}, or a sheet with Image and Mask columns.")
    headers = Headers(map(str, cases.columns))
    if cases.empty or not (headers.named("Image") and headers.named("Mask")):
        raise InputError(f"{name} needs the columns Image and Mask, and a row for each case.")
    return cases.rename(columns={headers.named(n)[0]: n for n in ("Image", "Mask")}), folder


def _extract(task: tuple[_Job, dict[str, Any]]) -> dict[str, str | float]:
    job, row = task
    cells = {
        key: str(cell).removesuffix(".0")
        for key, cell in row.items()
        if pd.notna(cell) and cell != ""
    }
    try:
        if "image" not in cells or "mask" not in cells:
            raise InputError("This row's Image or Mask is empty.")
        own: dict[str, Any] = {
            key: cells[key] for key in ("label", "structure", "frame") if key in cells
        }
        reading = Reading.parse({"label": job.settings.label, **job.reading, **own})
        image, mask = (job.folder / str(row[key]) for key in ("image", "mask"))
        region = load_region(replace(Case.of(image, mask, reading), modality=job.modality))
        settings = job.settings.resolved(job.modality, region.image.ndim)
        found = extract_features(region.image, region.mask, region.spacing, settings)
    except InputError as error:
        return {"Problem": " ".join(error.problems), "Notes": ""}
    return {"Problem": "", "Notes": " ".join(found.notes), **found.values}
