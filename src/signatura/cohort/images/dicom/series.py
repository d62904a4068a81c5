"""CT, MR and PET: slices in files of their own, or as the frames of one enhanced file."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from pydicom import Dataset

from signatura.arrays import Floats, Ints
from signatura.cohort.images.dicom.catalogue import DicomSeries
from signatura.cohort.images.dicom.dataset import (
    frame_count,
    identity,
    measures_of,
    named,
    number,
    opened,
    plane_of,
    text,
)
from signatura.cohort.images.dicom.pet_tags import PetTags
from signatura.cohort.images.dicom.pixels import GREYS, decode, grey_values, padding_of
from signatura.cohort.images.dicom.structures import MASK_KINDS
from signatura.cohort.images.dicom.suv import body_of, suv_scales
from signatura.cohort.images.dicom.ultrasound import read_frame
from signatura.cohort.images.raster import Raster, reading_file, refuse_absurd_size
from signatura.problems import InputError
from signatura.study.images import Reading

FrameInFile: TypeAlias = tuple[Path, Dataset, int]

MOST_UNEVENNESS = 0.1
"""How far a slice may lie from its place on an even grid, as a share of the gap."""


def read_file(path: Path, reading: Reading) -> Raster:
    with opened(path) as dataset:
        _refuse_other_content(path, dataset)
        planes = [plane_of(dataset, index) for index in range(frame_count(dataset))]
        placed = [plane for plane in planes if plane is not None]
        is_picture = dataset.PhotometricInterpretation not in GREYS or len(placed) < len(planes)
        if is_picture and text(dataset, "Modality") in ("CT", "MR", "PT"):
            raise InputError(
                f"{path} is a screenshot, or has lost its position and spacing. "
                "Export the original slices."
            )
        if is_picture or _has_dummy_geometry(dataset):
            return read_frame(path, dataset, reading.frame)
        affine, order = stack_planes(path, placed)
        if len(placed) == 1:
            affine[:, 2] *= abs(number(measures_of(dataset), "SliceThickness") or 1)
        frames = ((path, dataset, int(index)) for index in order)
        return _stacked(path, frames, (len(order), dataset.Rows, dataset.Columns), affine, reading)


def read_series(place: Path, series: DicomSeries, reading: Reading) -> Raster:
    """Reads a series as one volume. `place` is the path that error messages name."""
    files, shape = series.files, series.headers[0].shape
    if len(files) == 1:
        return read_file(files[0], reading)
    assert shape is not None
    with opened(files[0], pixels=False) as dataset:
        _refuse_other_content(place, dataset)
    affine, order = stack_planes(place, [h.plane for h in series.headers if h.plane is not None])
    frames = _each_opened(files[index] for index in order)
    return _stacked(place, frames, (len(files), *shape[1:]), affine, reading)


def stack_planes(place: Path, planes: Sequence[Floats]) -> tuple[Floats, Ints]:
    """The affine of the volume that evenly spaced slices form, and their order in it."""
    origins = np.array([plane[:, 3] for plane in planes])
    x, y, height = (np.linalg.inv(planes[0]) @ origins.T)[:3]
    order = np.argsort(height)
    affine = planes[order[0]].copy()
    if len(planes) == 1:
        return affine, order
    gaps = np.diff(height[order])
    if gaps.min() < 0.01 or np.ptp(planes, axis=0)[:, :3].max() > 2e-3:
        raise InputError(
            f"{place} holds several volumes, such as phases or echoes. Export the one to use."
        )
    even = np.linspace(height.min(), height.max(), len(planes))
    if np.abs(height[order] - even).max() > MOST_UNEVENNESS * gaps.mean():
        raise InputError(
            f"The slices of {place} are {gaps.min():.3g} to {gaps.max():.3g} mm apart, so some are "
            "missing or damaged, or the thickness changes. Export one whole, even series."
        )
    if max(np.ptp(x), np.ptp(y)) > 0.5:
        raise InputError(
            f"The slices of {place} are shifted against each other, as by a tilted gantry. "
            "Give a volume that was corrected for the tilt, such as the one that dcm2niix writes."
        )
    affine[:, 2] *= gaps.mean()
    return affine, order


def _has_dummy_geometry(dataset: Dataset) -> bool:
    """Whether a converter made up an ultrasound's geometry: one position, or 1 mm pixels."""
    if text(dataset, "Modality") != "US" or "PerFrameFunctionalGroupsSequence" in dataset:
        return False
    has_unit_pixels = list(dataset.get("PixelSpacing") or ()) == [1, 1]
    return frame_count(dataset) > 1 or (
        has_unit_pixels and "SequenceOfUltrasoundRegions" in dataset
    )


def _refuse_other_content(place: Path, dataset: Dataset) -> None:
    modality = text(dataset, "Modality")
    if modality in MASK_KINDS:
        raise InputError(f"{place} is a mask ({modality}). Are image and mask swapped?")
    if modality == "RTDOSE":
        raise InputError(f"{place} is a dose plan (RTDOSE), not an image. Give the CT, MR or PET.")
    if "MOSAIC" in text(dataset, "ImageType"):
        raise InputError(
            f"{place} holds its slices side by side: {named('ImageType')} says MOSAIC. "
            "Give the volume that dcm2niix makes of it."
        )
    if "Rows" not in dataset:
        raise InputError(f"{place} holds no image, or is cut short. Check it, or export it again.")
    if "PerFrameFunctionalGroupsSequence" in dataset or frame_count(dataset) > 2**16:
        refuse_absurd_size(place, (frame_count(dataset), dataset.Rows, dataset.Columns))


def _each_opened(files: Iterable[Path]) -> Iterator[FrameInFile]:
    for path in files:
        with opened(path) as dataset:
            if dataset.PhotometricInterpretation not in GREYS:
                raise InputError(f"{path} is a colour rendering. Export the original slices.")
            yield path, dataset, 0


def _stacked(
    place: Path,
    frames: Iterator[FrameInFile],
    shape: tuple[int, ...],
    affine: Floats,
    reading: Reading,
) -> Raster:
    refuse_absurd_size(place, shape)
    volume, pet, sources = np.zeros(0), [], []
    for z, (path, dataset, index) in enumerate(frames):
        with reading_file(path):
            if text(dataset, "Modality") == "PT":
                plane = decode(path, dataset, index).astype(np.float32)
                pet.append(PetTags(place, dataset, index))
            else:
                plane = grey_values(path, dataset, index)
            if z == 0:
                volume, described = np.zeros(shape, plane.dtype), identity(dataset)
                padding = None if pet else padding_of(path, dataset)
        volume = volume.astype(np.result_type(volume, plane), copy=False)
        volume[z] = plane
        sources.append((text(dataset, "SOPInstanceUID"), index + 1))
    raster = Raster(volume, affine, dicom=described, sources=tuple(sources), padding=padding)
    if not pet:
        return raster
    with reading_file(place), warnings.catch_warnings(action="ignore", category=UserWarning):
        for z, (slope, intercept) in enumerate(zip(*suv_scales(pet, reading.suv), strict=True)):
            volume[z] = volume[z] * slope + intercept
        return replace(raster, body=body_of(pet[0]))
