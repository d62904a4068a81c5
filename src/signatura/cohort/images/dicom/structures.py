"""What RTSTRUCT and SEG files share: named structures, and references to their image."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydicom import Dataset

from signatura.cohort.images.dicom.dataset import text
from signatura.cohort.images.raster import Raster
from signatura.cohort.images.segments import by_name
from signatura.problems import InputError, listing
from signatura.study.images import Reading

MASK_KINDS = ("RTSTRUCT", "SEG")


class Slices:
    """Finds the slice of a DICOM volume that a contour or a frame names."""

    def __init__(self, image: Raster) -> None:
        self._by_instance: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        for z, (instance, frame) in enumerate(image.sources):
            self._by_instance[instance].append((frame, z))

    def named_by(self, sources: Iterable[Dataset]) -> int | None:
        """Returns the index of the one slice that these references name, or else None."""
        found = {
            z
            for source in sources
            for frame, z in self._by_instance.get(source.get("ReferencedSOPInstanceUID") or "?", [])
            if frame in np.ravel(source.get("ReferencedFrameNumber") or frame)
        }
        return found.pop() if len(found) == 1 else None


def structure_names(dataset: Dataset) -> dict[int, str]:
    """Maps each structure's number to its name. A label map's background is left out."""
    rois = dataset.get("StructureSetROISequence", [])
    background = dataset.get("PixelPaddingValue") or 0
    segments = [s for s in dataset.get("SegmentSequence", []) if s.SegmentNumber != background]
    return {int(roi.ROINumber): text(roi, "ROIName") for roi in rois} | {
        int(segment.SegmentNumber): text(segment, "SegmentLabel") for segment in segments
    }


def references(dataset: Dataset) -> frozenset[str]:
    """The identifiers of the series, instances and frames of reference that a mask names."""
    sequences = ("ReferencedFrameOfReferenceSequence", "ReferencedSeriesSequence")
    items = [i for name in (*sequences, "StructureSetROISequence") for i in dataset.get(name, [])]
    return frozenset({*_identifiers(items), text(dataset, "FrameOfReferenceUID")} - {""})


def names_image(items: Iterable[Dataset], image: Raster) -> bool:
    """Whether these items refer to the image's series, or to one of its slices."""
    own = {image.dicom.get("SeriesInstanceUID"), *(instance for instance, _ in image.sources)}
    return not own.isdisjoint(_identifiers(items))


def frames_of_reference(dataset: Dataset) -> dict[int, str]:
    """Maps each structure's number to the UID of its frame of reference."""
    return dict.fromkeys(structure_names(dataset), text(dataset, "FrameOfReferenceUID")) | {
        int(roi.ROINumber): text(roi, "ReferencedFrameOfReferenceUID")
        for roi in dataset.get("StructureSetROISequence", [])
    }


def in_other_frame(frame: str, image: Raster) -> bool:
    return len({frame, image.dicom.get("FrameOfReferenceUID", "")} - {""}) > 1


def structures_on(path: Path, dataset: Dataset, image: Raster) -> dict[int, str]:
    """The names of the structures that were drawn in the image's frame of reference, by number.

    Anonymisers and some editors give that frame a new identifier, yet still name the image.
    """
    frames = frames_of_reference(dataset)
    if not frames:
        raise InputError(f"{path} holds no structure. Outline the lesion, and export it again.")
    renamed = {
        text(item, "FrameOfReferenceUID")
        for item in dataset.get("ReferencedFrameOfReferenceSequence", [])
        if in_other_frame(text(item, "FrameOfReferenceUID"), image) and names_image([item], image)
    }
    if names_image(dataset.get("ReferencedSeriesSequence", []), image):
        renamed.add(text(dataset, "FrameOfReferenceUID"))
    for roi in dataset.get("ROIContourSequence", []):
        frame = frames.get(int(roi.ReferencedROINumber), "")
        contours = roi.get("ContourSequence", []) if in_other_frame(frame, image) else []
        sources = (item for each in contours for item in each.get("ContourImageSequence", []))
        if names_image(sources, image):
            renamed.add(frame)
    names = {
        number: name
        for number, name in structure_names(dataset).items()
        if frames[number] in renamed or not in_other_frame(frames[number], image)
    }
    if not names:
        raise other_scan_error(path)
    return names


def other_scan_error(path: Path) -> InputError:
    return InputError(
        f"{path} is not in its image's frame of reference, so it was drawn on another scan. "
        "`signatura scan` shows which series it belongs to."
    )


def _identifiers(items: Iterable[Dataset]) -> set[str]:
    keywords = (
        "SeriesInstanceUID",
        "ReferencedSOPInstanceUID",
        "FrameOfReferenceUID",
        "ReferencedFrameOfReferenceUID",
    )
    tags = (tag for item in items for tag in item.iterall())
    return {str(tag.value) for tag in tags if tag.keyword in keywords and tag.value}


def choose_structures(path: Path, dataset: Dataset, reading: Reading, image: Raster) -> set[int]:
    """The numbers of the structures asked for, among those in the image's frame of reference."""
    names = structures_on(path, dataset, image)
    if reading.structure:
        return by_name(path, names, reading.structure)
    if reading.label in names or (reading.label is None and len(names) == 1):
        return {reading.label} if reading.label else set(names)
    described = listing((f"{name} ({number})" for number, name in names.items()), 20)
    raise InputError(
        f"{path} has the structures {described}. Choose by name with `structure` (in an exclusion "
        "mask, `exclude_name`), or by number with `label`."
    )
