"""Reads a cohort's columns as its `variables` say, and reports the cells that are wrong."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import filterfalse, starmap

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.cohort import dates
from signatura.cohort.categories import recode
from signatura.cohort.columns import read_column
from signatura.cohort.digests import Lookup, is_digest
from signatura.cohort.joining import Joined
from signatura.cohort.numbers import Notation
from signatura.cohort.parsed import ParsedColumn
from signatura.cohort.rare import Holders
from signatura.problems import Findings, InputError, Problem, about, did_you_mean, listing, located
from signatura.study.cohort import CohortSpec, ColumnType, Range, VariableSpec
from signatura.text import Headers, is_missing, meaning, normalise

_NO_SETTINGS = VariableSpec()


def within(values: Floats, bounds: Range) -> Bools:
    inside = ~np.isnan(values)
    tests = {"at_least": np.greater_equal, "above": np.greater, "at_most": np.less_equal}
    for key, bound in bounds.limits.items():
        inside &= tests.get(key, np.less)(values, bound)
    return inside


def _spellings(headers: Headers, names: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the study's spelling of each header, and a problem for each ambiguous name."""
    spelling = {name: name for name in names if headers.named(name) == [name]}
    unclear = {}
    for name in names:
        if found := headers.named(name):
            spelling.setdefault(found[0], name)
        if len(found) > 1:
            unclear[found[0]] = f"'{name}' could be {' or '.join(found)}. Spell it so."
    return spelling, unclear


class Variables:
    """Reads each column once, over all rows. `require` reports the errors in the used rows."""

    def __init__(
        self,
        joined: Joined,
        spec: CohortSpec,
        names: Iterable[str],
        types: dict[str, ColumnType],
        findings: Findings,
    ) -> None:
        """Columns take the spelling that they have in `names`. `types` overrule the variables'."""
        self._types = {normalise(name): each for name, each in types.items()}
        self.ids, self.findings, self._spec = joined.ids, findings, spec
        spelling, unclear = _spellings(Headers(joined.cells), list(names))
        clashes = joined.clashes | unclear
        self._clashes = {spelling.get(name, name): text for name, text in clashes.items()}
        self.cells = {spelling.get(name, name): cells for name, cells in joined.cells.items()}
        self._homes = {spelling.get(name, name): home for name, home in joined.homes.items()}
        self.headers = Headers(self.cells)
        self._specs: dict[str, VariableSpec] = {}
        self._sources: dict[str, str] = {}
        self._parsed: dict[tuple[str, ColumnType | None], ParsedColumn] = {}
        self._orders: dict[str, list[str]] = {}

    def has(self, name: str) -> bool:
        return bool(self.headers.named(name))

    def find(self, name: str) -> str:
        if found := self.headers.named(name):
            return found[0]
        sheets = " or ".join(dict.fromkeys(home.name for home in self._homes.values()))
        raise InputError(f"no column '{name}' in {sheets}. {did_you_mean(name, self.cells)}")

    def declare(self, name: str, variable: VariableSpec) -> None:
        """Gives a column its settings, or derives it from its source."""
        if variable.source is None:
            self._specs[self.find(name)] = variable
            return
        source = self.find(variable.source)
        name = self.find(name) if self.has(name) else name
        if name == source:
            raise InputError("it is derived from itself. Give it a new name.")
        if variable.limits:
            values = np.asarray(self.numbers(source).values)
            answers = np.where(within(values, variable), "yes", "no")
            self.cells[name] = np.where(np.isnan(values), "", answers).tolist()
        elif variable.cuts:
            values = np.asarray(self.numbers(source).values)
            band = np.digitize(values, variable.cuts, right=variable.at_cut == "lower")
            self.cells[name] = np.where(
                np.isnan(values), "", np.take(variable.levels, band)
            ).tolist()
        else:
            self.cells[name] = self.recoded(source)
        self._specs[name], self._sources[name] = variable, source
        self._homes[name] = self._homes[source]
        self.headers = Headers(self.cells)

    def spec(self, name: str) -> VariableSpec:
        return self._specs.get(name, _NO_SETTINGS)

    def recoded(self, name: str) -> Sequence[str]:
        return recode(self.cells[name], self.spec(name))

    def read(self, name: str, as_type: ColumnType | None = None) -> ParsedColumn:
        as_type = as_type or self._types.get(normalise(name))
        if (name, as_type) not in self._parsed:
            home, variable = self._homes[name], self.spec(name)
            cells = self.recoded(name)
            parsed = read_column(
                cells,
                variable.model_copy(update={"type": as_type}) if as_type else variable,
                Notation(home.typed, home.mark, self._spec.decimal, home.group),
                partial(self._date_orders, name),
                home.epoch,
            )
            bounded = parsed.within(cells, *variable.range) if variable.range else parsed
            self._parsed[name, as_type] = bounded
        return self._parsed[name, as_type]

    def numbers(self, name: str) -> ParsedColumn:
        parsed = self.read(name)
        return parsed if parsed.kind == "number" else self.read(name, "number")

    def _date_orders(self, name: str) -> list[str]:
        """Returns the study's order of dates, or else those that the sheet's other dates allow."""
        if self._spec.date_order:
            return [self._spec.date_order]
        home = self._homes[name]
        if home.name not in self._orders:
            proven = [
                dates.best_orders(map(dates.readings, set(cells)))
                for cells in home.columns.values()
                if dates.readings(next(filterfalse(is_missing, cells), ""))
            ]
            self._orders[home.name] = [o for o in dates.ORDERS if all(o in p for p in proven)]
        return self._orders[home.name]

    def require(self, name: str, rows: Ints, parsed: ParsedColumn | None = None) -> None:
        """Reports the unreadable and doubtful cells of a column in the rows that the study uses."""
        self.require_unique(name)
        parsed = parsed or self.read(name)
        for problem in self._problems(name, rows, parsed.odd):
            self.findings.error(problem)
        for problem in self._problems(name, rows, parsed.doubtful):
            self.findings.warn(problem)
        if (source := self._sources.get(name)) and self._specs[name].compares_source:
            self.require(source, rows, self.numbers(source))

    def require_unique(self, name: str) -> None:
        if name in self._clashes:
            self.findings.error(self._clashes[name])
        if name in self._sources:
            self.require_unique(self._sources[name])

    def _problems(self, name: str, rows: Ints, texts: Mapping[str, str]) -> list[Problem]:
        if not texts:
            return []
        cells, home = self.recoded(name), self._homes[name]
        found: dict[Problem, dict[str, list[int]]] = {}
        for row in rows:
            if why := texts.get(cells[row]):
                found.setdefault(located(why), {}).setdefault(cells[row], []).append(row)

        def cited(text: str, at: list[int]) -> str:
            places = dict.fromkeys(f"{self.ids[row]} in row {home.lines[row]}" for row in at)
            return f"{text[:40]!r} ({listing(places, 3)})"

        return [
            located(
                Problem(f"{listing(starmap(cited, each.items()))}: {why.cause}", why.remedy),
                file=home.name,
                column=name,
            )
            for why, each in found.items()
        ]

    def problem(self, name: str, predicate: str) -> Problem:
        """Returns a problem about this column, which names its sheet."""
        return about(predicate, file=self._homes[name].name, column=name)

    def holding(self, name: str, values: Iterable[str]) -> Bools:
        """Returns which rows have one of `values` after `map`, alone or among several."""
        wanted, texts = Lookup(dict.fromkeys(values, True), [meaning]), self._texts(name)
        holds = {each: any(map(wanted.get, each)) for each in set(texts)}
        return np.array([holds[each] for each in texts])

    def require_values(self, name: str, values: Sequence[str], *, all_occur: bool) -> None:
        """Refuses a value that no row has. Without `all_occur`, it only warns if another occurs."""
        held = Lookup({text: True for each in set(self._texts(name)) for text in each}, [meaning])
        known = sorted(set(self.recoded(name)) - {""})
        problems = [
            self.problem(name, "never holds a rare value that the model knows by its digest.")
            if is_digest(value)
            else self.problem(name, f"never holds '{value}'. {did_you_mean(value, known)}")
            for value in values
            if not held.get(value)
        ]
        if problems and (all_occur or len(problems) == len(values)):
            raise InputError(*problems)
        for problem in problems:
            self.findings.warn(problem)

    def holders(self, name: str, patients: Sequence[str]) -> Holders:
        """Counts the patients of the whole sheet who have each text of a column."""
        declared = self.spec(name).levels
        return Holders(zip(patients, self._texts(name), strict=True), declared)

    def _texts(self, name: str) -> list[tuple[str, ...]]:
        """Returns each row's cell together with what it was read as."""
        return [
            (cell, *read) if isinstance(read, tuple) else (cell, str(read))
            for cell, read in zip(self.recoded(name), self.read(name).values, strict=True)
        ]

    def relatives(self, names: Iterable[str]) -> tuple[str, ...]:
        """Returns these columns, their sources, and all that is derived from either."""

        def root(name: str) -> str:
            return root(self._sources[name]) if name in self._sources else name

        names = list(names)
        roots = set(map(root, names))
        return tuple(dict.fromkeys([*names, *(n for n in self.cells if root(n) in roots)]))
