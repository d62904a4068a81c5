"""DICOM SEG: binary, fractional (inside from one half up) and label map."""

from pathlib import Path

import numpy as np
from pydicom import Dataset

from signatura.arrays import Bools, Floats
from signatura.cohort.images.dicom.dataset import (
    PIXEL_MEASURES,
    decode,
    frame_count,
    of_frame,
    plane_of,
)
from signatura.cohort.images.dicom.structures import references
from signatura.cohort.images.raster import Raster, refuse_absurd_size, spacing_of
from signatura.problems import InputError


def read_seg(path: Path, dataset: Dataset, numbers: set[int], image: Raster) -> Raster:
    frames = [
        frame
        for frame in range(len(dataset.get("PerFrameFunctionalGroupsSequence", [None])))
        if dataset.SegmentationType == "LABELMAP" or _segment(dataset, frame) in numbers
    ]
    if frames and frames[-1] >= frame_count(dataset):
        raise InputError(f"{path} describes more frames than it holds. Export it again.")
    planes = [plane for frame in frames if (plane := plane_of(dataset, frame)) is not None]
    affine, slices = None, [0] * len(frames)
    if planes and image.affine is not None:
        affine, slices = _stack(dataset, planes, image)
    else:
        frames = [frame for frame in frames if _is_drawn_on(dataset, frame, image)]
    shape = (max(slices, default=0) + 1, dataset.Rows, dataset.Columns)
    refuse_absurd_size(path, shape)
    mask = np.zeros(shape, bool)
    for frame, z in zip(frames, slices, strict=False):
        mask[z] |= _inside(path, dataset, frame, numbers)
    return Raster(mask, affine)


def _segment(dataset: Dataset, frame: int) -> int:
    return int(of_frame(dataset, frame, "SegmentIdentificationSequence", "ReferencedSegmentNumber"))


def _inside(path: Path, dataset: Dataset, frame: int, numbers: set[int]) -> Bools:
    values = decode(path, dataset, frame)
    if dataset.SegmentationType == "LABELMAP":
        return np.isin(values, list(numbers))
    return np.asarray(values >= int(dataset.get("MaximumFractionalValue") or 1) / 2)


def _stack(dataset: Dataset, planes: list[Floats], image: Raster) -> tuple[Floats, list[int]]:
    """Empty slices are left out of a SEG, so its frames alone do not show their spacing."""
    assert image.affine is not None
    heights = np.array([plane[:3, 3] for plane in planes]) @ planes[0][:3, 2]
    gaps = np.diff(np.unique(heights.round(2)))
    stated = of_frame(dataset, 0, PIXEL_MEASURES, "SpacingBetweenSlices")
    thickness = of_frame(dataset, 0, PIXEL_MEASURES, "SliceThickness")
    gap = float(spacing_of(image.affine)[0])
    on_slices = np.abs((gaps / gap + 0.5) % 1 - 0.5).max(initial=0) < 0.2
    if not (on_slices and image.dicom.get("SeriesInstanceUID") in references(dataset)):
        gap = abs(float(stated or 0)) or min([*gaps, float(thickness or gap)])
    affine = planes[int(heights.argmin())].copy()
    affine[:, 2] *= gap
    return affine, np.rint((heights - heights.min()) / gap).astype(int).tolist()


def _is_drawn_on(dataset: Dataset, frame: int, image: Raster) -> bool:
    """A picture has no position, so a frame is matched by the source that it names."""
    sources = of_frame(dataset, frame, "DerivationImageSequence", "SourceImageSequence")
    instance, number = image.dicom.get("SOPInstanceUID"), image.frame[0] + 1
    return not sources or any(
        instance in (None, source.ReferencedSOPInstanceUID)
        and number in np.ravel(source.get("ReferencedFrameNumber") or number)
        for source in sources
    )
