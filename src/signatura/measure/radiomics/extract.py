"""All the features of one image and mask."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.measure.radiomics.binning import Levels, binned
from signatura.measure.radiomics.filter_settings import Filter, Plain
from signatura.measure.radiomics.filters import filtered
from signatura.measure.radiomics.lattice import Lattice
from signatura.measure.radiomics.names import FAMILY, FEATURES, SHAPES
from signatura.measure.radiomics.prepare import Prepared, in_range, opened, prepared, ring_around
from signatura.measure.radiomics.resample import new_grid
from signatura.measure.radiomics.scan import Pixels, Region, Scan
from signatura.measure.radiomics.settings import RadiomicsSettings
from signatura.measure.radiomics.shape import flat_shape, solid_shape
from signatura.measure.radiomics.texture import Texture, intensity_features


@dataclass(frozen=True)
class Extraction:
    """Features by column name, NaN where undefined; why; and the unfiltered region's levels."""

    values: dict[str, float]
    notes: tuple[str, ...]
    grey_levels: int


def extract_features(
    image: Pixels, mask: Bools, spacing: Sequence[float], settings: RadiomicsSettings
) -> Extraction:
    """Measure a (y, x) or (z, y, x) image. Spacing is in mm by array axis; settings are resolved."""
    scan, lesion = opened(image, mask, spacing, settings)
    found: dict[str, float] = {}
    notes, counts = [], []
    for prefix, outline in _regions(scan, lesion, settings):
        part = _measured(prepared(scan, outline, settings), settings)
        found |= {prefix + name: value for name, value in part.values.items()}
        notes += [f"The {'ring' if prefix else 'region'} {note}" for note in part.notes]
        counts.append(part.grey_levels)
    values = {name: found.get(name, np.nan) for name in feature_names(settings)}
    return Extraction(values, tuple(notes), counts[0])


def grey_levels(
    image: Pixels, mask: Bools, spacing: Sequence[float], settings: RadiomicsSettings
) -> int:
    """The occupied grey levels of the unfiltered region. To be quick, it skips the resampling."""
    scan, lesion = opened(image, mask, spacing, settings)
    new_grid(scan, lesion, settings)
    if (region := next(_regions(scan, lesion, settings))[1]) is None:
        return 0
    values = scan.values(region)
    return _occupied(values[in_range(values, settings)], settings)


@lru_cache(maxsize=16)
def _column_names(
    prefixes: tuple[str, ...], images: tuple[str, ...], features: tuple[str, ...]
) -> tuple[str, ...]:
    names = [f"original_{name}" for name in features if FAMILY[name] in SHAPES]
    names += [f"{i}_{name}" for i in images for name in features if FAMILY[name] not in SHAPES]
    return tuple(dict.fromkeys(prefix + name for prefix in prefixes for name in names))


def feature_names(settings: RadiomicsSettings) -> tuple[str, ...]:
    """The columns that resolved settings yield, in order."""
    prefixes = ("",) * settings.lesion + ("ring_",) * bool(settings.ring)
    images = [name for f in settings.filters or () for name in f.images(len(settings.axes))]
    return _column_names(prefixes, tuple(images), settings.features or ())


def original(settings: RadiomicsSettings) -> Filter:
    """The unfiltered image, with its own bins if it has any."""
    return next((f for f in settings.filters or () if f.name == "original"), Plain(name="original"))


def _regions(
    scan: Scan, lesion: Region, settings: RadiomicsSettings
) -> Iterator[tuple[str, Region | None]]:
    if settings.lesion:
        yield "", lesion
    if settings.ring:
        yield "ring_", ring_around(scan, lesion, settings.ring)


def _occupied(values: Pixels, settings: RadiomicsSettings) -> int:
    if not len(values):
        return 0
    return int(np.count_nonzero(np.bincount(binned(values, original(settings), settings))))


def _measured(case: Prepared, settings: RadiomicsSettings) -> Extraction:
    """One region's features. Each note continues the words "The region"."""
    scan, region = case.scan, case.region
    if case.outline is None:
        return Extraction({}, ("is empty on the measured grid, so every feature is missing.",), 0)
    count = _occupied(scan.values(region), settings) if region else 0
    families = {FAMILY[name] for name in settings.features or ()}
    values, notes = _shape(case.outline, scan.spacing, families, settings)
    if region is None:
        notes.append("has no voxel in the range of `resegment`, so only its shape is measured.")
    if region is None or families <= set(SHAPES):
        return Extraction(values, tuple(notes), count)

    texture = None
    spans = sum(size > 1 for size in region.inside.shape)
    if families <= {*SHAPES, "firstorder"}:
        pass
    elif region.size < settings.min_voxels:
        notes.append(
            f"has only {region.size} of the {settings.min_voxels} voxels that texture needs."
        )
    elif spans < settings.min_dimensions:
        notes.append(
            f"spans {spans} of the {settings.min_dimensions} dimensions that texture needs."
        )
    else:
        texture = _RegionTexture(region, scan.spacing, settings)
        if count == 1:
            notes.append("has one grey level, so its texture says nothing. Use narrower bins.")

    for chosen in settings.filters or ():
        images = filtered(scan, region, chosen, settings)
        for name, voxels in zip(chosen.images(len(settings.axes)), images, strict=True):
            if voxels is None:
                notes.append(f"lies in an image too thin for {name}, whose features are missing.")
            elif not np.isfinite(voxels).all():
                notes.append(f"has undefined voxels in {name}, whose features are missing.")
            else:
                levels = binned(voxels, chosen, settings)
                rows = texture(levels) if texture else {}
                if "firstorder" in families:
                    rows["firstorder"] = _first_order(voxels, levels, scan.spacing, settings)
                values |= _named(name, rows)
    if texture and np.isnan(list(values.values())).any():
        notes.append("is too small or scattered for some features, which are missing.")
    return Extraction(values, tuple(notes), count)


def _named(image: str, rows: dict[str, Floats]) -> dict[str, float]:
    return {
        f"{image}_{name}": value
        for family, row in rows.items()
        for name, value in zip(FEATURES[family], row.tolist(), strict=False)
    }


def _shape(
    outline: Region, spacing: tuple[float, ...], families: set[str], settings: RadiomicsSettings
) -> tuple[dict[str, float], list[str]]:
    rows, notes, inside = {}, [], outline.inside
    if "shape" in families:
        rows["shape"] = solid_shape(inside, np.array(spacing), settings.ibsi)
    if "shape2D" in families:
        axes = list(settings.axes)
        plane = [inside.shape[axis] for axis in axes]
        if np.prod(plane) == inside.size:
            rows["shape2D"] = flat_shape(
                inside.reshape(plane), np.array(spacing)[axes], settings.ibsi
            )
        else:
            notes.append("covers several slices, so it has no 2D shape.")
    return _named("original", rows), notes


def _first_order(
    voxels: Pixels, levels: Levels, spacing: tuple[float, ...], settings: RadiomicsSettings
) -> Floats:
    ordered = voxels.astype(np.result_type(voxels.dtype, np.float32))
    ordered.sort()
    starts = np.array([0, len(voxels)])
    rows = intensity_features(np.asarray(ordered, np.float64), levels, starts, spacing, settings)
    return rows.ravel()


class _RegionTexture:
    """Texture of the region as one, or as the mean of its slices'."""

    def __init__(
        self, region: Region, spacing: tuple[float, ...], settings: RadiomicsSettings
    ) -> None:
        masks = region.inside[None]
        self._order: Ints | slice = slice(None)
        if settings.average_slices and region.inside.ndim == 3:
            axis = settings.force_2d_axis
            self._order = np.argsort(np.nonzero(region.inside)[axis], kind="stable")
            slices = np.split(region.inside, region.inside.shape[axis], axis)
            masks = np.array([mask for mask in slices if mask.any()])
        lattice = Lattice.of(masks, max(settings.distances))
        self._texture = Texture(lattice, spacing, settings, settings.features or ())

    def __call__(self, levels: Levels) -> dict[str, Floats]:
        top = int(levels.max())
        found = self._texture(levels[self._order], top, levels.min() == top)
        return {family: _mean_of_defined(rows) for family, rows in found.items()}


def _mean_of_defined(rows: Floats) -> Floats:
    if len(rows) == 1:
        return rows.ravel()
    defined = rows[~np.isnan(rows[:, 0])]
    return np.asarray((defined if len(defined) else rows).mean(axis=0))
