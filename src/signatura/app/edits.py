"""Changes to a study that go beyond one field: adding, removing and ticking."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flask import flash, request

from signatura.app.definitions.base import TO_CHOOSE, TO_FILL_IN, new_name
from signatura.app.fields import sent
from signatura.app.models.rows import name_and_settings
from signatura.app.study import Draft, as_list, as_text
from signatura.study.revision import Revision
from signatura.study.undecided import is_undecided, question_in
from signatura.text import normalise
from signatura.workflow.init.files import files_under, find_patterns, path_from
from signatura.workflow.init.images import propose_images
from signatura.workflow.init.sheets import with_tab
from signatura.workflow.init.signatures import drop_image_signatures

MOST_COLUMNS = 200


@dataclass(frozen=True)
class ColumnList:
    """One list of columns in the study, which several signatures may share."""

    title: str
    place: tuple[str, ...]
    items: list[str]

    @property
    def name(self) -> str:
        """The name of its checkboxes in the form."""
        return str(self.place)

    def has(self, column: str) -> bool:
        return normalise(column) in map(normalise, self.items)

    @property
    def question(self) -> str:
        return question_in(next(filter(is_undecided, self.items), ""))[0]


def column_lists(draft: Draft) -> list[ColumnList]:
    """The lists in which columns can be ticked. A list and its aliases count as one."""
    lists: dict[object, ColumnList] = {}
    for name in draft.keys("signatures"):
        place = ("signatures", name, "columns")
        if isinstance(value := draft.get(*place), list | str):
            identity = id(value) if isinstance(value, list) else place
            lists.setdefault(identity, ColumnList(name, place, draft.items(*place)))
    # A score with settings has a tick only if a column has its name.
    scores = [
        name
        for name, settings in map(name_and_settings, as_list(draft.get("yardsticks")))
        if settings is None or (draft.columns and draft.cohort.matching(name))
    ]
    return [*lists.values(), ColumnList("established score", ("yardsticks",), scores)]


def other_names(draft: Draft, lists: list[ColumnList]) -> list[str]:
    """The names in the lists that are no column of the sheet: image measures, or misspellings."""
    names = {
        normalise(name): name for each in lists for name in each.items if not is_undecided(name)
    }
    return [name for name in names.values() if not draft.cohort.matching(name)]


def tick_columns(revision: Revision, which: ColumnList) -> None:
    """Apply the ticks that the user changed. Any change also removes the list's open question."""
    was, now = sent(which.name)
    added = [name for name in now if name not in was and not which.has(name)]
    dropped = {normalise(name) for name in was if name not in now}
    if added or dropped or which.name in request.form.getlist("answered"):
        dropped |= set(map(normalise, filter(is_undecided, which.items)))
    for place, more in ((which.place, added), ((*which.place[:-1], "always"), [])):
        old = as_list(revision.get(place))
        kept = [each for each in old if normalise(name_and_settings(each)[0]) not in dropped]
        if (new := kept + more) == old:
            continue
        if old is revision.get(place):
            old[:] = new  # With its aliases, which have no ticks of their own.
        else:
            revision.set(place, new)
    for name in revision.get(["signatures"]) or ():
        signature = ["signatures", as_text(name)]
        if revision.get([*signature, "columns"]) is revision.get(which.place):  # or an alias
            drop_terms(revision, signature, dropped)


def drop_terms(revision: Revision, signature: Sequence[str], dropped: Set[str]) -> None:
    """Remove the shapes and the interactions of the columns that a signature no longer has."""

    def is_dropped(name: object) -> bool:
        return normalise(as_text(name)) in dropped

    if isinstance(terms := revision.get([*signature, "terms"]), dict):
        for name in list(filter(is_dropped, terms)):
            revision.set([*signature, "terms", as_text(name)], None)
    pairs = as_list(revision.get([*signature, "interactions"]))
    if (kept := [pair for pair in pairs if not any(map(is_dropped, as_list(pair)))]) != pairs:
        revision.set([*signature, "interactions"], kept or None)


def add_sheet(draft: Draft, revision: Revision, sheet: Path) -> None:
    sheets = [*draft.items("cohort", "sheet"), path_from(draft.file.parent, with_tab(sheet))]
    revision.set(["cohort", "sheet"], list(dict.fromkeys(sheets)))


def remove_sheet(draft: Draft, revision: Revision, name: str) -> None:
    others = [each for each in draft.items("cohort", "sheet") if each != name]
    revision.set(["cohort", "sheet"], others)


def remove_signature(draft: Draft, revision: Revision, name: str) -> None:
    revision.remove(["signatures", name])


def find_images(draft: Draft, revision: Revision, folder: Path) -> None:
    """Add the images under a folder to the study, in place of any that are still undecided."""
    cohort, place = draft.cohort, ("cohort", "images")
    old = {name: draft.get(*place, name, "image") for name in draft.keys(*place)}
    patterns = find_patterns(cohort, files_under(folder, cohort.folder))
    found = propose_images(cohort, patterns, {}, needed=False)
    new = {name: spec for name, spec in found.items() if spec["image"] not in old.values()}
    if not new:
        flash(f"No further images under {folder.name} are named by the sheet's cells.")
        return
    changes: dict[str, Any] = {name: None for name, each in old.items() if is_undecided(each)}
    for name, spec in new.items():
        changes[f"{name}_{len(old) + 1}" if name in old and name not in changes else name] = spec
    signatures = draft.keys("signatures")
    if not old and not {"radiomics", "combined"} & set(signatures):
        revision.set(["signatures", "radiomics"], {"radiomics": list(new)})
        revision.set(["signatures", "combined"], {"scores": [*signatures[:1], "radiomics"]})
    _set_images(revision, changes)


def add_image(draft: Draft, revision: Revision, typed: str) -> None:
    """Add an image whose files the user will name herself."""
    name = new_name(typed, draft.keys("cohort", "images"), "image")
    _set_images(revision, {name: {"modality": TO_CHOOSE, "image": TO_FILL_IN, "mask": TO_FILL_IN}})


def remove_image(draft: Draft, revision: Revision, name: str) -> None:
    _set_images(revision, {name: None})


def _set_images(revision: Revision, changes: dict[str, Any]) -> None:
    for name, spec in changes.items():
        revision.set(["cohort", "images", name], spec)
    if (shared := revision.anchored_list("images")) is not None:
        shared += [name for name in changes if name not in shared]
    for used in (shared, revision.get(["signatures", "radiomics", "radiomics"])):
        if isinstance(used, list):
            used[:] = [name for name in used if changes.get(str(name), True)]
    drop_image_signatures(revision)
