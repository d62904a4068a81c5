"""What every kind of input can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeAlias, TypeVar

from signatura.arrays import Bools, Ints
from signatura.cohort.cohort import Cohort
from signatura.parts import Part
from signatura.problems import Findings
from signatura.study.cohort import CohortSpec

Pairs: TypeAlias = list[tuple[int, int]]
BlockSchema = TypeVar("BlockSchema")
Item = TypeVar("Item")


class Refusal(NamedTuple):
    """A file of one new patient that cannot be used. She gets no score that would need it."""

    kind: str
    name: str
    row: int
    reason: str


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
    rows: Sequence[int]
    """The rows whose files are worth reading."""
    findings: Findings
    jobs: int | None
    development: bool
    """Whether a model will be fitted to this cohort. Any other cohort may lack an input."""
    refusals: list[Refusal] | None
    """Given when new patients are scored. A bad file is noted here, and costs only its own row."""

    @property
    def validation(self) -> bool:
        """Whether a model is validated on this cohort, so that an empty input counts as absent."""
        return not self.development and self.refusals is None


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
    """What two patients have the same of, and what two cohorts share, if `copies` finds any."""
    change_words: ClassVar[str] = "An input has changed"
    """What the app says of old results, once the `digest` differs."""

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
        """Returns which rows have which input, with one column for each input."""

    @abstractmethod
    def digest(self, names: Sequence[str]) -> str:
        """Returns a digest of all that a fit could learn from these inputs."""

    @abstractmethod
    def schema(self, cohort: Cohort) -> BlockSchema:
        """Returns the facts that a step is set up with. They hold no row and no cell."""

    def copy(self) -> Self:
        """Returns a block that keeps to itself whatever is computed through it from now on."""
        return self

    def format(self) -> InputFormat | None:
        """Returns what a model fitted to these rows needs in order to load another cohort."""
        return None

    def lacking(self, names: Sequence[str]) -> list[str]:
        """Returns, in words, those of the inputs that the cohort does not have at all."""
        return []

    def copies(self, other: Self | None = None) -> Pairs:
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
