"""The voxels of a NIfTI file.

ITK reads the header. It would read the voxels too, but it fills a truncated file with zeros,
turns NaN into zero, and needs twice the memory.
"""

import gzip
from pathlib import Path

import numpy as np

from signatura.cohort.images.raster import Voxels
from signatura.problems import InputError

HEADER_BYTES = 348
TYPES = {
    2: "u1",
    4: "i2",
    8: "i4",
    16: "f4",
    64: "f8",
    128: "3u1",
    256: "i1",
    512: "u2",
    768: "u4",
    1024: "i8",
    1280: "u8",
    2304: "4u1",
}


def read_voxels(path: Path, shape: tuple[int, int, int]) -> Voxels:
    """In the stored type of number or, where the header rescales them, as floats."""
    with path.open("rb") as raw:
        zipped = raw.read(2) == b"\x1f\x8b"
    with gzip.open(path) if zipped else path.open("rb") as file:
        header = file.read(HEADER_BYTES)
        order = "<" if int.from_bytes(header[:4], "little") == HEADER_BYTES else ">"
        stored = np.dtype(order + TYPES[np.frombuffer(header, order + "i2", 1, 70).item()])
        offset, slope, intercept = np.frombuffer(header, order + "f4", 3, 108).tolist()
        scaled = (
            bool(np.isfinite(slope + intercept)) and slope != 0 and (slope, intercept) != (1, 0)
        )
        native = stored.base.newbyteorder("=")
        values = np.zeros(shape + stored.shape, "f4" if scaled and native != "f8" else native)
        file.seek(max(int(offset), HEADER_BYTES))
        size = shape[1] * shape[2] * stored.itemsize
        for z in range(shape[0]):
            content = file.read(size)
            if len(content) < size:
                raise InputError(f"{path} ends after {z} of {shape[0]} slices. Copy it again.")
            plane = np.frombuffer(content, stored.base).reshape(values.shape[1:])
            # A mask is mostly empty, and memory that is never written to costs nothing.
            if scaled or plane.any():
                values[z] = plane.astype(float) * slope + intercept if scaled else plane
        file.read(1)  # Reaching the end makes gzip verify its checksum.
    return values
