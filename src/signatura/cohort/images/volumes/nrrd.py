"""NRRD, and the segments that 3D Slicer names in its header.

pynrrd parses the fields. The voxels are read piece by piece, since pynrrd unpacks them without a
limit and ITK without their checksum.
"""

import bz2
import gzip
import math
import os
import re
from io import BufferedIOBase, BytesIO
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import nrrd  # type: ignore[import-untyped]
import numpy as np

from signatura.arrays import Floats
from signatura.cohort.images.raster import Voxels, refuse_absurd_size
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

_TO_LPS = {
    **dict.fromkeys(("rightanteriorsuperior", "ras"), (-1, -1, 1)),
    **dict.fromkeys(("leftanteriorsuperior", "las"), (1, -1, 1)),
    **dict.fromkeys(("leftposteriorsuperior", "lps", "scannerxyz", ""), (1, 1, 1)),
    **dict.fromkeys(("3drighthanded", "3dlefthanded"), (1, 1, 1)),
}
_SPATIAL_KINDS = ("domain", "space", "???", "none")


class _NrrdHeader:
    """A NRRD header. Its `fields` are keyed in lower case without spaces, as spellings vary."""

    def __init__(self, path: Path, file: BufferedIOBase) -> None:
        lines = header_lines(path, file)
        if not (magic := next(lines, "")).startswith("NRRD000"):
            raise InputError(f"{path} does not begin as a NRRD file does. Export it again.")
        self.path = self.data_file = path
        self.pairs: dict[str, str] = {}
        fields = [magic]
        for line in takewhile(bool, lines):
            if pair := re.fullmatch(r"((?:(?!: ).)*?):=(.*)", line):
                self.pairs[pair[1]] = pair[2].strip().replace("\\\\", "\\")
            elif detached := re.fullmatch(r"data ?file: (.*)", line, re.IGNORECASE):
                self.data_file = file_beside(path, detached[1].strip())
            else:
                # The format allows capitals, and spaces in a vector, but pynrrd does not.
                fields.append(re.sub(r"(?<=[(,]) +| +(?=[,)])", "", line.lower()))
        self.start = file.tell() if self.data_file == path else 0
        parsed = nrrd.read_header(fields, {"centers": "string list"})
        self.fields: dict[str, Any] = {key.replace(" ", ""): each for key, each in parsed.items()}
        self.sizes: list[int] = self.required("sizes").tolist()

    def required(self, key: str) -> Any:
        if key not in self.fields:
            raise InputError(f"The header of {self.path} lacks `{key}`. Export it again.")
        return self.fields[key]

    def per_axis(self, key: str, default: object) -> Voxels:
        return np.array(self.fields.get(key, [default] * len(self.sizes)))


def nrrd_data_file(path: Path) -> Path:
    with path.open("rb") as file:
        return _NrrdHeader(path, file).data_file


def read_nrrd(path: Path) -> Volume:
    with path.open("rb") as file:
        header = _NrrdHeader(path, file)
    sizes, kinds = header.sizes, header.per_axis("kinds", "???").tolist()
    axes, origin = _placed(header) if "spacedirections" in header.fields else _spaced(header, kinds)
    spatial, others = list(axes)[:3], [a for a in range(len(sizes)) if a not in list(axes)[:3]]
    long = [axis for axis in others if sizes[axis] > 1]
    if len(long) > 1 or any(axis in axes or kinds[axis] == "time" for axis in long):
        raise several_volumes(path, sizes)
    if len(spatial) < 2:
        raise InputError(f"{path} has fewer than two axes in space. Export it again.")
    kind = kinds[long[0]] if long else "scalar"
    if re.search("complex|matrix|quaternion|hsv|xyz", kind):
        raise InputError(f"{path} has voxels of the kind '{kind}'. Save them as plain numbers.")
    shape = [1, *(sizes[axis] for axis in spatial[::-1])][-3:]
    refuse_absurd_size(path, [sizes[axis] for axis in long] + shape)
    affine = affine_of(np.column_stack([axes[axis] for axis in spatial])[:3], origin[:3])
    values = _voxels(header).T.transpose(*spatial[::-1], *others).reshape(*shape, -1)
    return Volume(
        values,
        affine,
        flat=len(spatial) == 2,
        rgb=True if kind.endswith("color") else False if kind == "list" else None,
        names=_segment_names(header, values),
    )


def _placed(header: _NrrdHeader) -> tuple[dict[int, Floats], Floats]:
    """Returns the step of each spatial axis, and the origin, both in LPS and mm."""
    vectors = [np.array(each, float) for each in header.fields["spacedirections"]]
    axes = {axis: each[:3] for axis, each in enumerate(vectors) if np.isfinite(each).all()}
    count = max(map(len, axes.values()))
    scale = _to_lps(header)[:count] * _units(header, list(axes))[:count]
    origin = np.nan_to_num(header.fields.get("spaceorigin", np.zeros(count)))[:3]
    return {axis: each * scale for axis, each in axes.items()}, origin * scale


def _spaced(header: _NrrdHeader, kinds: list[str]) -> tuple[dict[int, Floats], Floats]:
    """Returns the same as `_placed`, from the older fields that have no directions."""
    spatial = [axis for axis, kind in enumerate(kinds) if kind in _SPATIAL_KINDS]
    spacing, low, high = (
        header.per_axis(key, np.nan)[spatial] for key in ("spacings", "axismins", "axismaxs")
    )
    centers = header.per_axis("centers" if "centers" in header.fields else "centerings", "cell")
    is_node = centers[spatial] == "node"
    spanned = (high - low) / np.maximum(np.array(header.sizes)[spatial] - is_node, 1)
    spacing = np.nan_to_num(np.where(np.isnan(spacing), spanned, spacing), nan=1)
    origin = np.nan_to_num(low + spacing / 2 * ~is_node)[:3]
    if "spaceorigin" in header.fields:
        origin = np.nan_to_num(header.fields["spaceorigin"])[: len(origin)]
        origin *= _to_lps(header)[: len(origin)]
    scale = _units(header, spatial)[: len(origin)]
    return dict(zip(spatial, np.diag(spacing)[:, :3] * scale, strict=True)), origin * scale


def _to_lps(header: _NrrdHeader) -> Floats:
    space = re.sub("[-_ ]", "", header.fields.get("space", ""))
    if (space := re.sub("time$|(?<=s)t$", "", space)) not in _TO_LPS:
        raise InputError(
            f"{header.path} lies in the unknown space '{header.fields['space']}'. Save it as NIfTI."
        )
    return np.array(_TO_LPS[space], float)


def _units(header: _NrrdHeader, spatial: list[int]) -> Floats:
    """Returns the unit of each spatial direction in mm. ITK ignores these units."""
    units = header.fields.get("spaceunits") or header.per_axis("units", "mm")[spatial].tolist()
    # As ImageJ saves a picture with no scale. Other programs write 1 mm for that.
    if set(units) <= {"pixel", "pixels"} and math.prod(header.sizes[a] for a in spatial[2:]) == 1:
        return np.ones(3)
    return np.resize([millimetres(header.path, unit) for unit in units[:3]], 3)


def _voxels(header: _NrrdHeader) -> Voxels:
    """Reads the voxels, with the axes ordered from slowest to fastest."""
    path, encoding = header.data_file, header.required("encoding")
    is_text = encoding in ("ascii", "text", "txt")
    stored = _stored_type(header, "ascii" if is_text else "raw")
    skip = header.fields.get("byteskip", 0)
    with path.open("rb") as file:
        file.seek(header.start)
        for _ in islice(file, header.fields.get("lineskip", 0)):
            pass
        data: BufferedIOBase = file
        if encoding in ("gzip", "gz"):
            data = gzip.GzipFile(fileobj=file)
        elif encoding in ("bzip2", "bz2"):
            data = bz2.BZ2File(file)
        elif not (is_text or encoding in ("raw", "hex")):
            raise InputError(f"{header.path} is encoded as '{encoding}'. Save it as raw or gzip.")
        if skip == -1:
            data.seek(-stored.itemsize * math.prod(header.sizes), os.SEEK_END)
        else:
            data.seek(skip, os.SEEK_CUR)
        if is_text:
            data = from_text(data, stored)
        elif encoding == "hex":
            data = BytesIO(bytes.fromhex("".join(data.read().decode().split())))
        return read_voxels(path, data, stored, header.sizes[::-1])


def _stored_type(header: _NrrdHeader, encoding: str) -> np.dtype[Any]:
    """Returns the voxels' data type. pynrrd resolves its name, by reading an empty volume."""
    name = header.required("type")
    empty = {"type": name, "dimension": 1, "sizes": np.zeros(1, int), "encoding": encoding}
    empty |= {key: each for key, each in header.fields.items() if key == "endian"}
    try:
        stored: np.dtype[Any] = nrrd.read_data(empty, BytesIO()).dtype
    except (KeyError, ValueError):
        raise InputError(
            f"{header.path} has voxels of the type '{name}'. Save them as numbers."
        ) from None
    return stored


def _segment_names(header: _NrrdHeader, values: Voxels) -> dict[tuple[int, int], str]:
    pairs, layers = header.pairs, values.shape[-1]
    for key in ("Segmentation_SourceRepresentation", "Segmentation_MasterRepresentation"):
        if pairs.get(key) == "Fractional labelmap":
            raise InputError(
                f"{header.path} is a fractional labelmap. In 3D Slicer, make the binary labelmap "
                "the source representation, and save it again."
            )
    numbers = [int(found[1]) for key in pairs if (found := re.fullmatch(r"Segment(\d+)_Name", key))]
    names = {}
    for number in numbers:
        name, value = (pairs.get(f"Segment{number}_{key}", "") for key in ("Name", "LabelValue"))
        # Before Slicer 4.11 each segment had its own layer, and the header did not say so.
        layer = int(pairs.get(f"Segment{number}_Layer", number if layers > 1 else 0))
        if not value and layer < layers == len(numbers):
            value = str(int(values[..., layer].max()) or 1)
        place = layer, int(value or number + 1)
        if place in names or not 0 <= layer < layers:
            raise InputError(
                f"The header of {header.path} gives the segment '{name}' no voxels of its own. "
                "Save it again from 3D Slicer."
            )
        names[place] = name
    return names
