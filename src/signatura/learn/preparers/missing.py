"""Adds an indicator for each variable that is often missing."""

from typing import Annotated

import numpy as np
from pydantic import Field

from signatura.learn.steps import Preparer
from signatura.learn.training import Training
from signatura.model.features import Features
from signatura.model.missing import MarkMissing
from signatura.model.transforms import Transform


class MissingIndicators(Preparer):
    shorthand = "above"
    purpose = "marking"

    above: Annotated[float, Field(ge=0, lt=1)] = 0.05
    """The share of training rows that must lack a variable."""

    def fit(self, features: Features, training: Training) -> Transform:
        absent = np.isnan(features.values)
        # Variables that are missing together, as a sample's genes are, share the first one's mark.
        first: dict[bytes, int] = {}
        for column in np.flatnonzero(absent.mean(axis=0) > self.above):
            first.setdefault(absent[:, column].tobytes(), int(column))
        marked = tuple(features.identities[list(first.values())])
        return MarkMissing(inputs=tuple(features.identities), marked=marked)

    def describe(self) -> str:
        return f"missing in over {self.above:.0%} of the training rows"
