"""NIfTI, NRRD and MHA, through SimpleITK."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from signatura.arrays import Floats
from signatura.cohort.images.nifti import read_voxels
from signatura.cohort.images.raster import (
    Raster,
    Voxels,
    refuse_absurd_size,
    size_text,
    spacing_of,
    split_colour,
)
from signatura.problems import InputError

_DETACHED = re.compile(rb"^\s*(data ?file:|ElementDataFile\s*[=:](?!\s*LOCAL\s))", re.I | re.M)


class _Buffer:
    """Lends NumPy the voxels of an image without a copy, and keeps the image alive meanwhile."""

    def __init__(self, image: sitk.Image) -> None:
        self.image = image
        self.__array_interface__ = sitk.GetArrayViewFromImage(image).__array_interface__


def read_volume(path: Path) -> Raster:
    """In the file's own type of number, on which the rounding of a resampled image depends."""
    with path.open("rb") as file:
        header = file.read(2**20)
    if path.suffix.lower() in (".nrrd", ".mha") and _DETACHED.search(header):
        raise InputError(f"{path} keeps its voxels in another file. Save it as one, such as NIfTI.")
    with _plainly_named(path) as plain:
        if plain != path:
            shutil.copyfile(path, plain)
        reader = sitk.ImageFileReader()
        reader.SetFileName(str(plain))
        reader.ReadImageInformation()
        size, channels = reader.GetSize(), reader.GetNumberOfComponents()
        refuse_absurd_size(path, size[::-1])
        is_rgb = channels in (3, 4) and reader.GetPixelID() == sitk.sitkVectorUInt8
        if len(size) > 3 or (channels > 1 and not (is_rgb and size[2:] in ((), (1,)))):
            raise InputError(
                f"{path} holds several volumes or layers ({size_text(size[::-1])}, {channels} a "
                "voxel). Save the one to use as a file of its own."
            )
        affine = _affine(reader)
        width, height, depth = (*size, 1)[:3]
        if plain.name.endswith((".nii", ".nii.gz")) and reader.GetMetaData("dim[0]") != "5":
            values = read_voxels(path, (depth, height, width))
        else:
            values = np.asarray(_Buffer(reader.Execute()))
            values = values[None] if len(size) == 2 else values
    if is_rgb:
        values, colour = split_colour(values[..., :3])
        return Raster(values, affine, colour)
    return Raster(values, affine)


def write_nifti(values: Voxels, affine: Floats, path: Path) -> None:
    """Save (y, x) or (z, y, x) values, such as a map of a `Region`, at their place in space."""
    with _plainly_named(path) as plain:
        sitk.WriteImage(as_itk(values, affine), str(plain))
        if plain != path:
            shutil.copyfile(plain, path)


def as_itk(values: Voxels, affine: Floats) -> sitk.Image:
    volume = values.reshape(-1, *values.shape[-2:])
    image = sitk.GetImageFromArray(volume.astype(np.uint8) if volume.dtype == bool else volume)
    spacing = spacing_of(affine)[::-1]
    image.SetSpacing(spacing.tolist())
    image.SetOrigin(affine[:3, 3].tolist())
    image.SetDirection((affine[:3, :3] / spacing).ravel().tolist())
    return image


@contextmanager
def _plainly_named(path: Path) -> Iterator[Path]:
    """The path, or a temporary stand-in: on Windows, ITK opens only short ASCII paths."""
    suffix = ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()
    if str(path).isascii() and len(str(path)) < 260 and path.name.endswith(suffix):
        yield path
        return
    # The usual temporary folder lies under the user's name, which need not be ASCII either.
    usual = tempfile.gettempdir()
    parent = usual if usual.isascii() else os.environ.get("PROGRAMDATA", usual)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder, "image" + suffix)


def _affine(reader: sitk.ImageFileReader) -> Floats:
    axes = reader.GetDimension()
    affine = np.eye(4)
    affine[:axes, :axes] = np.reshape(reader.GetDirection(), (axes, axes)) * reader.GetSpacing()
    affine[:axes, 3] = reader.GetOrigin()
    return affine
