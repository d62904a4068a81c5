"""A user's mistakes, as data that the command line and the app each word in their own terms."""

import errno
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, TypeAlias, TypedDict, Unpack

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

KEY_MARK = r"(?<!\w)`([^`]+)`(?!\w)"
"""The pattern of a key in a problem's text, with or without a value: `range: [0, 100]`."""

Place: TypeAlias = tuple[str, ...]
"""The keys that lead to a setting of the study, such as `("outcomes", "os", "unit")`."""


class Context(TypedDict, total=False):
    """What a problem is about. `Problem` describes each entry."""

    place: Place
    file: str
    patient: str
    image: str
    column: str
    option: str
    origin: str


class Problem(str):
    """One error or warning. As a string, it is the message that the command line prints.

    Other code reads the attributes, never the message. One that is not known is empty. In `cause`
    and `remedy`, keys of the study stand between backticks, so that the app can link them.
    """

    cause: str
    """What is wrong. It includes the remedy, unless that is given apart."""
    remedy: str
    place: Place = ()
    file: str = ""
    patient: str = ""
    """The ID of the row."""
    image: str = ""
    column: str = ""
    option: str = ""
    """The command-line option that the remedy names, such as `--jobs`."""
    origin: str = ""
    """The lines of code that raised it. Problems of one origin differ only in their details."""

    def __new__(
        cls, cause: str, remedy: str = "", *, message: str = "", **context: Unpack[Context]
    ) -> "Problem":
        """The message is the cause and the remedy, unless another is given."""
        problem = super().__new__(cls, message or (f"{cause} {remedy}" if remedy else cause))
        vars(problem).update(context, cause=cause, remedy=remedy)
        return problem


def located(problem: str, heading: str | None = None, **context: Unpack[Context]) -> Problem:
    """Returns the problem with more context, which its message then names first.

    Context that the problem has already is kept. A `heading` replaces the usual words for the new
    context, and an empty heading leaves the message as it is.
    """
    heading = _heading(context) if heading is None else heading
    known: dict[str, Any] = vars(problem) if isinstance(problem, Problem) else {"cause": problem}
    return Problem(message=f"{heading}: {problem}" if heading else problem, **{**context, **known})


def about(predicate: str, **context: Unpack[Context]) -> Problem:
    """Returns a problem whose subject is its context, as in "column 'Age' is empty"."""
    return Problem(f"it {predicate}", message=f"{_heading(context)} {predicate}", **context)


def in_image_of(ids: str, image: str, cause: str) -> Problem:
    """Returns a problem that the patients listed in `ids` have in one image."""
    return Problem(f"{ids}: {cause}", message=f"image '{image}' of {ids}: {cause}", image=image)


def _heading(context: Context) -> str:
    names = [context.get("file"), context.get("patient"), ".".join(context.get("place", ()))]
    names += [f"{kind} '{name}'" for kind in ("image", "column") if (name := context.get(kind))]
    return ", ".join(filter(None, names))


class InputError(Exception):
    """Mistakes in a user's files. Each message names the file, patient, value and remedy."""

    def __init__(
        self, *problems: str, heading: str | None = None, **context: Unpack[Context]
    ) -> None:
        # One helper may word several problems, such as a missing image and a missing mask.
        callers = traceback.extract_stack(limit=3)[:-1]
        context["origin"] = " ".join(f"{each.filename}:{each.lineno}" for each in callers)
        super().__init__(*(located(each, heading, **context) for each in problems))

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Each mistake, as a string."""
        return self.args

    def __str__(self) -> str:
        return "\n".join(self.problems)


class DamageError(Exception):
    """A model is not as Signatura wrote it. The message says what is wrong with it."""


@dataclass
class Findings:
    """Gathers problems, so that a user sees all of them at once.

    An error stops a run and a warning does not. Both may name patients and paths, so neither
    belongs in a file that is shared. Headings and context are those of `located`.
    """

    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def error(self, problem: str, heading: str | None = None, **context: Unpack[Context]) -> None:
        if (problem := located(problem, heading, **context)) not in self.errors:
            self.errors.append(problem)

    def warn(self, problem: str, heading: str | None = None, **context: Unpack[Context]) -> None:
        if (problem := located(problem, heading, **context)) not in self.warnings:
            self.warnings.append(problem)

    @contextmanager
    def collecting(self, heading: str | None = None, **context: Unpack[Context]) -> Iterator[None]:
        """Note the problems of an `InputError` in the block, and carry on after the block."""
        try:
            yield
        except InputError as error:
            for problem in error.problems:
                self.error(problem, heading, **context)

    def adopt(self, other: "Findings", *place: str) -> None:
        """Take over the problems of a part with settings of its own, such as an external cohort."""
        for theirs, note in ((other.errors, self.error), (other.warnings, self.warn)):
            for problem in theirs:
                moved = located(problem, place=place)
                moved.place = (*place, *problem.place)
                note(moved)

    def raise_errors(self) -> None:
        if self.errors:
            raise InputError(*self.errors)


@contextmanager
def locating(heading: str | None = None, **context: Unpack[Context]) -> Iterator[None]:
    """Add context to the problems of an `InputError` in the block, and raise it again."""
    try:
        yield
    except InputError as error:
        raise InputError(*error.problems, heading=heading, **context) from None


def listing(items: Iterable[object], most: int = 8) -> str:
    """Returns the items as one text, such as `a, b, c and 4 more`."""
    texts = [str(item) for item in items]
    shown = ", ".join(texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Returns a sentence that offers the nearest known name, or else lists them all."""
    spellings = {option.casefold(): option for option in known}
    if nearest := get_close_matches(name.casefold(), spellings, n=1):
        return f"Did you mean '{spellings[nearest[0]]}'?"
    return f"Choose from: {listing(spellings.values(), 15)}." if spellings else "None is defined."


def describe_os_error(error: OSError) -> str:
    """Returns the message for a file that cannot be read or written, with a remedy if known."""
    remedy = ""
    if isinstance(error, PermissionError):
        remedy = " Close it if Excel or another program has it open, or choose another place."
    elif error.errno in DISK_FULL:
        remedy = " Free some space and run again: finished work is kept."
    return f"{error.filename or 'A file'}: {error.strerror or error}.{remedy}"
