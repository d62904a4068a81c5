"""A table of numbers whose columns are features, as it passes from step to step."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from signatura.arrays import Bools, Floats, Ints
from signatura.model.identity import Feature, printed_names

Objects: TypeAlias = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Features:
    values: Floats
    """A row for each row of the dataset, and a column for each feature; NaN where missing."""
    identities: Objects
    """The `Feature` of each column."""
    variables: Objects
    """The `Feature.whole` of each column."""
    roles: Objects
    """The `Feature.role` of each column."""

    @classmethod
    def of(cls, values: Floats, identities: Sequence[Feature]) -> Self:
        return cls(
            values,
            np.fromiter(identities, object),
            np.fromiter((each.whole for each in identities), object),
            np.fromiter((each.role for each in identities), object),
        )

    @classmethod
    def joined(cls, blocks: Sequence[Self], rows: int) -> Self:
        """Returns the tables side by side. A feature that several have is taken from the first."""
        if len(blocks) == 1:
            return blocks[0]
        blocks = [cls.of(np.empty((rows, 0)), ()), *blocks]
        whole = cls(
            np.hstack([block.values for block in blocks]),
            np.concatenate([block.identities for block in blocks]),
            np.concatenate([block.variables for block in blocks]),
            np.concatenate([block.roles for block in blocks]),
        )
        first: dict[Feature, int] = {}
        for position, feature in enumerate(whole.identities):
            first.setdefault(feature, position)
        return whole.columns(np.array(list(first.values()), dtype=int))

    @property
    def width(self) -> int:
        return len(self.identities)

    @property
    def names(self) -> Objects:
        """The printed name of each column, for a message or a table."""
        return np.array(printed_names(self.identities), dtype=object)

    def rows(self, rows: Ints | Bools) -> Self:
        return replace(self, values=self.values[rows])

    def columns(self, columns: Ints | Bools) -> Self:
        """Returns the columns at these positions. Taking all of them in order copies nothing."""
        every = np.arange(self.width)
        if np.array_equal(every[columns], every):
            return self
        taken = (each[columns] for each in (self.identities, self.variables, self.roles))
        return type(self)(self.values[:, columns], *taken)

    def taking(self, features: Iterable[Feature]) -> Self:
        """Returns the columns of these features, in their order."""
        position = {feature: index for index, feature in enumerate(self.identities)}
        return self.columns(np.array([position[each] for each in features], dtype=int))

    def among(self, wanted: Set[Feature]) -> Bools:
        """Says which columns are wanted, or belong to a variable that is."""
        if not wanted:
            return np.zeros(self.width, dtype=bool)
        pairs = zip(self.identities, self.variables, strict=True)
        return np.array([own in wanted or whole in wanted for own, whole in pairs], dtype=bool)

    def by_variable(self) -> dict[Feature, Ints]:
        """Returns the positions of each variable's columns."""
        columns: dict[Feature, list[int]] = {}
        for position, variable in enumerate(self.variables):
            columns.setdefault(variable, []).append(position)
        return {variable: np.array(positions) for variable, positions in columns.items()}
