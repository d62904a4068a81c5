"""Changes to a user's own study file, whose text otherwise stays exactly as she wrote it."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from io import StringIO
from typing import Any

import yaml

from signatura.problems import InputError, Place
from signatura.study.file import StudyLoader
from signatura.study.rewriting import newline_of, pieces_of, rewritten


class Revision:
    """The settings as plain values. A list and its aliases are one list, so that changing it in
    place changes them all. `set` changes one place alone."""

    def __init__(self, text: str) -> None:
        self._text, self._removed = text, set[Place]()
        root = pieces_of(text)
        self._anchored = {piece.anchor: piece.value for piece in root.walk()}
        self._settings = _with_own_mappings(root.value)

    def get(self, place: Sequence[str]) -> Any:
        node = self._settings
        for name in place:
            node = node.get(_key(node, name)) if isinstance(node, dict) else None
        return node

    def anchored_list(self, anchor: str) -> list[Any] | None:
        return found if isinstance(found := self._anchored.get(anchor), list) else None

    def set(self, place: Sequence[str], value: object) -> None:
        """None removes the key, and any mapping below the top that this leaves empty."""
        parent = self.get(place[:-1])
        if value is not None:
            if isinstance(parent, dict):
                parent[_key(parent, place[-1])] = value
            else:
                self.set(place[:-1], {place[-1]: value})
        elif isinstance(parent, dict) and (key := _key(parent, place[-1])) in parent:
            del parent[key]
            if not parent and len(place) > 2:
                self.set(place[:-1], None)

    def remove(self, place: Sequence[str]) -> None:
        """With the comments within it, which would seem to speak of the next one."""
        self.set(place, None)
        self._removed.add(tuple(place))

    def text(self) -> str:
        if self._settings == yaml.load(self._text, StudyLoader):
            return self._text
        text = rewritten(self._text, self._settings, self._removed)
        with suppress(yaml.YAMLError):
            if yaml.load(text, StudyLoader) == self._settings:
                return text
        raise InputError(
            "This change cannot be written into the study file as it is laid out, so nothing was "
            "saved. Edit the study file as text."
        )


def retyped(old: str, typed: str) -> str:
    """A browser's text box changes line ends and NULs. Lines that are as before get theirs back."""
    before = StringIO(old, newline="").readlines()
    shown = StringIO(old.replace("\0", "\ufffd"), newline=None).readlines()
    after, newline = StringIO(typed, newline=None).readlines(), newline_of(old)
    return "".join(
        "".join(before[a:b]) if change == "equal" else "".join(after[c:d]).replace("\n", newline)
        for change, a, b, c, d in SequenceMatcher(None, shown, after).get_opcodes()
    )


def _with_own_mappings(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_own_mappings(each) for key, each in value.items()}
    return value


def _key(mapping: dict[Any, Any], name: str) -> Any:
    return next((key for key in mapping if str(key) == name), name)
