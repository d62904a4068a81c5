"""What learning and evaluation may ask of an outcome of either type."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from signatura.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from signatura.stats.penalised import Family
    from signatura.stats.regression import Regression
    from signatura.stats.screen import Screen


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome(ABC):
    """One value for each row. Indexing takes rows, as it does of an array."""

    event: Bools
    weight: Floats

    regression_name: ClassVar[str]
    ratio_name: ClassVar[str]

    def __len__(self) -> int:
        return len(self.event)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        taken: dict[str, Any] = {
            name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)
        }
        return replace(self, **taken)

    def weighted(self, weight: Floats) -> Self:
        return replace(self, weight=weight)

    @property
    @abstractmethod
    def risk_columns(self) -> tuple[str, ...]:
        """`risk` for a label; `risk_12`, ... for survival, one for each horizon."""

    @abstractmethod
    def regress(self, x: Floats) -> Regression:
        """Plain regression on the columns of `x`, by Firth's method under separation."""

    @abstractmethod
    def screen(self, x: Floats) -> Screen:
        """One univariable regression for each column of `x`."""

    @abstractmethod
    def family(self) -> Family:
        """The likelihood that a penalised path maximises."""

    @abstractmethod
    def baseline(self, score: Floats) -> Floats:
        """For each risk column, the offset that turns a log odds or log hazard into a risk.

        NaN marks a horizon that these rows cannot estimate.
        """

    @staticmethod
    @abstractmethod
    def risk(shifted_score: Floats) -> Floats:
        """The risk of a score to which its `baseline` was added."""
