"""Decides when two texts mean the same, and which texts mean that a value is missing."""

import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase

INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
DASHES = dict.fromkeys(map(ord, "‐‑‒–—−"), "-")
PLAIN = DASHES | dict.fromkeys(map(ord, INVISIBLE))
YES_NO = {
    **dict.fromkeys(["yes", "y", "true", "ja", "wahr", "是"], 1),
    **dict.fromkeys(["no", "n", "false", "nein", "falsch", "否"], 0),
}
NUMERALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6}
# "Is" means in situ more often than stage I with the spleen.
STAGE = re.compile(r"(?!is$)(?:stage ?)?(iv|i{1,3}|vi?|[0-4]) ?([abc]\d?|[abesx]{1,3})? ?期?")
PLAIN_NUMBER = re.compile(r"[+-]?(\d{1,15}(\.\d*)?|\.\d+)")


def _or_bracketed(words: str) -> str:
    """Returns a pattern that also finds the words in brackets, as in TCGA's `[Not Available]`."""
    return rf"(?:{words})\.?|[\[(<](?:{words})[\])>]"


# A formula that is broken, in Excel's English, German and French, and in LibreOffice.
BROKEN = re.compile(
    r"#(value|ref|wert|bezug|valeur|spill|calc|field|blocked|connect|busy|unknown|python)!"
    r"|#(name|nom)\?|#getting_data|err:5\d\d"
)
# There is a value, but nobody knows it. NASK, ASKU and NAVU are REDCap's.
UNKNOWN = re.compile(
    _or_bracketed(
        r"\?+|unk|unknown|missing|no[ _]data|no[ _]information|n/k|nask|asku|navu"
        r"|unbekannt|fehlend|k\. ?a\.|keine angabe|未知|不详|不詳|不明|缺失"
        r"|not[ _](known|collected|recorded|reported|stated|specified|assessed|evaluated)( in \w+)?"
        r"|not allowed to collect|unknown ?/ ?not reported"
    )
    + r"|\[(discrepancy|pending|completed)\]|"
    + BROKEN.pattern
)
# `'--` is the GDC's, `.a` to `.z` are SAS's and Stata's, and `\N` is a database's.
# `Blank(s)` is SEER's.
EMPTY = re.compile(
    r"|'?-+|[.,/]|\.[a-z_]|\\n|\$sysmis|na_(real|integer|character)_|\((blank|empty|空白)\)"
    r"|blank\(s\)"
    r"|#(n/a|nv|div/0!|num!|zahl!|nombre!|null!)|"
    + _or_bracketed(
        r"n/?a|n\. ?a|nan|nat|null|未查|未做|未测|未检测?"
        r"|not[ _](available|applicable|done|tested|measured|performed)"
    )
)


def normalise(text: str) -> str:
    """Returns the text without its letter case, stray spaces, character width and kind of dash."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(PLAIN)
    return " ".join(text.casefold().split())


def is_missing(text: str) -> bool:
    """Whether the text is `N/A`, `-`, `unknown` or the like. `no` and `none` are values."""
    plain = normalise(text)
    return bool(EMPTY.fullmatch(plain) or UNKNOWN.fullmatch(plain))


def is_no_id(text: str) -> bool:
    """Whether the text is empty, dashes or a formula's error. `NA` may be somebody's initials."""
    return not text.strip("-") or (text.startswith("#") and is_missing(text))


def number_text(number: float) -> str:
    """Returns the shortest text that reads back as this number: `7`, not `7.0`."""
    return repr(float(number)).removesuffix(".0")


def stage_of(text: str) -> tuple[int, str] | None:
    """Returns the number and letters of a stage, as `(3, "a")` for `Stage IIIA`, or None."""
    if not (found := STAGE.fullmatch(normalise(text))):
        return None
    return NUMERALS.get(found[1]) or int(found[1]), found[2] or ""


def meaning(text: str) -> str:
    """Returns the form in which a value of the study and a cell are compared.

    `3`, `3.0`, `III` and `stage Ⅲ` have one meaning, and so have `1`, `yes` and `TRUE`.
    """
    plain = normalise(text)
    if PLAIN_NUMBER.fullmatch(plain):
        return number_text(float(plain))
    if stage := stage_of(plain):
        return f"{stage[0]}{stage[1]}"
    return str(YES_NO.get(plain, plain))


def natural_order(text: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that puts `P2` before `P10`."""
    parts = re.split(r"([0-9]+)", normalise(text))
    numbers = [part.lstrip("0") for part in parts]
    return [(len(numbers[i]), numbers[i]) if i % 2 else p for i, p in enumerate(parts)], text


class Headers:
    """Finds columns by what a study calls them. The exact spelling wins."""

    def __init__(self, names: Iterable[str]) -> None:
        self._spellings: dict[str, list[str]] = {}
        self._normalised = {name: normalise(name) for name in names}
        for name, plain in self._normalised.items():
            self._spellings.setdefault(plain, []).append(name)

    def named(self, name: str) -> list[str]:
        return (
            [name] if name in self._normalised else list(self._spellings.get(normalise(name), ()))
        )

    def matching(self, name_or_pattern: str) -> list[str]:
        pattern = normalise(name_or_pattern)
        return self.named(name_or_pattern) or [
            name for name, plain in self._normalised.items() if fnmatchcase(plain, pattern)
        ]
