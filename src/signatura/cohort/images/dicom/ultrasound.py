"""One frame of an ultrasound file, or of any DICOM picture that has no place in space."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut  # type: ignore[attr-defined]

from signatura.cohort.images.dicom.dataset import (
    PIXEL_MEASURES,
    decode,
    frame_count,
    identity,
    of_frame,
    upright,
)
from signatura.cohort.images.raster import Calibration, Raster, choose_frame, split_colour

TWO_DIMENSIONAL = 1
CENTIMETRES = 3


def read_frame(path: Path, dataset: Dataset, frame: str | None) -> Raster:
    count = frame_count(dataset)
    index = choose_frame(path, count, frame)
    values, colour = upright(dataset, decode(path, dataset, index)), None
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        rgb = apply_color_lut(values, dataset)[None, ..., :3]
        # Some scanners keep 8-bit colours in a table of 16-bit entries.
        values, colour = split_colour((rgb >> 8 if rgb.max() > 255 else rgb).astype(np.uint8))
    elif values.ndim == 3:
        surplus = max(dataset.BitsStored - 8, 0)
        values, colour = split_colour((values[None] >> surplus).astype(np.uint8))
    else:
        values = values[None]
    return Raster(
        values,
        colour=colour,
        calibrations=tuple(_calibrations(dataset, index)),
        frame=(index, count),
        dicom=identity(dataset),
    )


def _calibrations(dataset: Dataset, frame: int) -> Iterator[Calibration]:
    """Of the regions that show tissue. A Doppler spectrum or M-mode strip has time on one axis."""
    regions = dataset.get("SequenceOfUltrasoundRegions", [])
    for region in regions:
        units = (region.get("PhysicalUnitsXDirection"), region.get("PhysicalUnitsYDirection"))
        if region.get("RegionSpatialFormat") != TWO_DIMENSIONAL or units != (CENTIMETRES,) * 2:
            continue
        spacing = (10 * abs(region.PhysicalDeltaY), 10 * abs(region.PhysicalDeltaX))
        bottom, right = region.RegionLocationMaxY1, region.RegionLocationMaxX1
        # A region that overhangs the picture dates from before it was scaled down or cropped.
        if min(spacing) > 0 and max(bottom / dataset.Rows, right / dataset.Columns) < 1.02:
            rows = slice(region.RegionLocationMinY0, bottom + 1)
            yield Calibration(rows, slice(region.RegionLocationMinX0, right + 1), spacing)
    stated = of_frame(dataset, frame, PIXEL_MEASURES, "PixelSpacing")
    if not regions and stated and min(stated) > 0 and list(stated) != [1, 1]:
        yield Calibration(slice(None), slice(None), (float(stated[0]), float(stated[1])))
