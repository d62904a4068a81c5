"""Loads a case: its image in grey, and its masks united on the image's grid."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Bools, Floats
from signatura.cohort.images import align, panels
from signatura.cohort.images.case import Case
from signatura.cohort.images.formats import read_image, read_mask
from signatura.cohort.images.masks import NothingOutlinedError, binarise
from signatura.cohort.images.pictures import as_displayed
from signatura.cohort.images.raster import (
    Colours,
    Raster,
    Voxels,
    spacing_of,
    translation,
)
from signatura.cohort.images.stiffness import read_stiffness
from signatura.problems import InputError
from signatura.study.images import Reading


@dataclass(frozen=True)
class Region:
    """A whole image and the part of it that is outlined."""

    image: Voxels
    """(y, x) or (z, y, x), in the file's own type of number. One slice counts as 2D."""
    mask: Bools
    spacing: tuple[float, ...]
    """In mm, in the order of the arrays' axes. Ones where it is not known."""
    spacing_known: bool = True
    colour: Colours | None = None
    """(y, x, RGB), unless the picture is grey."""
    stiffness: NDArray[np.float32] | None = None
    """Where a colour bar is given. NaN where a pixel shows none of its colours."""
    affine: Floats | None = None
    """From an index (x, y, z, 1) to the patient's mm (LPS). None for a picture."""

    def face_forward(self, plane: Voxels) -> Voxels:
        """Flip a slice as radiologists read it: left on the right, the front or head on top."""
        if self.affine is not None:
            for axis, direction in enumerate(self.affine[:3, 1::-1].T * [1, 1, -1]):
                if direction[np.abs(direction).argmax()] < 0:
                    plane = np.flip(plane, axis)
        return plane

    def write_nifti(self, values: Voxels, path: Path) -> None:
        """Save a map of the image's shape so that a viewer lays it over the image."""
        from signatura.cohort.images.volumes import write_nifti

        plain = np.diag([*self.spacing[::-1], 1.0, 1.0][:4])
        write_nifti(values, plain if self.affine is None else self.affine, path)


def load_region(case: Case) -> Region:
    raster = read_image(case.image, case.reading.frame)
    stated = raster.dicom.get("Modality", "").lower()
    if case.modality and stated in ("ct", "mr", "us") and stated != case.modality:
        raise InputError(
            f"{case.image} is {stated.upper()}, but the study says `modality: {case.modality}`."
        )
    mask = _unite_masks(case, raster)
    region = _picture(case, raster, mask[0]) if len(mask) == 1 else _volume(case, raster, mask)
    if case.spacing == "pixels":
        region = replace(region, spacing=(1.0,) * region.image.ndim, spacing_known=False)
    if region.image.dtype.kind == "f" and not all(np.isfinite(row).all() for row in region.image):
        if not np.isfinite(region.image[region.mask]).all():
            raise InputError(f"{case.image} has missing or infinite values inside the region.")
        region = replace(region, image=np.nan_to_num(region.image, posinf=0, neginf=0))
    return region


def _unite_masks(case: Case, image: Raster) -> Bools:
    united = None
    empty: list[str] = []
    for path in case.masks:
        try:
            mask = _mask(path, case.reading, image)
        except NothingOutlinedError as error:
            empty += error.problems
            continue
        if united is None:
            united = mask
        else:
            united[mask] = True
    if united is None:
        raise InputError(*empty)
    return united


def _mask(path: Path, reading: Reading, image: Raster) -> Bools:
    drawn, label = read_mask(path, reading, image)
    if drawn.affine is None or image.affine is None:
        values = align.by_pixel(path, drawn, image, reading.mask_drawn_on)
        return binarise(path, values, label, lossy=drawn.lossy)
    mask = binarise(path, drawn.values, label, lossy=drawn.lossy)
    mask = align.by_position(path, mask, drawn.affine, image.values.shape, image.affine)
    if not mask.any():
        raise NothingOutlinedError(f"The outline in {path} holds the centre of no image voxel.")
    return mask


def _volume(case: Case, raster: Raster, mask: Bools) -> Region:
    options = {key: getattr(case.reading, key) for key in ("panel", "mask_shift", "colour_bar")}
    given = [key for key, value in options.items() if value is not None]
    if given or case.spacing not in (None, "pixels"):
        key = given[0] if given else "spacing"
        raise InputError(f"{case.image} is a volume, and `{key}` is for 2D pictures. Remove it.")
    assert raster.affine is not None
    spacing = tuple(spacing_of(raster.affine).tolist())
    return Region(raster.values, mask, spacing, affine=raster.affine)


def _picture(case: Case, raster: Raster, mask: Bools) -> Region:
    reading = case.reading
    image = as_displayed(raster.values, raster.orientation)[0]
    colour = None if raster.colour is None else as_displayed(raster.colour, raster.orientation)[0]
    window: tuple[slice, ...] = (slice(0, None), slice(0, None))
    if reading.mask_shift:
        mask = panels.shift_mask(case.image, mask, reading.mask_shift)
    if reading.panel:
        mask, window = panels.pick_panel(case.image, mask, reading.panel)
    spacing = _pixel_spacing(case, raster, mask)
    stiffness = None
    if reading.colour_bar:
        stiffness = read_stiffness(case.image, colour, mask, reading.colour_bar)
        if reading.values == "stiffness":
            image, mask = _filled(stiffness), mask & np.isfinite(stiffness)
    corner = translation((0, window[0].start, window[1].start))
    return Region(
        image=np.ascontiguousarray(image[window]),
        mask=np.ascontiguousarray(mask[window]),
        spacing=spacing or (1.0, 1.0),
        spacing_known=spacing is not None,
        colour=None if colour is None else colour[window],
        stiffness=None if stiffness is None else stiffness[window],
        affine=None if raster.affine is None else raster.affine @ corner,
    )


def _filled(stiffness: NDArray[np.float32]) -> Voxels:
    """Gaps take the nearest value, so that a filter finds no false edge at them."""
    from scipy.ndimage import distance_transform_edt

    gaps = np.isnan(stiffness)
    nearest = distance_transform_edt(gaps, return_distances=False, return_indices=True)
    return np.asarray(stiffness[tuple(nearest)])


def _pixel_spacing(case: Case, raster: Raster, mask: Bools) -> tuple[float, ...] | None:
    if case.spacing is not None:
        return None if case.spacing == "pixels" else (case.spacing, case.spacing)
    if raster.affine is not None:
        spacing = tuple(spacing_of(raster.affine)[1:].tolist())
        # Converting a JPG to NIfTI leaves pixels of exactly 1 mm, which no ultrasound has.
        return None if spacing == (1, 1) and case.modality in ("us", None) else spacing
    holding = [part for part in raster.calibrations if mask[part.rows, part.columns].any()]
    if not holding:
        return None
    if not np.allclose([part.spacing for part in holding], holding[0].spacing, rtol=1e-3, atol=0):
        raise InputError(
            f"The outline lies in regions of {case.image} that have different pixel sizes. "
            "Choose one with `panel`, or give the size in a `spacing` column."
        )
    return holding[0].spacing
