"""Writes the first answers of a validation, from the names of the user's columns and files."""

from pathlib import Path
from typing import Any

import yaml

from signatura.app.definitions.base import TO_CHOOSE
from signatura.app.files import unused
from signatura.app.outside.answers import ENDING, FILE_KEYS, needed_columns, needed_images
from signatura.cohort.cohort import Cohort
from signatura.model.model import Model
from signatura.model.storage import load_model
from signatura.study.outcomes import CompetingColumn, OutcomeSpec
from signatura.study.undecided import is_undecided
from signatura.text import Headers
from signatura.workflow.init.columns import patient_column
from signatura.workflow.init.files import files_under, find_patterns, path_from
from signatura.workflow.init.images import propose_images
from signatura.workflow.init.sheets import read_cohort, with_tab

RECORDINGS = {
    "label": ["label"],
    "time": ["time", "event"],
    "start": ["start", "last_seen", "events"],
}
"""The ways in which a sheet can record an outcome, each named by its first key."""


def begin(model_path: Path, sheet: Path) -> Path:
    """Writes a new file of answers beside the sheet, and returns it."""
    model, with_its_tab = load_model(model_path), with_tab(sheet)
    cohort, theirs = read_cohort([with_its_tab], None), model.cohort
    needed = Headers(needed_columns(model))
    answers = {
        "model": path_from(sheet.parent, model_path),
        "sheet": with_its_tab.name,
        "id": _same(cohort, theirs.id) or cohort.spec.id,
        "patient": _same(cohort, theirs.patient) or patient_column(cohort),
        "centre": _same(cohort, theirs.centre),
        "rename": {
            own: new
            for old, new in theirs.rename.items()
            if (own := _same(cohort, old)) and needed.named(new) and not _same(cohort, new)
        },
        "outcomes": {
            name: outcome_keys(each.definition, _recording(each.definition), cohort)
            for name, each in model.outcomes.items()
        },
        "images": _images(model, cohort),
    }
    file = unused(sheet.with_name(sheet.name.partition(".")[0] + ENDING), ENDING)
    with file.open("x", encoding="utf-8") as opened:
        given = {key: value for key, value in answers.items() if value}
        yaml.safe_dump(given, opened, allow_unicode=True, sort_keys=False)
    return file


def outcome_keys(theirs: OutcomeSpec, recording: str, cohort: Cohort) -> dict[str, Any]:
    """The keys of an outcome that is recorded in one of the `RECORDINGS`.

    The unit and the codes are always asked for: the same column may hold others here.
    """
    keys: dict[str, Any] = {
        key: _same(cohort, getattr(theirs, key)) or TO_CHOOSE for key in RECORDINGS[recording]
    }
    if recording != "start" and not theirs.classes:
        keys["positive"] = TO_CHOOSE
    if recording == "time" and theirs.time_unit:
        keys["unit"] = TO_CHOOSE
    if isinstance(theirs.competing, CompetingColumn) and recording == "time":
        keys["competing"] = {
            "column": _same(cohort, theirs.competing.column) or TO_CHOOSE,
            "positive": TO_CHOOSE,
        }
    elif theirs.competing:
        keys["competing"] = TO_CHOOSE
    return keys


def _recording(theirs: OutcomeSpec) -> str:
    return "label" if theirs.label else "start" if theirs.events else "time"


def _same(cohort: Cohort, name: object) -> str | None:
    """The sheet's column that has this name, if any."""
    named = Headers(cohort.columns).named(name) if isinstance(name, str) else []
    return next(iter(named), None)


def _images(model: Model, cohort: Cohort) -> dict[str, dict[str, str]]:
    """The patterns of the images beside the sheet that are named as the model's, or are alone."""
    if not (needed := needed_images(model)):
        return {}
    patterns = find_patterns(cohort, files_under(cohort.folder, cohort.folder))
    found = propose_images(cohort, patterns, {}, needed=False)
    if len(found) == len(needed) == 1:
        found = dict(zip(needed, found.values(), strict=True))
    return {
        name: {
            key: pattern
            for key, pattern in found[name].items()
            if key in FILE_KEYS and key in spec.paths and isinstance(pattern, str)
            if not is_undecided(pattern)
        }
        for name, spec in needed.items()
        if name in found
    }
