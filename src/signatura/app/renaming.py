"""Updates the rules that quote a value when `map` renames it, so they mean the same rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from signatura.app.study import Draft, as_list, as_text
from signatura.cohort.categories import recode
from signatura.problems import InputError
from signatura.study.cohort import VariableSpec
from signatura.study.revision import Revision
from signatura.text import meaning


def follow_map(draft: Draft, revision: Revision, column: str, place: Sequence[str]) -> None:
    """Update the rules that quote a value which `map` now renames. `place` is the variable's."""
    maps = draft.get(*place, "map") or {}, revision.get([*place, "map"]) or {}
    if maps[0] == maps[1]:
        return
    with suppress(InputError):  # Check tells what is wrong with a map.
        cells = draft.values(column)
        before, after = (recode(cells, VariableSpec.parse({"map": each})) for each in maps)
        readings = list(zip(map(meaning, before), after, strict=True))
        for rule in _rules(draft, column, place):
            old = revision.get(rule)
            if (new := _renamed(old, readings, may_widen=rule == [*place, "reference"])) != old:
                revision.set(rule, new)


def _rules(draft: Draft, column: str, place: Sequence[str]) -> Iterator[Sequence[str]]:
    """The places that may quote the column's values, as they are after `map`."""

    def is_it(*named: str) -> bool:
        return any(column in draft.cohort.matching(name) for name in named)

    yield from ([*place, key] for key in ("levels", "reference"))
    outcomes = [["outcomes", name] for name in draft.keys("outcomes")]
    outcomes += [[*o, "first_of", part] for o in outcomes for part in draft.keys(*o, "first_of")]
    externals = [["external", name] for name in draft.keys("external")]
    inheriting = [each for each in externals if not draft.get(*each, *place[1:], "map")]
    for holder in (["cohort"], *outcomes, *inheriting):
        for name in filter(is_it, draft.keys(*holder, "keep")):
            keep = [*holder, "keep", name]
            yield [*keep, "except"] if draft.keys(*keep) else keep
    for name in draft.keys("cohort", "variables"):
        if is_it(*draft.items("cohort", "variables", name, "from")):
            yield from (["cohort", "variables", name, key] for key in ("map", "missing"))
    for outcome in outcomes:
        if is_it(*draft.items(*outcome, "label"), *draft.items(*outcome, "event")):
            yield from ([*outcome, key] for key in ("positive", "classes"))
            if not draft.keys(*outcome, "competing"):
                yield [*outcome, "competing"]
        if is_it(*draft.items(*outcome, "competing", "column")):
            yield [*outcome, "competing", "positive"]
    if is_it(*draft.items("validation", "column")):
        yield ["validation", "test"]


def _renamed(rule: object, readings: list[tuple[str, str]], *, may_widen: bool) -> object:
    """The rule with its values renamed. `readings` pairs each cell's old and new value.

    A value stays if it is merged with one that the rule treats differently, unless the rule
    `may_widen`.
    """
    values = list(rule) if isinstance(rule, dict) else as_list(rule)
    quoted = {meaning(as_text(each)) for each in values}
    held = {meaning(new) for _, new in readings}
    outside = {meaning(new) for old, new in readings if old not in quoted and not may_widen}
    if any(old != meaning(new) for old, new in readings if old in quoted and old in held):
        return rule  # A name has passed to other rows, as when codes are shifted or swapped.

    def names(value: object) -> list[object]:
        own = meaning(as_text(value))
        now = sorted({new for old, new in readings if old == own})
        fresh = [each for each in now if meaning(each) not in quoted]
        if own in held or not all(now) or not now or outside & set(map(meaning, fresh)):
            return [value]
        return list(fresh)

    if isinstance(rule, dict):
        renamed = [(name, to) for value, to in rule.items() for name in names(value) or [value]]
        merged = dict(renamed)
        return merged if all(merged[name] == to for name, to in renamed) else rule
    if (new := [name for value in values for name in names(value)]) == values:
        return rule
    new = list({as_text(each): each for each in new}.values())
    return new if isinstance(rule, list) or len(new) != 1 else new[0]
