"""A model finds its features by name, so two different ones may not share one."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from signatura.learn.plan import Plan
from signatura.learn.sources.columns import Columns
from signatura.learn.sources.stacking import Scores, Selected
from signatura.learn.steps import Offer
from signatura.measure.blocks import ColumnBlock
from signatura.model.columns import indicator_name
from signatura.problems import InputError

_LEAST_AGREEMENT = 0.1
"""One feature may differ where it was imputed; two of one name differ throughout."""
_RENAME = "Give the column another name with `rename`"


def refuse_equal_names(plan: Plan, plans: Mapping[str, Plan], columns: ColumnBlock) -> None:
    """Among the features whose names are known before anything is measured."""
    seen: dict[str, str] = {}
    for name, what in _known_names(plan, plans, columns):
        if seen.setdefault(name, what) != what:
            raise InputError(
                f"{seen[name]} and {what} would both be the feature '{name}'. {_RENAME}, or leave "
                "one of them out.",
                place=("signatures", plan.name),
            )


def refuse_equal_offers(signature: str, offers: Sequence[Offer]) -> None:
    """A feature may be offered twice, as when two signatures under `selected` kept it."""
    seen: dict[str, tuple[Offer, int, bool]] = {}
    for offer in offers if len(offers) > 1 else ():
        features, columns = offer.features, set(offer.input.needs.columns)
        for at, (name, term) in enumerate(zip(features.names, features.terms, strict=True)):
            in_sheet = term in columns
            for key in (name, term):
                first, first_at, first_in_sheet = seen.setdefault(key, (offer, at, in_sheet))
                if in_sheet != first_in_sheet:
                    raise InputError(
                        f"the column '{key}' has the name of another of its features. {_RENAME}, "
                        "or leave it out.",
                        place=("signatures", signature),
                    )
                if first is offer or in_sheet:
                    continue
                pair = np.column_stack([first.features.values[:, first_at], features.values[:, at]])
                pair = pair[~np.isnan(pair).any(axis=1)]
                if (pair[:, 0] == pair[:, 1]).sum() < _LEAST_AGREEMENT * len(pair):
                    raise InputError(
                        f"two of its sources each have their own '{key}'. "
                        "Give one of them its image under another name, or stack their `scores`.",
                        place=("signatures", signature),
                    )


def _known_names(
    plan: Plan, plans: Mapping[str, Plan], columns: ColumnBlock
) -> Iterator[tuple[str, str]]:
    for _, source in plan.sources:
        if isinstance(source, Scores):
            yield from ((f"{name} score", f"the score of '{name}'") for name in source.upstream)
        elif isinstance(source, Selected):
            for name in source.upstream:
                yield from _known_names(plans[name], plans, columns)
        elif isinstance(source, Columns):
            marked = "missing_indicators" in dict(plan.preparers)
            for name in source.names:
                yield name, f"the column '{name}'"
                for level in columns.categories[name].levels if name in columns.categories else ():
                    yield indicator_name(name, level), f"the value '{level}' of '{name}'"
                if marked:
                    yield f"{name} missing", f"the indicator that '{name}' is missing"
