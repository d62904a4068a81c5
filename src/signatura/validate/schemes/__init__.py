"""Validation schemes. Each splits the patients, pools the predictions and describes itself."""

from signatura.study.validation import ValidationSpec
from signatura.validate.schemes.base import (
    Apparent,
    ExternalTest,
    HarmonisedTest,
    Scheme,
    ValidationScheme,
)
from signatura.validate.schemes.bootstrap import Bootstrap
from signatura.validate.schemes.cross_validation import LeaveCentreOut, RepeatedFolds
from signatura.validate.schemes.hold_out import MarkedHoldOut, RandomHoldOut

__all__ = [
    "Apparent",
    "Bootstrap",
    "ExternalTest",
    "HarmonisedTest",
    "LeaveCentreOut",
    "MarkedHoldOut",
    "RandomHoldOut",
    "RepeatedFolds",
    "Scheme",
    "ValidationScheme",
    "scheme_of",
]


def scheme_of(spec: ValidationSpec) -> ValidationScheme:
    """Returns the scheme that the `validation` part of a study asks for."""
    if spec.holdout is not None:
        return RandomHoldOut(spec.holdout)
    if spec.column is not None:
        return MarkedHoldOut(spec.column, spec.test)
    if spec.by is not None:
        return LeaveCentreOut(spec.by)
    if spec.bootstrap is not None:
        return Bootstrap(spec.bootstrap)
    return RepeatedFolds(spec.folds, spec.repeats)
