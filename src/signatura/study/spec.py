"""The base class of all settings, which turns what is wrong with them into problems."""

import re
from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Annotated, Any, Self, TypeAlias, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from signatura.problems import InputError, Place, Problem, did_you_mean, located

Item = TypeVar("Item")

_FORM = re.compile(r"(function-\w+|dict|tuple)\[.*\]|\[key\]")
"""Pydantic's name, in an error's place, for one of the forms that a setting may have."""
_WANTED = {
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    **dict.fromkeys(["tuple_type", "list_type"], "a list"),
    "float_type": "a number",
    "finite_number": "a finite number",
    "string_type": "one name or value",
    "dict_type": "its settings as `key: value`",
    "literal_error": "{expected}",
    "greater_than": "a number above {gt:.15g}",
    "greater_than_equal": "a number of at least {ge:.15g}",
    "less_than": "a number below {lt:.15g}",
    "less_than_equal": "a number of at most {le:.15g}",
    "too_short": "at least {min_length} values",
    "too_long": "no more than {max_length} values",
}
"""What a setting wants, by the type of Pydantic's error, whose own words are a programmer's."""


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


OneOrMany: TypeAlias = Annotated[tuple[Item, ...], BeforeValidator(_as_list)]
"""A list that may be written as its only item."""

Text: TypeAlias = Annotated[str, BeforeValidator(_as_text)]
"""A name or a cell's value, which YAML may have taken for a number or a truth value."""


class Spec(BaseModel):
    """Frozen settings that refuse an unknown key and offer the nearest known one."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, serialize_by_alias=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and cls.model_config["extra"] == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            if unknown := [str(key) for key in given if key not in known]:
                raise ValueError(
                    " ".join(f"unknown key '{key}'. {did_you_mean(key, known)}" for key in unknown)
                )
        return given

    @model_validator(mode="before")
    @classmethod
    def _refuse_true_for_a_number(cls, given: Any) -> Any:
        """Pydantic would take it for 1, and so `patience: true` for the shortest patience."""
        for name, field in cls.model_fields.items() if isinstance(given, Mapping) else ():
            key = field.alias or name
            if given.get(key) is True and (types := _types_of(field.annotation)) <= {int, float}:
                wanted = "float_type" if float in types else "int_type"
                raise ValidationError.from_exception_data(
                    cls.__name__, [{"type": wanted, "loc": (key,), "input": True}]
                )
        return given

    @classmethod
    def parse(cls, given: object, *place: str) -> Self:
        """Validate what a user wrote at `place`; an `InputError` lists all that is wrong."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            errors = _of_the_form_written(error.errors())
            raise InputError(*(_problem(place, each) for each in errors)) from None


def _types_of(annotation: Any) -> set[object]:
    """Returns the types of the values that a setting may hold, apart from None."""
    parts = get_args(annotation)[: 1 if get_origin(annotation) is Annotated else None]
    if not parts:
        return {annotation} - {NoneType, ...}
    return set().union(*map(_types_of, parts))


def _of_the_form_written(errors: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Drops the complaints that a setting lacks its other forms, if one form suits it."""

    def setting(error: Mapping[str, Any]) -> Place | None:
        forms = [i for i, key in enumerate(error["loc"]) if _FORM.fullmatch(str(key))]
        return tuple(error["loc"][: forms[0]]) if forms else None

    suited = {setting(each) for each in errors if not each["type"].endswith("_type")} - {None}
    return [e for e in errors if not (e["type"].endswith("_type") and setting(e) in suited)]


def _problem(place: Place, error: Mapping[str, Any]) -> Problem:
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        message = "this key is required."
    elif error["input"] is None:
        message = "this is empty. Give it a value, or remove it."
    elif error["type"] == "model_type":
        message = f"write its settings as `key: value`, not {error['input']!r:.80}."
    elif error["type"] == "float_parsing":
        message = (
            f"{error['input']!r:.80} is not a plain number, such as 0.25 or -3. Use no unit, % or "
            "decimal comma, and type any minus sign as a hyphen."
        )
    elif error["type"] in ("too_short", "string_too_short") and not error["input"]:
        message = "this is empty. Choose or write at least one value."
    elif error["type"] in _WANTED:
        wanted = _WANTED[error["type"]].format_map(error.get("ctx", {}))
        message = f"give {wanted}, not {error['input']!r:.80}."
    else:
        message = f"{error['msg']}, not {error['input']!r:.80}."
    keys = (str(key) for key in error["loc"] if not _FORM.fullmatch(str(key)))
    return located(message, place=tuple(filter(None, (*place, *keys))))
