"""Hands each file to the reader of its format. Heavy readers are imported on first use."""

import re
from pathlib import Path

from signatura.cohort.images import pictures
from signatura.cohort.images.raster import Raster, reading_file
from signatura.study.images import Reading

VOLUME_SUFFIXES = (".nii", ".nii.gz", ".nrrd", ".mha")


def split_series(path: Path) -> tuple[Path, str | None]:
    """`folder#1.2.3` names one of the DICOM series under a folder."""
    named = re.fullmatch(r"(.*)#(\d+\.[\d.]+(?:-\d+)?)", str(path))
    return (Path(named[1]), named[2]) if named and Path(named[1]).is_dir() else (path, None)


def is_dicom(path: Path) -> bool:
    """By the mark after the preamble or, in old files without one, by the first tag's group."""
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or start[:2] in (b"\x02\x00", b"\x08\x00")


def files_of(image: Path) -> list[Path]:
    return [image]


def read_image(path: Path, reading: Reading) -> Raster:
    with reading_file(path):
        if path.name.lower().endswith(VOLUME_SUFFIXES):
            from signatura.cohort.images.volumes import read_volume

            return read_volume(path)
        return pictures.read_picture(path, reading.frame)


def read_mask(path: Path, reading: Reading, image: Raster) -> tuple[Raster, int | None]:
    """The mask, and the label that is still to be picked from it."""
    with reading_file(path):
        if path.name.lower().endswith(VOLUME_SUFFIXES):
            from signatura.cohort.images.volumes import read_volume

            return read_volume(path), reading.label
        return pictures.read_drawing(path, reading.frame), reading.label
