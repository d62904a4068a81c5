"""What the formats of volumes share: runs of voxels, units, and data files beside a header."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from signatura.arrays import Floats
from signatura.cohort.images.raster import Voxels, size_text
from signatura.folders import inside
from signatura.problems import InputError

MOST_HEADER_BYTES = 2**24
MOST_CHANNELS = 256
CHUNK_VOXELS = 2**18
RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_MILLIMETRES = {
    **dict.fromkeys(("m", "meter", "metre"), 1000.0),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 10.0),
    **dict.fromkeys(("mm", "millimeter", "millimetre", "", "?", "???"), 1.0),
    **dict.fromkeys(("um", "μm", "micron", "micrometer", "micrometre"), 0.001),
}


@dataclass(frozen=True)
class Volume:
    """The content of a volume file, before it is interpreted as an image or a mask."""

    values: Voxels
    """Shape (z, y, x, channel)."""
    affine: Floats
    flat: bool
    other_affine: Floats | None = None
    step: float = 0
    """The difference between two adjacent stored integers, if the header rescales them."""
    rgb: bool | None = None
    """Whether the channels are colours. None where the file does not say."""
    names: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """The names of segments, keyed by (channel, value)."""


def header_lines(path: Path, file: BufferedIOBase) -> Iterator[str]:
    """Yields a header's lines, and leaves the file just after the last line that was taken."""
    while line := file.readline(MOST_HEADER_BYTES):
        if file.tell() >= MOST_HEADER_BYTES:
            raise InputError(f"The header of {path} has no end. Export the file again.")
        yield line.decode(errors="replace").rstrip("\r\n")


def file_beside(header: Path, name: str) -> Path:
    """Returns the data file that a header names. For safety, it must be in the same folder."""

    def refusal(place: str) -> InputError:
        return InputError(
            f"{header} keeps its voxels in {place}. Save it as one file, such as NIfTI."
        )

    if name.split()[:1] == ["LIST"] or re.search(r"%\d*[di]\S*( +-?\d+){3}", name):
        raise refusal("several files")
    folder = Path(os.path.normpath(header.absolute().parent))
    data = Path(os.path.normpath(folder / name.replace("\\", "/")))
    # A link may lead only to where the header itself is linked.
    homes = (folder.resolve(), header.resolve().parent)
    if data.parent != folder or inside(data).resolve().parent not in homes:
        raise refusal(f"another file, {name}, in another folder")
    if not data.is_file():
        raise InputError(
            f"{header} keeps its voxels in {name}, which is missing. Put it beside the header."
        )
    return header.with_name(data.name)


def millimetres(path: Path, unit: str) -> float:
    if (known := unit.strip().casefold().removesuffix("s")) not in _MILLIMETRES or unit == "s":
        raise InputError(f"{path} gives its positions in '{unit}'. Save it with positions in mm.")
    return _MILLIMETRES[known]


def affine_of(axes: Floats, origin: Floats) -> Floats:
    """Builds an affine from two or three axes (columns). A single slice is 1 mm thick."""
    affine = np.eye(4)
    affine[: axes.shape[0], : axes.shape[1]] = axes
    affine[: len(origin), 3] = origin
    if axes.shape == (3, 2) and (normal := np.cross(*axes.T)).any():
        affine[:3, 2] = normal / np.linalg.norm(normal)
    return affine


def several_volumes(path: Path, sizes: Sequence[int]) -> InputError:
    return InputError(
        f"{path} holds several volumes or layers ({size_text(sizes[::-1])}). Save the "
        "one to use as a file of its own."
    )


def read_voxels(
    path: Path,
    file: BufferedIOBase,
    stored: np.dtype[Any],
    shape: Sequence[int],
    scale: tuple[float, float] = (1, 0),
) -> Voxels:
    """Reads voxels in their stored type or, with a `scale` (slope, intercept), as floats."""
    (slope, intercept), scaled = scale, scale != (1, 0)
    native = stored.newbyteorder("=")
    values = np.zeros(math.prod(shape), "f4" if scaled and native != "f8" else native)
    for start in range(0, len(values), CHUNK_VOXELS):
        part = values[start : start + CHUNK_VOXELS]
        content = file.read(len(part) * stored.itemsize)
        if len(content) < len(part) * stored.itemsize:
            raise InputError(f"{path} has fewer voxels than its header says. Copy it again.")
        chunk = np.frombuffer(content, stored)
        # A mask is mostly empty, and memory that is never written to costs nothing.
        if scaled or chunk.any():
            part[:] = chunk.astype(float) * slope + intercept if scaled else chunk
    # Reaching the end makes gzip verify its checksum, and damage may have moved the end.
    file.read(min(values.nbytes + 2**16, MOST_HEADER_BYTES))
    return values.reshape(shape)


def from_text(file: BufferedIOBase, stored: np.dtype[Any]) -> BytesIO:
    """Converts voxels that are written as text to a binary stream."""
    return BytesIO(np.array(file.read().replace(b",", b" ").split(), stored).tobytes())
