"""Where a cohort's images and masks are, and how to read them."""

from typing import Literal, TypeAlias

from pydantic import PositiveInt

from signatura.study.spec import Spec, Text

Modality: TypeAlias = Literal["us", "ct", "pet", "mr"]


class SpacingColumn(Spec):
    """The sheet's column that gives the pixel size, for files that have none."""

    column: Text
    unit: Literal["mm", "cm"]


class ImageSpec(Spec):
    """One image of each row. In a path, `{Column}` stands for that row's cell."""

    modality: Modality
    image: str
    mask: str
    second_mask: str | None = None
    repeat_mask: str | None = None
    label: PositiveInt | None = None
    spacing: SpacingColumn | Literal["pixels"] | None = None
