"""Names the proposed outcomes. A report writes a name out, so it must be true of its columns."""

import re
from collections.abc import Container

from signatura.workflow.init import vocabulary as v
from signatura.workflow.init.pairing import endpoint

_FILLER = "(time|duration|days?|weeks?|months?|years?|status|event|to|in|of)"
_AROUND = re.compile(rf"^({_FILLER}_)+|(_{_FILLER})+$|时间$", re.IGNORECASE)


def name_of_endpoint(time: str, event: str) -> str:
    """Returns `os`, `pfs` or the like, or the columns' own words if those say more, or ""."""
    code = v.endpoint_code(time) or v.endpoint_code(event)
    for name in (time, event) if code in ("", "os") else (time,):
        if v.is_narrowed(name):
            return _AROUND.sub("", name_of_column(name))
    return code or endpoint(time) or endpoint(event)


def name_of_column(name: str) -> str:
    """Keeps the numbers, signs and abbreviations of `Response 6 m`, `CR >50%` or `POD24`."""
    parts = re.findall(r"(?:[^\s_.,?？]|(?<=\d)[.,](?=\d))+", v.without_notes(name))
    return "_".join(map(_in_a_sentence, parts)) or "outcome"


def unused(taken: Container[str], *names: str) -> str:
    """Returns the first name that is not taken, or else the last with underscores added."""
    while all(name in taken for name in names):
        names = (f"{names[-1]}_",)
    return next(name for name in names if name not in taken)


def _in_a_sentence(word: str) -> str:
    is_word = word[1:].islower() or (word.isalpha() and word.isupper() and len(word) > 4)
    return word.lower() if is_word else word
