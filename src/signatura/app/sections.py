"""Which places of a study the Cohort screen shows, and as what kind of field."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

from flask import url_for

from signatura.app.fields import ComputedField, Field, anchor_of
from signatura.app.study import Draft
from signatura.app.typed import is_number
from signatura.study.expression import Scale
from signatura.study.images import MASK_KEYS, Panel
from signatura.study.revision import Revision
from signatura.study.suv_threshold import BENCHMARK
from signatura.study.undecided import MARK
from signatura.text import Headers
from signatura.workflow.init.images import ASK_MASK

MOST_VALUES = 40
MODALITIES = {"us": "ultrasound", "ct": "CT", "pet": "PET", "mr": "MR"}
THRESHOLDS = {
    "": "no: as drawn",
    "40%": "40% of SUVmax",
    "2.5": "SUV 2.5",
    "4": "SUV 4",
    BENCHMARK: "benchmark: SUV 4, 3 mL",
}
SUV_FACTS = {
    "weight_kg": "Weight in kg",
    "height_cm": "Height in cm",
    "dose_mbq": "Dose in MBq",
    "injection_time": "Time of injection",
    "scan_time": "Time of the scan",
}
TYPES = {
    "": "what its values suggest",
    "number": "numbers",
    "quantity": "numbers, and no words",
    "percent": "percentages",
    "category": "categories",
    "signs": "signs, such as ++",
    "date": "dates",
}
DRAWN_ON = {"displayed": "on the picture as shown", "stored": "on the picture as stored"}
EXTENTS = {
    "outline": "the lesion's outline",
    "box": "a box, from four columns",
    "whole": "the whole picture, by a network",
}
EMPTY_MASK = {
    "refuse": "is a mistake",
    "no_lesion": "means that the lesion has gone",
    "leave_out": "leaves the row out",
}
LENGTHS = {"": "mm", "pixels": "pixels, as their size is unknown"}
MARKS = {"remove": "are removed", "keep": "are kept"}
DATE_ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
PATTERN = "From the sheet's folder. {Column} stands for the patient's cell, and * for anything."
LEVELS = "From low to high: 3, 4a, 4b. If one has a comma, put semicolons between them."


@dataclass(frozen=True)
class FormSection:
    """The fields of one outcome, image, signature or column."""

    title: str
    """Its name in the wording of a problem."""
    place: tuple[str, ...]
    fields: list[Field]
    rare: list[Field] = field(default_factory=list)
    """The fields that are folded away, unless one of them is in use."""
    page: str = ""
    """The address of its page, unless that is the Cohort screen."""

    @property
    def name(self) -> str:
        return self.place[-1]

    @property
    def anchor(self) -> str:
        return anchor_of(self.place)

    @property
    def all(self) -> list[Field]:
        return self.fields + self.rare

    def keys_of(self, field: Field) -> Sequence[str]:
        """The keys that lead from the section to one of its fields, without the user's names."""
        own = field.place[len(self.place) :]
        if tuple(field.place[: len(self.place)]) != self.place:
            return field.place[:2][-1:]  # A column's `keep`, or the study's `name`.
        return own[:1] if own[0] == "map" else own


def cohort_sections(draft: Draft) -> dict[str, list[FormSection]]:
    """The Cohort screen's sections by kind. Most are absent while the sheet is unreadable."""
    readable = bool(draft.columns)
    images = draft.keys("cohort", "images") if readable else []
    return {
        "sheets": [_sheets(draft)],
        "images": [_image(draft, name) for name in images],
        "genes": [_expression(draft)] if readable and draft.keys("cohort", "expression") else [],
    }


def _sheets(draft: Draft) -> FormSection:
    at, columns = partial(Field, draft), draft.columns
    fields = [
        at(["name"], "Title of the report", "wide"),
        at(["cohort", "id"], "ID column", "one" if columns else "text", columns, required=True),
        at(["cohort", "centre"], "Column of hospitals", "one", columns),
    ]
    rare = [
        at(
            ["cohort", "patient"],
            "Column of patients",
            "one",
            columns,
            hint="If a patient has several rows",
        ),
        *reading_fields(draft, ["cohort"]),
    ]
    return FormSection("the sheets", ("cohort",), fields, rare)


def reading_fields(draft: Draft, cohort: Sequence[str]) -> list[Field]:
    """The fields for how a cohort's sheets write their numbers, dates and text."""
    at = partial(Field, draft)
    return [
        at([*cohort, "decimal"], "Decimal mark", "one", {".": "point", ",": "comma"}),
        at([*cohort, "date_order"], "Order in dates", "one", DATE_ORDERS),
        at([*cohort, "encoding"], "Text encoding", hint="If text is garbled. Such as big5"),
    ]


def _image(draft: Draft, name: str) -> FormSection:
    at, place = partial(Field, draft), ("cohort", "images", name)
    mask, modality = draft.mask_place(name), draft.get(*place, "modality")
    extent = "box" if draft.keys(*mask) == ["box"] else "outline" if draft.get(*mask) else "whole"
    drawn = mask[-1] != "from" and extent == "outline"

    def measure(revision: Revision, chosen: list[str]) -> None:
        box = {"box": f"{MARK}which columns hold its left, top, right and bottom edge?"}
        revision.set([*place, "mask"], {"outline": ASK_MASK, "box": box}.get(chosen[0]))

    def of_mask(key: str) -> list[str]:
        """Some keys may stand within `mask` as well as beside it."""
        within = [each for each in draft.keys(*place, "mask") if MASK_KEYS.get(each) == key]
        return [*place, "mask", *within] if within else [*place, key]

    fields = [
        at([*place, "image"], "Image files", "wide", required=True, hint=PATTERN),
        at([*place, "modality"], "Modality", "one", MODALITIES, required=True),
    ]
    if extent == "outline":
        label = "Mask files" if drawn else "Takes the masks of"
        fields.insert(1, at(mask, label, "wide", required=True))
    elif extent == "box":
        hint = "Left, top, right, bottom"
        fields.insert(1, at([*mask, "box"], "Columns of the box", "list", required=True, hint=hint))
    rare: list[Field] = []
    if modality == "us" or extent != "outline":
        choice = partial(ComputedField, draft, required=True, held=[extent], change=measure)
        fields.append(choice([*place, "extent"], "What is measured", "one", EXTENTS))
    if drawn:
        fields.append(at([*place, "second_mask"], "A second reader's masks", "wide"))
        rare += [
            at([*place, "repeat_mask"], "The first reader's repeat masks", "wide"),
            at(of_mask("label"), "Label in the mask", "number"),
            at(of_mask("keep"), "Labels to merge", "list", hint="Such as 2, 5-7, or all"),
            at(of_mask("structure"), "Structures", "list", hint="Of an RTSTRUCT or SEG file"),
            at(of_mask("empty_mask"), "An empty mask", "one", EMPTY_MASK),
        ]
    if modality == "pet":
        fields.append(at(of_mask("threshold"), "Refine the masks", "one", THRESHOLDS))
        rare.append(at(of_mask("exclude"), "Masks of normal uptake", "wide"))
        hint = "{Column}, in place of its tag"
        rare += [at([*place, "suv", key], label, hint=hint) for key, label in SUV_FACTS.items()]
    if modality == "us":
        rare += [
            at([*place, "frame"], "Frame of a cine loop", "number", hint="A number, or {Column}"),
            at([*place, "panel"], "Half of a split screen", "one", get_args(Panel)),
            at([*place, "marks"], "Callipers and text", "one", MARKS),
            at([*place, "mask_drawn_on"], "Mask was drawn", "one", DRAWN_ON),
        ]
        if not draft.keys(*place, "spacing"):
            fields.append(at([*place, "spacing"], "Lengths are in", "one", LENGTHS))
        if draft.get(*place, "spacing") != "pixels":
            fields += [
                at([*place, "spacing", "column"], "Column of pixel size", "one", draft.columns),
                at([*place, "spacing", "unit"], "Unit of pixel size", "one", ["mm", "cm"]),
            ]
    return FormSection(f"image '{name}'", place, fields, rare)


def _expression(draft: Draft) -> FormSection:
    at, place = partial(Field, draft), ("cohort", "expression")
    hint = "A matrix, a GEO series or a folder of CEL files, from the sheet's folder."
    fields = [
        at([*place, "file"], "Expression file", "wide", required=True, hint=hint),
        at([*place, "annotation"], "Annotation", "wide", hint="None, if the rows are genes."),
    ]
    rare = [
        at([*place, "sample"], "Column of samples", "one", draft.columns, hint="If not the ID"),
        at([*place, "scale"], "Scale", "one", get_args(Scale)),
        at([*place, "cdf"], "CDF of the CEL files", "wide"),
    ]
    return FormSection("gene expression", place, fields, rare)


def column_section(draft: Draft, name: str) -> FormSection:
    """The fields for how a column is read and who is kept by it. The `rare` ones are its `map`."""

    def spelt(key: str) -> tuple[str, ...]:
        return ("cohort", key, *(Headers(draft.keys("cohort", key)).named(name)[:1] or [name]))

    at, place, keep = partial(Field, draft), spelt("variables"), spelt("keep")
    title, page = f"column '{name}'", url_for("cohort.column", name=name)
    values, numeric = draft.values(name), draft.cohort.columns[name].kind == "number"
    rules = keep_fields(draft, name, keep, "Keep only patients with")
    if draft.cohort.identifies(name) and rules[0].place[-1] == "except":
        return FormSection(title, place, rules, page=page)
    if numeric and len(values) > MOST_VALUES // 4:
        values = _texts_and_extremes(values)
    values = values[:MOST_VALUES]
    fields = [
        at([*place, "type"], "Read as", "one", TYPES),
        at([*place, "label"], "Name in the report"),
        at([*place, "levels"], "Categories", "list", hint=LEVELS),
        at([*place, "ordered"], "Ordered categories", "one", {"": "no", "true": "yes"}),
        at([*place, "reference"], "Reference category"),
        at([*place, "split"], "Separator of several values"),
        at([*place, "missing"], "Values that mean missing", "many", values),
        at([*place, "range"], "Possible range", "numbers", hint="Lowest and highest: 50, 20000"),
    ]
    recoded = [at([*place, "map", value], value) for value in values]
    return FormSection(title, place, [*fields, *rules], recoded, page)


def keep_fields(draft: Draft, column: str, rule: Sequence[str], label: str) -> list[Field]:
    """The fields of one rule of `keep`, in the form that it has or else that suits the column."""
    at, given, keys = partial(Field, draft), draft.get(*rule), draft.keys(*rule)
    if "except" in keys or (draft.cohort.identifies(column) and not given):
        return [at([*rule, "except"], "Leave these out", "many", draft.values(column))]
    if keys or (draft.cohort.columns[column].kind == "number" and not given):
        limits = (
            "above" if "above" in keys else "at_least",
            "below" if "below" in keys else "at_most",
        )
        return [at([*rule, key], f"{label} {key.replace('_', ' ')}", "number") for key in limits]
    return [at(rule, label, "many", as_read(draft, column))]


def as_read(draft: Draft, column: str) -> list[str]:
    """The column's values after `map`, which is how `positive` and `keep` name them."""
    read = draft.cohort.table[column]
    values = list(read.cat.categories) if read.dtype == "category" else draft.values(column)
    return values[:MOST_VALUES]


def _texts_and_extremes(values: list[str]) -> list[str]:
    """Returns a column's texts and its extreme numbers, which may be errors or codes."""
    numbers = [each for each in values if is_number(each)]
    usual = set(sorted(numbers, key=lambda each: float(each.replace(",", ".")))[3:-3])
    return [each for each in values if each not in usual]
