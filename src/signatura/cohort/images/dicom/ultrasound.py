"""One frame of an ultrasound file, or of any DICOM picture that has no place in space."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut  # type: ignore[attr-defined]

from signatura.cohort.images.dicom.dataset import (
    frame_count,
    identity,
    measures_of,
    named,
    numbers,
)
from signatura.cohort.images.dicom.pixels import GREYS, decode, grey_values, padding_of
from signatura.cohort.images.raster import Calibration, Colours, Raster, choose_frame, split_colour
from signatura.problems import InputError

TWO_DIMENSIONAL = 1
CENTIMETRES = 3


def read_frame(path: Path, dataset: Dataset, frame: str | None) -> Raster:
    count = frame_count(dataset)
    index = choose_frame(path, count, frame)
    calibrations = tuple(_calibrations(dataset, index))
    if not calibrations:
        _refuse_oblong_pixels(path, dataset)
    if dataset.PhotometricInterpretation in GREYS:
        values, colour = grey_values(path, dataset, index)[None], None
    else:
        values, colour = split_colour(_colours(path, dataset, index)[None])
    return Raster(
        values,
        colour=colour,
        calibrations=calibrations,
        frame=(index, count),
        dicom=identity(dataset),
        padding=padding_of(path, dataset) if dataset.PhotometricInterpretation in GREYS else None,
    )


def _colours(path: Path, dataset: Dataset, frame: int) -> Colours:
    stored = decode(path, dataset, frame)
    if dataset.PhotometricInterpretation != "PALETTE COLOR":
        return np.asarray(stored >> max(dataset.BitsStored - 8, 0), np.uint8)
    rgb = apply_color_lut(stored, dataset)[..., :3]
    # Some scanners keep 8-bit colours in a table of 16-bit entries.
    return np.asarray(rgb >> 8 if rgb.max() > 255 else rgb, np.uint8)


def _refuse_oblong_pixels(path: Path, dataset: Dataset) -> None:
    """Refuses pixels that are not square, since uncalibrated ones are measured as squares."""
    sides = numbers([dataset], "PixelAspectRatio", 2)
    if sides.size and sides.min() > 0 and sides.max() / sides.min() > 1.01:
        raise InputError(
            f"The pixels of {path} are not square, and it does not give their size: "
            f"{named('PixelAspectRatio')} is {sides[0]:g} to {sides[1]:g}. Export it with its "
            "calibration, or as a PNG with square pixels."
        )


def _calibrations(dataset: Dataset, frame: int) -> Iterator[Calibration]:
    """Yields the calibration of each 2D tissue region, but not of Doppler spectra or M-mode."""
    regions = dataset.get("SequenceOfUltrasoundRegions", [])
    for region in regions:
        units = (region.get("PhysicalUnitsXDirection"), region.get("PhysicalUnitsYDirection"))
        if region.get("RegionSpatialFormat") != TWO_DIMENSIONAL or units != (CENTIMETRES,) * 2:
            continue
        down, across = (abs(region.get(f"PhysicalDelta{axis}") or 0) for axis in "YX")
        spacing = (10 * down, 10 * across)
        bottom, right = region.RegionLocationMaxY1, region.RegionLocationMaxX1
        # A region that overhangs the picture dates from before it was scaled down or cropped.
        if min(spacing) > 0 and max(bottom / dataset.Rows, right / dataset.Columns) < 1.02:
            rows = slice(region.RegionLocationMinY0, bottom + 1)
            yield Calibration(rows, slice(region.RegionLocationMinX0, right + 1), spacing)
    if regions:
        return
    stated = numbers(measures_of(dataset, frame), "PixelSpacing", 2).tolist()
    if stated and min(stated) > 0 and stated != [1, 1]:
        yield Calibration(slice(None), slice(None), (stated[0], stated[1]))
