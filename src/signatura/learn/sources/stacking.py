"""Sources that build on other signatures."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field

from signatura.learn.record import Fit
from signatura.learn.steps import Offer, Source
from signatura.learn.training import INNER_FOLDS, Training
from signatura.model.features import Features
from signatura.model.signature import SignatureFeatures, SignatureScore
from signatura.problems import listing
from signatura.study.spec import OneOrMany, Text


class _OfSignatures(Source):
    shorthand: ClassVar[str] = "signatures"

    signatures: Annotated[OneOrMany[Text], Field(min_length=1)]

    @property
    def upstream(self) -> tuple[str, ...]:
        return self.signatures


class Scores(_OfSignatures):
    """Cross-fitted, since a score of its own training patients would flatter the overfitted."""

    gives_scores: ClassVar[bool] = True

    def fit(self, training: Training, upstream: Mapping[str, Fit]) -> list[Offer]:
        offers = []
        for name in self.signatures:
            score = SignatureScore(name=name, signature=upstream[name].signature)
            values = upstream[name].cross_fitted.reshape(len(training), -1)
            offers.append(Offer(score, Features.of(values, score.outputs)))
        return offers

    def describe(self) -> str:
        return (
            f"the scores of {listing(self.signatures)} (cross-fitted in {INNER_FOLDS} inner folds)"
        )


class Selected(_OfSignatures):
    """In an inner fold, only what the other signatures kept without that fold is on offer."""

    def fit(self, training: Training, upstream: Mapping[str, Fit]) -> list[Offer]:
        kept = [upstream[name].kept for name in self.signatures]
        return [
            Offer(
                SignatureFeatures(pipeline=each.pipeline),
                each.features,
                each.by_fold,
                each.relearned,
            )
            for each in kept
        ]

    def describe(self) -> str:
        return f"the features kept by {listing(self.signatures)}"
