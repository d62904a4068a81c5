"""Matches another sheet's columns to a model's, in an external cohort and an outside validation."""

from collections.abc import Iterable, Mapping
from typing import Any

from signatura.app.study import as_text
from signatura.problems import InputError
from signatura.text import normalise

OWN = " (own)"
"""Ends the new name of a column that only has the name of a needed one."""
_COLUMN_KEYS = ("label", "time", "event", "start", "last_seen", "events", "column")


def rename_for(matches: Mapping[str, str], headers: Iterable[str]) -> dict[str, str]:
    """The `rename` that gives each needed column its match, which may be an empty text.

    It is made whole, since one match can free or take the name of another. A column that only
    has the name of a needed one is moved out of the way.
    """
    rename = dict[str, str]()
    for name, own in matches.items():
        if own and rename.setdefault(own, name) != name:
            raise InputError(
                f"The column '{own}' is chosen for both '{rename[own]}' and '{name}'. "
                "Nothing was saved."
            )
    needed = set(map(normalise, matches))
    in_the_way = [own for own in headers if own not in rename and normalise(own) in needed]
    rename |= {own: own + OWN for own in in_the_way}
    return {own: new for own, new in rename.items() if normalise(own) != normalise(new)}


def renamed(columns: Any, names: Mapping[str, str]) -> Any:
    """A column's name, or a list of them, with each that is among `names` replaced."""
    if isinstance(columns, list):
        return [renamed(each, names) for each in columns]
    return names.get(as_text(columns), columns) if isinstance(columns, str | int) else columns


def outcome_renamed(keys: Any, names: Mapping[str, str]) -> Any:
    """An outcome's keys, with the columns that they name replaced."""
    if not isinstance(keys, dict):
        return keys

    def follow(key: str, value: Any) -> Any:
        if key == "first_of" and isinstance(value, dict):
            return {part: outcome_renamed(own, names) for part, own in value.items()}
        if key in _COLUMN_KEYS or (key == "competing" and "events" in keys):
            return outcome_renamed(renamed(value, names), names)
        return outcome_renamed(value, names) if key == "competing" else value

    return {key: follow(key, value) for key, value in keys.items()}
