"""Finds the texts that so few patients have that they may identify them, and renames them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from signatura.cohort.digests import Lookup, is_digest
from signatura.text import is_missing, meaning, natural_order

FEWEST_PATIENTS = 5
"""How many patients must have a text before a shareable file may show it."""
A_RARE_VALUE = "a rare value"
_CODE = re.compile(r"-?(\d)\1{0,4}")


def is_code(text: str) -> bool:
    """Whether the text is a common code such as 1, no, IV, 999 or N/A, which identifies nobody."""
    return is_missing(text) or bool(_CODE.fullmatch(meaning(text)))


class Holders:
    """Counts the patients who have each text of one column. Texts of one meaning count together."""

    def __init__(self, held: Iterable[tuple[str, Iterable[str]]], declared: Iterable[str] = ()):
        """`held` has each row's patient and texts. The study's `declared` levels are public."""
        pairs = {(patient, meaning(text)) for patient, texts in held for text in texts}
        self._counts = Counter(text for _, text in pairs)
        self._declared = set(map(meaning, declared))

    def rare(self, text: str) -> bool:
        said = meaning(text)
        few = self._counts[said] < FEWEST_PATIENTS and said not in self._declared
        return few or is_digest(text)

    def quotable(self, text: str) -> bool:
        """Whether a setting may show the text."""
        return not self.rare(text) or is_code(text)

    def quoted(self, texts: Iterable[str]) -> tuple[str, ...]:
        """Returns a setting's values for the report, with a neutral phrase for the rare ones."""
        return tuple(dict.fromkeys(t if self.quotable(t) else A_RARE_VALUE for t in texts))


def shown_names(
    levels: Iterable[str], holders: Holders, known: Mapping[str, str]
) -> dict[str, str]:
    """Returns each level's name in shareable files. The `known` levels keep their names."""
    levels = sorted(levels, key=natural_order)
    earlier, unused = Lookup(known), stand_ins([*levels, *known.values()])
    taken, names = set(known.values()), {}
    for level in levels:
        if (name := earlier.get(level)) is None:
            name = next(unused) if level in taken or holders.rare(level) else level
        elif meaning(name) == meaning(level):
            name = level
        names[level] = name
    return names


def stand_ins(taken: Sequence[str] = ()) -> Iterator[str]:
    """Yields the neutral names `rare value 1`, `rare value 2`, ... that are not taken."""
    names = set(taken)
    return (name for number in count(1) if (name := f"rare value {number}") not in names)
