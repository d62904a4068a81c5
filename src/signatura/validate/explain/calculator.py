"""A linear signature as the data from which a page scores one patient, as `predict` would."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import Any

from signatura import text
from signatura.cohort import numbers
from signatura.cohort.cohort import Cohort, Column
from signatura.cohort.columns import GRADE, NO_VALUE
from signatura.cohort.digests import is_digest
from signatura.model.identity import COLUMN, Feature, printed_names
from signatura.model.model import Model
from signatura.model.observed import ObservedRange
from signatura.model.signature import Signature
from signatura.results.formula import CalculatorForm, LinearForm, Term
from signatura.study.cohort import VariableSpec
from signatura.validate.explain.terms import with_scores_expanded

MOST_FIELDS = 40


def calculator_form(
    form: LinearForm, signature: Signature, cohort: Cohort, model: Model, outcome: str
) -> CalculatorForm:
    """Returns the fields of a signature's calculator, or why it can have none."""
    form = with_scores_expanded(form, signature, cohort, MOST_FIELDS // 2)
    terms = {term.feature: term for term in form.terms}
    fields = len(terms)
    if fields > MOST_FIELDS:
        return CalculatorForm(fields)
    inputs = _Inputs(terms, cohort, model.cohort.variables, model.outcomes[outcome].observed)
    if recoded := tuple(
        each.variable for each in inputs.sources if inputs.hides_a_usual_number(each)
    ):
        return CalculatorForm(fields, recoded)
    reading = {
        "grammar": _grammar(model.cohort.decimal),
        "variables": list(map(inputs.variable, inputs.sources)),
        "terms": list(map(inputs.term, form.terms)),
        "products": [list(map(inputs.term, pair)) for pair in form.products],
        "constant": form.constant,
    }
    return CalculatorForm(fields, variables=tuple(inputs.sources), model=reading)


@dataclass(frozen=True)
class _Inputs:
    """The variables behind a calculator's terms."""

    terms: Mapping[Feature, Term]
    cohort: Cohort
    locked: Mapping[str, VariableSpec]
    """The locked model's settings, which unlike the study's quote no rare cell."""
    observed: Mapping[str, ObservedRange]

    @cached_property
    def sources(self) -> dict[Feature, Feature | None]:
        """The number from which the page derives each variable, or None if it is typed in."""
        sources: dict[Feature, Feature | None] = {}
        waiting = list(self.terms)
        while waiting:
            feature = waiting.pop(0)
            given = self._spec(feature).source
            source = Feature(COLUMN, self.cohort.header(given)) if given else None
            sources[feature] = source if source and self._is_number(source) else None
            waiting[:0] = filter(None, [sources[feature]])
        return sources

    @cached_property
    def names(self) -> dict[Feature, str]:
        """The key by which the page knows each variable."""
        return dict(zip(self.sources, printed_names(self.sources), strict=True))

    def term(self, term: Term) -> dict[str, Any]:
        """Returns a term for the page. Like `predict`, it imputes nothing of an image or sample."""
        imputed = term.feature.source == COLUMN and not isnan(term.if_missing)
        is_number = self._is_number(term.feature)
        return {
            "name": self.names[term.feature],
            "slope": term.levels.get("yes", term.slope) if is_number else term.slope,
            "limits": term.limits,
            "shape": term.shape.model_dump() if term.shape else None,
            "bends": term.bends,
            "levels": [] if is_number else list(term.levels.items()),
            "if_missing": term.if_missing if imputed else None,
        }

    def variable(self, feature: Feature) -> dict[str, Any]:
        spec, source, seen = self._spec(feature), self.sources[feature], self._observed(feature)
        changes = spec.map | dict.fromkeys(spec.missing, "")
        public = {
            old: new for old, new in changes.items() if not (is_digest(old) or is_digest(new))
        }
        variable = {
            "name": self.names[feature],
            "source": self.names[source] if source else None,
            "choices": [] if source else self._choices(feature),
            "limits": list(spec.limits.items()),
            "cuts": list(spec.cuts),
            "at_cut": spec.at_cut,
            "map": list(public.items()),
            "withheld": len(public) < len(changes),
            "type": spec.type or "quantity",
            "range": spec.range or [None, None],
            "levels": [[level, level] for level in spec.levels],
        }
        if seen:
            ends = (seen.low, seen.high)
            shown = (f"{100 * x:.4g}%" if spec.type == "percent" else f"{x:.4g}" for x in ends)
            variable |= seen.model_dump() | {"span": " to ".join(shown)}
        return variable

    def hides_a_usual_number(self, feature: Feature) -> bool:
        """Whether the study recodes a rare text that the page would read as an ordinary number."""
        if not (self._is_number(feature) and (seen := self._observed(feature))):
            return False
        stated, locked = self.cohort.variable(feature.variable), self._spec(feature)
        hidden = {*stated.map, *stated.missing} - {*locked.map, *locked.missing}
        read = numbers.read_numbers(hidden, numbers.Notation(typed=True))
        return any(seen.low <= value <= seen.high for value in read.values.values())

    def _column(self, feature: Feature) -> Column | None:
        """Returns the sheet's column that this feature is, or None if it is no whole column."""
        is_column = feature == Feature(COLUMN, feature.variable)
        return self.cohort.columns[feature.variable] if is_column else None

    def _choices(self, feature: Feature) -> list[str]:
        if (column := self._column(feature)) and column.yes_no:
            return ["no", "yes"]
        return list(self.terms[feature].levels) if feature in self.terms else []

    def _spec(self, feature: Feature) -> VariableSpec:
        spec = self.locked.get(feature.variable) if self._column(feature) else None
        return spec or VariableSpec()

    def _is_number(self, feature: Feature) -> bool:
        column = self._column(feature)
        return column is not None and column.kind == "number"

    def _observed(self, feature: Feature) -> ObservedRange | None:
        seen = self.observed.get(feature.variable) if self._column(feature) else None
        if (term := self.terms.get(feature)) and not term.levels:
            return ObservedRange(low=term.low, high=term.high, coded=bool(seen and seen.coded))
        return seen


def _grammar(decimal: str | None) -> dict[str, Any]:
    """Returns the rules by which `cells.js` reads a typed value as a sheet's cell is read."""
    patterns = {
        "missing": f"{text.EMPTY.pattern}|{text.UNKNOWN.pattern}",
        "no value": NO_VALUE.pattern,
        "stage": text.STAGE.pattern,
        "grade": GRADE.pattern,
        "plain": text.PLAIN_NUMBER.pattern,
        "either": numbers.EITHER.pattern,
        "grouped": numbers.GROUPED.pattern,
        "ungrouped": numbers.UNGROUPED.pattern,
    }
    for mark, group in (".,", ",."):
        patterns[f"sure {mark}"] = numbers.with_sure_mark(mark, group)
        patterns[f"grouped {mark}"] = numbers.with_sure_group(mark, group)
    return {
        "patterns": {name: _in_javascript(each) for name, each in patterns.items()},
        "plain": {str(code): plain or "" for code, plain in text.PLAIN.items()},
        "narrow": {str(code): plain for code, plain in (numbers.NARROW | numbers.SPACES).items()},
        "margins": f"^[{text.INVISIBLE}]+|[{text.INVISIBLE}]+$",
        "yes_no": list(text.YES_NO.items()),
        "numerals": list(text.NUMERALS.items()),
        "decimal": decimal,
    }


def _in_javascript(pattern: str) -> str:
    return pattern.replace("(?m)", "").replace("(?P<", "(?<").replace("(?P=group)", r"\k<group>")
