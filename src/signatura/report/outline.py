"""A document in no particular format. All of its text is plain text, never markup."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import pandas as pd

if TYPE_CHECKING:
    import matplotlib.figure

INDENT = "\N{EM SPACE}"


@dataclass(frozen=True, eq=False)
class Text:
    text: str
    style: Literal["plain", "answer", "warning", "note", "formula"] = "plain"
    lead: str = ""
    """Words in bold, before the text."""


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """A row of one cell is a heading for the rows below it."""
    notes: Sequence[str] = ()
    numbers: pd.DataFrame | None = None
    """The numbers before rounding, for the workbook."""
    text_columns: int = 1
    """How many columns hold words. The rest hold numbers."""
    muted: Sequence[int] = ()
    """Columns of secondary interest."""
    folded: bool = False
    """Whether a screen shows only the title until it is asked for more."""

    @classmethod
    def of(
        cls,
        title: str,
        lines: Iterable[Mapping[str, str] | str],
        notes: Sequence[str] = (),
        numbers: pd.DataFrame | None = None,
        *,
        most: int | None = None,
        muted: Collection[str] = (),
        **layout: Any,
    ) -> Self:
        """Builds a table from lines, each of which is a heading or a dictionary of cells by column.

        A cell that a line lacks stays empty. Only the first `most` lines are shown, and the
        workbook has all of `numbers`.
        """
        lines = list(lines)
        if most and len(lines) > most:
            lines, notes = lines[:most], [*notes, f"The workbook has all {len(lines):,}."]
        header = list({key: None for line in lines if not isinstance(line, str) for key in line})
        rows = [
            [line] if isinstance(line, str) else [line.get(key, "") for key in header]
            for line in lines
        ]
        places = [place for place, key in enumerate(header) if key in muted]
        return cls(title, header, rows, notes, numbers, muted=places, **layout)


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    legend: str
    draw: Callable[[], "matplotlib.figure.Figure"]
    """It must be picklable, since another process may call it."""


@dataclass(frozen=True, eq=False)
class Calculator:
    """A form that scores one patient. Only the page shows it; `calculator.js` documents `model`."""

    model: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    blocks: Sequence["Block"]


Block: TypeAlias = Text | Table | Figure | Calculator | Section


def sections(parts: Iterable[tuple[str, Iterable[Block]]]) -> list[Section]:
    """Returns a section for each titled part that has anything to show."""
    made = (Section(title, list(blocks)) for title, blocks in parts)
    return [section for section in made if section.blocks]


@dataclass(frozen=True, eq=False)
class Outline:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def walk(self) -> Iterator[tuple[int, Block]]:
        """Returns every block in reading order, with the number of sections around it."""

        def visit(blocks: Sequence[Block], depth: int) -> Iterator[tuple[int, Block]]:
            for block in blocks:
                yield depth, block
                if isinstance(block, Section):
                    yield from visit(block.blocks, depth + 1)

        return visit(self.sections, 0)

    @cached_property
    def numbers(self) -> dict[Block, int]:
        """The number of each block. Tables, figures and sections each count from 1."""
        counts: dict[type, int] = {}
        numbers = {}
        for _, block in self.walk():
            numbers[block] = counts[type(block)] = counts.get(type(block), 0) + 1
        return numbers
