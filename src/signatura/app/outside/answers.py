"""The file that keeps how a user's sheet and images match another hospital's model."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from signatura.app.matching import outcome_renamed, renamed
from signatura.app.study import Draft, as_text
from signatura.cohort.cohort import Cohort
from signatura.cohort.images import Case, locate_own_files
from signatura.folders import inside
from signatura.measure.blocks import ExpressionBlock, ImageBlock
from signatura.model.model import Model
from signatura.model.storage import load_model
from signatura.problems import Findings, InputError, Problem
from signatura.study.cohort import CohortSpec, VariableSpec
from signatura.study.external import ExternalSpec
from signatura.study.file import read_yaml
from signatura.study.images import PLACEHOLDER, ImageSpec
from signatura.study.revision import value_at
from signatura.study.undecided import open_questions
from signatura.text import Headers, normalise
from signatura.workflow.init.sheets import read_cohort

ENDING = ".validation.yaml"
OWN_KEYS = ("model", "sheet", "harmonise")
"""Every other key is one of `validate_model`'s settings."""
NOT_INHERITED = ("patient", "centre", "decimal", "date_order", "rename")
"""The keys that describe a sheet. Where the form shows none, development's do not apply."""
COLUMN_KEYS = ("id", "patient", "centre", "yardsticks", "subgroups")
FILE_KEYS = ("image", "mask", "exclude")
WHERE_ARE_MASKS = "Say where your masks are, with a pattern such as masks/{ID}.png."


def needed_images(model: Model) -> dict[str, ImageSpec]:
    """The images that the model measures, and those that their masks are drawn on."""
    specs, needed = model.cohort.images, model.needs[ImageBlock]
    drawn_on = filter(None, (specs[name].drawn_on for name in needed))
    return {name: specs[name] for name in (*drawn_on, *needed)}


def needed_columns(model: Model) -> list[str]:
    """The columns that a sheet must give: predictors or their sources, and facts of images."""
    names = [[name, *model.cohort.sources(name)][-1] for name in model.needs.columns]
    for spec in needed_images(model).values():
        in_paths = PLACEHOLDER.findall(" ".join(spec.paths.values()))
        names += [name for name in spec.columns if name not in in_paths]
    return list(dict.fromkeys(names))


class Answers(Draft):
    """The validation that the request names. Its `cohort` is the user's sheet as it stands."""

    parameter = "validation"

    def __init__(self) -> None:
        super().__init__()
        if not self.file.name.endswith(ENDING):
            raise InputError(f"{self.file.name} is no validation. Choose one under Start.")

    def path(self, key: str) -> Path:
        if not isinstance(written := read_yaml(self.file).get(key), str):
            raise InputError(f"{self.file.name} names no `{key}`. Begin again under Start.")
        return inside(self.file.parent / written)

    @cached_property
    def model(self) -> Model:
        return load_model(self.path("model"))

    @cached_property
    def cohort(self) -> Cohort:
        return read_cohort([self.path("sheet")], self.get("encoding"))

    @property
    def takes_expression(self) -> bool:
        return ExpressionBlock in self.model.needs

    @cached_property
    def names(self) -> dict[str, str]:
        """The name that each of the sheet's columns has after `rename`."""
        new = {normalise(old): str(self.get("rename", old)) for old in self.keys("rename")}
        return {name: new.get(normalise(name), name) for name in self.cohort.columns}

    @cached_property
    def matches(self) -> dict[str, str]:
        """The sheet's column for each that the model needs, or an empty text."""
        own = {new: old for old, new in self.names.items()}
        headers = Headers(own)
        found = ((name, headers.named(name)) for name in needed_columns(self.model))
        return {name: own[named[0]] if named else "" for name, named in found}

    def variable(self, name: str) -> VariableSpec:
        """How the model reads one of its columns."""
        return self.model.cohort.variables.get(name) or VariableSpec()

    @property
    def questions(self) -> list[Problem]:
        """What must be answered before a validation can start."""
        found = open_questions(self.settings)
        if not self.keys("outcomes"):
            found.append(Problem("No outcome is matched to your sheet.", place=("outcomes",)))
        unmasked = filter(self._lacks_masks, needed_images(self.model))
        return found + [Problem(WHERE_ARE_MASKS, place=("images", name)) for name in unmasked]

    def _lacks_masks(self, image: str) -> bool:
        given, theirs = self.keys("images", image), self.model.cohort.images[image].paths
        return "image" in given and "mask" in theirs and "mask" not in given

    def for_validation(self) -> dict[str, Any]:
        """The settings for `validate_model`, in which a field that was left empty means none."""
        keys = {key: value for key, value in self.settings.items() if key not in OWN_KEYS}
        keys |= self._after_rename(keys)
        images = {name: self._image_keys(name) for name in self.model.cohort.images}
        variables = self._statuses_as_they_stand(keys.get("outcomes"))
        variables |= {name: self._variable_keys(name) for name in self.keys("variables")}
        return dict.fromkeys(NOT_INHERITED) | keys | {"images": images, "variables": variables}

    def _after_rename(self, keys: dict[str, Any]) -> dict[str, Any]:
        """The keys that name columns, which the form names as the sheet does."""
        names = self.names
        found = {key: renamed(keys[key], names) for key in COLUMN_KEYS if key in keys}
        if self.keys("outcomes"):
            found["outcomes"] = {k: outcome_renamed(v, names) for k, v in keys["outcomes"].items()}
        if self.keys("keep"):
            found["keep"] = {renamed(column, names): rule for column, rule in keys["keep"].items()}
        return found

    def _statuses_as_they_stand(self, outcomes: object) -> dict[str, object]:
        """Clears development's recoding of a status, since the user ticks her sheet's own codes."""
        ticked = [
            as_text(status)
            for keys in (outcomes.values() if isinstance(outcomes, dict) else ())
            for part in (keys, value_at(keys, ["competing"]))
            if value_at(part, ["positive"]) is not None
            for key in ("label", "event", "column")
            if (status := value_at(part, [key])) is not None
        ]
        statuses = set(map(normalise, ticked)) - set(map(normalise, self.matches))
        return {
            name: dict.fromkeys(each.model_dump(exclude_defaults=True, exclude={"type", "split"}))
            for name, each in self.model.cohort.variables.items()
            if normalise(name) in statuses
        }

    def _image_keys(self, name: str) -> dict[str, Any] | None:
        if "image" not in self.keys("images", name):
            return None
        return dict.fromkeys(self.model.cohort.images[name].paths) | dict(self.get("images", name))

    def _variable_keys(self, name: str) -> object:
        """A column's keys. Development's codes still hold for the values that these leave out."""
        keys, theirs = self.get("variables", name), self.variable(name)
        missing = self.items("variables", name, "missing")
        if not (own := self.keys("variables", name, "map") + missing):
            return keys
        recoded = {old: new for old, new in theirs.map.items() if old not in own}
        return keys | {
            "map": recoded | (self.get("variables", name, "map") or {}),
            "missing": [*(each for each in theirs.missing if each not in own), *missing],
        }

    def cases(self, image: str) -> Iterator[tuple[str, Case | None, str]]:
        """Yields each row's ID, its files of one image, and the problem if they are not found."""
        if any(map(self._lacks_masks, self.model.cohort.images)):
            raise InputError(WHERE_ARE_MASKS)
        keys = {"images": {name: self._image_keys(name) for name in self.model.cohort.images}}
        cohort: CohortSpec = ExternalSpec(self.file.name, keys).cohort(self.model.cohort)
        spec = cohort.images[image].model_copy(update={"spacing": None})
        table = self.cohort.cells.rename(columns=self.names)
        headers = Headers(list(table.columns))
        if absent := [name for name in spec.columns if not headers.named(name)]:
            raise InputError(f"Your sheet has no column '{absent[0]}'.")
        id_column = [*self.cohort.matching(str(self.get("id"))), self.cohort.spec.id][0]
        left_out = self.items("keep", id_column, "except")
        for case_id, row in zip(
            self.cohort.cells[id_column], table.to_dict("records"), strict=True
        ):
            if case_id not in left_out:
                cells = {name: row[headers.named(name)[0]] for name in spec.columns}
                missed, case = Findings(), None
                with missed.collecting():
                    case = locate_own_files(spec, cells, self.cohort.folder)
                yield case_id, case, " ".join(missed.errors)

    def digest(self) -> str:
        """Changes with the answers, the model and the cells, and with a file's size or date."""
        paths = [self.cohort.folder / each for each in self.items("expression", "file")]
        for image in self.keys("images"):
            with suppress(InputError, KeyError):
                for case in filter(None, (case for _, case, _ in self.cases(image))):
                    paths += [case.image, *case.masks, *case.excluded]
        files = (file for path in map(inside, paths) for file in (path, *sorted(path.glob("*"))))
        stats = [
            (each.st_size, each.st_mtime_ns) for f in files if f.exists() for each in [f.stat()]
        ]
        parts = [self.settings, self.model.fingerprint, self.cohort.cells.to_csv(), stats]
        return sha256(json.dumps(parts, default=str).encode()).hexdigest()
