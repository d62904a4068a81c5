"""Writes the patterns that find the pictures in class folders, or else columns of their paths."""

from collections.abc import Mapping, Sequence
from itertools import chain
from os.path import commonprefix
from pathlib import Path

from signatura.cohort.images import locate
from signatura.study.images import ImageSpec
from signatura.workflow.init.file_words import MASKS
from signatura.workflow.init.files import Pattern
from signatura.workflow.init.images import ASK_MASK, modality_of
from signatura.workflow.init.pictures import SUFFIX, Picture


def image_keys(
    view: str, by_case: Mapping[str, Picture], everything: Sequence[str], start: str, origin: Path
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Returns an image's study keys, and new columns of paths for files that no pattern finds."""
    pictures, tried = by_case.values(), _confusable(by_case, everything)
    files = {"image": [[start + each.path] for each in pictures]}
    for role in reversed(MASKS):
        if any(role in each.outlines for each in pictures):
            files[role] = [[start + f for f in each.outlines.get(role, ())] for each in pictures]
    whole = Pattern(view, "Case", frozenset(path for [path] in files["image"]))
    spec = {"modality": modality_of(whole, origin), "image": "", "mask": ASK_MASK}
    columns = {}
    for key, paths in files.items():
        own = dict(zip(by_case, paths, strict=True))
        # Only an empty cell says that a row has nothing to exclude.
        pattern = _pattern(own) if key != "exclude" or all(paths) else None
        if not (pattern and _finds(pattern, {case: own[case] for case in tried}, origin)):
            column = f"{view} {key}".strip().replace("_", " ").capitalize()
            several = max(map(len, paths)) > 1
            columns[column] = [_cell(each, several) for each in paths]
            pattern = f"{{{column}}}*" if several else f"{{{column}}}"
        spec[key] = pattern
    return spec, columns


def _confusable(pictures: Mapping[str, Picture], files: Sequence[str]) -> list[str]:
    """Returns the cases on which a pattern could go wrong. Trying all would be too slow."""
    everything = "\n".join(files).lower()

    def is_confusable(case: str) -> bool:
        own = [pictures[case].path, *chain(*pictures[case].outlines.values())]
        others = everything.count(case.lower()) - "\n".join(own).lower().count(case.lower())
        return others > 0 or len(own) != 2

    first, *rest = pictures
    return [first, *filter(is_confusable, rest)]


def _pattern(files: Mapping[str, Sequence[str]]) -> str | None:
    """Returns a pattern for these files, with a `*` where they differ by more than the case."""
    paths = [(case, path) for case, own in files.items() for path in own]
    if any(case not in path or set("{}*") & set(path) for case, path in paths):
        return None
    shapes = {
        tuple(part.replace(case, "{Case}", 1) for part in path.split("/")) for case, path in paths
    }
    if len(set(map(len, shapes))) > 1:
        return None
    *folders, names = (sorted(set(parts)) for parts in zip(*shapes, strict=True))
    plain = [parts if len(parts) == 1 or "{Case}" in parts[0] else ["*"] for parts in folders]
    return "/".join(map(_either, (*plain, names)))


def _either(parts: list[str]) -> str:
    if not all("{Case}" in part for part in parts):
        return _around_star([part.replace("{Case}", "*") for part in parts])
    before, after = zip(*(part.split("{Case}") for part in parts), strict=True)
    return "{Case}".join(_around_star(sorted(set(texts))) for texts in (before, after))


def _around_star(texts: list[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    head = commonprefix(texts)  # noqa: RUF071
    tail = commonprefix([text.removeprefix(head)[::-1] for text in texts])  # noqa: RUF071
    return f"{head}*{tail[::-1]}"


def _finds(pattern: str, files: Mapping[str, Sequence[str]], origin: Path) -> bool:
    """Whether the pattern finds each case's own files and no others."""
    spec = ImageSpec(modality="us", image=".", mask=".", second_mask=pattern)
    for case, own in files.items():
        found = locate(spec, {"Case": case}, origin, reader="second_mask")
        if set(found.masks if found else ()) != {origin.absolute() / path for path in own}:
            return False
    return True


def _cell(paths: Sequence[str], several: bool) -> str:
    """Returns a row's cell for its paths. With `several`, it is their common prefix."""
    text = commonprefix([SUFFIX.sub("", f) for f in paths] if several else paths)  # noqa: RUF071
    return f"./{text}" if text[:1] in ("=", "+", "-", "@", " ") else text
