"""A signature's prepared features, and which of them are still standing in each inner fold."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import Self

import numpy as np

from signatura.arrays import Bools, Ints
from signatura.learn.failures import solving
from signatura.learn.plan import Plan
from signatura.learn.record import Fit, Kept
from signatura.learn.steps import Candidates, Offer, Selection, Selector
from signatura.learn.training import Training
from signatura.model.features import Features
from signatura.model.identity import COLUMN, Feature, printed_names
from signatura.model.pipeline import Pipeline
from signatura.model.signature import SignatureFeatures, SignatureScore
from signatura.model.transforms import Transform
from signatura.problems import InputError, listing
from signatura.results.records import AnyRecord

_LEAST_AGREEMENT = 0.1
"""One feature may differ where it was imputed. Measured in two ways, it differs throughout."""


@dataclass(frozen=True, eq=False)
class Pool:
    training: Training
    folds: Ints
    pipeline: Pipeline
    features: dict[int | None, Features]
    """Of every row: as learned from all rows (None), and without each inner fold. They are one
    table, unless a source has learned them from the outcome."""
    forced: dict[int | None, Bools]
    standing: dict[int | None, Ints]
    """The columns of each that are left."""
    funnel: tuple[tuple[str, int], ...]
    records: tuple[AnyRecord, ...]
    notes: tuple[str, ...]
    imputed: frozenset[Feature]

    @property
    def inner_folds(self) -> list[int]:
        return [fold for fold in self.standing if fold is not None]

    @property
    def relearned(self) -> bool:
        """Whether the features have seen the outcomes of the rows that they were learned from."""
        return any(each is not self.features[None] for each in self.features.values())

    def kept(self, used: dict[int | None, frozenset[Feature]]) -> Kept:
        """For a signature that builds on this one, of which these features were `used`."""

        def only(fold: int | None, wanted: Set[Feature]) -> Features:
            return self.features[fold].columns(self.features[fold].among(wanted))

        features = only(None, set().union(*used.values()))
        relearned = {fold: only(fold, used[fold]) for fold in self.inner_folds if self.relearned}
        return Kept(used, features, self.pipeline.narrowed(features.identities), relearned)

    def candidates(self, without_fold: int | None) -> Candidates:
        columns = self.standing[without_fold]
        features = self.features[without_fold].columns(columns)
        forced = self.forced[without_fold][columns]
        candidates = Candidates(features, forced, self.training, self.pipeline, self.imputed)
        return candidates if without_fold is None else candidates.rows(self.folds != without_fold)

    def after(self, name: str, selector: Selector) -> Self:
        """Tunes the selector on all rows, then lets it select afresh without each inner fold."""
        outer = self._select(selector, None)
        selections: dict[int | None, Selection] = {None: outer}
        # What was settled of one network's features says nothing of another's.
        inner = selector if self.relearned else outer.tuned or selector
        for fold in self.inner_folds:
            selections[fold] = self._select(inner, fold)
        standing = {
            fold: columns[selections[fold].kept | self.forced[fold][columns]]
            for fold, columns in self.standing.items()
        }
        return replace(
            self,
            standing=standing,
            funnel=(*self.funnel, (name, len(standing[None]))),
            records=(*self.records, *(each.within(name) for each in outer.records)),
        )

    @solving()
    def _select(self, selector: Selector, without_fold: int | None) -> Selection:
        candidates = self.candidates(without_fold)
        if candidates.forced.all():
            return Selection(candidates.forced)
        return selector.select(candidates)


def gather_pool(plan: Plan, training: Training, upstream: Mapping[str, Fit]) -> Pool:
    """Fits the sources and the preparation."""
    by_source = {name: source.fit(training, upstream) for name, source in plan.sources}
    offers = [offer for own in by_source.values() for offer in own]
    _refuse_two_versions(plan.name, offers)
    offered = Features.joined([offer.features for offer in offers], len(training))
    transforms, features = _prepared(offered, plan, training)

    folds = training.folds()
    by_fold = dict.fromkeys((None, *np.unique(folds).tolist()), features)
    for fold in {fold for offer in offers for fold in offer.relearned}:
        blocks = [offer.relearned.get(fold, offer.features) for offer in offers]
        _, by_fold[fold] = _prepared(Features.joined(blocks, len(training)), plan, training)
    standing = {
        fold: np.flatnonzero(~each.among(_withheld(offers, fold))) for fold, each in by_fold.items()
    }
    dropped = printed_names(offered.identities[~offered.among(set(features.identities))])
    notes = [f"Dropped as constant or empty: {listing(dropped)}."] if dropped else []
    inputs = tuple(offer.input for offer in offers)
    return Pool(
        training=training,
        folds=folds,
        pipeline=Pipeline(inputs=inputs, transforms=transforms, outputs=tuple(features.identities)),
        features=by_fold,
        forced={fold: each.among(plan.forced) for fold, each in by_fold.items()},
        standing=standing,
        funnel=(("candidates", len(standing[None])),),
        records=tuple(
            each.within(name)
            for name, own in by_source.items()
            for offer in own
            for each in offer.records
        ),
        notes=(*(note for offer in offers for note in offer.notes), *notes),
        imputed=_imputed(offers, upstream),
    )


def _refuse_two_versions(signature: str, offers: list[Offer]) -> None:
    """A feature that two sources give enters once, so both must have measured it in one way."""
    for first, second in combinations((offer.features for offer in offers), 2):
        shared = [
            each for each in {*first.identities} & {*second.identities} if each.source != COLUMN
        ]
        if not shared:
            continue
        ours, theirs = first.taking(shared).values, second.taking(shared).values
        known = np.count_nonzero(~np.isnan(ours + theirs), axis=0)
        differing = (ours == theirs).sum(axis=0) < _LEAST_AGREEMENT * known
        if differing.any():
            raise InputError(
                f"two of its sources each have their own '{min(compress(shared, differing))}'. "
                "Give one of them its image under another name, or stack their `scores`.",
                place=("signatures", signature),
            )


def _imputed(offers: list[Offer], upstream: Mapping[str, Fit]) -> frozenset[Feature]:
    """The variables that have gaps here, or had them filled by an upstream signature."""
    inherited = {each for fit in upstream.values() for each in fit.imputed}
    variables: set[Feature] = set()
    for offer in offers:
        features = offer.features
        filled = np.isnan(features.values).any(axis=0)
        if isinstance(offer.input, SignatureFeatures):
            filled |= features.among(inherited)
        elif isinstance(offer.input, SignatureScore):
            fit = upstream[offer.input.name]
            filled |= fit.kept.features.among(fit.imputed).any()
        variables.update(features.variables[filled])
    return frozenset(variables)


def _prepared(
    features: Features, plan: Plan, training: Training
) -> tuple[tuple[Transform, ...], Features]:
    transforms = []
    for _, preparer in plan.preparers:
        transforms.append(preparer.fit(features, training))
        features = transforms[-1].apply(features, training.patients)
    return tuple(transforms), features


def _withheld(offers: list[Offer], fold: int | None) -> set[Feature]:
    if all(offer.allowed is None for offer in offers):
        return set()
    offered: set[Feature] = set()
    allowed: set[Feature] = set()
    for offer in offers:
        offered.update(offer.features.identities)
        allowed.update(offer.features.identities if offer.allowed is None else offer.allowed[fold])
    return offered - allowed
