"""Reads a study file, whose YAML values keep the spelling that the user typed."""

import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from signatura.decoding import ENCODINGS, encoding_of
from signatura.folders import inside
from signatura.problems import InputError, locating
from signatura.study.study import Study
from signatura.study.undecided import open_questions

StudyLike: TypeAlias = str | Path | Mapping[str, Any]

MOST_BYTES = 1_000_000
MOST_VALUES = 200_000
MOST_NESTING = 30
REFUSED_ENCODINGS = ["cp1251", "big5hkscs", "cp932"]
"""Encodings that are detected only to be refused, since they would be misread as another."""
_CONTROL = re.compile(r"[\0-\x1f\x85\u2028\u2029]")
_SUFFIX = re.compile(r"\.[A-Za-z]{2,4}(#|$)")
_QUOTE_PATHS = "Put single quotes around a path, or write / for a backslash"
_LOOK_ALIKE = re.compile("[\u00a0\u3000：，]")


class _RefusedError(yaml.MarkedYAMLError):
    """Valid YAML that a study may not hold. Its `problem` includes the remedy."""


class StudyLoader(yaml.SafeLoader):
    """Reads a scalar as text, unless converting it and back gives the same text.

    YAML 1.1 reads `yes` as true, `007` as 7 and `1:30` as 90, but in a study these name cells. The
    schema turns text into a number wherever it wants one.
    """

    yaml_implicit_resolvers = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"'{key.value}' is given twice; remove or rename one"
                    raise _RefusedError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> str:
        quoted = getattr(node, "style", None) == '"'
        if quoted and _CONTROL.search(node.value) and _SUFFIX.search(node.value):
            problem = f"between double quotes, the backslash in a path is an escape. {_QUOTE_PATHS}"
            raise _RefusedError(problem=problem, problem_mark=node.start_mark)
        return str(super().construct_scalar(node))


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|false",
    "int": r"0|-?[1-9]\d{0,14}",
    "float": r"-?(0|[1-9]\d{0,8})\.(0|0{0,3}[1-9](\d{0,2}[1-9])?)",
    "merge": r"<<",
}.items():
    StudyLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$", re.ASCII), None
    )


def read_study(study: StudyLike) -> tuple[Study, Path]:
    """The study, and the folder that its sheets are found from."""
    if isinstance(study, Mapping):
        return Study.parse(study), Path.cwd()
    file = Path(study)
    with locating(file=file.name):
        settings = read_yaml(file)
        if questions := open_questions(settings):
            raise InputError(*questions)
        return Study.parse(settings), file.absolute().parent


def read_yaml(file: Path) -> dict[str, Any]:
    content = read_study_text(file)
    try:
        refuse_excess(content)
        settings = yaml.load(content, StudyLoader)
    except yaml.reader.ReaderError as error:
        line = content.count("\n", 0, error.position) + 1
        raise InputError(f"line {line} has a control character. Type the line again.") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(_worded(error)) from None
    if not isinstance(settings, dict):
        raise InputError("a study file needs the keys `cohort`, `outcomes` and `signatures`.")
    return settings


def read_study_text(file: Path) -> str:
    return study_text(read_settings_bytes(file))


def study_text(content: bytes) -> str:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", rb"{\rtf")):  # Word, TextEdit
        raise InputError("this is not plain text. Save it from a text editor such as Notepad.")
    with suppress(UnicodeError):
        if (encoding := encoding_of(content, [*ENCODINGS, *REFUSED_ENCODINGS])) in ENCODINGS:
            return content.decode(encoding)
    raise InputError("this is not UTF-8 text. Save it again with UTF-8 encoding.")


def study_encoding_doubt(study: StudyLike | None) -> str | None:
    """Returns a warning with an example, if the encoding of a study file had to be guessed."""
    if study is None or isinstance(study, Mapping):
        return None
    file = Path(study)
    content = read_settings_bytes(file)
    example = re.search(r"\w*[^\0-\x7f]\w*", study_text(content))
    if not example or encoding_of(content).startswith("utf"):
        return None
    return (
        f"{file.name} is not Unicode. If '{example[0]:.40}' is garbled, save it again with UTF-8 "
        "encoding."
    )


def read_settings_bytes(file: Path) -> bytes:
    """The content of a study file or a parameter file, which must exist and be small."""
    if not inside(file).is_file():
        raise InputError(f"there is no such file in {file.absolute().parent}.")
    if file.stat().st_size > MOST_BYTES:
        raise InputError(
            f"a file of settings has at most {MOST_BYTES:,} bytes. Is this the right file?"
        )
    return file.read_bytes()


def refuse_excess(content: str) -> None:
    """Refuse YAML that has tags, or would be too large or deep with its aliases expanded."""
    try:
        _count(yaml.parse(content, yaml.CSafeLoader))  # Python's own parser takes seconds for it.
    except yaml.YAMLError:  # Python's parser words mistakes better, so it decides.
        _count(yaml.parse(content, StudyLoader))


def _count(events: Iterable[yaml.Event]) -> None:
    values = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in events:
        if getattr(event, "tag", None) and event.start_mark:
            raise InputError(
                f"line {event.start_mark.line + 1}: settings have no use for YAML's ! tags. "
                "Put quotes around text that starts with a !."
            )
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MOST_VALUES  # so that an alias inside its own anchor is refused
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if values > MOST_VALUES or len(opened) > MOST_NESTING:
            raise InputError(
                f"a file of settings holds at most {MOST_VALUES:,} values, aliases expanded, "
                f"nested at most {MOST_NESTING} deep."
            )


def _worded(error: yaml.MarkedYAMLError) -> str:
    """Returns PyYAML's message with a remedy. Only its text tells which mistake it met."""
    problem = error.problem or "this is not YAML"
    mark = error.problem_mark
    line = f"line {mark.line + 1}: " if mark else ""
    if isinstance(error, _RefusedError):
        return f"{line}{problem}."
    if r"'\t'" in problem:
        return f"{line}YAML allows no tab here. Use spaces."
    if "'`'" in problem:
        return f"{line}delete the ``` lines, which were copied with the text."
    if "escape" in problem:
        return f"{line}{problem}. {_QUOTE_PATHS}."
    # The parser stumbles on such a line, or on the next.
    near = (mark.buffer or "").splitlines()[max(mark.line - 1, 0) : mark.line + 1] if mark else []
    if odd := next(filter(_LOOK_ALIKE.search, near), None):
        return (
            f"{line}'{odd.strip():.60}' has a no-break or full-width space, colon or comma. Type "
            "a plain one in its place."
        )
    return (
        f"{line}{problem}. Check the indentation, and put single quotes around text that holds "
        "a brace, a backslash, a colon, * or &, as in '{Case}.png'."
    )
