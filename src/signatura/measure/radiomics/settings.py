"""What to extract and how, and the defaults of each modality."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from signatura.measure.radiomics.filter_settings import POINTWISE, Bins, Filter, Plain, Wavelet
from signatura.measure.radiomics.names import (
    FAMILY,
    FEATURES,
    MARGIN_AND_ORIENTATION,
    Names,
    expanded,
    has_unit_of_length,
    shape_and_rest,
)
from signatura.problems import InputError
from signatura.study.images import Modality
from signatura.study.spec import OneOrMany


def _with_scales(*sigma: float) -> list[object]:
    return ["original", {"log": {"sigma": sigma}}, "wavelet"]


_DEFAULTS: dict[Modality | None, dict[str, Any]] = {
    None: {"bin_width": 25, "filters": ["original"]},
    "us": {"bin_count": 32, "filters": ["original", "wavelet", *POINTWISE, "gradient"]},
    "ct": {"bin_width": 25, "resample": 2, "filters": _with_scales(2.0, 4.0, 6.0)},
    "pet": {"bin_width": 0.25, "resample": 4, "filters": _with_scales(4.0, 8.0)},
    "mr": {
        "bin_count": 32,
        "normalize": "body",
        "resample": 2,
        "filters": _with_scales(2.0, 4.0, 6.0),
    },
}
_SONOGRAM: dict[str, Any] = {
    "lesion_pixels": 48,
    "normalize": "surroundings",
    "filters": ["original", "wavelet", "gradient"],
}
"""What replaces the defaults of `us` in a picture, whose zoom and gain are the sonographer's."""
FILTERED_BINS = 32
"""The default for a filtered image, whose values are no HU or SUV and span a narrower range."""


class RadiomicsSettings(Bins):
    """The keys of docs/radiomics.md. Where the modality decides, `None` stands for its choice."""

    convention: Literal["pyradiomics", "ibsi"] = "pyradiomics"
    filters: Annotated[OneOrMany[Filter], Field(min_length=1)] | None = None
    features: Annotated[OneOrMany[str], Field(min_length=1)] | None = None
    label: PositiveInt | None = None
    ring: PositiveFloat | None = None
    lesion: bool = True
    dimensions: Literal[2, 3] | None = None

    normalize: bool | Literal["body", "surroundings"] | None = None
    """Z-scores by the whole image, by the body in it, or by the lesion and the tissue around it."""
    normalize_scale: PositiveFloat = 1.0
    remove_outliers: PositiveFloat | None = None
    resample: Annotated[OneOrMany[NonNegativeFloat], Field(min_length=1, max_length=3)] | None = (
        None
    )
    lesion_pixels: Annotated[int, Field(ge=8, le=1024)] | None = None
    """In place of `resample`, the diameter in pixels that each lesion of a picture is given."""
    interpolator: Literal["nearest", "linear", "bspline"] = "bspline"
    pre_crop: bool = False
    pad_distance: NonNegativeInt = 5
    padding: Literal["mirror", "nearest", "periodic", "zero"] = "mirror"
    resegment: Annotated[OneOrMany[float], Field(min_length=1, max_length=2)] | None = None
    resegment_mode: Literal["absolute", "relative", "sigma"] = "absolute"
    resegment_outliers: PositiveFloat | None = None
    """Then drop what lies more than so many SDs from the mean of the voxels that are left."""
    resegment_shape: bool = False

    force_2d: bool = False
    force_2d_axis: Literal[0, 1, 2] = 0
    average_slices: bool = False
    distances: Annotated[OneOrMany[Annotated[int, Field(ge=1, le=10)]], Field(min_length=1)] = (1,)
    weighting: Literal["equal", "manhattan", "euclidean", "infinity"] | None = None
    dependence_tolerance: Annotated[int, Field(ge=0, le=10_000)] = 0
    intensity_shift: float = 0.0
    min_voxels: Annotated[int, Field(ge=3)] = 3
    min_dimensions: Literal[1, 2, 3] = 2

    @field_validator("features")
    @classmethod
    def _known_features(cls, chosen: tuple[str, ...] | None) -> tuple[str, ...] | None:
        expanded(chosen or ())
        return chosen

    @field_validator("resample", mode="before")
    @classmethod
    def _false_is_off(cls, given: object) -> object:
        return 0 if given is False else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.lesion and self.ring is None:
            raise ValueError("lesion: false leaves nothing to measure. Add a ring.")
        if len(set(self.images)) < len(self.images):
            raise ValueError("filters: two of them give an image of the same name. Keep one.")
        if self.lesion_pixels and any(self.resample or ()):
            raise ValueError("give resample or lesion_pixels, not both.")
        if self.lesion_pixels and self.dimensions == 3:
            raise ValueError("lesion_pixels is for 2D pictures. A volume takes resample, in mm.")
        if self.average_slices and not self.force_2d:
            raise ValueError("average_slices needs force_2d: true.")
        invariant = any(isinstance(f, Wavelet) and f.rotation_invariant for f in self.filters or ())
        if self.convention != "ibsi" and (invariant or self.padding != "mirror"):
            raise ValueError("padding and rotation_invariant need convention: ibsi.")
        return self

    @property
    def ibsi(self) -> bool:
        return self.convention == "ibsi"

    @property
    def resegments(self) -> bool:
        return bool(self.resegment or self.resegment_outliers)

    @property
    def lengths(self) -> Names:
        """The keys that hold a length in mm."""
        sigma = any(each.name == "log" for each in self.filters or ())
        given = {"ring": self.ring, "resample": any(self.resample or ()), "sigma": sigma}
        return tuple(key for key, is_set in given.items() if is_set)

    @property
    def axes(self) -> tuple[int, ...]:
        """The array axes along which texture and wavelets look."""
        if self.dimensions == 2:
            return (0, 1)
        return tuple(a for a in range(3) if not (self.force_2d and a == self.force_2d_axis))

    @property
    def shape_features(self) -> Names:
        return shape_and_rest(self.features or ())[0]

    @property
    def intensity_features(self) -> Names:
        """The features that are measured on each filtered image."""
        return shape_and_rest(self.features or ())[1]

    @property
    def images(self) -> Names:
        return tuple(name for f in self.filters or () for name in f.images(len(self.axes)))

    @property
    def original(self) -> Filter:
        """The unfiltered image, with its own bins if it has any."""
        found = next((f for f in self.filters or () if f.name == "original"), None)
        return found or Plain(name="original")

    def resolved(self, modality: Modality | None, dimensions: int, sized: bool = True) -> Self:
        """Fills in the defaults for one kind of image.

        Args:
            modality: "us", "ct", "pet" or "mr", or None for PyRadiomics' defaults.
            dimensions: 2 for a picture, or 3 for a volume.
            sized: Whether the pixel size is known. If it is not, the default features of an
                ultrasound picture hold no length or area.

        Returns:
            Complete settings, for `extract_features` or `feature_maps`. Features and filters that
            such an image cannot have, such as 3D shape in a picture, are dropped.

        Raises:
            InputError: If no feature or filter is left, or the settings are for other dimensions.

        Example:
            >>> from signatura.measure.radiomics import RadiomicsSettings
            >>> settings = RadiomicsSettings(features=["firstorder"]).resolved("pet", 3)
            >>> settings.bin_width, settings.resample  # in SUV, and in mm
            (0.25, (4.0, 4.0, 4.0))
        """
        defaults = self._defaults(modality, dimensions, sized)
        given = self.model_dump(exclude_none=True)
        filled = self.parse({**defaults, "dimensions": dimensions, **given})
        filled.require_dimensions(dimensions)
        filters = [f for f in filled.filters or () if dimensions == 3 or f.name != "lbp_3d"]
        if modality and defaults.get("bin_width"):
            filters = list(map(_with_own_bins, filters))
        features = filled._possible_features()
        if not filters or not features:
            raise InputError(
                f"None of the chosen {'features' if filters else 'filters'} exists for a "
                f"{dimensions}D image. Pictures have shape2D and lbp_2d. Volumes have shape, and "
                "shape2D only with `force_2d`."
            )
        explicit = {"filters": filters, "features": features, "resample": filled._spacing_by_axis()}
        return self.parse(filled.model_dump() | explicit)

    def _defaults(self, modality: Modality | None, dimensions: int, sized: bool) -> dict[str, Any]:
        """Returns the modality's defaults, without those that a given key contradicts."""
        defaults = {"normalize": False, "resample": 0, **_DEFAULTS[modality]}
        own_grid = not self.lesion_pixels and (self.resample is not None or self.ibsi)
        if modality == "us" and dimensions == 2 and not own_grid:
            every = expanded(["shape2D", *MARGIN_AND_ORIENTATION, *FEATURES])
            features = [name for name in every if sized or not has_unit_of_length(name)]
            defaults |= {**_SONOGRAM, "features": features}
            if self._gives_grey_values:
                defaults["normalize"] = False
        if self.lesion_pixels:
            defaults["resample"] = 0
        if self.bin_width or self.bin_count:
            defaults |= {"bin_width": None, "bin_count": None}
        return defaults

    @property
    def _gives_grey_values(self) -> bool:
        """Whether a setting is in the image's own grey values, which z-scores would not have."""
        widths = (each.bin_width for each in (self, *(self.filters or ())))
        absolute = self.resegment and self.resegment_mode == "absolute"
        return any(widths) or bool(absolute or self.intensity_shift)

    def require_dimensions(self, dimensions: int) -> None:
        if self.dimensions != dimensions:
            raise InputError(
                f"The radiomics settings are for {self.dimensions}D images, "
                f"and this image is {dimensions}D."
            )

    def _possible_features(self) -> list[str]:
        impossible = "shape" if self.dimensions == 2 else "shape2D"
        if self.dimensions == 3 and self.force_2d and self.features:
            impossible = ""
        return [name for name in expanded(self.features or FEATURES) if FAMILY[name] != impossible]

    def _spacing_by_axis(self) -> tuple[float, ...]:
        """Returns `resample` as x, y and z. A single number applies to each of `axes`."""
        spacing, count = self.resample or (0.0,), self.dimensions or 0
        if len(spacing) == 1:
            return tuple(spacing[0] * (axis in self.axes) for axis in reversed(range(count)))
        if len(spacing) < count:
            raise InputError(f"resample: a volume needs one spacing or three, not {list(spacing)}.")
        return spacing[:count]


def _with_own_bins(chosen: Filter) -> Filter:
    if chosen.name == "original" or chosen.bin_width or chosen.bin_count:
        return chosen
    return chosen.model_copy(update={"bin_count": FILTERED_BINS})
