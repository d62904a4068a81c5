"""JPG, PNG, BMP and TIFF. A picture's DPI describes paper, so it is never taken for a spacing."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from signatura.cohort.images.raster import (
    Raster,
    Voxels,
    choose_frame,
    refuse_absurd_size,
    split_colour,
)
from signatura.problems import InputError

MOST_PALETTE_LABELS = 16


def read_picture(path: Path, frame: str | None) -> Raster:
    """Grey as stored, before any EXIF turn. Alpha is dropped."""
    with _opened(path, frame) as picture:
        return _raster(picture)


def read_drawing(path: Path, frame: str | None) -> Raster:
    """A mask: a palette's indices are its labels, and what is transparent is background."""
    with _opened(path, frame) as picture:
        raster = _raster(picture)
        values = raster.values
        if picture.mode == "P" and raster.colour is not None:
            indices = np.asarray(picture)[None]
            background = indices == 0
            if indices.max() <= MOST_PALETTE_LABELS and np.array_equal(background, values == 0):
                values = indices
        if picture.has_transparency_data:
            alpha = np.asarray(picture.convert("RGBA").getchannel("A"))[None]
            painted = np.rint(values * (alpha / 255)) if alpha.min() < alpha.max() else values
            # Black ink on a clear layer shows in the alpha channel alone.
            values = painted if painted.any() or alpha.all() else alpha
        return replace(raster, values=values, colour=None)


def as_displayed(values: Voxels, orientation: int) -> Voxels:
    """Turn (z, y, x, ...) as a viewer does by the EXIF orientation."""
    turned = values.swapaxes(1, 2) if orientation >= 5 else values
    flipped = {2: (2,), 3: (1, 2), 4: (1,), 6: (2,), 7: (1, 2), 8: (1,)}.get(orientation, ())
    return np.ascontiguousarray(np.flip(turned, flipped))


@contextmanager
def _opened(path: Path, frame: str | None) -> Iterator[ImageFile.ImageFile]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(path, formats=("JPEG", "PNG", "BMP", "TIFF"))
    except UnidentifiedImageError:
        raise InputError(
            f"{path} is damaged, or in none of the formats that can be read: JPG, PNG, BMP, TIFF, "
            "NIfTI (.nii, .nii.gz), NRRD (.nrrd), MHA (.mha) and DICOM. Save it as one of them."
        ) from None
    with picture:
        picture.seek(choose_frame(path, _frames(picture), frame))
        refuse_absurd_size(path, (picture.height, picture.width))
        if picture.mode.startswith("RGB") and re.search(";16[BLN]", str(picture.tile)):
            raise InputError(
                f"{path} has several channels of 16 bits, of which only 8 could be read. "
                "Save it as 16-bit grey or as 8-bit colour."
            )
        picture.load()
        yield picture


def _frames(picture: Image.Image) -> int:
    """A camera's JPEG may carry a preview, which is no frame."""
    return 1 if picture.format == "MPO" else int(getattr(picture, "n_frames", 1))


def _raster(picture: Image.Image) -> Raster:
    colour = None
    if picture.mode in ("L", "I", "F") or picture.mode.startswith("I;16"):
        values = np.asarray(picture)[None]
        values = values.astype(values.dtype.newbyteorder("="))
    else:
        flat = picture.convert("RGBA") if picture.has_transparency_data else picture
        values, colour = split_colour(np.array(flat.convert("RGB"))[None])
    orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    return Raster(
        values,
        colour=colour,
        orientation=orientation if orientation in range(1, 9) else 1,
        lossy=picture.format in ("JPEG", "MPO") or picture.info.get("compression") == "jpeg",
        frame=(picture.tell(), _frames(picture)),
    )
