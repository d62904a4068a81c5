"""Replaces the rare texts in a locked model by digests. No score changes by it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from signatura.arrays import Ints
from signatura.cohort.categories import recode
from signatura.cohort.cohort import Cohort
from signatura.cohort.digests import SALT_LENGTH, digest_of
from signatura.cohort.parsed import Kind
from signatura.cohort.rare import FEWEST_PATIENTS, Holders
from signatura.model.columns import Factor
from signatura.model.harmonise import Harmonise
from signatura.model.model import Model, OutcomeModel
from signatura.model.ranges import rounded_up
from signatura.parts import Part, rebuilt
from signatura.study.cohort import AllBut, Bound, Range, Rule, VariableSpec
from signatura.text import normalise


def redact_model(model: Model, cohort: Cohort, trained: Ints) -> Model:
    """Returns the model without any text that few of the `trained` rows have.

    Test patients are not counted, so that none shapes the model.
    """
    # The salt is made of what the model states anyway, so it is repeatable and reveals nothing.
    sizes = [(name, each.patients, each.events) for name, each in model.outcomes.items()]
    public = repr([model.name, sizes, model.needs.columns])
    salt = hashlib.sha256(public.encode()).hexdigest()[:SALT_LENGTH]
    derived = model.cohort.variables.values()
    compared = [each.source or "" for each in derived if each.compares_source]
    compared += [name for name, rule in model.eligible.items() if isinstance(rule, Range)]
    redactor = _Redactor(cohort, trained, salt, frozenset(map(normalise, compared)))
    variables = {
        name: redactor.variable(name, each) for name, each in model.cohort.variables.items()
    }
    return rebuilt(model, redactor.part).model_copy(
        update={
            "cohort": model.cohort.model_copy(update={"variables": variables}),
            "eligible": {name: redactor.rule(name, rule) for name, rule in model.eligible.items()},
        }
    )


@dataclass(frozen=True)
class _Redactor:
    cohort: Cohort
    trained: Ints
    salt: str
    compared: frozenset[str]
    """The columns that are compared with a limit, whose categories are then read as numbers."""

    def part(self, part: Part) -> Part:
        if isinstance(part, Factor):
            hidden = {name: digest_of(text, self.salt) for name, text in part.hidden.items()}
            return part.model_copy(update={"hidden": hidden})
        if isinstance(part, Harmonise):
            column = part.column or self.cohort.spec.centre or ""
            return part.model_copy(update={"batches": self.texts(column, part.batches)})
        if isinstance(part, OutcomeModel):
            return part.model_copy(update={"definition": part.definition.shareable(self.texts)})
        return part

    def rule(self, name: str, rule: Rule) -> Rule:
        if isinstance(rule, AllBut):
            return rule.model_copy(update={"values": self.texts(name, rule.values)})
        return rule if isinstance(rule, Range) else self.texts(name, rule)

    def variable(self, name: str, variable: VariableSpec) -> VariableSpec:
        if not self.cohort.matching(name):
            return variable
        if self._kind(name) not in ("category", "ordinal"):
            # A digest is no number and cannot be split, so the column is told what it stands for.
            variable = variable.model_copy(update={"map": self._inherited(name) | variable.map})
        if self.cohort.identifies(name):
            variable = self._apart_from_ids(name, variable)
        if not (variable.map or variable.missing or variable.reference or variable.range):
            return variable  # Counting holders is slow, and a wide table has thousands of these.
        holders = self._holders(name)
        low, high = variable.range or (None, None)
        return variable.model_copy(
            update={
                "map": self._map(name, variable, holders),
                "missing": tuple(self._text(each, holders) for each in variable.missing),
                "reference": variable.reference and self._text(variable.reference, holders),
                "range": variable.range and (self._end(name, low, -1), self._end(name, high, 1)),
            }
        )

    def texts(self, name: str, texts: Iterable[str]) -> tuple[str, ...]:
        holders = self._holders(name)
        return tuple(self._text(text, holders) for text in texts)

    def _holders(self, name: str) -> Holders:
        return self.cohort.holders(self.cohort.header(name), self.trained)

    def _kind(self, name: str) -> Kind:
        header = self.cohort.header(name)
        kind = self.cohort.columns[header].kind
        return "number" if kind == "category" and normalise(header) in self.compared else kind

    def _inherited(self, name: str) -> dict[str, str]:
        """Returns the rare texts that a derived column takes from its source, each recoded."""
        variable = self.cohort.variable(self.cohort.header(name))
        source = variable.source
        if not source or variable.compares_source or self._kind(source) != "category":
            return {}
        holders, above = self._holders(source), self.cohort.variable(self.cohort.header(source))
        texts = [text for text in above.map.values() if not holders.quotable(text)]
        texts += self._inherited(source).values()
        return dict(zip(texts, recode(texts, variable), strict=True))

    def _text(self, text: str, holders: Holders) -> str:
        return text if holders.quotable(text) else digest_of(text, self.salt)

    def _map(self, name: str, variable: VariableSpec, holders: Holders) -> dict[str, str]:
        """Returns the `map` with rare texts as digests. Numbers stay, and rare dates go."""
        kind, changes = self._kind(name), {}
        for old, new in variable.map.items():
            if kind == "several" and variable.split:
                parts = (self._text(part.strip(), holders) for part in new.split(variable.split))
                new = variable.split.join(parts)
            elif kind == "category":
                new = self._text(new, holders)
            if kind != "date" or holders.quotable(new):
                changes[self._text(old, holders)] = new
        return changes

    def _apart_from_ids(self, name: str, variable: VariableSpec) -> VariableSpec:
        """Returns the variable without any setting that quotes an ID.

        A new sheet must then give the variable's values itself.

        A digest would not do, since IDs can be guessed and mean other patients elsewhere.
        """
        spec, holders = self.cohort.spec, self._holders(name)
        if normalise(variable.source or "") in (
            normalise(spec.id),
            normalise(spec.patient or spec.id),
        ):
            cleared = dict.fromkeys(["source", *variable.limits])
            return variable.model_copy(update={**cleared, "cuts": (), "map": {}, "missing": ()})
        changes = {old: new for old, new in variable.map.items() if not holders.rare(old)}
        missing = tuple(text for text in variable.missing if not holders.rare(text))
        return variable.model_copy(update={"map": changes, "missing": missing})

    def _end(self, name: str, end: Bound, outward: int) -> Bound:
        """Returns an end of a `range`, rounded outward if it is the value of a few patients."""
        values = self.cohort.table[self.cohort.header(name)].iloc[self.trained]
        at_end = values == (pd.Timestamp(end) if isinstance(end, date) else end)
        holding = set(np.array(self.cohort.patients)[self.trained][at_end])
        if end is None or not 0 < len(holding) < FEWEST_PATIENTS:
            return end
        if isinstance(end, date):
            return date(end.year, 12, 31) if outward > 0 else date(end.year, 1, 1)
        return outward * rounded_up(outward * end)
