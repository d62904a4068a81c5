"""Where a cohort's images and masks are, and how to read them."""

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from signatura.study.spec import OneOrMany, Spec, Text

Modality: TypeAlias = Literal["us", "ct", "pet", "mr"]
Panel: TypeAlias = Literal["left", "right", "top", "bottom"]

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class SpacingColumn(Spec):
    """The sheet's column that gives the pixel size of a 2D picture."""

    column: Text
    unit: Literal["mm", "cm"]


class ColourBar(Spec):
    """An elastogram's colour bar: the pixels (x, y) at its two ends, and their values."""

    low_at: tuple[NonNegativeInt, NonNegativeInt]
    high_at: tuple[NonNegativeInt, NonNegativeInt]
    low: float = 0
    high: float
    opacity: Annotated[float, Field(ge=0.2, le=1)]
    """Of the colours over the B-mode picture. It has no default: a wrong one shifts each value."""

    @model_validator(mode="after")
    def _has_extent(self) -> Self:
        if self.low_at == self.high_at or self.low >= self.high:
            raise ValueError("low_at and high_at must differ, and low must be less than high.")
        return self


class Reading(Spec):
    """The choices that decide which pixels of an image and its mask are read, and as what."""

    label: PositiveInt | None = None
    structure: OneOrMany[Text] = ()
    """Names in an RTSTRUCT or SEG file. Several are united."""
    frame: Text | None = None
    """Of a cine loop, counted from 1."""
    panel: Panel | None = None
    mask_shift: tuple[int, int] | None = None
    """Pixels to the right and down, to carry an outline from one panel to the other."""
    mask_drawn_on: Literal["stored", "displayed"] | None = None
    """For a picture that viewers turn or mirror by its EXIF orientation."""
    colour_bar: ColourBar | None = None
    values: Literal["grey", "stiffness"] = "grey"

    @model_validator(mode="after")
    def _stiffness_has_a_bar(self) -> Self:
        if self.values == "stiffness" and self.colour_bar is None:
            raise ValueError("`values: stiffness` needs a `colour_bar`.")
        return self


class ImageSpec(Reading):
    """One image of each row. In a path, `structure` or `frame`, `{Column}` is that row's cell."""

    modality: Modality
    image: str
    mask: str
    second_mask: str | None = None
    repeat_mask: str | None = None
    spacing: SpacingColumn | Literal["pixels"] | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """The sheet's columns that its patterns and its spacing name."""
        masks = (self.mask, self.second_mask, self.repeat_mask)
        patterns = (self.image, *masks, self.frame, *self.structure)
        names = [name for pattern in patterns for name in PLACEHOLDER.findall(pattern or "")]
        if isinstance(self.spacing, SpacingColumn):
            names.append(self.spacing.column)
        return tuple(dict.fromkeys(names))
