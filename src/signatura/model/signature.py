"""One signature for one outcome, from raw inputs to score, risk and risk group."""

from collections.abc import Iterator, Set
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from signatura.arrays import Bools, Floats
from signatura.measure.dataset import Dataset
from signatura.model.features import Features
from signatura.model.inputs import Input, Needs
from signatura.model.pipeline import Pipeline
from signatura.model.scorers import Scorer
from signatura.outcomes import Binary, Survival
from signatura.parts import AnyKindOf, Array, Part


class Spread(Part):
    """The mean and SD of a fit's scores of its own training rows."""

    mean: float
    sd: float

    @classmethod
    def of(cls, scores: Floats) -> Self:
        return cls(mean=scores.mean(), sd=scores.std() if np.ptp(scores) > 0 else 0.0)

    def standardise(self, scores: Floats) -> Floats:
        return (scores - self.mean) / self.sd if self.sd else np.zeros_like(scores)

    def restore(self, standardised: Floats) -> Floats:
        return standardised * self.sd + self.mean


class RiskScale(Part):
    """Turns `slope * score + offset`, a log odds or a log cumulative hazard, into a risk."""

    regression: Literal["logistic", "cox"]
    slope: float
    offsets: dict[str, float]
    """By risk column; NaN for a horizon that training could not estimate."""

    def risks(self, scores: Floats) -> dict[str, Floats]:
        risk = {"logistic": Binary.risk, "cox": Survival.risk}[self.regression]
        return {name: risk(self.slope * scores + offset) for name, offset in self.offsets.items()}


class Signature(Part):
    pipeline: Pipeline
    scorer: AnyKindOf[Scorer]
    spread: Spread
    risk: RiskScale
    cuts: tuple[float, ...]
    """A patient's risk group is the number of cuts that her score exceeds."""
    threshold: float | None
    """For a label: a score above it is called positive."""
    lowest: Array
    highest: Array
    """The range of each feature in training, rounded outward."""

    @model_validator(mode="after")
    def _has_each_range(self) -> Self:
        if not self.lowest.shape == self.highest.shape == (len(self.pipeline.names),):
            raise ValueError("a signature's arrays do not fit together")
        return self

    def row_scores(self, patients: Dataset) -> Floats:
        return self.scorer.score(self.pipeline.features(patients).values)

    def predict(self, patients: Dataset) -> pd.DataFrame:
        """One row for each patient: `id`, `score`, the risks, `risk_group`, `called_positive`.

        A patient with none of the inputs of a signature that measures has only her `id`.
        """
        scores = patients.per_patient(self.row_scores(patients))
        table = pd.DataFrame({"id": patients.ids, "score": scores, **self.risk.risks(scores)})
        table["risk_group"] = np.searchsorted(self.cuts, scores)
        if self.threshold is not None:
            table["called_positive"] = scores > self.threshold
        return table[self._scorable(patients)].reindex(table.index).assign(id=table["id"])

    def _scorable(self, patients: Dataset) -> Bools:
        """A gap in a sheet is imputed, but a patient's only image or sample is not."""
        needs = self.pipeline.needs
        known = patients.known(needs.columns, needs.images, needs.expression).sum(axis=1)
        measured = bool(needs.images or needs.expression)
        return np.asarray(np.add.reduceat(known, patients.first_rows) >= measured)

    def flags(self, patients: Dataset) -> Iterator[tuple[int, str]]:
        yield from self.pipeline.flags(patients)
        features = self.pipeline.features(patients)
        outside = (features.values < self.lowest) | (features.values > self.highest)
        for row, column in np.argwhere(outside & (features.roles == "number")):
            span = f"{self.lowest[column]:.4g} to {self.highest[column]:.4g}"
            value = f"{features.names[column]} is {features.values[row, column]:.4g}"
            yield int(row), f"{value}, outside the training range of {span}"


class SignatureScore(Input):
    """Another signature's score, in SDs of its training scores. It holds that signature whole."""

    kind: ClassVar[str] = "score"

    name: str
    signature: Signature

    @property
    def needs(self) -> Needs:
        return self.signature.pipeline.needs

    def features(self, patients: Dataset) -> Features:
        scores = self.signature.spread.standardise(self.signature.row_scores(patients))
        return Features.of(scores[:, None], [self.name], "score")

    def narrowed(self, names: Set[str]) -> Self | None:
        return self if self.name in names else None

    def flags(self, patients: Dataset) -> Iterator[tuple[int, str]]:
        return self.signature.flags(patients)


class SignatureFeatures(Input):
    """The features that another signature kept, prepared as it prepared them."""

    kind: ClassVar[str] = "selected"

    pipeline: Pipeline

    @property
    def needs(self) -> Needs:
        return self.pipeline.needs

    def features(self, patients: Dataset) -> Features:
        return self.pipeline.features(patients)

    def narrowed(self, names: Set[str]) -> Self | None:
        kept = [name for name in self.pipeline.names if name in names]
        return type(self)(pipeline=self.pipeline.narrowed(kept)) if kept else None

    def flags(self, patients: Dataset) -> Iterator[tuple[int, str]]:
        return self.pipeline.flags(patients)
