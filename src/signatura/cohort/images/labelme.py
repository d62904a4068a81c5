"""LabelMe's JSON files. Shapes are drawn with Pillow, so they fill the pixels of its own export."""

import base64
import math
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from signatura.arrays import Bools
from signatura.cohort.files import decode, limit
from signatura.cohort.images.raster import Raster, Segment, refuse_absurd_size, size_text
from signatura.problems import InputError

MOST_BYTES = 300_000_000
ERASERS = ("_background_", "__ignore__")
"""Labels that LabelMe's export leaves out of every region. Holes are cut with them."""


class _Shape(BaseModel):
    label: str = Field(coerce_numbers_to_str=True)
    points: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=1)
    shape_type: str | None = None
    mask: str | None = None


class _Annotation(BaseModel):
    shapes: list[_Shape]
    height: int | None = Field(None, alias="imageHeight")
    width: int | None = Field(None, alias="imageWidth")


def read_labelme(path: Path, image: Raster) -> Raster:
    """Reads the shapes of each name as one segment, on the picture as it is displayed."""
    limit(str(path), path.stat().st_size, MOST_BYTES, "bytes")
    try:
        annotation = _Annotation.model_validate_json(decode(str(path), path.read_bytes())[0])
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"].lower()])
        raise InputError(
            f"{path} is not a file of LabelMe ({cause}). Export other outlines as a PNG mask."
        ) from None
    *_, height, width = image.displayed_shape
    size = annotation.height or height, annotation.width or width
    refuse_absurd_size(path, size)
    shapes = annotation.shapes
    segments = [
        Segment(
            name, (int(name),) if name.isdecimal() else (), partial(_draw, path, shapes, name, size)
        )
        for name in dict.fromkeys(shape.label for shape in shapes)
        if name not in ERASERS
    ]
    return Raster(np.zeros((1, *size), np.uint8), segments=tuple(segments))


def _draw(path: Path, shapes: Sequence[_Shape], name: str, size: tuple[int, int]) -> Bools:
    canvas = Image.new("L", size[::-1])
    for shape in shapes:
        if shape.label in (name, *ERASERS):
            _paint(path, canvas, shape, ink=int(shape.label == name))
    return np.array(canvas, bool)[None]


def _paint(path: Path, canvas: Image.Image, shape: _Shape, ink: int) -> None:
    pen, points, kind = ImageDraw.Draw(canvas), shape.points, shape.shape_type or "polygon"
    low, high = np.min(points, axis=0), np.max(points, axis=0)
    # LabelMe lets a point lie on the far edge of the last pixel.
    if (overhang := max(*-low, *(high - canvas.size))) > 1:
        raise InputError(
            f"The shape '{shape.label}' in {path} reaches {overhang:.4g} pixels outside its "
            f"picture of {size_text(canvas.size[::-1])}. Check that it was drawn on this picture."
        )
    if kind in ("polygon", "oriented_rectangle", "rotation") and len(points) > 2:
        pen.polygon(points, fill=ink, outline=ink)
    elif kind == "rectangle" and len(points) in (2, 4):
        pen.rectangle([*low, *high], fill=ink, outline=ink)
    elif kind == "circle" and len(points) == 2:
        (x, y), radius = points[0], math.dist(*points)
        pen.ellipse([x - radius, y - radius, x + radius, y + radius], fill=ink, outline=ink)
    elif kind == "mask" and shape.mask:
        with Image.open(BytesIO(base64.b64decode(shape.mask)), formats=["PNG"]) as patch:
            refuse_absurd_size(path, patch.size[::-1])
            stencil = Image.fromarray(np.asarray(patch) != 0)
        canvas.paste(ink, (int(low[0]), int(low[1])), stencil)
    else:
        raise InputError(
            f"The shape '{shape.label}' in {path} is a {kind} that encloses no area. Outline the "
            "lesion with a polygon, or choose another shape's name with `structure`."
        )
