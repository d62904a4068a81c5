"""Reads an external cohort: its own keys, laid over those that it inherits from development."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from typing import Any

from flask import request

from signatura.app.definitions.base import (
    RULE_ON,
)
from signatura.app.study import Draft, as_text
from signatura.cohort.cohort import Cohort
from signatura.cohort.load import load_cohort
from signatura.problems import Findings, InputError
from signatura.study.cohort import CohortSpec
from signatura.study.external import ExternalSpec
from signatura.study.revision import Revision
from signatura.text import normalise


class Inheritance:
    def __init__(self, draft: Draft, name: str) -> None:
        self.draft, self.name, self.place = draft, name, ("external", name)
        self.sheets = draft.items(*self.place, "sheet")

    @cached_property
    def inherited(self) -> dict[tuple[str, ...], Any]:
        """Development's values of the keys that an external cohort can only replace whole."""
        draft, images = self.draft, self.draft.keys("cohort", "images")
        places: list[tuple[str, ...]] = [("rename",), ("keep",)]
        places += [("images", name, "mask") for name in images if len(draft.mask_place(name)) > 4]
        for name in draft.keys("cohort", "variables"):
            places += [("variables", name, key) for key in ("map", "missing")]
        found = {place: deepcopy(draft.get("cohort", *place)) for place in places}
        if isinstance(keep := found["keep",], dict):
            found["keep",] = {k: v for k, v in keep.items() if self._inherits_rule(as_text(k))}
        return {(*self.place, *place): value for place, value in found.items() if value}

    def _inherits_rule(self, column: str) -> bool:
        cohort = self.draft.cohort
        if cohort.identifies(column):
            return not self.sheets  # In another sheet, the IDs mean other patients.
        # The column that is about to divide the sheet needs a rule of another kind.
        divides = normalise(column) in map(normalise, request.args.getlist(RULE_ON))
        return bool(self.sheets) or not divides

    def inherit(self, revision: Revision, place: Sequence[str]) -> None:
        parent = revision.get(place[:-1])
        if not (isinstance(parent, dict) and place[-1] in parent):  # Its own may be null.
            revision.set(place, deepcopy(self.inherited[tuple(place)]))

    def spec(self, *without: str) -> CohortSpec:
        draft, base = self.draft, self.draft.kept.spec
        keep = {
            k: v for k, v in base.keep.items() if not self.sheets or not draft.cohort.identifies(k)
        }
        encoding = None if self.sheets else base.encoding
        base = base.model_copy(update={"keep": keep, "encoding": encoding})
        keys = {key: draft.get(*self.place, key) for key in draft.keys(*self.place)}
        given = {k: v for k, v in keys.items() if k not in ("images", "expression", *without)}
        return ExternalSpec(self.name, given).cohort(base)

    def _load(self, spec: CohortSpec) -> Cohort:
        return load_cohort(spec, {}, self.draft.file.parent, Findings(), spec_reused=True)

    @cached_property
    def view(self) -> Draft:
        """The study with this cohort's sheet and images, and with what it inherits written out."""
        revision = Revision(self.draft.text)
        for place in self.inherited:
            self.inherit(revision, place)
        for image in self.draft.keys(*self.place, "images"):
            for key in self.draft.keys(*self.place, "images", image):
                own = self.draft.get(*self.place, "images", image, key)
                revision.set(["cohort", "images", image, key], own)
        view = Draft.holding(revision.settings)
        view.columns = []
        for without in (("keep",), ("keep", "variables")):  # A wrong variable can still be mended.
            with suppress(InputError):
                view.cohort = view.kept = self._load(
                    self.spec(*without).model_copy(update={"keep": {}})
                )
                view.columns = list(view.cohort.columns)
                with suppress(InputError):
                    view.kept = self._load(self.spec(*without[1:]))
                break
        return view

    def drop_unchanged(self, revision: Revision, place: tuple[str, ...]) -> None:
        """Undoes `inherit` if the value is still development's."""
        if revision.get(place) == self.inherited[place]:
            revision.set(place, None)
        elif revision.get(place) is None:  # Absent, it would be development's again.
            revision.set(place, {} if isinstance(self.inherited[place], dict) else [])
