"""The inputs that a step or a model needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from signatura.cache import digest
from signatura.measure.blocks import BLOCKS, ColumnBlock, InputBlock
from signatura.measure.measurement import Measurement
from signatura.parts import Part, parts_within


@dataclass(frozen=True)
class Needs:
    """The inputs that must be loaded, and the measurements that must be taken of them."""

    names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By kind of block, what is needed of it, such as columns, images or probes."""
    measurements: tuple[Measurement, ...] = ()

    @classmethod
    def of(
        cls,
        block: type[InputBlock[Any]],
        names: Iterable[str] = (),
        measurements: Iterable[Measurement] = (),
    ) -> Self:
        return cls({block.kind: tuple(names)}, tuple(measurements))

    @classmethod
    def of_all(cls, parts: Iterable[Self]) -> Self:
        names: dict[str, dict[str, None]] = {}
        measurements = {}
        for part in parts:
            for kind, own in part.names.items():
                names.setdefault(kind, {}).update(dict.fromkeys(own))
            measurements.update({digest(each): each for each in part.measurements})
        return cls({kind: tuple(each) for kind, each in names.items()}, (*measurements.values(),))

    def __contains__(self, block: type[InputBlock[Any]]) -> bool:
        return block.kind in self.names

    def __getitem__(self, block: type[InputBlock[Any]]) -> tuple[str, ...]:
        return self.names.get(block.kind, ())

    @property
    def blocks(self) -> list[type[InputBlock[Any]]]:
        """The kinds of input that are needed. Columns are always among them.

        The block of columns also holds each patient's centre.
        """
        return [block for block in BLOCKS.values() if block in self or block is ColumnBlock]

    @property
    def nested_measurements(self) -> list[Measurement]:
        """The measurements, and any that they are built on, as a change is."""
        parts = parts_within(self.measurements, Part)
        return [each for each in parts if isinstance(each, Measurement)]

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the sheet is read for."""
        return self[ColumnBlock]

    @property
    def only_columns(self) -> bool:
        return self.blocks == [ColumnBlock]
