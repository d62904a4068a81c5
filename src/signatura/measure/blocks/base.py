"""What every kind of input can do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar

from signatura.arrays import Bools, Ints
from signatura.cohort.cohort import Cohort
from signatura.parts import Part
from signatura.problems import Findings
from signatura.study.cohort import CohortSpec

RowPairs: TypeAlias = list[tuple[int, int]]
Purpose: TypeAlias = Literal["development", "validation", "prediction"]
"""What a cohort is loaded for, which decides what becomes of a faulty input.

Development must have every input, and any other cohort may lack one. In validation, an input that
no patient has a value of counts as absent. In prediction, a row with a bad file gets no score, and
the other rows are still scored.
"""
BlockSchema = TypeVar("BlockSchema")
Item = TypeVar("Item")


class InputFormat(Part):
    """What another cohort's files must share with development's. A model stores it.

    Its `kind` is that of its block.
    """

    @abstractmethod
    def describe(self, names: Sequence[str], cohort: CohortSpec) -> dict[str, str]:
        """Returns, for the model's card, each input that a new patient needs and its form."""


@dataclass(frozen=True)
class Loading:
    """The cohort whose inputs are being loaded, and what they are loaded for."""

    cohort: Cohort
    purpose: Purpose
    findings: Findings
    jobs: int | None


class InputBlock(ABC, Generic[BlockSchema]):
    """One kind of input, for each row of a `Dataset`. It holds no outcome.

    Wherever a method takes `names`, they are what a step or a model needs of this kind, such as
    columns, images or probes.
    """

    kind: ClassVar[str]
    format_type: ClassVar[type[InputFormat] | None] = None
    """The class of its `format`, which a stored model may therefore name."""
    title: ClassVar[str]
    """What a cohort lacks when it has no such block, such as "gene expression"."""
    copy_words: ClassVar[tuple[str, str]] = "input", "inputs"
    """The singular and plural nouns by which a message names what `copies` finds."""
    change_words: ClassVar[str] = "An input has changed"
    """The sentence by which the app says that results are out of date, if `digest` has changed."""

    @classmethod
    @abstractmethod
    def load(cls, names: Sequence[str], like: Any, loading: Loading) -> Self | None:
        """Reads every row of the cohort, or raises an `InputError`.

        `like` is development's `format`, or None in development itself. Any other cohort may have
        no such input at all, which gives None.
        """

    @abstractmethod
    def take(self, rows: Ints) -> Self:
        """Returns a block of these rows, from which no other row can be reached."""

    @abstractmethod
    def known(self, names: Sequence[str]) -> Bools:
        """Returns whether each row has each input, as an array of rows by inputs."""

    @abstractmethod
    def digest(self, names: Sequence[str]) -> str:
        """Returns a digest of all that a fit could learn from these inputs."""

    @abstractmethod
    def schema(self, cohort: Cohort) -> BlockSchema:
        """Returns the facts that a step is set up with. They hold no row and no cell."""

    def copy(self) -> Self:
        """Returns a block whose later measurements are not shared with this one."""
        return self

    def format(self) -> InputFormat | None:
        """Returns what a model fitted to these rows needs in order to load another cohort."""
        return None

    def lacking(self, names: Sequence[str]) -> list[str]:
        """Returns, in words, those of the inputs that the cohort does not have at all."""
        return []

    def unreadable(self, names: Sequence[str]) -> Iterable[tuple[int, str]]:
        """Returns each row of a prediction whose file could not be read, with the reason."""
        return []

    def copies(self, other: Self | None = None) -> RowPairs:
        """Returns pairs of rows with the same input: both from here, or the second from `other`."""
        return []

    def compare_with(self, development: Self, findings: Findings) -> None:
        """Notes where these values look unlike development's, such as by their codes or units."""

    @property
    def summary(self) -> str | None:
        """A sentence for `check` on how much was read. It names no patient."""
        return None


def taken(items: Sequence[Item], rows: Ints) -> tuple[Item, ...]:
    """Returns the items at these positions."""
    return tuple(items[row] for row in rows.tolist())
