"""RTSTRUCT contours. A voxel is inside when its centre is, and a contour in a contour is a hole."""

from pathlib import Path

import numpy as np
from pydicom import Dataset

from signatura.arrays import Bools, Floats
from signatura.cohort.images.align import outside_error, overhang
from signatura.cohort.images.raster import Raster, spacing_of
from signatura.problems import InputError

SAME_PLANE = 0.1
"""In slices."""
THICKEST_SLICE = 10
"""In mm. Contours that lie further apart are separate islands, not the slices of one body."""


def read_rtstruct(path: Path, dataset: Dataset, numbers: set[int], image: Raster) -> Raster:
    if image.affine is None:
        raise InputError(f"{path} gives contours in mm, but its image has no position in space.")
    mask = np.zeros(image.values.shape, bool)
    for roi in dataset.get("ROIContourSequence", []):
        if int(roi.ReferencedROINumber) in numbers:
            contours = _contours(roi, image.affine)
            if contours:
                _draw(path, contours, mask, image.affine)
    return Raster(mask, image.affine)


def _contours(roi: Dataset, affine: Floats) -> list[Floats]:
    """Each closed contour once, as rows of x, y and z indices."""
    to_index, distinct = np.linalg.inv(affine), {}
    for contour in roi.get("ContourSequence", []):
        if contour.ContourGeometricType in ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR"):
            points = np.array(contour.ContourData, float).reshape(-1, 3).T
            distinct[points.tobytes()] = to_index[:3, :3] @ points + to_index[:3, 3:]
    return list(distinct.values())


def _draw(path: Path, contours: list[Floats], mask: Bools, affine: Floats) -> None:
    """Each slice takes the nearest plane of contours, so they may stem from another series."""
    if max(np.ptp(contour[2]) for contour in contours) > 0.5:
        raise InputError(
            f"The contours of {path} are not parallel to the image's slices. Give the series that "
            "they were drawn on, or export the structure as a NIfTI or SEG mask."
        )
    points = np.hstack(contours)
    if overhang(points, mask.shape).max() > 0.5 - SAME_PLANE:
        raise outside_error(path, points, mask.shape, affine)
    heights = np.array([contour[2].mean() for contour in contours])
    ordered = np.sort(heights)
    planes = ordered[np.diff(ordered, prepend=-np.inf) > SAME_PLANE]
    gap = float(np.median(np.diff(planes))) if len(planes) > 2 else 1
    reach = gap / 2 if gap * spacing_of(affine)[0] <= THICKEST_SLICE else 0.5
    for z in range(len(mask)):
        offsets = planes - z - 1e-3
        nearest = np.abs(offsets).argmin()
        if abs(offsets[nearest]) <= reach:
            here = np.flatnonzero(np.abs(heights - planes[nearest]) <= SAME_PLANE)
            mask[z] |= _fill([contours[index] for index in here], mask.shape[1:])


def _fill(contours: list[Floats], shape: tuple[int, ...]) -> Bools:
    """The centres that have an odd number of edges to their left."""
    crossings = np.zeros((shape[0], shape[1] + 1), np.int64)
    for x, y, _ in contours:
        next_x, next_y = np.roll(x, -1), np.roll(y, -1)
        rows = np.arange(shape[0])[:, None]
        row, edge = np.nonzero((y <= rows) != (next_y <= rows))
        along = (row - y[edge]) / (next_y - y)[edge]
        column = np.ceil(x[edge] + along * (next_x - x)[edge]).clip(0, shape[1]).astype(int)
        np.add.at(crossings, (row, column), 1)
    return np.asarray(crossings.cumsum(axis=1)[:, :-1] % 2, bool)
