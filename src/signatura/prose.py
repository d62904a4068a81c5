"""The joining of words into sentences, for any layer that describes itself."""

from collections.abc import Iterable


def series(items: Iterable[str], last: str = "and") -> str:
    """Returns all the items as `a, b and c`."""
    *others, final = [*items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def count(n: float, noun: str) -> str:
    """Returns a number with its noun, as `1 patient` or `1,200 patients`."""
    return f"{n:,.0f} {noun}{'' if round(n) == 1 else 's'}"
