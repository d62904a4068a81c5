"""One reader's masks of one image: where each row's are, and how a drawn one is saved."""

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Literal, TypeAlias
from unicodedata import normalize

import numpy as np

from signatura.app.outlining.mask_folders import MaskFolder
from signatura.app.saving import StudyFile
from signatura.app.study import Draft
from signatura.arrays import Bools, Floats
from signatura.cohort.images import Case, locate, locate_image
from signatura.cohort.images.blank import is_blank
from signatura.cohort.images.files import is_dicom, is_volume, split_series
from signatura.cohort.images.mask_records import MaskOrigin, read_record, stated_record, write_mask
from signatura.folders import inside
from signatura.problems import InputError
from signatura.study.images import PLACEHOLDER, ImageSpec, cell_for
from signatura.study.revision import Revision
from signatura.study.undecided import open_questions

DrawnKey: TypeAlias = Literal["mask", "second_mask"]
State: TypeAlias = Literal["to do", "to check", "outlined", "no lesion", "left out"]
"""A picture is `to check` where a model made its mask and nobody has accepted it. It is `left out`
where another of its row shows no lesion, so that it needs no mask."""

_PLAIN = re.compile(r'(?!(con|prn|aux|nul|com\d|lpt\d)? *\.)[^\0-\x1f/\\:*?"<>|]{1,160}', re.I)
_NIFTI = ".nii.gz"


class BlindError(InputError):
    """A refusal that names no patient and no file, so that the Outline screen may show it."""


class MaskStore:
    """Raises an `InputError` if the image's settings are too unfinished to find its files."""

    def __init__(self, draft: Draft, image: str, key: DrawnKey = "mask") -> None:
        self._draft, self.image, self.key = draft, image, key
        self.folders = [MaskFolder(draft, image, key)]
        if key == "mask":
            self.folders.append(MaskFolder(draft, image, "corrected"))
        given = draft.get("cohort", "images", image)
        if not (isinstance(given, dict) and given.get("mask")):
            raise InputError(f"The image '{image}' has no masks.")
        decided = {name: value for name, value in given.items() if not open_questions(value)}
        self.spec = ImageSpec.parse({"mask": "", **decided})
        if not isinstance(self.spec.mask, str):
            raise InputError(f"The image '{image}' has no mask files of its own.")
        if self.spec.modality == "pet" and not self.spec.mask:
            raise InputError(f"The lesions of '{image}' are first chosen among its candidates.")

    @cached_property
    def ending(self) -> str | None:
        """The ending of the masks' files, or None if no image is found."""
        for row in range(len(self._draft.cohort.ids)):
            with suppress(InputError):
                if case := self.unmasked(row):
                    return _NIFTI if _may_be_a_volume(case) else ".png"
        return None

    @cached_property
    def kept_rows(self) -> list[int]:
        """The rows of the sheet that the study keeps."""
        kept = set(map(tuple, self._draft.kept.cells.to_numpy()))
        every = map(tuple, self._draft.cohort.cells.to_numpy())
        return [row for row, cells in enumerate(every) if cells in kept]

    def unmasked(self, row: int) -> Case | None:
        """The row's image without any mask, or None if the row has no such image."""
        return locate_image(self.spec, self._cells[row], self._folder)

    def masked(self, row: int) -> Case | None:
        """The row's image with this reader's masks, as the study reads them, if it has any."""
        with suppress(InputError):
            if getattr(self.spec, self.key):
                return locate(self.spec, self._cells[row], self._folder, reader=self.key)
        return None

    def state(self, row: int) -> State | None:
        """It is None where the study expects no mask, as a cell in a path is empty."""
        if not (case := self.masked(row)):
            patterns = [self.spec.image, self.spec.mask if self.key == "mask" else ""]
            columns = [name for each in patterns for name in PLACEHOLDER.findall(str(each))]
            return "to do" if all(self._cells[row][name] for name in columns) else None
        # Reading every volume's mask would take long, and here an empty one is only a mistake.
        if self.ending == _NIFTI and self.spec.empty_mask == "refuse":
            return "outlined"
        with suppress(InputError):  # Check reports a mask that cannot be read.
            if all(map(is_blank, case.masks)):
                is_waiting = bool(self._unjudged) and row not in self._unjudged
                return "no lesion" if self.spec.empty_mask != "refuse" or is_waiting else "to do"
            if any(map(_is_unchecked, case.masks)):
                return "to check"
        return "outlined"

    def version(self, row: int) -> str:
        """A digest of the row's masks, by which a save knows that it replaces what was shown."""
        masks = case.masks if (case := self.masked(row)) else ()
        return sha256(b"".join(mask.read_bytes() for mask in masks)).hexdigest()

    def is_corrected_in_a_copy(self, row: int) -> bool:
        """Whether a drawn mask is saved as `corrected`, which leaves the row's `mask` as it is."""
        own, case = self.folders[0], self.masked(row)
        if self.key != "mask" or own.is_foreign:
            return self.key == "mask"
        return bool(case and (case.corrected or not all(map(_is_as_saved, case.masks))))

    def picture_of(self, row: int) -> tuple[str, ...]:
        """The cells that tell which picture the row has."""
        return tuple(self._cells[row][name] for name in self._picture_columns)

    def save(
        self, row: int, mask: Bools, origin: MaskOrigin, case: Case, affine: Floats | None
    ) -> None:
        """Saves a drawn mask, and has the study name it. An empty one means "no lesion"."""
        folder = self.folders[-1 if self.is_corrected_in_a_copy(row) else 0]
        pattern = folder.pattern(self._files)
        path = None if folder.is_foreign else self._path(pattern, row)
        if path and mask.ndim == 3 and not is_volume(path):
            raise BlindError("This is a volume, but the other files of this image are pictures.")
        if path is None or (path.exists() and not _is_as_saved(path)):
            raise BlindError(
                f"Its file under `{folder.key}` belongs to another program or study, and is never "
                "replaced. Move that file away, or remove that key under Cohort."
            )
        folder.make(pattern)
        # The study comes first: should the app stop in between, no mask is left unnamed.
        self._name(folder, pattern, leaves_out=self._leaves_out_after(row, mask))
        place = np.eye(4) if affine is None else affine
        write_mask(path, mask, origin, case, affine=place if is_volume(path) else None)
        self.__dict__.pop("_blanks", None)

    def name_again(self) -> None:
        """Has the study name the masks that were drawn for it, and that it no longer names."""
        for folder in self.folders:
            if unnamed := folder.unnamed:
                has_blank = any(map(is_blank, unnamed.glob(f"*{self.ending}")))
                pattern = folder.pattern(self._files)
                leaves_out = has_blank and all(
                    self._path(pattern, row).exists() for row in self._unjudged
                )
                self._name(folder, pattern, leaves_out=leaves_out)

    def _leaves_out_after(self, row: int, mask: Bools) -> bool:
        """Whether, with this mask, some are empty and a reader has seen no lesion for each.

        `empty_mask` holds for every row. Any sooner, it would leave out unseen the patients whose
        mask from elsewhere is empty because nobody has drawn it yet.
        """
        is_open = self.key == "mask" and self.spec.empty_mask == "refuse"
        if not is_open or (mask.any() and not self._is_blank(row)):
            return False
        has_blank = not mask.any() or bool(self._blanks.keys() - {row})
        return has_blank and self._unjudged <= {row}

    def _is_blank(self, row: int) -> bool:
        with suppress(InputError):
            return bool((case := self.masked(row)) and all(map(is_blank, case.masks)))
        return False

    @cached_property
    def _blanks(self) -> dict[int, bool]:
        """The kept rows whose masks are empty, each with whether "No lesion" saved them."""
        cases = {row: self.masked(row) for row in self.kept_rows if self._is_blank(row)}
        return {row: all(map(_is_as_saved, case.masks)) for row, case in cases.items() if case}

    @property
    def _unjudged(self) -> set[int]:
        """The rows whose empty masks came from elsewhere."""
        return {row for row, is_judged in self._blanks.items() if not is_judged}

    def _name(self, folder: MaskFolder, pattern: str, *, leaves_out: bool) -> None:
        revision = Revision(text := self._draft.text)
        revision.set(folder.place, pattern)
        if leaves_out and self.spec.empty_mask == "refuse":
            image = ("cohort", "images", self.image)
            within = "empty_mask" in self._draft.keys(*image, "mask")
            revision.set([*image, *(["mask"] if within else []), "empty_mask"], "leave_out")
        if (changed := revision.text()) != text:
            StudyFile(self._draft.file).write(changed)

    def _path(self, pattern: str, row: int) -> Path:
        parent, name, files = pattern.split("/", 2)
        if (file := self._names(files)[row]) is None:
            raise BlindError(
                f"This row's mask can have no file of its own under the name {files}. Give each "
                "row of the sheet an ID of its own, made of letters and digits."
            )
        return inside(self._folder / parent / name / file)

    @cached_property
    def _files(self) -> str:
        """The plainest pattern of names that gives each row a file of its own."""
        key, ids = self._draft.cohort.spec.id, self._draft.cohort.ids
        columns = dict.fromkeys([key, *(self._picture_columns if len(set(ids)) < len(ids) else ())])
        plain, safe = (
            "_".join(f"{{{name}{form}}}" for name in columns) + str(self.ending)
            for form in ("", ":safe")
        )
        return plain if all(self._names(plain)) else safe

    def _names(self, files: str) -> list[str | None]:
        """Each row's file name, or None where it is no name, or also that of another row."""
        names = [PLACEHOLDER.sub(partial(cell_for, cells=cells), files) for cells in self._cells]
        rows = Counter(map(_on_disk, names))
        return [name if _is_plain(name) and rows[_on_disk(name)] == 1 else None for name in names]

    @property
    def _picture_columns(self) -> list[str]:
        return PLACEHOLDER.findall(f"{self.spec.image} {self.spec.frame or ''}")

    @property
    def _folder(self) -> Path:
        return self._draft.cohort.folder

    @cached_property
    def _cells(self) -> list[dict[str, str]]:
        cohort = self._draft.cohort
        names = dict.fromkeys([cohort.spec.id, *self.spec.columns])
        columns = [cohort.cells[cohort.header(name)] for name in names]
        return [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _may_be_a_volume(case: Case) -> bool:
    """Tells by the kind of file, without reading its pixels. A cine loop has a `frame`."""
    if is_volume(case.image) or split_series(case.image)[0].is_dir():
        return True
    if case.reading.frame or not is_dicom(case.image):
        return False
    from signatura.cohort.images.dicom import dataset

    with dataset.opened(case.image, pixels=False) as content:
        return int(content.get("NumberOfFrames") or 1) > 1


def _is_as_saved(mask: Path) -> bool:
    with suppress(InputError):
        return read_record(mask) is not None
    return False


def _is_unchecked(mask: Path) -> bool:
    record = stated_record(mask)
    return bool(record and not record.origin.accepted and _is_as_saved(mask))


def _is_plain(name: str) -> bool:
    """Whether every system allows this name for a file, and shows the file."""
    return bool(_PLAIN.fullmatch(name))


def _on_disk(name: str) -> str:
    """The name as Windows and macOS compare it."""
    return normalize("NFC", name).casefold()
