"""The joining of words into sentences, for any layer that describes itself."""

from collections.abc import Iterable


def series(items: Iterable[str], last: str = "and") -> str:
    """Returns all the items as `a, b and c`."""
    *others, final = [*items] or [""]
    return f"{', '.join(others)} {last} {final}" if others else final
