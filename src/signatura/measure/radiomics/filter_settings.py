"""The filters that a study may ask for, and the names of the images that each one yields."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self, TypeAlias

import pywt
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
    model_validator,
)

from signatura.problems import did_you_mean
from signatura.study.spec import OneOrMany, Spec

MOST_LEVELS = 4096


class Bins(Spec):
    """How intensities become grey levels. A filter that sets neither follows the study."""

    bin_width: PositiveFloat | None = None
    bin_count: Annotated[int, Field(ge=1, le=MOST_LEVELS)] | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.bin_width and self.bin_count:
            raise ValueError("give bin_width or bin_count, not both.")
        return self


class Plain(Bins):
    name: Literal["original", "square", "squareroot", "logarithm", "exponential"]

    def images(self, axes: int) -> list[str]:
        return [self.name]


class Gradient(Bins):
    name: Literal["gradient"]
    use_spacing: bool = True

    def images(self, axes: int) -> list[str]:
        return [self.name]


class LaplacianOfGaussian(Bins):
    name: Literal["log"]
    # A whole number stays one, because PyRadiomics names the columns of 2 and 2.0 differently.
    sigma: Annotated[OneOrMany[Annotated[int | float, Field(gt=0, le=100)]], Field(min_length=1)]

    def images(self, axes: int) -> list[str]:
        return [f"log-sigma-{str(sigma).replace('.', '-')}-mm-3D" for sigma in self.sigma]


class Wavelet(Bins):
    name: Literal["wavelet"]
    wavelet: str = "coif1"
    level: Annotated[int, Field(ge=1, le=4)] = 1
    start_level: Annotated[NonNegativeInt, Field(le=4)] = 0
    rotation_invariant: bool = False

    @field_validator("wavelet")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in (known := pywt.wavelist(kind="discrete")):
            raise ValueError(f"unknown wavelet '{name}'. {did_you_mean(name, known)}")
        return name

    def bands(self, axes: int) -> list[tuple[int, str]]:
        """Level and letters (x first) of every detail band, then of the last approximation."""
        smooth, *details = ("".join(letters) for letters in product("LH", repeat=axes))
        return [*product(range(1, self.level + 1), details), (self.level, smooth)]

    def images(self, axes: int) -> list[str]:
        return [f"wavelet{level if level > 1 else ''}-{band}" for level, band in self.bands(axes)]


class BinaryPattern2D(Bins):
    name: Literal["lbp_2d"]
    radius: Annotated[float, Field(gt=0, le=50)] = 1.0
    samples: Annotated[int, Field(ge=1, le=30)] = 8
    method: Literal["uniform", "default", "ror"] = "uniform"

    def images(self, axes: int) -> list[str]:
        return ["lbp-2D"]


class BinaryPattern3D(Bins):
    name: Literal["lbp_3d"]
    levels: Annotated[int, Field(ge=1, le=8)] = 2
    radius: Annotated[float, Field(gt=0, le=50)] = 1.0
    subdivision: Annotated[int, Field(ge=0, le=3)] = 1

    def images(self, axes: int) -> list[str]:
        return [*(f"lbp-3D-m{level + 1}" for level in range(self.levels)), "lbp-3D-k"]


POINTWISE = ("square", "squareroot", "logarithm", "exponential")
_NAMES = ("original", "log", "wavelet", *POINTWISE, "gradient", "lbp_2d", "lbp_3d")


def _with_name(given: Any) -> Any:
    """Converts `wavelet` or `{log: {sigma: 2}}` to the stored form, `{name: log, sigma: 2}`."""
    if isinstance(given, str):
        given = {"name": given}
    elif isinstance(given, Mapping) and len(given) == 1 and "name" not in given:
        ((name, options),) = given.items()
        if not isinstance(options, Mapping | None):
            raise ValueError("give a filter's settings by name, as in {log: {sigma: [2, 4]}}.")
        given = {**(options or {}), "name": name}
    if isinstance(given, Mapping):
        if "name" not in given:
            raise ValueError("write filters as a list, as in [original, {log: {sigma: 2}}].")
        if (name := str(given["name"])) not in _NAMES:
            raise ValueError(f"unknown filter '{name}'. {did_you_mean(name, _NAMES)}")
    return given


Filter: TypeAlias = Annotated[
    Plain | Gradient | LaplacianOfGaussian | Wavelet | BinaryPattern2D | BinaryPattern3D,
    Field(discriminator="name"),
    BeforeValidator(_with_name),
]
