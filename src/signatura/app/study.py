"""The study file that a request names, which may still be unfinished."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, Self

from flask import request

from signatura.app.files import STUDIES
from signatura.app.saving import StudyFile
from signatura.cohort.cohort import Cohort
from signatura.cohort.images import Case, locate_own_files
from signatura.cohort.images.files import CHOICES
from signatura.cohort.load import load_cohort
from signatura.folders import inside
from signatura.problems import Findings, InputError, Problem, locating
from signatura.study.cohort import CohortSpec, Range
from signatura.study.file import read_study_text, read_yaml
from signatura.study.images import ImageSpec
from signatura.study.revision import Revision, value_at
from signatura.study.undecided import is_undecided
from signatura.text import is_missing, natural_order
from signatura.workflow.output.patient_files import file_name


def as_list(value: object) -> list[Any]:
    """Returns a setting as a list, since one item may be written without brackets."""
    return value if isinstance(value, list) else [] if value is None else [value]


def as_text(value: object) -> str:
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)


class Draft:
    """The study that the request names, read as far as it can be."""

    parameter = "study"
    """The part of the request's address that names the file."""

    def __init__(self) -> None:
        self.file = inside(Path(request.args[self.parameter]).absolute())
        if self.file.suffix.lower() not in STUDIES:
            raise InputError(
                f"{self.file.name} is not a study file: its name does not end in .yaml."
            )
        if not self.file.is_file():
            raise InputError(f"{self.file} is gone. Choose a study under Start.")

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The file's values. They are empty if it is not valid YAML, which `problems` reports."""
        with suppress(InputError):
            return read_yaml(self.file)
        return {}

    @classmethod
    def holding(cls, settings: dict[str, Any]) -> Self:
        """The request's study as it would be with these settings. It is only for reading."""
        draft = cls()
        draft.settings = settings
        return draft

    def get(self, *place: str) -> Any:
        return value_at(self.settings, place)

    def keys(self, *place: str) -> list[str]:
        value = self.get(*place)
        return list(map(str, value)) if isinstance(value, dict) else []

    def items(self, *place: str) -> list[str]:
        return list(map(as_text, as_list(self.get(*place))))

    def output(self, kind: str) -> Path:
        """The output folder: `results` for study.yaml, `other-results` for other.yaml."""
        stem = self.file.stem
        return inside(self.file.with_name(kind if stem == "study" else f"{stem}-{kind}"))

    @property
    def text(self) -> str:
        with locating(file=self.file.name):
            return read_study_text(self.file)

    @property
    def version(self) -> str:
        return sha256(self.file.read_bytes()).hexdigest()

    @property
    def can_undo(self) -> bool:
        return StudyFile(self.file).undoable is not None

    def save(self, text: str) -> None:
        self._refuse_if_changed()
        if text != self.text:
            StudyFile(self.file).write(text)

    def undo(self) -> None:
        self._refuse_if_changed()
        StudyFile(self.file).undo()

    @contextmanager
    def editing(self) -> Iterator[Revision]:
        self._refuse_if_changed()
        read_yaml(self.file)  # It refuses a file that is broken or too large.
        yield (revision := Revision(self.text))
        self.save(revision.text())

    def _refuse_if_changed(self) -> None:
        if request.form["version"] != self.version:
            raise InputError(
                f"{self.file.name} was changed elsewhere since this page was opened, so nothing "
                "was saved. Note or copy your changes, reload the page, and make them again."
            )

    @cached_property
    def cohort(self) -> Cohort:
        """Every row of the sheets, read without the outcomes, the images and `keep`.

        A variable's wrong settings are skipped, so that its column can still be shown and mended.
        """
        keys = ("sheet", "id", "patient", "rename", "decimal", "date_order", "encoding")
        given = {key: value for key in keys if (value := self.get("cohort", key)) is not None}
        spec, variables = CohortSpec.parse(given, "cohort"), dict[str, Any]()
        for name in self.keys("cohort", "variables"):
            place = ("cohort", "variables", name)
            deriving = {"from", "map", *Range.model_fields}.intersection(self.keys(*place))
            for variable in (self.get(*place), {key: self.get(*place, key) for key in deriving}):
                with suppress(InputError):
                    spec = CohortSpec.parse(given | {"variables": variables | {name: variable}})
                    variables[name] = variable
                    break
        return load_cohort(spec, {}, self.file.parent, Findings())

    @cached_property
    def kept(self) -> Cohort:
        """The cohort after `keep`, or every row if `keep` is wrong."""
        if keep := self.get("cohort", "keep"):
            with suppress(InputError):
                rules = CohortSpec.parse({"sheet": [], "id": "", "keep": keep}).keep
                spec = self.cohort.spec.model_copy(update={"keep": rules})
                return load_cohort(spec, {}, self.file.parent, Findings())
        return self.cohort

    @cached_property
    def problems(self) -> list[Problem]:
        """The problems that keep the sheets from being read at all."""
        findings = Findings()
        with findings.collecting():
            read_yaml(self.file)
            _ = self.cohort
        return findings.errors

    @cached_property
    def columns(self) -> list[str]:
        return [] if self.problems else list(self.cohort.columns)

    def values(self, column: str) -> list[str]:
        """The distinct values of a column, which are none if there is no such column."""
        cells = {cell for name in self.cohort.matching(column) for cell in self.cohort.cells[name]}
        return sorted((cell for cell in cells if not is_missing(cell)), key=natural_order)

    def mask_place(self, image: str) -> Sequence[str]:
        place = ("cohort", "images", image, "mask")
        return (*place, *(key for key in self.keys(*place) if key in ("file", "from")))

    def case(self, image: str, row: int, *, masked: bool) -> Case | None:
        """The files of one row's image, or None if the row or the study does not name them."""
        given = {key: self.get("cohort", "images", image, key) for key in ("image", "suv")}
        if is_undecided(given["image"]):
            return None
        given["mask"] = self.get(*self.mask_place(image)) if masked else {"from": image}
        # Only files are looked for, and `pet` is the modality that allows every key given here.
        spec = ImageSpec.parse({k: v for k, v in given.items() if v} | {"modality": "pet"})
        cohort = self.cohort
        cells = {
            name: cohort.cells[header].iloc[row]
            for name in spec.columns
            for header in cohort.matching(name)[:1]
        }
        return locate_own_files(spec, cells, cohort.folder)

    def chosen_masks(self, image: str) -> str | None:
        """The file pattern of the masks that the user chooses in the app.

        It is None unless the image is a PET with no other masks. An image that has no pattern yet
        gets an unused folder.
        """
        if self.get("cohort", "images", image, "modality") != "pet" or not self.columns:
            return None
        mask, file = self.get(*self.mask_place(image)), f"{{{self.get('cohort', 'id')}}}.nii.gz"
        if is_undecided(mask):
            first = f"lesions/{file_name(image)}"
            folders = (f"{first}-{number}" if number > 1 else first for number in count(1))
            return next(f"{f}/{file}" for f in folders if not (self.cohort.folder / f).exists())
        found = re.fullmatch(rf"(lesions/[\w -]+)/{re.escape(file)}", str(mask))
        return found[0] if found and (self.cohort.folder / found[1] / CHOICES).is_dir() else None

    def takes_proposals(self, image: str) -> bool:
        return self.chosen_masks(image) is not None
