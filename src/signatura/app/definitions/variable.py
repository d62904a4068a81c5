"""A variable that is derived from a column: by a threshold, by bands, or by regrouping."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Self

import numpy as np
from flask import url_for

from signatura.app.definitions.base import (
    TO_FILL_IN,
    Definition,
    forget,
    new_name,
    texts_in,
    write_fields,
)
from signatura.app.definitions.counts import Group, Tally, with_counts
from signatura.app.edits import drop_terms
from signatura.app.fields import ComputedField, Field
from signatura.app.renaming import follow_map
from signatura.app.sections import LEVELS, MOST_VALUES, FormSection
from signatura.app.study import Draft
from signatura.arrays import Bools
from signatura.cohort.cohort import Cohort
from signatura.cohort.load import load_cohort
from signatura.problems import Findings, InputError
from signatura.prose import series
from signatura.study.cohort import CohortSpec, VariableSpec
from signatura.study.revision import Revision
from signatura.study.undecided import is_undecided
from signatura.text import natural_order, normalise

WAYS = {
    "threshold": "yes or no, by a threshold",
    "bands": "bands of a number",
    "groups": "its values, regrouped",
}
LIMITS = {"above": "above", "at_least": "at least", "below": "below", "at_most": "at most"}
AT_CUT = {"": "is in the lower band", "upper": "is in the upper band"}
FIRST_KEYS = {"threshold": {"above": TO_FILL_IN}, "bands": {"cuts": TO_FILL_IN}, "groups": {}}
REPORT_LISTS = ("describe", "kaplan_meier_by", "youden", "subgroups", "per")
MODEL_LISTS = ("columns", "always", "strata", "time_interactions")


def limit_fields(draft: Draft, place: Sequence[str]) -> list[Field]:
    return [Field(draft, [*place, k], f"Yes, if {words}", "number") for k, words in LIMITS.items()]


class Variable(Definition):
    noun, endpoint, within = "variable", "variable", ("cohort", "variables")

    @classmethod
    def names(cls, draft: Draft) -> list[str]:
        return [n for n in draft.keys(*cls.within) if "from" in draft.keys(*cls.within, n)]

    @classmethod
    def add(cls, draft: Draft, revision: Revision, typed: str, source: str, way: str) -> Self:
        name = new_name(typed, [*draft.columns, *draft.keys(*cls.within)], "column")
        if source not in draft.columns or way not in WAYS:
            raise InputError(f"Choose the column that '{name}' is derived from, and how.")
        revision.set([*cls.within, name], {"from": source} | FIRST_KEYS[way])
        return cls(draft, name)

    @property
    def way(self) -> str:
        keys = self.draft.keys(*self.place)
        return "bands" if "cuts" in keys else "threshold" if LIMITS.keys() & keys else "groups"

    @property
    def source(self) -> str:
        return "".join(self.draft.items(*self.place, "from"))

    @property
    def column_url(self) -> str:
        """The page on how it is read and who is kept by it, once it can be derived."""
        headers = self.draft.cohort.matching(self.name)[:1]
        return "".join(url_for("cohort.column", name=header) for header in headers)

    @property
    def summary(self) -> str:
        """The rule as a sentence. It is empty while the rule is unfinished or wrong."""
        try:
            spec = VariableSpec.parse(self.draft.get(*self.place))
        except InputError:
            return ""
        if spec.limits:
            return f"Yes if {spec.source} is {spec.words}, and otherwise no."
        if spec.cuts:
            cuts = series(f"{cut:.15g}" for cut in spec.cuts)
            return f"{spec.source}, cut at {cuts}. A value at a cut is in the {spec.at_cut} band."
        changes = series(f"{old} as {new or 'missing'}" for old, new in spec.map.items())
        return f"{spec.source}, with {changes}." if spec.map else f"A copy of {spec.source}."

    @cached_property
    def sections(self) -> Mapping[str, FormSection]:
        draft, place, at = self.draft, self.place, partial(Field, self.draft)
        others = [each for each in draft.columns if normalise(each) != normalise(self.name)]
        fields = [
            ComputedField(
                *(draft, [*place, "way"], "Made as", "one", WAYS),
                required=True,
                reveals=True,
                held=[self.way],
                change=self._change_way,
            ),
            at([*place, "from"], "From the column", "one", others, required=True, reveals=True),
            at([*place, "label"], "Name in the report"),
        ]
        if self.way == "threshold":
            return {"": self.section(fields), "Threshold": self.section(limit_fields(draft, place))}
        if self.way == "bands":
            names = "Optional. One more than the cuts, from low to high."
            bands = [
                at([*place, "cuts"], "Cut at", "numbers", required=True, hint="Such as 20, 50"),
                at([*place, "at_cut"], "A value at a cut", "one", AT_CUT),
                at([*place, "levels"], "Names of the bands", "list", hint=names),
            ]
            return {"": self.section(fields), "Bands": self.section(bands)}
        fields.append(at([*place, "levels"], "Categories", "list", hint=f"Optional. {LEVELS}"))
        values = sorted(set(self._source_texts) - {""}, key=natural_order)[:MOST_VALUES]
        groups = [at([*place, "map", value], f"{value} becomes") for value in values]
        return {"": self.section(fields), "Groups": self.section(groups)}

    @property
    def _source_texts(self) -> list[str]:
        cohort = self.draft.cohort
        return [text for each in cohort.matching(self.source)[:1] for text in cohort.texts(each)]

    def write(self, revision: Revision) -> None:
        fields = [each for section in self.sections.values() for each in section.fields]
        write_fields(fields, revision)
        changed = {each.place[len(self.place)] for each in fields if each.changed}
        if "way" in changed:
            return
        if changed & LIMITS.keys():
            self._ask_only_without_a_limit(revision)
        if "from" in changed and self.way == "groups":
            revision.set([*self.place, "map"], None)  # It named the other column's values.
        for header in self.draft.cohort.matching(self.name)[:1]:
            follow_map(self.draft, revision, header, self.place)

    def _ask_only_without_a_limit(self, revision: Revision) -> None:
        places = [[*self.place, key] for key in LIMITS]
        for place in places:
            if is_undecided(revision.get(place)):
                revision.set(place, None)
        if all(revision.get(place) is None for place in places):
            revision.set(places[0], TO_FILL_IN)

    def _change_way(self, revision: Revision, chosen: list[str]) -> None:
        """Every other key speaks of the values that the variable had, and so goes."""
        for key in VariableSpec.model_fields.keys() - {"label", "anonymous"}:
            revision.set([*self.place, key], None)
        for key, value in FIRST_KEYS[chosen[0]].items():
            revision.set([*self.place, key], value)
        self._forget_in_externals(revision)

    def tallies(self, findings: Findings) -> list[Tally]:
        draft, given = self.draft, self.draft.get(*self.place)
        if self.is_open:
            return []
        spec, whole, read = VariableSpec.parse(given, *self.place), draft.kept.spec, Findings()
        variables = whole.variables | {self.name: spec}
        whole = CohortSpec.parse(dict(whole) | {"variables": variables}, *self.place)
        cohort = load_cohort(whole, {}, draft.file.parent, read, used=[self.name])
        own = {normalise(each) for each in (self.name, *whole.sources(self.name))}
        for problem in read.errors:
            if problem.place == self.place or normalise(problem.column) in own:
                findings.error(problem)
        if not (cohort.matching(self.name) and cohort.matching(self.source)):
            return []
        unit = "Patients" if len(set(cohort.patients)) == len(cohort.ids) else "Rows"
        return [Tally(self.summary, _groups(cohort, self.name, spec), unit)]

    def remove(self, revision: Revision) -> None:
        """Removes it from the study and from its lists, unless another definition needs it."""
        if users := list(self._users()):
            raise InputError(f"'{self.name}' is needed for {series(users)}. Change that first.")
        revision.remove(self.place)
        models = [["signatures", name] for name in self.draft.keys("signatures")]
        for model in (*models, ["report", "regression"]):
            for key in MODEL_LISTS:
                forget(revision, [*model, key], self.name)
            drop_terms(revision, model, {normalise(self.name)})
        for place in (["yardsticks"], *(["report", key] for key in REPORT_LISTS)):
            forget(revision, place, self.name)
        self._forget_in_externals(revision)

    def _forget_in_externals(self, revision: Revision) -> None:
        for external in self.draft.keys("external"):
            forget(revision, ["external", external, "variables"], self.name)

    def _users(self) -> Iterator[str]:
        draft = self.draft

        def names_it(value: object) -> bool:
            return normalise(self.name) in map(normalise, texts_in(value))

        for name in self.names(draft):
            if names_it(draft.get(*self.within, name, "from")):
                yield f"the variable '{name}'"
        for name in draft.keys("outcomes"):
            if names_it(draft.get("outcomes", name)):
                yield f"the outcome '{name}'"
        cohorts = [["cohort"], *(["external", name] for name in draft.keys("external"))]
        if any(names_it(draft.keys(*cohort, "keep")) for cohort in cohorts):
            yield "a rule on who is kept"
        if names_it([draft.get("validation"), draft.get("cohort", "centre")]):
            yield "the validation"


def _groups(cohort: Cohort, name: str, spec: VariableSpec) -> list[Group]:
    """Each value of the variable, with the values of its source that it holds."""
    source = cohort.header(str(spec.source))
    derived, sources = np.array(cohort.texts(cohort.header(name))), np.array(cohort.texts(source))
    levels = ["yes", "no"] if spec.limits and not spec.map else list(spec.levels)
    levels += sorted(set(derived.tolist()) - {*levels, ""}, key=natural_order)[:MOST_VALUES]

    def holds(rows: Bools) -> str:
        if not (spec.compares_source and rows.any() and cohort.columns[source].kind == "number"):
            return with_counts(Counter(sources[rows].tolist()))
        numbers = cohort.table[source][rows]
        return f"{source} from {numbers.min():g} to {numbers.max():g}"

    groups = [Group(each, int((derived == each).sum()), holds(derived == each)) for each in levels]
    missing = int((derived == "").sum())
    return [*groups, Group("missing", missing)] if missing else groups
