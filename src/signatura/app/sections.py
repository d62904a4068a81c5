"""Which places of a study the Cohort screen shows, and as what kind of field."""

from functools import partial
from typing import get_args

from signatura.app.fields import Field
from signatura.app.study import Draft
from signatura.cohort.outcomes import DAYS
from signatura.cohort.text import PLAIN_NUMBER, Headers
from signatura.study.cohort import ColumnType
from signatura.study.images import Modality

MOST_VALUES = 40
OUTCOME_COLUMNS = {
    "label": "Column to predict",
    "time": "Time to event or last visit",
    "start": "Date of start",
    "last_seen": "Date last seen",
    "event": "Status",
}
PATTERN = "From the sheet's folder. {Column} stands for the patient's cell, and * for anything."


def sheet_fields(draft: Draft, columns: list[str]) -> list[Field]:
    field = partial(Field, draft)
    fields = [
        field(["name"], "Title of the report"),
        field(["cohort", "id"], "ID column", "one" if columns else "text", columns, required=True),
        field(["cohort", "patient"], "Patient, if one has several rows", "one", columns),
        field(["cohort", "centre"], "Hospital", "one", columns),
        field(["cohort", "decimal"], "Decimal mark, if Check asks", "one", [".", ","]),
        field(["cohort", "date_order"], "Order in dates, if Check asks", "one", ["dmy", "mdy"]),
    ]
    labels = {"file": "Gene expression", "annotation": "Annotation", "cdf": "CDF, for CEL files"}
    if draft.keys("cohort", "expression"):
        fields += [field(["cohort", "expression", key], label) for key, label in labels.items()]
    return fields


def outcome_fields(draft: Draft, name: str) -> list[Field]:
    field, place = partial(Field, draft), ["outcomes", name]
    keys, columns = draft.keys("outcomes", name), draft.cohort.columns
    if "from" in keys:
        others = [each for each in draft.keys("outcomes") if each != name]
        return [
            field([*place, "from"], "The event of", "one", others, required=True),
            field([*place, "by"], "Came by the time", required=True),
        ]
    fields = [
        field([*place, key], label, "one", list(columns), required=True)
        for key, label in OUTCOME_COLUMNS.items()
        if key in keys
    ]
    if "label" not in keys:
        fields.append(field([*place, "unit"], "Unit of time", "one", list(DAYS), required=True))
    if not {"label", "by"} & set(keys):
        fields.append(
            field([*place, "horizons"], "Risks at the times", "list", hint="Such as 12, 24, 36")
        )
    if "events" in keys:
        dates = [each for each, column in columns.items() if column.kind == "date"]
        fields.append(field([*place, "events"], "Dates of the event", "many", dates, required=True))
    for status in (*draft.items(*place, "label"), *draft.items(*place, "event")):
        for header in draft.cohort.matching(status)[:1]:
            read = draft.cohort.table[header]
            values = list(read.cat.categories) if read.dtype == "category" else draft.values(header)
            hint = "Yes or 1, if none is ticked."
            fields.append(
                field([*place, "positive"], "The event is", "many", values[:MOST_VALUES], hint=hint)
            )
    return fields


def image_fields(draft: Draft, name: str) -> list[Field]:
    field, place = partial(Field, draft), ["cohort", "images", name]
    mask, columns = draft.mask_place(name), list(draft.cohort.columns)
    fields = [
        field([*place, "image"], "Image files", required=True, hint=PATTERN),
        field(mask, "Takes the masks of" if mask[-1] == "from" else "Mask files", required=True),
        field([*place, "modality"], "Modality", "one", get_args(Modality), required=True),
    ]
    if mask[-1] != "from":
        fields.append(field([*place, "second_mask"], "A second reader's masks"))
    modality = draft.get(*place, "modality")
    if modality == "pet":
        home = mask[:-1] if mask[-1] == "file" and not draft.get(*place, "threshold") else place
        fields.append(field([*home, "threshold"], "Refine masks at", "one", ["40%", "2.5", "4"]))
    if modality == "us" and draft.get(*place, "spacing") != "pixels":
        fields += [
            field([*place, "spacing", "column"], "Column of pixel size", "one", columns),
            field([*place, "spacing", "unit"], "Unit of pixel size", "one", ["mm", "cm"]),
        ]
    return fields


def column_fields(draft: Draft, name: str) -> tuple[list[Field], list[Field]]:
    """How the column is read, and a replacement for each of its texts."""

    def spelt(key: str) -> list[str]:
        return ["cohort", key, *(Headers(draft.keys("cohort", key)).named(name)[:1] or [name])]

    field, place, keep = partial(Field, draft), spelt("variables"), spelt("keep")
    values, numeric = draft.values(name), draft.cohort.columns[name].kind == "number"
    if numeric and len(values) > MOST_VALUES // 4:
        numbers = [each for each in values if PLAIN_NUMBER.fullmatch(each.replace(",", "."))]
        # Codes such as 999 or -1 lie at the ends.
        ends = sorted(numbers, key=lambda each: float(each.replace(",", ".")))
        values = [each for each in values if each not in numbers] + ends[:1] + ends[-1:]
    values = list(dict.fromkeys(values))[:MOST_VALUES]
    fields = [
        field([*place, "type"], "Read as", "one", get_args(ColumnType)),
        field([*place, "label"], "Name in the report"),
        field([*place, "levels"], "Categories, from low to high", "list", hint="Such as 3, 4a, 4b"),
        field([*place, "ordered"], "They have an order", "one", ["true"]),
        field([*place, "split"], "Sign between several values"),
        field([*place, "missing"], "These mean missing", "many", values),
    ]
    if draft.keys(*keep) or (numeric and not draft.get(*keep)):
        fields.append(field([*keep, "at_least"], "Keep only patients with at least"))
        fields.append(field([*keep, "at_most"], "Keep only patients with at most"))
    else:
        fields.append(field(keep, "Keep only patients with", "many", values))
    return fields, [field([*place, "map", value], value) for value in values]
