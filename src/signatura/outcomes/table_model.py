"""What the regression tables need of an outcome type."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.regression import Likelihood, Regression
from signatura.stats.sample_size import SampleSize


@dataclass(frozen=True, eq=False)
class TableModel(ABC):
    """The unweighted regression that describes a cohort. Indexing takes patients."""

    event: Bools

    limiting_name: ClassVar[str]
    """What `limiting_count` counts."""

    def __getitem__(self, rows: Bools) -> Self:
        return replace(self, **{name: values[rows] for name, values in vars(self).items()})

    @property
    @abstractmethod
    def limiting_count(self) -> int:
        """The count that bounds the number of parameters."""

    @property
    @abstractmethod
    def predictors_for_imputation(self) -> Floats:
        """The columns by which the outcome enters chained equations."""

    @abstractmethod
    def likelihood(self, x: Floats, varying: Sequence[int] = ()) -> Likelihood:
        """Returns the likelihood of `x`, whose `varying` columns also interact with time."""

    @abstractmethod
    def residual_df(self, parameters: int) -> int:
        """Returns the degrees of freedom of complete data, which Rubin's rules need."""

    @abstractmethod
    def sample_size(self, parameters: int, r2: float) -> SampleSize:
        """Returns the number of patients that Riley's criteria ask for."""

    def regress(self, x: Floats) -> Regression:
        return self.likelihood(x).fit()

    def stratified(self, strata: Ints) -> Self:
        """Returns the model with a baseline hazard for each stratum, if it has a time."""
        return self

    def schoenfeld_p(self, x: Floats, coefficients: Floats, terms: Sequence[Ints]) -> Floats:
        """Tests each term for proportional hazards. The p-value is NaN for a model with no time."""
        return np.full(len(terms), np.nan)
