"""Marks the places of a study that only its author can fill."""

from collections.abc import Iterator

MARK = "DECIDE: "


def is_undecided(value: object) -> bool:
    return isinstance(value, str) and value.startswith(MARK)


def open_questions(settings: object) -> list[str]:
    """Each mark with its place. One in a list that aliases reuse is given once."""
    seen: set[int] = set()

    def within(value: object, place: str) -> Iterator[str]:
        if is_undecided(value):
            yield f"{place[1:]} is yours to decide: {str(value).removeprefix(MARK)}"
        elif isinstance(value, dict | list) and id(value) not in seen:
            seen.add(id(value))
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                yield from within(each, f"{place}.{key}" if isinstance(value, dict) else place)

    return list(within(settings, ""))
