"""A form's fields, each bound to one place in the study file. Only a changed one is written."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from flask import request

from signatura.app.study import Draft
from signatura.study.editing import Document
from signatura.study.undecided import MARK, is_undecided

_WHOLE = re.compile("0|[1-9][0-9]{0,8}")


@dataclass(frozen=True)
class Field:
    draft: Draft
    place: Sequence[str]
    label: str
    kind: Literal["text", "list", "one", "many"] = "text"
    choices: Sequence[str] = ()
    required: bool = False
    hint: str = ""

    @property
    def name(self) -> str:
        return json.dumps(self.place)

    @property
    def question(self) -> str:
        asked = next(filter(is_undecided, self.draft.items(*self.place)), "")
        return asked.removeprefix(MARK)

    @property
    def shown(self) -> list[str]:
        """As the browser sends it back if the user leaves it alone."""
        if self.question:
            return {"one": [MARK], "many": []}.get(self.kind, [""])
        values = self.draft.items(*self.place)
        return values if self.kind == "many" else [", ".join(values)]

    @property
    def options(self) -> list[str]:
        nothing = [""] * (self.kind == "one" and not self.required)
        own = [each for each in self.shown if each not in self.choices]
        return list(dict.fromkeys([*own, *nothing, *self.choices]))

    @property
    def changed(self) -> bool:
        sent = request.form.getlist(self.name)
        return set(sent) != set(self.shown) and bool(sent or self.kind == "many")

    def write(self, document: Document) -> None:
        sent = [each.strip() for each in request.form.getlist(self.name)]
        values: list[object] = [each for each in sent if each]
        if self.kind == "list":
            parts = filter(None, map(str.strip, re.split("[,;，]", sent[0])))
            values = [int(each) if _WHOLE.fullmatch(each) else each for each in parts]
        if not values:
            document.set(self.place, f"{MARK}it cannot be empty." if self.required else None)
        else:
            document.set(self.place, values if self.kind in ("list", "many") else values[0])


def write_changed(fields: Iterable[Field], document: Document) -> None:
    for field in fields:
        if field.changed:
            field.write(document)
