"""A model as a folder: `model.json` and `arrays.safetensors`. Loading one runs no code."""

import json
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from signatura.cache import digest
from signatura.model.kinds import KINDS
from signatura.model.model import Model
from signatura.parts import Stored
from signatura.problems import InputError

FORMAT = 1
MOST_BYTES = {"model.json": 100_000_000, "arrays.safetensors": 4_000_000_000}


def save_model(model: Model, folder: Path) -> None:
    arrays: dict[str, Any] = {}
    document = {
        "format": FORMAT,
        "written_by": f"Signatura {metadata.version('signatura')}",
        "model": json.loads(model.model_dump_json(context=arrays)),
    }
    document["fingerprint"] = _fingerprint(document["model"])
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps(document, indent=1, ensure_ascii=False)
    (folder / "model.json").write_bytes(text.encode())
    (folder / "arrays.safetensors").write_bytes(save(arrays))


def fingerprint(model: Model) -> str:
    """Twelve characters that change with anything that could change a score."""
    return _fingerprint(json.loads(model.model_dump_json()))


def load_model(folder: str | Path) -> Model:
    """The locked model in `folder`: a run's `model` folder."""
    folder = Path(folder)
    text, tensors = (_content(folder, name) for name in MOST_BYTES)
    try:
        document = json.loads(text)
        if document["format"] > FORMAT:
            raise InputError(
                f"{folder}: this model has format {document['format']}, and this version of "
                f"Signatura reads up to {FORMAT}. Upgrade Signatura."
            )
        if document["fingerprint"] != _fingerprint(document["model"]):
            raise ValueError("its content does not match its fingerprint")
        return Model.model_validate(document["model"], context=Stored(KINDS, load(tensors)))
    except (ValueError, KeyError, TypeError, RecursionError, SafetensorError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise InputError(
            f"{folder}: this model is damaged or was edited ({cause}). Copy the folder again."
        ) from None


def _fingerprint(content: object) -> str:
    return digest(json.dumps(content))[:12]


def _content(folder: Path, name: str) -> bytes:
    file = folder / name
    if not file.is_file():
        inside = folder / "model"
        hint = f"Give {inside}." if inside.is_dir() else "Give the `model` folder of a run."
        raise InputError(f"{folder} is no model: it has no {name}. {hint}")
    if file.resolve().parent != folder.resolve():
        raise InputError(f"{file} is a link that leaves its folder. Put the file itself there.")
    if file.stat().st_size > MOST_BYTES[name]:
        raise InputError(f"{file} is past the limit of {MOST_BYTES[name]:,} bytes.")
    return file.read_bytes()
