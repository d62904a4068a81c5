"""MetaImage: .mha, and .mhd with its data file.

ITK passes over the units and the intensity function, and returns wrong voxels for damaged
compressed data, without an error.
"""

import math
import os
import zlib
from io import BufferedIOBase, BytesIO
from pathlib import Path

import numpy as np

from signatura.arrays import Floats
from signatura.cohort.images.raster import refuse_absurd_size
from signatura.cohort.images.volumes.stored import (
    Volume,
    affine_of,
    file_beside,
    from_text,
    header_lines,
    millimetres,
    read_voxels,
    several_volumes,
)
from signatura.problems import InputError

_TYPES = {
    "CHAR": "i1",
    "UCHAR": "u1",
    "SHORT": "i2",
    "USHORT": "u2",
    "INT": "i4",
    "UINT": "u4",
    "LONG": "i4",
    "ULONG": "u4",
    "LONG_LONG": "i8",
    "ULONG_LONG": "u8",
    "FLOAT": "f4",
    "DOUBLE": "f8",
}
_SYNONYMS = (
    ("Origin", "Offset", "Position"),
    ("TransformMatrix", "Rotation", "Orientation"),
    ("ElementSpacing", "ElementSize"),
    ("BinaryDataByteOrderMSB", "ElementByteOrderMSB"),
)
"""Keys with the same meaning. If a header has several, the first counts, as in ITK."""


def metaimage_data_file(path: Path) -> Path:
    with path.open("rb") as file:
        return _data_file(path, _tags(path, file))


def read_metaimage(path: Path) -> Volume:
    with path.open("rb") as file:
        tags = _tags(path, file)
        start = file.tell()
    source = _data_file(path, tags)
    sizes = [int(size) for size in _required(path, tags, "DimSize").split()]
    if len(sizes) < 2 or math.prod(sizes[3:]) > 1:
        raise several_volumes(path, sizes)
    channels = int(tags.get("ElementNumberOfChannels", 1))
    shape = (*(*sizes, 1)[2::-1], channels)
    refuse_absurd_size(path, (channels, *shape[:3]))
    name = _required(path, tags, "ElementType")
    kind = _TYPES.get(name.removeprefix("MET_").removesuffix("_ARRAY"))
    if kind is None:
        raise InputError(f"{path} has voxels of the type {name}. Save it as NIfTI.")
    stored = np.dtype((">" if _is_set(tags, "BinaryDataByteOrderMSB") else "<") + kind)
    scale = (
        float(tags.get("ElementToIntensityFunctionSlope", 1)),
        float(tags.get("ElementToIntensityFunctionOffset", 0)),
    )
    size, skip = stored.itemsize * math.prod(shape), int(tags.get("HeaderSize", 0))
    with source.open("rb") as file:
        if skip == -1:
            file.seek(-int(tags.get("CompressedDataSize", size)), os.SEEK_END)
        else:
            file.seek(skip or (start if source == path else 0))
        data: BufferedIOBase = file
        if _is_set(tags, "CompressedData"):
            data = _unpacked(source, file, size)
        elif "BinaryData" in tags and not _is_set(tags, "BinaryData"):
            data = from_text(file, stored)
        values = read_voxels(source, data, stored, shape, scale)
    step = abs(scale[0]) if stored.kind in "iu" and scale != (1, 0) else 0
    return Volume(values, _affine(path, tags, len(sizes)), flat=len(sizes) == 2, step=step)


def _tags(path: Path, file: BufferedIOBase) -> dict[str, str]:
    tags = {}
    for line in header_lines(path, file):
        key, _, value = (part.strip() for part in line.partition("=" if "=" in line else ":"))
        tags[key] = value
        if key == "ElementDataFile":
            break
    for names in _SYNONYMS:
        if given := [tags[name] for name in names if name in tags]:
            tags[names[0]] = given[0]
    return tags


def _is_set(tags: dict[str, str], key: str) -> bool:
    return tags.get(key, "").startswith(("T", "t", "1"))


def _required(path: Path, tags: dict[str, str], key: str) -> str:
    if key not in tags:
        raise InputError(f"The header of {path} lacks `{key}`. Export it again.")
    return tags[key]


def _data_file(path: Path, tags: dict[str, str]) -> Path:
    name = _required(path, tags, "ElementDataFile")
    return path if name.upper() == "LOCAL" else file_beside(path, name)


def _unpacked(path: Path, file: BufferedIOBase, size: int) -> BytesIO:
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
    content = stream.decompress(file.read(), size + 1)
    if not stream.eof:
        raise InputError(f"The voxels in {path} do not end where its header says. Copy it again.")
    return BytesIO(content)


def _affine(path: Path, tags: dict[str, str], count: int) -> Floats:
    def numbers(default: Floats, key: str) -> Floats:
        given = tags[key].split() if key in tags else default.ravel()
        return np.array(given[: default.size], float).reshape(default.shape)

    anatomical = tags.get("AnatomicalOrientation", "RAI")
    if "TransformMatrix" not in tags and anatomical.strip("?") not in "RAI":
        raise InputError(
            f"{path} gives its directions only as `AnatomicalOrientation = {anatomical}`, which "
            "programs read in opposite ways. Save it with a `TransformMatrix`, or as NIfTI."
        )
    unit = millimetres(path, tags.get("DistanceUnits", "mm"))
    spacing = numbers(np.ones(count), "ElementSpacing")
    axes = numbers(np.eye(count), "TransformMatrix").T * spacing
    return affine_of(unit * axes[:3, :3], unit * numbers(np.zeros(count), "Origin")[:3])
