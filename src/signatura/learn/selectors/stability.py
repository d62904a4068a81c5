"""Keeps the features that an elastic net selects most often over bootstrap resamples."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, model_validator

from signatura.arrays import Bools, Floats
from signatura.learn.steps import Candidates, Selection, Selector
from signatura.learn.training import Training
from signatura.stats.penalised import Penalty, cross_validate_path, fit_at
from signatura.stats.stability import largest_strength, selections
from signatura.study.spec import OneOrMany

Share = Annotated[float, Field(gt=0, le=1)]
Shares = Annotated[OneOrMany[Share], Field(min_length=1)]


class Stability(Selector):
    """Fills `top` places: from the core, the reserve, a fit with half the penalty, and last a
    ridge fit, which has a coefficient for all. Features under `always` take no part or place."""

    shorthand: ClassVar[str] = "top"

    top: PositiveInt = 20
    bootstraps: Annotated[int, Field(ge=10, le=10_000)] = 200
    core: Share = 0.6
    """Selected in more than this share of the resamples."""
    reserve: Share = 0.5
    """Selected in at least this share."""
    fill: bool = True
    """Whether places that the core and reserve leave are filled."""
    l1_ratio: Shares = (1.0, 0.8, 0.5)
    penalty_ratio: Shares = (0.5, 0.2, 0.1)
    """Penalties, as shares of the least that selects nothing."""

    @model_validator(mode="after")
    def _reserve_is_below_core(self) -> Self:
        if self.reserve > self.core:
            raise ValueError("`reserve` must not be above `core`.")
        return self

    def select(self, candidates: Candidates) -> Selection:
        features, training = candidates.features.columns(~candidates.forced), candidates.training
        x, family = features.values, training.outcome.family()
        settled = self._tuned(x, training)
        [l1_ratio], [penalty_ratio] = settled.l1_ratio, settled.penalty_ratio
        strength = penalty_ratio * largest_strength(x, family, l1_ratio)
        frequency = selections(x, family, l1_ratio, strength, self._draws(training)).mean(axis=0)

        def weights(l1_ratio: float, strength: float) -> Floats:
            fit = fit_at(x, family, Penalty(l1_ratio), strength)
            return np.asarray(np.abs(fit.coefficients[0]) * x.std(axis=0))

        def tiers() -> Iterator[tuple[str, Bools, Floats]]:
            # Of equally frequent features, the one with the larger coefficient goes first.
            merit = frequency + 1e-9 * weights(l1_ratio, strength)
            yield "core", frequency > self.core, merit
            yield "reserve", frequency >= self.reserve, merit
            if self.fill:
                yield "weaker penalty", (merit := weights(l1_ratio, strength / 2)) > 0, merit
                yield "full model", (merit := weights(0, strength)) > 0, merit

        tier = np.full(features.width, "", dtype=object)
        for name, eligible, merit in tiers():
            order = np.argsort(-merit, kind="stable")
            places = self.top - np.count_nonzero(tier)
            tier[order[(eligible & (tier == ""))[order]][:places]] = name
            if np.count_nonzero(tier) == min(self.top, features.width):
                break
        kept = candidates.forced.copy()
        kept[~candidates.forced] = tier != ""
        table = pd.DataFrame({"feature": features.names, "frequency": frequency, "tier": tier})
        table = table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)
        limits = self.model_dump(include={"bootstraps", "core", "reserve"})
        table = table.assign(l1_ratio=l1_ratio, penalty_ratio=penalty_ratio, **limits)
        return Selection(kept, settled, {"stability": table})

    def _tuned(self, x: Floats, training: Training) -> Self:
        """With the pair of ratios that ranks best in inner folds; on a tie, the sparsest."""
        if len(self.l1_ratio) == len(self.penalty_ratio) == 1:
            return self
        family, folds = training.outcome.family(), training.folds()
        ratios = np.sort(self.penalty_ratio)[::-1]
        tried = []
        for l1_ratio in self.l1_ratio:
            strengths = ratios * largest_strength(x, family, l1_ratio)
            path = cross_validate_path(x, family, Penalty(l1_ratio), folds, strengths, "ranking")
            tried.append((-path.loss[path.minimum], float(ratios[path.minimum]), l1_ratio))
        _, penalty_ratio, l1_ratio = max(tried)
        return self.model_copy(update={"l1_ratio": (l1_ratio,), "penalty_ratio": (penalty_ratio,)})

    def _draws(self, training: Training) -> Floats:
        """Whole groups are drawn."""
        groups, member = np.unique(training.patients.groups, return_inverse=True)
        chances = np.full(len(groups), 1 / len(groups))
        drawn = training.rng("stability").multinomial(len(groups), chances, self.bootstraps)
        return drawn[:, member].astype(float)

    def describe(self) -> str:
        filled = f", filled up to {self.top} by coefficient" if self.fill else ""
        return (
            f"stability selection of at most {self.top} features (an elastic net tuned by 5-fold "
            f"concordance, on {self.bootstraps} bootstrap resamples; a core above {self.core:.0%} "
            f"and a reserve from {self.reserve:.0%}{filled})"
        )
