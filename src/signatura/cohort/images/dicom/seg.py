"""Reads a DICOM SEG: binary, fractional (inside from one half up) or a label map.

highdicom's `get_volume` is not used. In version 0.28 it trusts a slice spacing that was copied from
the image, which can double a volume, and it fails on frames that have no position.
"""

from pathlib import Path

import numpy as np
from pydicom import Dataset

from signatura.arrays import Bools, Floats, Ints
from signatura.cohort.images.dicom.dataset import (
    as_number,
    first_value,
    frame_count,
    items_of,
    measures_of,
    named,
    number,
    plane_of,
    text,
)
from signatura.cohort.images.dicom.pixels import decode
from signatura.cohort.images.dicom.structures import (
    Slices,
    in_other_frame,
    names_image,
    other_scan_error,
    structure_names,
)
from signatura.cohort.images.raster import Raster, refuse_absurd_size, spacing_of, translation
from signatura.problems import InputError

KINDS = ("BINARY", "FRACTIONAL", "LABELMAP")
ON_GRID = 0.2
"""How far a frame may lie from its place on the grid, in voxels."""


def read_seg(path: Path, dataset: Dataset, numbers: set[int], image: Raster) -> Raster:
    frames = _frames(path, dataset, numbers)
    planes = [plane for frame in frames if (plane := plane_of(dataset, frame)) is not None]
    affine = None
    if image.affine is None:
        frames = [frame for frame in frames if _is_drawn_on(dataset, frame, image)]
        corners, depth = np.zeros((len(frames), 3), np.int64), 1
    elif not frames:
        return Raster(np.zeros(image.values.shape, bool), image.affine)
    elif len(planes) == len(frames):
        affine, corners = _stack(path, dataset, np.array(planes), image)
        depth = 1
    else:
        corners, depth = _named_slices(path, dataset, frames, image), len(image.values)
    size = (dataset.Rows, dataset.Columns)
    shape = np.maximum(corners.max(axis=0, initial=0) + np.array([1, *size]), [depth, 0, 0])
    refuse_absurd_size(path, shape.tolist())
    mask = np.zeros(shape, bool)
    for frame, (z, y, x) in zip(frames, corners, strict=True):
        mask[z, y : y + size[0], x : x + size[1]] |= _inside(path, dataset, frame, numbers)
    return Raster(mask, affine)


def _frames(path: Path, dataset: Dataset, numbers: set[int]) -> list[int]:
    """Returns the indices of the frames that may hold the segments with these `numbers`."""
    kind, count = text(dataset, "SegmentationType"), frame_count(dataset)
    if kind not in KINDS:
        raise InputError(
            f"{path} holds no voxels, but perhaps a surface: {named('SegmentationType')} is "
            f"{kind or 'missing'}. Export it as a binary SEG, or as NIfTI."
        )
    described = len(dataset.get("PerFrameFunctionalGroupsSequence", [None]))
    if described != count:
        raise InputError(f"{path} describes {described} frames, and has {count}. Export it again.")
    frames = range(count)
    if kind == "LABELMAP" or len(structure_names(dataset)) == 1:
        return list(frames)
    return [frame for frame in frames if _segment(dataset, frame) in numbers]


def _segment(dataset: Dataset, frame: int) -> int:
    items = [*items_of(dataset, frame, "SegmentIdentificationSequence"), dataset]
    found = first_value(items, "ReferencedSegmentNumber")
    if found is None:
        raise ValueError(f"frame {frame + 1} has no {named('ReferencedSegmentNumber')}")
    return int(found)


def _inside(path: Path, dataset: Dataset, frame: int, numbers: set[int]) -> Bools:
    values = decode(path, dataset, frame)
    if dataset.SegmentationType == "LABELMAP":
        return np.isin(values, list(numbers))
    if dataset.SegmentationType == "BINARY":
        return np.asarray(values != 0)
    if not (whole := dataset.get("MaximumFractionalValue")):
        raise ValueError(f"{named('MaximumFractionalValue')} is missing")
    return np.asarray(values >= whole / 2)


def _stack(path: Path, dataset: Dataset, planes: Floats, image: Raster) -> tuple[Floats, Ints]:
    """The affine of the frames' common grid, and the (z, y, x) at which each starts in it."""
    assert image.affine is not None
    x, y, heights = (np.linalg.inv(planes[0]) @ planes[:, :, 3].T)[:3]
    if np.ptp(planes, axis=0)[:, :3].max() > 2e-3 or not _are_whole(np.array([x, y])):
        raise InputError(
            f"The frames of {path} do not lie on one grid: their pixel sizes or directions "
            "differ, or they are shifted by parts of a pixel. Export it on its image's grid."
        )
    on_slices = _are_whole((np.linalg.inv(image.affine) @ planes[:, :, 3].T)[2])
    if in_other_frame(text(dataset, "FrameOfReferenceUID"), image) and not on_slices:
        raise other_scan_error(path)
    levels = np.unique(heights.round(2))
    levels = levels[np.diff(levels, prepend=-np.inf) > 0.015]
    gap = _gap(path, dataset, np.diff(levels), image, on_slices=on_slices)
    steps = np.concatenate([[0], np.rint(np.diff(levels) / gap).cumsum()])
    if steps[-1]:  # A rounded gap would drift over many slices.
        gap = np.ptp(heights) / steps[-1]
    z = steps[np.abs(heights[:, None] - levels).argmin(axis=1)]
    if np.abs((heights - heights.min()) / gap - z).max() > ON_GRID:
        raise InputError(
            f"The frames of {path} are unevenly spaced. Export it on its image's grid."
        )
    corners = np.column_stack([z, y.round(), x.round()])
    first = corners.min(axis=0)
    affine = planes[0] @ translation([heights.min(), *first[1:]])
    affine[:, 2] *= gap
    return affine, (corners - first).astype(np.int64)


def _gap(path: Path, dataset: Dataset, gaps: Floats, image: Raster, *, on_slices: bool) -> float:
    """Returns the slice spacing in mm. A SEG omits empty slices, so `gaps` may be larger."""
    assert image.affine is not None
    images_own = float(spacing_of(image.affine)[0])
    stated, thickness = (
        abs(number(measures_of(dataset), keyword) or 0)
        for keyword in ("SpacingBetweenSlices", "SliceThickness")
    )
    thickness = thickness or images_own
    closest = float(gaps.min(initial=np.inf))
    is_own = on_slices and names_image(dataset.get("ReferencedSeriesSequence", []), image)
    # highdicom copies the image's own tag, which a reformat may have kept from its acquisition.
    is_copied = np.isclose(stated, abs(as_number(image.dicom.get("SpacingBetweenSlices"))))
    if is_own and (is_copied or stated < 1.5 * images_own):
        return images_own
    # Slices may overlap, or leave a narrow gap between them.
    adjoining = closest if closest < 1.5 * thickness else 0
    for gap in (stated, images_own if is_own else 0, adjoining, thickness):
        if gap and _are_whole(gaps / gap) and closest > gap / 2:
            return gap
    raise InputError(
        f"The frames of {path} lie {closest:.3g} to {gaps.max():.3g} mm apart, which its "
        f"{named('SpacingBetweenSlices')} and thickness do not explain. Give the DICOM series that "
        "it was drawn on, or export it as NIfTI."
    )


def _are_whole(indices: Floats) -> bool:
    return bool(np.abs(indices - indices.round()).max(initial=0) <= ON_GRID)


def _sources(dataset: Dataset, frame: int) -> list[Dataset]:
    derivations = items_of(dataset, frame, "DerivationImageSequence") or [dataset]
    return [source for each in derivations for source in each.get("SourceImageSequence", [])]


def _named_slices(path: Path, dataset: Dataset, frames: list[int], image: Raster) -> Ints:
    """Returns each frame's (z, y, x) from the slice it names, for frames without a position."""
    slices = Slices(image)
    found = [slices.named_by(_sources(dataset, frame)) for frame in frames]
    if len(image.values) == 1 and not image.sources:
        found = [0] * len(frames)
    if None in found:
        raise InputError(
            f"The frames of {path} have no {named('ImagePositionPatient')}, and name no slices of "
            "this image. Give the DICOM series that it was drawn on."
        )
    return np.array([(z, 0, 0) for z in found])


def _is_drawn_on(dataset: Dataset, frame: int, image: Raster) -> bool:
    """Whether a frame belongs to this picture, by the source image that it names, if any."""
    sources = _sources(dataset, frame)
    instance, shown = image.dicom.get("SOPInstanceUID"), image.frame[0] + 1
    return not sources or any(
        instance in (None, source.ReferencedSOPInstanceUID)
        and shown in np.ravel(source.get("ReferencedFrameNumber") or shown)
        for source in sources
    )
