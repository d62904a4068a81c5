"""NIfTI, NRRD and MetaImage files, as images and as masks."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from signatura.cohort.images.colours import DIMMEST_PAINT, coloured_mask
from signatura.cohort.images.masks import whole_labels
from signatura.cohort.images.raster import Raster, spacing_of, split_colour
from signatura.cohort.images.segments import layered_mask
from signatura.cohort.images.volumes.metaimage import metaimage_data_file, read_metaimage
from signatura.cohort.images.volumes.nifti import read_nifti, write_nifti
from signatura.cohort.images.volumes.nrrd import nrrd_data_file, read_nrrd
from signatura.cohort.images.volumes.stored import MOST_CHANNELS, Volume, several_volumes
from signatura.problems import InputError

__all__ = ["data_file", "read_volume", "read_volume_mask", "write_nifti"]

MOST_SHEAR = 1.0
"""The largest shear in degrees. Treating such voxels as boxes changes a volume by 0.02%."""
_NRRD, _METAIMAGE = (".nrrd", ".nhdr"), (".mha", ".mhd")


def data_file(path: Path) -> Path:
    """The file that holds the voxels, which is often the same one."""
    if path.suffix.lower() in _NRRD:
        return nrrd_data_file(path)
    return metaimage_data_file(path) if path.suffix.lower() in _METAIMAGE else path


def read_volume(path: Path) -> Raster:
    """Reads an image in the file's own data type, which decides the rounding in resampling."""
    volume = _read(path)
    raster, values = _first_channel(volume), volume.values
    directions = (volume.affine[:3, :3] / spacing_of(volume.affine)[::-1])[
        :, : 2 + (len(values) > 1)
    ]
    shear = np.degrees(np.arcsin(np.abs(np.triu(directions.T @ directions, 1)).max()))
    if shear > MOST_SHEAR:
        raise InputError(
            f"The axes of {path} are {shear:.2g} degrees from square, as after a tilted gantry or "
            "an affine registration. Resample it and its mask to a square grid. For a tilted "
            "gantry, dcm2niix writes one, with _Tilt in its name."
        )
    if values.shape[-1] == 1:
        return raster
    if values.shape[-1] in (3, 4) and values.dtype == np.uint8:
        grey, colour = split_colour(values[..., :3])
        if colour is None or len(grey) == 1:
            return replace(raster, values=grey, colour=colour)
    raise several_volumes(path, (*values.shape[2::-1], values.shape[-1]))


def read_volume_mask(path: Path) -> Raster:
    """Reads a mask, whose channels may be colours or layers, and whose labels may have names."""
    volume = _read(path)
    raster, values = _first_channel(volume), volume.values
    if _is_coloured(volume):
        alpha = values[..., 3] if values.shape[-1] == 4 else None
        return coloured_mask(path, raster, values[..., :3], alpha)
    if values.shape[-1] > MOST_CHANNELS:
        raise several_volumes(path, (*values.shape[2::-1], values.shape[-1]))
    layers = [whole_labels(layer, volume.step) for layer in np.moveaxis(values, -1, 0)]
    return layered_mask(path, raster, layers, volume.names)


def _read(path: Path) -> Volume:
    suffix = path.suffix.lower()
    read = read_nrrd if suffix in _NRRD else read_metaimage if suffix in _METAIMAGE else read_nifti
    volume = read(path)
    if not np.isfinite(volume.affine).all() or np.linalg.matrix_rank(volume.affine[:3, :3]) < 3:
        raise InputError(
            f"The header of {path} gives its voxels no size or place. Export it again."
        )
    return volume


def _first_channel(volume: Volume) -> Raster:
    values = volume.values[..., 0]
    return Raster(values, volume.affine, flat=volume.flat, other_affine=volume.other_affine)


def _is_coloured(volume: Volume) -> bool:
    """Whether the channels are colours. ITK does not say, so bright and opaque ones count."""
    values = volume.values
    if values.dtype != np.uint8 or values.shape[-1] not in (3, 4) or volume.names:
        return False
    if volume.rgb is None:
        return bool(values[..., :3].max() >= DIMMEST_PAINT and (values[..., 3:] == 255).all())
    return volume.rgb
