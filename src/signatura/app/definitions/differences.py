"""The fields that match an external cohort's columns and values to those of development."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from signatura.app.definitions.variable import LIMITS
from signatura.app.fields import Field, sent
from signatura.app.matching import OWN, outcome_renamed, rename_for
from signatura.app.sections import MOST_VALUES, as_read
from signatura.app.study import Draft, as_text
from signatura.app.typed import is_number
from signatura.cohort.sheets import read_sheet
from signatura.problems import Findings, InputError
from signatura.study.revision import Revision
from signatura.text import Headers, meaning, normalise

FEW_NUMBERS = MOST_VALUES // 4
"""A column with no more distinct numbers than this may hold codes."""


@dataclass(frozen=True, kw_only=True)
class _Match(Field):
    """The sheet's column for one of development's. `write_matches` writes all of them at once."""

    held: str

    @property
    def shown(self) -> list[str]:
        return [self.held]

    @property
    def question(self) -> str:
        return "" if self.held else "Its sheet has no column of this name."

    def write(self, revision: Revision) -> None:
        pass


def column_fields(
    ours: Draft, theirs: Draft, place: Sequence[str], needed: Sequence[str]
) -> tuple[list[Field], list[Field]]:
    """A field for each needed column: those that the sheet names otherwise, and the rest."""
    rename, headers = [*place, "rename"], _headers(theirs, place)
    named = Headers(headers)
    differing, alike = list[Field](), list[Field]()

    for column in needed if headers else ():
        if ours.cohort.variable(column).source:
            continue
        olds = _renamed_to(theirs.get(*rename), column)
        held = [header for name in olds for header in named.named(name)]
        held = [*held, *(h for h in named.named(column) if h not in theirs.keys(*rename))][:1]
        field = _Match(
            *(theirs, [*rename, column], f"Its column for {column}", "one", headers),
            held="".join(held),
            reveals=True,
        )
        (alike if held and normalise(held[0]) == normalise(column) else differing).append(field)
    return differing, alike


def _renamed_to(rename: object, column: str) -> list[str]:
    pairs = rename.items() if isinstance(rename, dict) else ()
    return [as_text(old) for old, new in pairs if normalise(as_text(new)) == normalise(column)]


def _headers(theirs: Draft, place: Sequence[str]) -> list[str]:
    """The headers as its sheets spell them, which can be read before its ID column is known."""
    headers, encoding = list[str](), "".join(theirs.items(*place, "encoding")) or None
    key = [
        *theirs.items(*place, "id"),
        *theirs.items("cohort", "id"),
        *theirs.keys(*place, "rename"),
    ]
    for sheet in theirs.items(*place, "sheet"):
        with suppress(InputError, LookupError):
            path = theirs.file.parent / sheet.replace("\\", "/")
            headers.extend(
                read_sheet(path, key=key, encoding=encoding, findings=Findings()).columns
            )
    return list(dict.fromkeys(headers))


def write_matches(
    fields: Sequence[Field], theirs: Draft, place: Sequence[str], revision: Revision
) -> None:
    """Writes `rename`. An outcome keeps the sheet's column that it had, under its new name."""
    if not any(each.changed for each in fields):
        return
    matches = {each.place[-1]: "".join(sent(each.name)[1]) for each in fields}
    headers, needed = _headers(theirs, place), set(map(normalise, matches))
    old = {own: as_text(theirs.get(*place, "rename", own)) for own in theirs.keys(*place, "rename")}
    chosen = set(map(normalise, matches.values()))
    others = {
        own: name
        for own, name in old.items()
        if normalise(name.removesuffix(OWN)) not in needed and normalise(own) not in chosen
    }
    new = rename_for(matches, [own for own in headers if own not in others]) | others
    revision.set([*place, "rename"], new or None)
    moved = {old.get(own, own): new.get(own, own) for own in headers}
    if isinstance(outcomes := revision.get([*place, "outcomes"]), dict):
        outcomes.update({name: outcome_renamed(keys, moved) for name, keys in outcomes.items()})


def value_fields(
    ours: Draft, theirs: Draft, place: Sequence[str], needed: Sequence[str]
) -> tuple[list[Field], list[Field]]:
    """The fields for values that development does not know, and those for the other values."""
    unknown, known = list[Field](), list[Field]()
    for column in needed:
        spelt = Headers(ours.keys("cohort", "variables")).named(column)[:1] or [column]
        variable = [*place, "variables", *spelt]
        if ours.cohort.variable(column).source:
            fields, is_open = _own_rule(ours, theirs, variable, column)
            (unknown if is_open else known).extend(fields)
        elif not ours.cohort.identifies(column) and theirs.cohort.matching(column):
            levels = set(map(meaning, [*ours.values(column), *_levels(ours, column)]))
            for field in _recodings(ours, theirs, variable, column):
                is_new = field.kind == "one" and meaning(field.place[-1]) not in levels
                (unknown if is_new else known).append(field)
    return unknown, known


def _own_rule(
    ours: Draft, theirs: Draft, place: Sequence[str], column: str
) -> tuple[list[Field], bool]:
    """The fields for a derived variable's own limits or cuts, and whether it needs them."""
    spec = ours.cohort.variable(column)
    source = str(spec.source)
    if not _is_number(theirs, source):
        return [], False
    if spec.limits:
        limits = [
            Field(
                *(theirs, [*place, key], f"{column}: {source} {LIMITS[key]}", "number"),
                hint=f"For another unit. If empty, {limit:g}.",
            )
            for key, limit in spec.limits.items()
        ]
        return limits, False
    if not spec.levels or (not spec.cuts and _is_number(ours, source)):
        return [], False
    hint = f"The bands are {'; '.join(spec.levels)}."
    cuts = Field(theirs, [*place, "cuts"], f"{column}: cut {source} at", "numbers", hint=hint)
    return [cuts], not spec.cuts


def _recodings(ours: Draft, theirs: Draft, place: Sequence[str], column: str) -> list[Field]:
    values, levels, fields = theirs.values(column), _levels(ours, column), list[Field]()
    if levels and len(values) <= (FEW_NUMBERS if _is_number(theirs, column) else MOST_VALUES):
        for value in values:
            label = f"{column}: {value} means"
            fields.append(Field(theirs, [*place, "map", value], label, "one", levels))
    elif _is_number(ours, column):
        values = [each for each in values if not is_number(each)]
    else:
        values = []
    label = f"{column}: values that mean missing"
    missing = Field(theirs, [*place, "missing"], label, "many", values[:MOST_VALUES])
    return [*fields, missing] if values else fields


def _levels(ours: Draft, column: str) -> list[str]:
    """Development's categories or codes, which a measurement does not have."""
    most = FEW_NUMBERS if _is_number(ours, column) else MOST_VALUES
    return as_read(ours, column) if len(ours.values(column)) <= most else []


def _is_number(draft: Draft, name: str) -> bool:
    return any(draft.cohort.columns[h].kind == "number" for h in draft.cohort.matching(name)[:1])
