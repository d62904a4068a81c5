"""Finds and inspects each row's images once, and measures them through the cache."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from signatura.cache import cached, code_version, digest
from signatura.cohort.cohort import Cohort
from signatura.cohort.images import (
    Case,
    Inspection,
    Reader,
    Region,
    inspect_region,
    load_region,
    locate,
)
from signatura.parallel import map_tasks
from signatura.problems import Findings, InputError, listing
from signatura.study.images import Modality, SpacingColumn

Value = TypeVar("Value")


@dataclass(frozen=True)
class Scan:
    """One row's image with one reader's mask, known to be readable."""

    case: Case
    fingerprint: str
    inspection: Inspection

    def compute(self, key: object, work: Callable[[Region], Value]) -> Value:
        """`work` of this scan's region, cached by the files' content and `key`."""
        return _cached(self.fingerprint, key, lambda: work(load_region(self.case)))


Scans: TypeAlias = dict[tuple[str, Reader], list[Scan | None]]
"""By image and reader, one entry for each row of a cohort; None where the row has none."""


def find_scans(
    cohort: Cohort,
    images: Iterable[str],
    findings: Findings,
    *,
    rows: Sequence[int],
    readers: Sequence[Reader] = ("mask",),
    jobs: int | None,
) -> Scans:
    scans: Scans = {}
    tasks: dict[tuple[str, Reader, int], tuple[Case, Modality]] = {}
    for image in images:
        spec = cohort.spec.images[image]
        for reader in (reader for reader in readers if getattr(spec, reader) is not None):
            scans[image, reader] = [None] * len(cohort.ids)
            for row in rows:
                with findings.collecting(f"{cohort.ids[row]}, image '{image}'"):
                    if case := _locate(cohort, image, reader, row):
                        tasks[image, reader, row] = case, spec.modality

    work = partial(attempt, _inspect)
    results = map_tasks(work, list(tasks.values()), jobs=jobs, title="Reading images")
    warned: dict[tuple[str, str], dict[str, None]] = {}
    for (image, reader, row), result in zip(tasks, results, strict=True):
        if isinstance(result, InputError):
            findings.error(f"{cohort.ids[row]}, image '{image}': {result}")
            continue
        scans[image, reader][row] = result
        for warning in result.inspection.warnings:
            warned.setdefault((image, warning), {})[cohort.ids[row]] = None
    for (image, warning), ids in warned.items():
        findings.warn(f"image '{image}' of {listing(ids, 100)}: {warning}")
    return scans


def has_image(cohort: Cohort, image: str) -> bool:
    """False if the cohort has no way to this image, or if not one of the files it names exists."""
    if image not in cohort.spec.images or absent_columns(cohort, image):
        return False
    refused = False
    for row in range(len(cohort.ids)):
        try:
            if _locate(cohort, image, "mask", row):
                return True
        except InputError:
            refused = True
    return not refused


def absent_columns(cohort: Cohort, image: str) -> list[str]:
    """Those that the image and its first mask need, and the sheet lacks."""
    spec = cohort.spec.images[image].model_copy(update={"second_mask": None, "repeat_mask": None})
    return [name for name in spec.columns if not cohort.matching(name)]


def attempt(work: Callable[..., Value], arguments: tuple[object, ...]) -> Value | InputError:
    """Hands a refusal back instead of raising it, so that one bad case hides no other."""
    try:
        return work(*arguments)
    except InputError as error:
        return error


def _locate(cohort: Cohort, image: str, reader: Reader, row: int) -> Case | None:
    spec = cohort.spec.images[image]
    cells = {
        name: cohort.cells[_header(cohort, name)].iloc[row] if cohort.matching(name) else ""
        for name in spec.columns
    }
    pixel_size = None
    if isinstance(spec.spacing, SpacingColumn):
        size = float(cohort.table[_header(cohort, spec.spacing.column)].iloc[row])
        pixel_size = None if np.isnan(size) else size
    return locate(spec, cells, cohort.folder, reader=reader, pixel_size=pixel_size)


def _header(cohort: Cohort, name: str) -> str:
    return cohort.matching(name)[0]


def _inspect(case: Case, modality: Modality) -> Scan:
    fingerprint = case.fingerprint()
    inspection = _cached(fingerprint, modality, lambda: inspect_region(load_region(case), modality))
    return Scan(case, fingerprint, inspection)


def _cached(fingerprint: str, key: object, compute: Callable[[], Value]) -> Value:
    code = code_version("cohort", "measure", "nets")
    return cached("measurements", digest(code, fingerprint, key), compute)
