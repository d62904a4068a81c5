"""One patient's uploaded files, and a model that looks for them where they were put."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from flask import request
from werkzeug.datastructures import FileStorage
from werkzeug.utils import secure_filename

from signatura.measure.blocks import ImageBlock
from signatura.model.model import Model
from signatura.problems import KEY_MARK, InputError, Problem, located
from signatura.study.images import ImageSpec

_ENDING = re.compile(r"(\.nii|\.cel|\.[ct]sv|\.txt)?\.[a-z]{1,5}$", re.IGNORECASE)


def images_to_upload(model: Model) -> dict[str, ImageSpec]:
    """The images that the model needs, with the patterns at which their uploads are saved."""
    specs, needed = model.cohort.images, model.needs[ImageBlock]
    names = dict.fromkeys([*filter(None, (specs[name].drawn_on for name in needed)), *needed])
    images = {}
    for number, name in enumerate(names):
        paths = dict.fromkeys(specs[name].paths) | {"image": f"{number}/image*"}
        if not specs[name].drawn_on:
            paths["mask"] = f"{number}/mask/*"
            paths["exclude"] = specs[name].exclude and f"{number}/exclude/*"
        images[name] = specs[name].model_copy(update=paths)
    return images


@dataclass(frozen=True)
class Uploads:
    """Saves uploads in a folder under names of its own, which keep only the files' endings."""

    folder: Path
    names: dict[str, str] = field(default_factory=dict)
    """The name under which each file was sent, by the path at which it is saved."""

    def receive(self, model: Model, case_id: str) -> Model:
        """Save the request's files, and return a copy of the model that finds them."""
        images = images_to_upload(model)
        for number, (name, spec) in enumerate(images.items()):
            files = {key: _sent(f"{key}:{name}") for key in spec.paths}
            if "mask" in files and bool(files["image"]) != bool(files["mask"]):
                raise InputError(f"Add both the image '{name}' and its mask, or neither.")
            for key, some in files.items():
                place, alone = self.folder / str(number) / key, key == "image" and len(some) == 1
                for index, upload in enumerate(some):
                    self._put(upload, place if alone else place / str(index))
        sent = {name for name in images if _sent(f"image:{name}")}
        images = {k: v for k, v in images.items() if k in sent and (v.drawn_on or k) in sent}
        if expression := model.cohort.expression:
            # A CEL file's name is its sample's.
            stem = self.folder / "expression" / (secure_filename(case_id) or "sample")
            file = next((self._put(each, stem) for each in _sent("expression")), None)
            expression = expression.at(file)
            if file:  # Its problems name it without its folder.
                self.names[Path(file).name] = self.names[file]
        # The form already has the columns under their new names.
        changes = {"images": images, "expression": expression, "rename": {}}
        return model.model_copy(update={"cohort": model.cohort.model_copy(update=changes)})

    def with_sent_names(self, text: str) -> str:
        """The text with each saved file's path replaced by the name under which it was sent."""
        saved = "|".join(map(re.escape, sorted(self.names, reverse=True)))
        return re.sub(saved, lambda found: self.names[found[0]], text) if saved else text

    def worded(self, problem: Problem) -> str:
        """Returns a problem for the form. It names no study key, as the model is locked."""
        subject = problem.column or (problem.image and f"Image '{problem.image}'")
        remedy = "" if re.search(KEY_MARK, problem.remedy) else problem.remedy
        return self.with_sent_names(located(Problem(problem.cause, remedy), subject))

    def _put(self, upload: FileStorage, stem: Path) -> str:
        name = upload.filename or ""
        file = stem.with_name(stem.name + (ending[0] if (ending := _ENDING.search(name)) else ""))
        file.parent.mkdir(parents=True, exist_ok=True)
        upload.save(file)
        self.names[str(file)] = name
        return str(file)


def _sent(field: str) -> list[FileStorage]:
    return [each for each in request.files.getlist(field) if each.filename]
