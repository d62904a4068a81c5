"""Lists the series of an unsorted PACS export, and exports them as NIfTI for outlining."""

import hashlib
import os
import re
import tempfile
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from signatura.cohort.images.dicom.catalogue import (
    DicomHeader,
    DicomSeries,
    files_under,
    read_header,
    sort_into_series,
)
from signatura.cohort.images.dicom.series import read_series, stack_planes
from signatura.cohort.images.dicom.structures import MASK_KINDS
from signatura.cohort.images.volumes import write_nifti
from signatura.parallel import map_tasks
from signatura.problems import InputError
from signatura.study.images import Reading

COLUMNS = ["Patient", "Date", "Modality", "Series", "Description", "Size", "Image", "Mask"]
COLUMNS += ["Structures", "NIfTI", "Problem"]
FILES_PER_TASK = 2000


def scan(
    folder: str | Path, *, export: Path | None = None, jobs: int | None = None
) -> pd.DataFrame:
    """Lists the patients and series of a PACS export.

    Args:
        folder: The folder of DICOM files, at any depth.
        export: A folder in which to save each volume and still picture. No file is replaced.
        jobs: How many processes to use, by default one for each core. No result depends on it.

    Returns:
        A row of text for each series, and for each RTSTRUCT or SEG file that belongs to it. `Image`
        and `Mask` are paths that a study can use as they are. A damaged file, and a mask without an
        image, get a row of their own with a `Problem`.

    Example:
        >>> import signatura
        >>> series = signatura.scan("dicom")
        >>> {"Image", "Mask", "Problem"} <= set(series.columns)
        True
    """
    folder = Path(folder).absolute()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the DICOM files.")
    files = files_under(folder)
    tasks = [files[i : i + FILES_PER_TASK] for i in range(0, len(files), FILES_PER_TASK)]
    batches = map_tasks(_read_headers, tasks, jobs=jobs, title="Reading headers")
    read = [each for batch in batches for each in batch]
    headers = [each for each in read if isinstance(each, DicomHeader)]
    found = sorted(sort_into_series(headers), key=_sheet_order)
    if not found:
        raise InputError(
            f"None of the {len(files)} files under {folder} is a DICOM image. "
            "If the export is an archive, unpack it first."
        )
    images = sorted(str(header.path) for header in headers if header.shape)
    rows = [_describe(series, images) for series in found]
    if export is not None:
        for row, outcome in zip(rows, _export_all(found, export.absolute(), jobs), strict=True):
            row |= outcome
    masks = [header for header in headers if header.modality in MASK_KINDS]
    damaged = [{"Problem": str(each)} for each in read if isinstance(each, InputError)]
    sheet = pd.DataFrame([*_with_masks(found, rows, masks), *damaged], columns=COLUMNS, dtype=str)
    return sheet.fillna("").drop(columns=[] if export else ["NIfTI"])


def _read_headers(files: list[Path]) -> list[DicomHeader | InputError | None]:
    return [read_header(path) for path in files]


def _sheet_order(series: DicomSeries) -> tuple[object, ...]:
    first = series.headers[0]
    return first.patient, first.date, first.number.zfill(12), first.series, first.order


def _describe(series: DicomSeries, images: list[str]) -> dict[str, str]:
    first = series.headers[0]
    row = {
        "Patient": first.patient,
        "Date": re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", first.date),
        "Modality": first.modality,
        "Series": first.number,
        "Description": first.description,
        "Size": series.size,
        "Image": _address(series, images),
    }
    if len(series.headers) > 1:
        planes = [header.plane for header in series.headers if header.plane is not None]
        try:
            stack_planes(Path(row["Image"]), planes)
        except InputError as error:
            row["Problem"] = str(error)
    return row


def _address(series: DicomSeries, images: list[str]) -> str:
    """Returns the series' file or folder, as `folder#name` if that holds other images too."""
    if len(series.headers) == 1:
        return str(series.files[0])
    folder = os.path.commonpath(series.files)
    inside = folder.rstrip(os.sep) + os.sep
    count = bisect_left(images, inside + chr(0x10FFFF)) - bisect_left(images, inside)
    return folder if count == len(series.headers) else f"{folder}#{series.name}"


def _with_masks(
    found: list[DicomSeries], rows: list[dict[str, str]], masks: list[DicomHeader]
) -> Iterator[dict[str, str]]:
    """Yields each series' row once for each of its masks, then the masks without an image.

    A mask belongs to the images that it names, or else to all in its frame of reference.
    """
    owned, orphans = defaultdict(list), []
    instances = [{header.instance for header in series.headers} for series in found]
    firsts = [series.headers[0] for series in found]
    for mask in {mask.instance or mask.path: mask for mask in masks}.values():
        cells = {"Mask": str(mask.path), "Structures": "; ".join(mask.structures)}
        owners = (
            [i for i, own in enumerate(instances) if not own.isdisjoint(mask.references)]
            or [i for i, first in enumerate(firsts) if first.series in mask.references]
            or [i for i, first in enumerate(firsts) if first.frame_of_reference in mask.references]
        )
        for owner in owners:
            owned[owner].append(cells)
        if not owners:
            problem = "The image that this mask was drawn on is not in the folder."
            orphans.append(cells | {"Patient": mask.patient, "Problem": problem})
    for index, row in enumerate(rows):
        yield from (row | cells for cells in owned[index] or [{}])
    yield from orphans


def _export_all(found: list[DicomSeries], folder: Path, jobs: int | None) -> list[dict[str, str]]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tasks = [(series, folder / _file_name(series)) for series in found]
        return map_tasks(_export, tasks, jobs=jobs, title="Exporting")
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}). Choose another.") from error


def _file_name(series: DicomSeries) -> str:
    """Returns a file name that is always the same for these images, and unique to them."""
    first = series.headers[0]
    instances = [(header.instance or str(header.path)) for header in series.headers]
    digest = hashlib.sha256(repr((series.name, instances)).encode()).hexdigest()[:8]
    parts = (first.patient, first.date, first.modality, first.number, digest)
    return "_".join(re.sub(r"[^\w-]", "-", part)[:40] for part in parts if part) + ".nii.gz"


def _export(task: tuple[DicomSeries, Path]) -> dict[str, str]:
    series, target = task
    if not target.exists():
        try:
            raster = read_series(series.files[0].parent, series, Reading(frame="1"))
        except InputError as error:
            return {"Problem": str(error)}
        if raster.frame[1] > 1:
            return {"Problem": "A cine loop is not exported. Outline one frame, and set `frame`."}
        spacings = {part.spacing for part in raster.calibrations}
        y, x = spacings.pop() if len(spacings) == 1 else (1.0, 1.0)
        affine = np.diag([x, y, 1, 1]) if raster.affine is None else raster.affine
        # Written aside first, so that an interrupted export leaves no half file to be kept.
        with tempfile.TemporaryDirectory(dir=target.parent) as aside:
            write_nifti(raster.values, affine, Path(aside, "image.nii.gz"))
            Path(aside, "image.nii.gz").rename(target)
    return {"NIfTI": str(target)}
