"""The shape of a penalty, apart from its strength."""

from dataclasses import dataclass

import numpy as np

from signatura.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Penalty:
    """`l1_ratio` runs from 0 (ridge) to 1 (lasso). The arrays hold one value for each column.

    A factor of 0 leaves a column unpenalised; only the ratios of the factors matter.
    `nonnegative` marks the coefficients that are bounded below by 0.
    """

    l1_ratio: float = 1.0
    factors: Floats | None = None
    nonnegative: Bools | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.l1_ratio <= 1:
            raise ValueError(f"l1_ratio must be between 0 and 1, not {self.l1_ratio}")
        if self.factors is not None and not np.all(np.isfinite(self.factors) & (self.factors >= 0)):
            raise ValueError("penalty factors must be finite and not negative")

    def per_column(self, columns: int) -> tuple[Floats, Bools]:
        """The factors, rescaled to a mean of 1, and which coefficients are bounded."""
        factors = np.ones(columns) if self.factors is None else self.factors.astype(float)
        bounded = np.zeros(columns, bool) if self.nonnegative is None else self.nonnegative
        if len(factors) != columns or len(bounded) != columns:
            raise ValueError(f"the penalty must have one value for each of the {columns} columns")
        return factors / factors.mean() if factors.any() else factors, bounded.astype(bool)
