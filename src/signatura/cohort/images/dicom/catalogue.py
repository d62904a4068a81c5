"""Sorts the files under a folder into series, by their headers and never by their names."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from pydicom import Dataset

from signatura.arrays import Floats
from signatura.cohort.images.dicom.dataset import (
    as_numbers,
    frame_count,
    is_dynamic,
    opened,
    plane_of,
    text,
)
from signatura.cohort.images.dicom.pixels import decode
from signatura.cohort.images.dicom.structures import MASK_KINDS, references, structure_names
from signatura.cohort.images.files import is_dicom
from signatura.cohort.images.raster import size_text
from signatura.folders import inside
from signatura.problems import InputError, listing

# What tells apart the volumes of a series that visits each position more than once.
VOLUME_TAGS = ("EchoNumbers", "TemporalPositionIdentifier", "DiffusionBValue")
# These also order the visits, but may change within one volume.
ORDER_TAGS = (
    "AcquisitionNumber",
    "InstanceNumber",
    "EchoTime",
    "TriggerTime",
    "FrameReferenceTime",
    "AcquisitionTime",
)


@dataclass(frozen=True, eq=False, slots=True)
class DicomHeader:
    """The tags of one file that are needed to sort it into a series and to list it."""

    path: Path
    patient: str
    date: str
    modality: str
    series: str
    number: str
    description: str
    instance: str
    frame_of_reference: str
    shape: tuple[int, int, int] | None
    """Frames, rows and columns, or None if the file is no image (a mask or a report)."""
    plane: Floats | None
    volume: tuple[float, ...]
    """The echo, phase, b-value and time frame, which tell the volumes of a series apart."""
    order: tuple[float, ...]
    structures: tuple[str, ...]
    references: frozenset[str]
    """The series, instances and frames of reference that a mask names."""

    @property
    def position(self) -> tuple[float, ...] | None:
        return None if self.plane is None else tuple(self.plane[:3, 3].round(2))


@dataclass(frozen=True)
class DicomSeries:
    """The slices of one volume, or a single file such as an ultrasound frame."""

    name: str
    headers: tuple[DicomHeader, ...]

    @property
    def files(self) -> list[Path]:
        return [header.path for header in self.headers]

    @property
    def size(self) -> str:
        shape = self.headers[0].shape
        assert shape is not None
        return size_text((len(self.headers) * shape[0], *shape[1:]))


def files_under(folder: Path) -> list[Path]:
    return sorted(inside(path) for path in inside(folder).rglob("*") if path.is_file())


def read_header(path: Path) -> DicomHeader | InputError | None:
    """Returns the header, None if the file is not DICOM, or the error if it is damaged."""
    try:
        if not is_dicom(path):
            return None
        with opened(path, pixels=False) as dataset:
            return _header(path, dataset)
    except InputError as error:
        return error


def sort_into_series(headers: Iterable[DicomHeader]) -> list[DicomSeries]:
    """Groups images into series of one volume each. A file exported twice counts once."""
    grouped: defaultdict[str, dict[object, DicomHeader]] = defaultdict(dict)
    for header in headers:
        if header.shape:
            place = None if header.plane is None else header.plane.tobytes()
            key = (header.instance or header.path, header.order, place)
            grouped[header.series].setdefault(key, header)
    found = []
    for name, members in sorted(grouped.items()):
        stacks = list(_stacks(sorted(members.values(), key=lambda h: (h.order, h.instance))))
        for number, stack in enumerate(stacks, 1):
            found.append(DicomSeries(f"{name}-{number}" if len(stacks) > 1 else name, tuple(stack)))
    return found


def find_series(folder: Path, name: str | None) -> DicomSeries:
    """Returns the series of this name under the folder or, without a name, the only one."""
    stats = {path: path.stat() for path in files_under(folder)}
    found, damaged = _series_among(
        tuple((path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats.items())
    )
    chosen = [series for series in found if name in (None, series.name)]
    if len(chosen) == 1:
        return chosen[0]
    if damaged and not found:
        raise InputError(*damaged[0].problems)
    if not found:
        raise InputError(f"The folder {folder} holds no DICOM image. Check the path.")
    described = (
        f"{each.headers[0].modality} '{each.headers[0].description}' of {each.size} (#{each.name})"
        for each in found
    )
    problem = f"has no series {name}, only" if name else f"holds {len(found)} series:"
    raise InputError(
        f"The folder {folder} {problem} {listing(described, 4)}. Add the #name of one to the path. "
        "`signatura scan` lists them all, with their paths."
    )


@lru_cache(maxsize=4)
def _series_among(
    files: tuple[tuple[Path, int, int, int], ...],
) -> tuple[list[DicomSeries], list[InputError]]:
    """Returns the series and the errors. It is cached, as many patients may share a folder."""
    read = [read_header(path) for path, *_ in files]
    found = sort_into_series(each for each in read if isinstance(each, DicomHeader))
    return found, [each for each in read if isinstance(each, InputError)]


def _stacks(headers: list[DicomHeader]) -> Iterator[list[DicomHeader]]:
    parallel: list[list[DicomHeader]] = []
    for header in headers:
        if stack := next((each for each in parallel if _stackable(each[0], header)), None):
            stack.append(header)
        else:
            parallel.append([header])
    for stack in parallel:
        yield from _volumes(_without_copies(stack))


def _without_copies(stack: list[DicomHeader]) -> list[DicomHeader]:
    """Drops slices that were sent again under a new UID, with the same position and pixels.

    Blank slices of two phases are equal too, so among several volumes the `order` must also agree.
    """
    content = cache(_content)
    firsts: dict[object, DicomHeader] = {}
    for header in stack:
        first = firsts.setdefault((header.position, header.volume), header)
        if first is not header and content(first.path) != content(header.path):
            break
    else:
        return list(firsts.values())
    alike = Counter((header.position, header.order) for header in stack)
    distinct: dict[object, DicomHeader] = {}
    for header in stack:
        key = header.position, header.order
        distinct.setdefault((key, alike[key] > 1 and content(header.path)), header)
    return list(distinct.values())


def _content(path: Path) -> object:
    """Returns a key that is equal for slices with equal values, and unique for a damaged one."""
    with suppress(InputError), opened(path) as dataset:
        scale = [text(dataset, keyword) for keyword in ("RescaleSlope", "RescaleIntercept")]
        return hashlib.sha256(decode(path, dataset, 0).tobytes()).digest(), *scale
    return path


def _volumes(stack: list[DicomHeader]) -> Iterable[list[DicomHeader]]:
    """Splits a stack into volumes: the first slice at each position, the second, and so on.

    If a volume lacks a slice, the volume tags are used too, or the next volume would fill the gap.
    """
    ragged = len(set(Counter(header.position for header in stack).values())) > 1
    visits: Counter[object] = Counter()
    volumes = defaultdict(list)
    for header in stack:
        volume = header.volume if ragged else None
        volumes[volume, visits[volume, header.position]].append(header)
        visits[volume, header.position] += 1
    return volumes.values()


def _stackable(one: DicomHeader, other: DicomHeader) -> bool:
    if one.plane is None or other.plane is None or one.shape is None or one.shape[0] > 1:
        return False
    return one.shape == other.shape and bool(np.abs(one.plane - other.plane)[:, :3].max() < 1e-3)


def _header(path: Path, dataset: Dataset) -> DicomHeader:
    modality = text(dataset, "Modality")
    is_mask = modality in MASK_KINDS
    is_image = "Rows" in dataset and not is_mask and modality != "RTDOSE"
    time_frame = _rank(dataset, "FrameReferenceTime") if is_dynamic(dataset) else 0
    volume = (*(_rank(dataset, keyword) for keyword in VOLUME_TAGS), time_frame)
    return DicomHeader(
        path=path,
        patient=text(dataset, "PatientID"),
        date=text(dataset, "StudyDate"),
        modality=modality,
        series=text(dataset, "SeriesInstanceUID"),
        number=text(dataset, "SeriesNumber"),
        description=text(dataset, "SeriesDescription"),
        instance=text(dataset, "SOPInstanceUID"),
        frame_of_reference=text(dataset, "FrameOfReferenceUID"),
        shape=(frame_count(dataset), dataset.Rows, dataset.Columns) if is_image else None,
        plane=plane_of(dataset) if is_image else None,
        volume=volume,
        order=(*volume, *(_rank(dataset, keyword) for keyword in ORDER_TAGS)),
        structures=tuple(structure_names(dataset).values()) if is_mask else (),
        references=references(dataset) if is_mask else frozenset(),
    )


def _rank(dataset: Dataset, keyword: str) -> float:
    """Returns a tag's number for ordering slices, or 0 if it is missing or unreadable."""
    with suppress(ValueError, IndexError):
        return float(as_numbers(dataset.get(keyword))[0])
    return 0
