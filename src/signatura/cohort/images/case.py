"""Finds one row's image and masks from the study's file patterns."""

import glob
import hashlib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self, TypeAlias

from signatura.cohort.images.boxes import Box
from signatura.cohort.images.files import holds_masks_of_the_app, split_series
from signatura.cohort.images.formats import digests_of, files_of, with_data
from signatura.cohort.images.raster import reading_file
from signatura.folders import inside
from signatura.problems import InputError, did_you_mean, listing
from signatura.study.images import (
    PLACEHOLDER,
    CarriedMask,
    Extent,
    ImageSpec,
    Modality,
    Reading,
    SpacingColumn,
    SuvFacts,
    cell_for,
)

Reader: TypeAlias = Literal["mask", "second_mask", "repeat_mask"]
"""The study key of a set of masks: the first reader's, a second reader's, or a repeat."""


@dataclass(frozen=True)
class Case:
    """The files of one image in one row: the image, its masks, and how to read them.

    The union of the masks is the region.
    """

    image: Path
    """A file, a folder with one DICOM series, or `folder#series` as `scan` writes it."""
    masks: tuple[Path, ...]
    modality: Modality | None = None
    spacing: float | Literal["pixels"] | None = None
    """A pixel's size in mm, or `pixels` to measure in pixels. Either overrides the file's."""
    reading: Reading = field(default_factory=Reading)
    excluded: tuple[Path, ...] = ()
    """Masks of what must be left out of the region."""
    drawn_on: "Case | None" = None
    """Another image whose region is carried over to this one, in place of `masks`."""
    registered: bool = False
    """Whether `drawn_on` is first registered rigidly to this image."""
    corrected: bool = False
    """Whether its one mask is the row's `corrected` file."""
    box: Box | None = None
    """The region, in place of `masks`."""
    whole: bool = False
    """Whether the region is the picture's whole scan area, in place of `masks`."""

    @property
    def extent(self) -> Extent:
        return "whole picture" if self.whole else "box" if self.box else "outline"

    @classmethod
    def of(cls, image: str | Path, mask: str | Path | None, reading: Reading | None = None) -> Self:
        """Makes a case from two paths. A `*` in the mask's path unites all matching files."""
        found = _one_image(_Pattern([str(image)], Path()))
        if mask is None:
            return cls(found, (), reading=reading or Reading())
        pattern = _Pattern([str(mask)], Path())
        masks = tuple(path for path in pattern.matches() if path != found or not pattern.is_wild)
        if not masks:
            raise pattern.missing("mask")
        return cls(found, masks, reading=reading or Reading())

    def fingerprint(self) -> str:
        """A digest of the files' contents and the options. Names and folders play no part."""
        image = sorted(digests_of(files_of(self.image)))
        masks = [
            sorted("".join(digests_of(with_data(path))) for path in paths)
            for paths in (self.masks, self.excluded)
        ]
        carried = self.drawn_on and (self.drawn_on.fingerprint(), self.registered)
        options = self.reading.model_dump_json(exclude_defaults=True)
        region = masks, carried, self.box, self.whole
        described = repr((image, region, self.modality, self.spacing, options))
        return hashlib.sha256(described.encode()).hexdigest()


def locate(
    spec: ImageSpec,
    cells: Mapping[str, str],
    folder: Path,
    *,
    reader: Reader = "mask",
    pixel_size: float | None = None,
    drawn_on: Case | None = None,
) -> Case | None:
    """Finds the files of the row that has these `cells`.

    Returns None if a cell that a pattern needs is empty, or if a second or repeat mask does not
    exist. `pixel_size` is the row's number in the spacing column, in the spec's unit. `drawn_on` is
    the row's case of the image that a carried mask comes from.
    """
    if isinstance(spec.mask, CarriedMask):
        case = drawn_on and locate_image(spec, cells, folder, pixel_size)
        registered = spec.mask.registration is not None
        return case and replace(case, drawn_on=drawn_on, registered=registered)
    if spec.extent != "outline":
        return _without_mask_files(spec, cells, folder, pixel_size) if reader == "mask" else None
    written: str | None = getattr(spec, reader)
    if written is None:
        return None
    image_parts, mask_parts = _fill(spec.image, cells), _fill(written, cells)
    corrected = _corrected(spec, cells, folder)
    if image_parts and corrected and reader == "mask":
        image, spacing = _one_image(_Pattern(image_parts, folder)), _spacing(spec, pixel_size)
        reading = _reading(spec, cells).of_finished_region()
        return Case(image, corrected, spec.modality, spacing, reading, corrected=True)
    if image_parts is None or mask_parts is None:
        return None
    image, pattern = _one_image(_Pattern(image_parts, folder)), _Pattern(mask_parts, folder)
    masks = pattern.matches()
    excluded = _excluded(spec, cells, folder)
    if pattern.is_wild:
        others = _claimed_by_other_readers(spec, cells, folder, masks)
        taken = {image, *excluded, *corrected, *others}
        masks = [path for path in masks if path not in taken]
    if not masks:
        if reader == "mask":
            raise pattern.missing("mask")
        return None
    spacing = _spacing(spec, pixel_size)
    return Case(image, tuple(masks), spec.modality, spacing, _reading(spec, cells), excluded)


def locate_image(
    spec: ImageSpec, cells: Mapping[str, str], folder: Path, pixel_size: float | None = None
) -> Case | None:
    """Finds the row's image alone, and looks for no mask."""
    if (parts := _fill(spec.image, cells)) is None:
        return None
    image, spacing = _one_image(_Pattern(parts, folder)), _spacing(spec, pixel_size)
    return Case(image, (), spec.modality, spacing, _reading(spec, cells))


def locate_own_files(spec: ImageSpec, cells: Mapping[str, str], folder: Path) -> Case | None:
    """Finds the row's image, and its masks unless they are carried from another image."""
    return (locate_image if spec.drawn_on else locate)(spec, cells, folder)


def _without_mask_files(
    spec: ImageSpec, cells: Mapping[str, str], folder: Path, pixel_size: float | None
) -> Case | None:
    """Returns the case of a row's box or whole picture."""
    if _fill(spec.image, cells) is None:
        return None
    box = Box.of_cells({name: cells.get(name, "") for name in spec.box})
    if spec.box and not box:
        return None
    case = locate_image(spec, cells, folder, pixel_size)
    return case and replace(case, box=box, whole=not box)


def _corrected(spec: ImageSpec, cells: Mapping[str, str], folder: Path) -> tuple[Path, ...]:
    """Returns the row's corrected mask, if it has one."""
    parts = _fill(spec.corrected, cells) if spec.corrected else None
    return tuple(_Pattern(parts, folder).matches()) if parts else ()


def _excluded(spec: ImageSpec, cells: Mapping[str, str], folder: Path) -> tuple[Path, ...]:
    """Returns the row's exclusion masks.

    There are none if its cell is empty, if a `*` matches nothing, or if the exclusions are
    structures in the lesions' own file and the row names none.
    """
    by_name_alone = spec.exclude == spec.mask and spec.exclude_name
    unnamed = by_name_alone and not _reading(spec, cells).exclude_name
    if unnamed or not (spec.exclude and (parts := _fill(spec.exclude, cells))):
        return ()
    pattern = _Pattern(parts, folder)
    if not (found := pattern.matches()) and not pattern.is_wild:
        raise pattern.missing("exclusion mask")
    return tuple(found)


def _claimed_by_other_readers(
    spec: ImageSpec, cells: Mapping[str, str], folder: Path, masks: list[Path]
) -> set[Path]:
    """Returns those `masks` that a narrower pattern matches: `7_second.png` among `7_*.png`."""
    claimed: set[Path] = set()
    for written in (spec.mask, spec.second_mask, spec.repeat_mask):
        if isinstance(written, str) and (parts := _fill(written, cells)):
            theirs = set(_Pattern(parts, folder).matches())
            if theirs < set(masks):
                claimed |= theirs
    return claimed


def _spacing(spec: ImageSpec, pixel_size: float | None) -> float | Literal["pixels"] | None:
    if not isinstance(spec.spacing, SpacingColumn):
        return spec.spacing
    if pixel_size is None or math.isnan(pixel_size):
        return None
    if not 0 < pixel_size < math.inf:
        raise InputError(
            f"The pixel size in '{spec.spacing.column}' is {pixel_size:g}. It must be above zero."
        )
    return float(pixel_size) * (10 if spec.spacing.unit == "cm" else 1)


def _reading(spec: ImageSpec, cells: Mapping[str, str]) -> Reading:
    """Returns the row's reading options. An empty cell leaves `frame` or `structure` unset."""

    def filled(pattern: str | None) -> str:
        return "".join(_fill(pattern or "", cells) or ())

    options = {name: getattr(spec, name) for name in Reading.model_fields}
    for key in ("structure", "exclude_name", "keep"):
        options[key] = tuple(filter(None, map(filled, options[key])))
    facts = SuvFacts(**{key: filled(pattern) or None for key, pattern in spec.suv})
    options["several_lesions"] = spec.lesions_measured(spec.modality)
    return Reading(**options | {"frame": filled(spec.frame) or None, "suv": facts})


def _fill(pattern: str, cells: Mapping[str, str]) -> list[str] | None:
    """Splits a pattern into its text and the row's cells, alternating. None if a cell is empty."""
    parts = PLACEHOLDER.split(pattern)
    for column in parts[1::2]:
        if column not in cells:
            raise InputError(
                f"'{pattern}' names the column '{column}', which the sheet lacks. "
                + did_you_mean(column, cells)
            )
    parts[1::2] = [cell_for(found, cells) for found in PLACEHOLDER.finditer(pattern)]
    return parts if all(parts[1::2]) else None


class _Pattern:
    """A path in which a `*` from the study is a wildcard, but no character from a cell is."""

    def __init__(self, parts: list[str], folder: Path) -> None:
        self.parts = [part.replace("\\", "/") for part in parts]
        self.folder = folder.absolute()
        self.path = inside(self.folder / "".join(self.parts))
        self.is_wild = any("*" in text for text in parts[::2])

    def matches(self) -> list[Path]:
        if not self.is_wild:
            with reading_file(self.path):
                return [self.path] if split_series(self.path)[0].exists() else []
        wild, whole = "", ""
        for index, part in enumerate(self.parts):
            pieces = [part] if index % 2 else part.split("*")
            wild += "*".join(map(glob.escape, pieces))
            # A `*` never lengthens a cell's number or word: P1* finds P1_a and P1b, but not P10.
            if index % 2 and self.parts[index - 1].endswith("*"):
                whole += f"(?<!{_same_kind(part[0])})"
            whole += "[^/]*".join(re.sub("/+", "/+", re.escape(piece)) for piece in pieces)
            if index % 2 and self.parts[index + 1].startswith("*"):
                whole += f"(?!{_same_kind(part[-1])})"
        names = glob.glob(wild, root_dir=self.folder)  # noqa: PTH207
        kept = (name for name in names if re.fullmatch(whole, name.replace("\\", "/"), re.I))
        found = [path for name in kept if self._reaches((path := self.folder / name).parent)]
        headers = (path for path in found if path.suffix.lower() in (".mhd", ".nhdr"))
        return sorted(set(found) - {data for path in headers for data in with_data(path)[1:]})

    def _reaches(self, folder: Path) -> bool:
        """The app names its masks by the ID too, so `*/*` does not lead into their folders."""
        is_named = {*folder.parts[-2:]} & {*self.path.parts[-3:-1]}
        return bool(is_named) or not holds_masks_of_the_app(folder)

    def missing(self, what: str) -> InputError:
        if self.is_wild:
            return InputError(f"No {what} matches {self.path}. Check the pattern and the files.")
        near = sorted(self.path.parent.glob(glob.escape(self.path.name.split(".")[0]) + ".*"))
        remedy = f"Did you mean {near[0].name}?" if near else "Check the path and the file's name."
        return InputError(f"The {what} {self.path} does not exist. {remedy}")


def _same_kind(character: str) -> str:
    """A regular expression for what would continue a number or word with this character."""
    return r"\d" if character.isdigit() else r"[^\W\d_]" if character.isalpha() else "(?!)"


def _one_image(pattern: _Pattern) -> Path:
    found = pattern.matches()
    if not found:
        raise pattern.missing("image")
    if len(found) > 1:
        raise InputError(
            f"{pattern.path} matches several images: {listing(path.name for path in found)}. "
            "Narrow the pattern; for a DICOM series, name its folder."
        )
    return found[0]
