"""One patient's uploaded files, and a model that looks for them where they were put."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from flask import request
from werkzeug.datastructures import FileStorage
from werkzeug.utils import secure_filename

from signatura.measure.blocks import ImageBlock
from signatura.model.model import Model
from signatura.problems import InputError
from signatura.study.images import ImageSpec

_ENDING = re.compile(r"(\.nii|\.cel|\.[ct]sv|\.txt)?\.[a-z]{1,5}$", re.IGNORECASE)


def images_to_upload(model: Model) -> dict[str, ImageSpec]:
    """Those that the model needs, with the patterns at which uploads are put."""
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
    """Of a file's name as it was sent, only the ending reaches the disk."""

    folder: Path
    names: dict[str, str] = field(default_factory=dict)
    """As sent, by the path that each got."""

    def receive(self, model: Model, case_id: str) -> Model:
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
        # The form already has the columns under their new names.
        changes = {"images": images, "expression": expression, "rename": {}}
        return model.model_copy(update={"cohort": model.cohort.model_copy(update=changes)})

    def in_her_words(self, message: str) -> str:
        for path in sorted(self.names, reverse=True):
            message = message.replace(path, self.names[path])
        return message.replace("the DataFrame", "The form").replace(
            "the sheet lacks", "the form lacks"
        )

    def _put(self, upload: FileStorage, stem: Path) -> str:
        name = upload.filename or ""
        file = stem.with_name(stem.name + (ending[0] if (ending := _ENDING.search(name)) else ""))
        file.parent.mkdir(parents=True, exist_ok=True)
        upload.save(file)
        self.names[str(file)] = name
        return str(file)


def _sent(field: str) -> list[FileStorage]:
    return [each for each in request.files.getlist(field) if each.filename]
