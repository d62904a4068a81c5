"""What one fit returns: the model and, apart from it, a record for the report."""

from dataclasses import dataclass

from signatura.arrays import Floats
from signatura.model.features import Features
from signatura.model.identity import Feature
from signatura.model.pipeline import Pipeline
from signatura.model.signature import Signature
from signatura.results.records import FitRecord


@dataclass(frozen=True)
class Kept:
    """The features that a fit used, with all rows or without an inner fold."""

    by_fold: dict[int | None, frozenset[Feature]]
    features: Features
    pipeline: Pipeline
    relearned: dict[int, Features]
    """As in an `Offer`."""


@dataclass(frozen=True)
class Fit:
    signature: Signature
    record: FitRecord
    cross_fitted: Floats
    """Each training row's standardised score, from a fit that never saw its group."""
    kept: Kept
    imputed: frozenset[Feature]
    """The candidate variables that rest on a filled-in training value."""
    rivals: dict[str, Signature | None]
    """Where a learner was chosen from several: each one's signature, or None if it failed."""
