"""Saves results in a results folder, and reads them back. Reading them runs no code."""

import json
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter

from signatura.model.documents import DocumentFormat
from signatura.model.kinds import KINDS
from signatura.model.model import Model
from signatura.model.storage import load_model
from signatura.parts import Stored
from signatura.problems import InputError
from signatura.results.results import OutsideResults, StudyResults

FOLDER = "saved-results"
FORMAT = DocumentFormat("results", 1, "this folder")


@cache
def _adapter() -> TypeAdapter[StudyResults | OutsideResults]:
    config = ConfigDict(extra="forbid", ser_json_inf_nan="strings", revalidate_instances="always")
    either: Any = Annotated[StudyResults | OutsideResults, Field(discriminator="command")]
    return TypeAdapter(either, config=config)


def save_results(results: StudyResults | OutsideResults, folder: Path) -> None:
    """Writes `saved-results` in `folder`. A study's model is not written with it."""
    arrays: dict[str, Any] = {}
    # Validation turns NumPy's numbers into Python's, and refuses what could not be read back.
    text = _adapter().dump_json(_adapter().validate_python(results), context=arrays)
    FORMAT.write(folder / FOLDER, json.loads(text), arrays)


def load_results(folder: Path) -> StudyResults | OutsideResults:
    """Reads the results that `run` or `validate` saved in `folder`, and a study's model."""
    if absent := [file for file in FORMAT.files(folder / FOLDER) if not file.is_file()]:
        raise InputError(
            f"{folder} holds no saved results: it has no {FOLDER}/{absent[0].name}. Give the "
            "--out folder of `run` or `validate`. If an earlier version wrote it, run that again."
        )
    with FORMAT.reading(folder / FOLDER) as document:
        content = document.content
        if isinstance(content, dict) and content.get("command") == "run":
            content = content | {"model": _model_of(folder, content.get("fingerprint"))}
        return _adapter().validate_python(content, context=Stored(KINDS, document.arrays))


def _model_of(folder: Path, fingerprint: object) -> Model:
    place = folder / "model"
    if not place.is_dir() or (model := load_model(place)).fingerprint != fingerprint:
        raise InputError(
            f"{place} does not hold the model of these results. Copy it from the same run."
        )
    return model
