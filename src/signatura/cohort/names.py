"""Takes the names of columns and files apart into words."""

import re

from signatura.text import normalise

_HAN = "\u3400-\u9fff"
_JOINT = re.compile(rf"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[{_HAN}])|(?<=[{_HAN}])(?=[A-Za-z])")


def words(text: str) -> str:
    """Returns the words of a name: `pfs time` for `PFS.time`, `pfs_time` and `PfsTime`."""
    return " ".join(re.findall(r"[^\W\d_]+", normalise(_JOINT.sub(" ", text))))


def any_of(alternatives: str) -> re.Pattern[str]:
    """Returns a pattern that finds any of these alternatives as whole `words`."""
    return re.compile(rf"\b(?:{alternatives})\b")


CENSORING = any_of(r"\w{0,3}(cnsr|cens)|\w*(censor|censur|zensier|删失|截尾)\w*|cens(?!us)\w+")
ALIVE = any_of(
    r"\w{0,3}alive|living|surviv(ed|es?|ors?|ing)|free(?! (surv\w*|interval))"
    r"|\w+frei|\w*(存活|生还|健在|是否生存|生存与否)\w*|\w*(?<!有)[无未](进展|复发|转移|事件|病)"
)
DEAD = any_of(r"dead|deaths?|died|deceased|\w*死亡\w*")


def names_censoring(name: str) -> bool:
    """Whether 1 or yes in a status column of this name may well mean that no event came.

    "Survival status" and "Dead or alive" take neither side.
    """
    said = words(name)
    return bool(CENSORING.search(said) or (ALIVE.search(said) and not DEAD.search(said)))
