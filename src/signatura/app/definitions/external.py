"""An external cohort: its sheet or its patients, and how its files differ from development's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self
from urllib.parse import urlencode

from flask import flash

from signatura.app.definitions.base import (
    RULE_ON,
    Definition,
    new_name,
    rule_fields,
    texts_in,
    write_fields,
)
from signatura.app.definitions.counts import Group, Tally, outcome_specs, outcome_tally
from signatura.app.definitions.differences import column_fields, value_fields, write_matches
from signatura.app.definitions.dividing import divide_sheet, spare_from_division
from signatura.app.definitions.inheritance import Inheritance
from signatura.app.definitions.outcome import KINDS, Outcome, kind_of
from signatura.app.definitions.recording import COLUMNS, Recording
from signatura.app.edits import MOST_COLUMNS
from signatura.app.fields import ComputedField, Field
from signatura.app.sections import FormSection, reading_fields
from signatura.app.study import Draft
from signatura.cohort.cohort import Cohort
from signatura.cohort.load import load_cohort
from signatura.problems import Findings, InputError, Problem
from signatura.prose import series
from signatura.study.external import ExternalSpec
from signatura.study.outcomes import DISPLACES
from signatura.study.revision import Revision
from signatura.study.study import APPARENT, VALIDATION
from signatura.text import normalise
from signatura.workflow.init.files import path_from
from signatura.workflow.init.sheets import with_tab

SHEET = "From the study's folder. book.xlsx#Tab names a tab. If empty, it is development's sheet."
INDEPENDENT = {"": "is refused", "true": "is another patient: I know this"}


class External(Definition):
    noun, endpoint, within = "external cohort", "external", ("external",)

    @classmethod
    def add(cls, draft: Draft, revision: Revision, typed: str, sheet: Path | None) -> Self:
        taken = [*cls.names(draft), APPARENT, VALIDATION]
        name = new_name(typed.strip() or (sheet.stem if sheet else ""), taken, "cohort")
        path = sheet and path_from(draft.file.parent, with_tab(sheet))
        is_own = path and [path] != draft.items("cohort", "sheet")
        revision.set([*cls.within, name], {"sheet": path} if is_own else {})
        if is_own:
            spare_from_division(draft, revision, name)
        return cls(draft, name)

    @property
    def sheets(self) -> list[str]:
        """Its own sheets. Without any, it is a part of development's."""
        return self.draft.items(*self.place, "sheet")

    @property
    def summary(self) -> str:
        by = series(self.draft.keys(*self.place, "keep"))
        source = f"From {series(self.sheets)}" if self.sheets else "A part of this study's sheet"
        return f"{source}, chosen by {by}." if by else f"{source}."

    def leaving_out(self, patient: str) -> str:
        """The address of its page with this patient ticked to be left out."""
        rule = urlencode({RULE_ON: self.draft.cohort.spec.id, "leave_out": patient})
        return f"{self.url}&{rule}#patients"

    def sections_about(self, problem: Problem) -> list[FormSection]:
        """Of the fields for values, only those of the problem's own column are offered."""
        column = normalise(problem.column)
        if problem.place[2:3] == ("variables",):
            column = normalise("".join(problem.place[3:4]))
        images = [s for s in self.sections.values() if s.place[2:] == ("images", problem.image)]

        def fits(field: Field) -> bool:
            by_column = field.place[2] in ("variables", "rename", "keep")
            return not by_column or normalise("".join(field.place[3:4])) == column

        return [
            replace(section, fields=list(filter(fits, section.all)), rare=[])
            for section in (*images, *super().sections_about(problem))
        ]

    # Reading it

    @cached_property
    def _inheritance(self) -> Inheritance:
        return Inheritance(self.draft, self.name)

    @property
    def view(self) -> Draft:
        return self._inheritance.view

    @cached_property
    def _needed(self) -> list[str]:
        """Development's columns that the study names outside its outcomes, with their sources."""
        draft, cohort = self.draft, self.draft.cohort
        places = [("signatures",), ("yardsticks",), ("report", "subgroups")]
        places += [("cohort", key) for key in ("id", "patient", "centre", "images", "expression")]
        texts = [text for place in places for text in texts_in(draft.get(*place))]
        texts += [name for text in texts for name in re.findall(r"{([^{}:]+)", text)]
        texts += self.view.keys(*self.place, "keep")
        for name in self.outcomes:  # Its classes must have development's names.
            if draft.get("outcomes", name, "classes"):
                texts += draft.items("outcomes", name, "label")
        named = cohort.matching_any(text for text in texts if text.strip("*"))
        sources = cohort.matching_any(each for name in named for each in cohort.spec.sources(name))
        return list(dict.fromkeys([cohort.header(cohort.spec.id), *named, *sources]))[:MOST_COLUMNS]

    @property
    def outcomes(self) -> list[str]:
        """The outcomes that it has, which are all unless it lists some."""
        place = (*self.place, "outcomes")
        listed = self.draft.keys(*place) or (self.draft.get(*place) and self.draft.items(*place))
        return listed or Outcome.names(self.draft)

    # Its fields

    @cached_property
    def sections(self) -> Mapping[str, FormSection]:
        view, place, at = self.view, self.place, partial(Field, self.view)
        several = isinstance(view.get(*place, "sheet"), list)
        sheet = at([*place, "sheet"], "Sheet", "list" if several else "wide", hint=SHEET)
        label = "A patient who seems to be in development"
        rare = [
            *reading_fields(view, place),
            at([*place, "independent"], label, "one", INDEPENDENT),
        ]
        sections = {"": self.section([sheet], rare)}
        if self.sheets:
            sections["Columns"] = self.section(
                *column_fields(self.draft, view, place, self._needed)
            )
        if view.columns:
            rules = rule_fields(view, [*place, "keep"], "Choose its patients by the column")
            sections["Patients"] = self.section(rules)
            if self.sheets:
                values = value_fields(self.draft, view, place, self._needed)
                sections["Values"] = self.section(*values)
            sections |= self._outcome_sections()
            sections |= self._file_sections()
        return {heading: each for heading, each in sections.items() if each.all}

    def _outcome_sections(self) -> Iterator[tuple[str, FormSection]]:
        draft, listed = self.draft, self.outcomes
        ticks = ComputedField(
            *(self.view, [*self.place, "has outcomes"], "It has", "many", Outcome.names(draft)),
            held=listed,
            change=self._list_outcomes,
        )
        if len(ticks.options) > 1:
            yield "Outcomes", self.section([ticks])
        for name in listed if self.sheets else ():
            keys: tuple[str, ...] = ("outcomes", name)
            if draft.keys(*keys) and not draft.get(*keys, "from"):
                yield f"Outcome: {name}", self._outcome_section(keys)
            if not {"time", "start"} & set(draft.keys(*self.place, *keys)):
                for part in Outcome(draft, name).own_parts:
                    heading = f"Outcome: {name}, part {part}"
                    yield heading, self._outcome_section((*keys, "first_of", part))

    def _recording(self, keys: Sequence[str]) -> Recording:
        place = (*self.place, *keys)
        displaced = {key for own in self.draft.keys(*place) for key in DISPLACES.get(own, ())}
        ours = {k: v for k, v in self.draft.get(*keys).items() if k not in displaced}
        return Recording(self.view, place, ours | {"title": None})

    def _outcome_section(self, keys: tuple[str, ...]) -> FormSection:
        """Development's way of recording comes first, and the other ways are folded away."""
        recording, kind = self._recording(keys), KINDS[kind_of(self.draft.keys(*keys))]
        if not kind.has_time:
            positive = recording.positive() if "positive" in kind.takes else []
            return self.section([recording.column("label"), *positive], (), *keys)
        usual = KINDS["time"] if "first_of" in kind.needs else kind
        columns = {key: recording.column(key) for key in COLUMNS if key != "label"}
        columns["events"] = recording.events()
        fields = [recording.unit(), *(each for key, each in columns.items() if key in usual.needs)]
        fields += recording.positive()
        if self.draft.get(*keys, "competing"):
            fields += recording.competing()
        rare = [each for key, each in columns.items() if key not in usual.needs]
        return self.section(fields, rare, *keys)

    def _file_sections(self) -> Iterator[tuple[str, FormSection]]:
        draft = self.draft

        def file(label: str, *keys: str) -> Field:
            ours = "".join(draft.items("cohort", *keys))
            hint = "From this cohort's folder." + (f" If empty: {ours}" if ours else "")
            return Field(self.view, [*self.place, *keys], label, "wide", hint=hint)

        for name in draft.keys("cohort", "images"):
            fields, mask = [file("Image files", "images", name, "image")], draft.mask_place(name)
            if isinstance(draft.get(*mask), str) and mask[-1] != "from":
                own = self.view.mask_place(name)
                fields.append(file("Mask files", *own[1:]))
            yield f"Image: {name}", self.section(fields, (), "images", name)
        if draft.keys("cohort", "expression"):
            labels = {"file": "Expression file", "annotation": "Annotation"}
            fields = [file(label, "expression", key) for key, label in labels.items()]
            yield "Gene expression", self.section(fields, (), "expression")

    # Changing it

    def write(self, revision: Revision) -> None:
        sections = self.sections.values()
        changed = [tuple(f.place) for section in sections for f in section.all if f.changed]
        if not changed:
            return
        inheritance = self._inheritance
        replaced = [p for p in inheritance.inherited if any(c[: len(p)] == p for c in changed)]
        for place in replaced:
            inheritance.inherit(revision, place)
        self._write_outcomes(revision, any(place[2] == "outcomes" for place in changed))
        for section in sections:
            if section.place[2:3] != ("outcomes",):
                write_fields(section.all, revision)
        matches = [f for section in sections for f in section.all if f.place[2] == "rename"]
        write_matches(matches, self.view, self.place, revision)
        for place in replaced:
            inheritance.drop_unchanged(revision, place)
        if revision.get(self.place) is None:
            revision.set(self.place, {})
        if not self.sheets:
            ruled = [place[3] for place in changed if place[2] == "keep"]
            divide_sheet(self.draft, revision, self.name, ruled)

    def _write_outcomes(self, revision: Revision, changed: bool) -> None:
        """Keys for one outcome would leave out all others, unless those are listed too."""
        if not changed:
            return
        for section in self.sections.values():
            if section.place[2:3] == ("outcomes",):
                self._recording(section.place[2:]).write(section.all, revision)
        self._list_outcomes(revision, self.outcomes)

    def _list_outcomes(self, revision: Revision, names: list[str]) -> None:
        if not names:
            raise InputError("Tick at least one outcome. Nothing was saved.")
        place = [*self.place, "outcomes"]
        keys = {name: revision.get([*place, name]) or {} for name in names}
        if any(keys.values()):
            revision.set(place, keys)
        else:
            revision.set(place, None if set(names) == set(Outcome.names(self.draft)) else names)

    def tallies(self, findings: Findings) -> list[Tally]:
        draft = self.draft
        developed = outcome_specs(draft, Outcome.names(draft))
        if self.is_open or developed is None:
            return []
        read, keys = Findings(), {"outcomes": draft.get(*self.place, "outcomes")}
        spec = self._inheritance.spec()
        outcomes = ExternalSpec(self.name, keys).outcomes(developed)
        try:
            with read.collecting():
                cohort = load_cohort(spec, outcomes, draft.file.parent, read, spec_reused=True)
                sizes = [Group("in this cohort", len(set(cohort.patients)))]
                sizes += [Group("left out", e.patients, e.reason) for e in cohort.exclusions]
                sizes += self._shared_with_development(cohort)
                of_outcomes = (outcome_tally(cohort, n, f"Outcome {n}") for n in cohort.outcomes)
                return [Tally("", sizes), *of_outcomes]
        finally:
            findings.adopt(read, *self.place)
        return []

    def _shared_with_development(self, cohort: Cohort) -> list[Group]:
        shared = set() if self.sheets else set(cohort.ids) & set(self.draft.kept.ids)
        remedy = "Nobody may be in both. Choose this cohort's patients by a column."
        return [Group("also in development", len(shared), remedy)] if shared else []

    def remove(self, revision: Revision) -> None:
        revision.remove(self.place)
        if not revision.get(self.within):
            revision.remove(self.within)
        if not self.sheets and self.draft.get("cohort", "keep"):
            flash("Who is kept in development has not changed. Its columns' pages change that.")
