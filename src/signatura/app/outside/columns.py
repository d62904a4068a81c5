"""The fields that match the user's columns and their values to those of a model."""

from collections.abc import Sequence
from functools import partial
from itertools import filterfalse

from signatura.app.fields import ComputedField, Field, sent
from signatura.app.matching import rename_for
from signatura.app.outside.answers import Answers, needed_images
from signatura.app.outside.need import MOST_SHOWN, Need
from signatura.app.typed import is_number
from signatura.cohort.digests import Lookup, is_digest
from signatura.model.columns import SheetColumns
from signatura.parts import parts_within
from signatura.prose import series
from signatura.study.images import SpacingColumn
from signatura.study.revision import Revision
from signatura.text import natural_order

MOST_CODES = 8


def column_needs(answers: Answers) -> list[Need]:
    return [_column(answers, name) for name in _asked(answers)]


def write_matches(answers: Answers, columns: Sequence[Need], revision: Revision) -> None:
    fields = {part.place[-1]: part.fields[0] for part in columns}
    if chosen := {name: "".join(sent(f.name)[1]) for name, f in fields.items() if f.changed}:
        rename = rename_for(answers.matches | chosen, answers.cohort.columns)
        revision.set(["rename"], rename or None)


def _asked(answers: Answers) -> list[str]:
    """The model's columns that get a field. A wide table's do only if they lack a namesake."""
    matches, wide = answers.matches, set(answers.model.table_features)
    differing = [name for name, own in matches.items() if name in wide and own != name]
    return [name for name in matches if name not in wide] + differing[:MOST_SHOWN]


def _column(answers: Answers, name: str) -> Need:
    place, own = ("columns", name), answers.matches[name]

    def forget_values(revision: Revision, _: list[str]) -> None:
        revision.set(["variables", name], None)

    choices = {"": "we do not have it"} | {each: each for each in answers.cohort.columns}
    match = ComputedField(
        *(answers, place, "Your column", "one", choices),
        required=True,
        held=[own],
        change=forget_values,
        reveals=True,
    )
    levels, cells = _levels(answers, name), _cells(answers, name, own)
    about = series(levels, "or") if levels else _numbers(answers, name)
    if not own:
        return Need(place, about, [match], doubt="Models that need it are not validated.")
    if not levels:
        cells = cells if len(cells) <= MOST_CODES else list(filterfalse(is_number, cells))
    said = {
        *answers.keys("variables", name, "map"),
        *answers.items("variables", name, "missing"),
    }
    known = Lookup(dict.fromkeys([*_known(answers, name), *said], True))
    is_read = not levels and answers.cohort.columns[own].kind == "number"
    unknown = [] if is_read else [cell for cell in cells if not known.get(cell)]
    unknown = unknown if levels else list(filterfalse(is_number, unknown))
    doubt = f"The model does not know {series(unknown[:MOST_CODES])}." if unknown else ""
    theirs = _recodings(answers, name)
    recoded = [
        f"{cell} as {_in_words(read)}"
        for cell in cells
        if cell not in said and (read := theirs.get(cell)) is not None
    ]
    if recoded and not doubt:
        doubt = (
            f"They read {series(recoded[:MOST_CODES])}. Make sure that your codes mean the same."
        )
    return Need(place, about, [match], translations(answers, name, cells, levels), doubt)


def _recodings(answers: Answers, name: str) -> Lookup[str]:
    """What development read each of its codes as. An empty text means missing."""
    variable = answers.variable(name)
    return Lookup(variable.map | dict.fromkeys(variable.missing, ""))


def _in_words(value: str) -> str:
    return "a rare category" if is_digest(value) else value or "missing"


def _cells(answers: Answers, name: str, own: str) -> list[str]:
    cells, split = answers.values(own) if own else [], answers.variable(name).split
    parts = {part.strip() for cell in cells for part in cell.split(split)} if split else cells
    return sorted(filter(None, parts), key=natural_order)


def _known(answers: Answers, name: str) -> list[str]:
    """The texts that the model can read in a column. A rare one is there as its digest."""
    variables, variable = answers.model.cohort.variables, answers.variable(name)
    inputs = parts_within(answers.model.outcomes, SheetColumns)
    learned = [text for i in inputs if name in i.factors for text in i.factors[name].names]
    derived = [old for each in variables.values() if each.source == name for old in each.map]
    return [*variable.levels, *learned, *derived, *variable.map, *variable.missing]


def _levels(answers: Answers, name: str) -> list[str]:
    """The categories that a value may be read as. A column of numbers has none."""
    variable = answers.variable(name)
    if variable.type not in ("category", "signs") and not variable.levels:
        return []
    recoded = {*variable.map, *variable.missing}.difference(variable.map.values())
    public = {text for text in _known(answers, name) if not is_digest(text)} - recoded
    return list(variable.levels) or sorted(public, key=natural_order)


def _numbers(answers: Answers, name: str) -> str:
    for spec in needed_images(answers.model).values():
        if isinstance(spec.spacing, SpacingColumn) and spec.spacing.column == name:
            return f"the pixel size in {spec.spacing.unit}"
    for outcome in answers.model.outcomes.values():
        if seen := outcome.observed.get(name):
            kind = "codes" if seen.coded else "numbers"
            return f"{kind}, in training from {seen.low:.4g} to {seen.high:.4g}"
    return ""


def translations(
    answers: Answers, name: str, cells: Sequence[str], levels: Sequence[str]
) -> list[Field]:
    """A field for each value of a column, and one for those that mean missing."""
    at, place, cells = partial(Field, answers), ("variables", name), cells[:MOST_SHOWN]
    theirs, fields = _recodings(answers, name), list[Field]()
    for cell in cells:
        # Development's codes are read as they were there, so the page must say how that was.
        read = theirs.get(cell)
        usual = "as it is" if read is None else f"{_in_words(read)}, as they did"
        key, label = (*place, "map", cell), f"Read {cell} as"
        if levels:
            fields.append(at(key, label, "one", {"": usual} | {each: each for each in levels}))
        else:
            fields.append(at(key, label, hint="" if read is None else f"If empty: {usual}"))
    return fields and [
        *fields,
        at((*place, "missing"), "Values that mean missing", "many", cells),
    ]
