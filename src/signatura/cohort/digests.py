"""Digests, which let a locked model recognise a rare text without storing it.

A digest is the word `hidden`, a salt, and two hashes: of the text's spelling and of its meaning. It
has only letters and digits, so that it can be one of several values in a cell.
"""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Generic, TypeAlias, TypeVar

from signatura.text import meaning, normalise

Value = TypeVar("Value")
Form: TypeAlias = Callable[[str], str]

SALT_LENGTH = 16
_DIGEST = re.compile(rf"hidden([0-9a-f]{{{SALT_LENGTH}}})([0-9a-f]{{18}})([0-9a-f]{{18}})")
_GROUP: dict[Form, int] = {normalise: 2, meaning: 3}


def digest_of(text: str, salt: str) -> str:
    return f"hidden{salt}{_code(normalise(text), salt)}{_code(meaning(text), salt)}"


def is_digest(text: str) -> bool:
    return bool(_DIGEST.fullmatch(text))


class Lookup(Generic[Value]):
    """Finds a text's entry, by its spelling if possible and else by its meaning.

    A key, and the text that is looked up, may each be a digest. Of keys that are alike, the last
    one counts.
    """

    def __init__(self, entries: Mapping[str, Value], forms: Sequence[Form] = (normalise, meaning)):
        self._entries = list(entries.items())
        self._forms = forms
        self._digests = [pair for pair in self._entries if is_digest(pair[0])]
        self._plain = {form: {form(key): each for key, each in self._entries} for form in forms}

    def get(self, text: str) -> Value | None:
        coded = self._entries if is_digest(text) else self._digests
        for form in self._forms:
            if form(text) in self._plain[form]:
                return self._plain[form][form(text)]
            for key, value in reversed(coded):
                if _alike(key, text, form):
                    return value
        return None


def _alike(one: str, other: str, form: Form) -> bool:
    digest, text = (one, other) if is_digest(one) else (other, one)
    found, also = _DIGEST.fullmatch(digest), _DIGEST.fullmatch(text)
    if not found:
        return form(one) == form(other)
    salt, code = found[1], found[_GROUP[form]]
    if also:
        return code == also[_GROUP[form]]
    return code.startswith(_length(form(text))) and code == _code(form(text), salt)


def _length(text: str) -> str:
    """Returns the length that starts a code, so that few of a sheet's cells need the slow hash."""
    return f"{len(text) % 256:02x}"


@lru_cache(maxsize=100_000)
def _code(text: str, salt: str) -> str:
    secret = text.encode(errors="surrogatepass")
    slow = hashlib.scrypt(secret, salt=salt.encode(), n=2**13, r=8, p=1, dklen=8)
    return _length(text) + slow.hex()
