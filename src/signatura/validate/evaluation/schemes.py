"""How each validation scheme turns a statistic of one sample into a figure with its variance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from signatura.arrays import Floats
from signatura.outcomes.base import Estimates
from signatura.stats.resampling import correct_optimism, draw_counts, pool_repeats
from signatura.validate.evaluation.samples import Repeats, Sample

Scheme: TypeAlias = Literal["apparent", "held_out", "cross_validation", "bootstrap"]
Statistic: TypeAlias = Callable[..., Estimates]
"""Of one sample, or of two with the same patients. It gives the same keys whatever the sample."""

RESAMPLES = 1000
# After this many resamples, one patient in 100,000 has not yet been out of bag.
_RESAMPLES_TO_COVER = 25


@dataclass(frozen=True, eq=False)
class Design:
    """One fixed model. Unless it is `tested`, it has seen the patients, and no p is valid."""

    tested: bool = True
    counts: Floats | None = None
    """Resamples of the groups, where they give the headline metric its variance."""

    def estimate(self, statistic: Statistic, *signatures: Repeats) -> Estimates:
        return statistic(*(repeats[0].scored() for repeats in signatures))

    def shown(self, repeats: Repeats) -> Repeats:
        """The predictions behind curves and risk groups."""
        return repeats

    @property
    def of_shown(self) -> "Design":
        """The design that `shown` predictions follow."""
        return self

    @property
    def independent(self) -> bool:
        """No patient's outcome had a part in any prediction, as the classical tests assume."""
        return self.tested


class CrossValidation(Design):
    def estimate(self, statistic: Statistic, *signatures: Repeats) -> Estimates:
        repeats = [statistic(*map(Sample.scored, each)) for each in zip(*signatures, strict=True)]
        return {key: pool_repeats([each[key] for each in repeats]) for key in repeats[0]}

    @property
    def independent(self) -> bool:
        return False


class Bootstrap(Design):
    """The first repeat is the model of all patients; each other one is a resample's model."""

    def estimate(self, statistic: Statistic, *signatures: Repeats) -> Estimates:
        apparent = super().estimate(statistic, *signatures)
        resamples = list(zip(*signatures, strict=True))[1:]
        optimisms = [_optimism(statistic, *map(Sample.scored, each)) for each in resamples]
        corrected = {
            key: correct_optimism(figure, [each[key] for each in optimisms])
            for key, figure in apparent.items()
        }
        if signatures[0][0].fitted:
            return corrected
        # A yardstick has no optimism; the resamples only give it a variance that can be paired.
        return {key: replace(each, value=apparent[key].value) for key, each in corrected.items()}

    def shown(self, repeats: Repeats) -> Repeats:
        """Up to five sets of out-of-bag predictions, each from its own share of the resamples."""
        resamples = repeats[1:]
        sets = min(max(len(resamples) // _RESAMPLES_TO_COVER, 1), 5)
        return [_out_of_bag(resamples[start::sets]) for start in range(sets)]

    @property
    def of_shown(self) -> Design:
        return CrossValidation()


def design_of(scheme: Scheme, groups: int, seed: int) -> Design:
    if scheme == "cross_validation":
        return CrossValidation(counts=draw_counts(groups, RESAMPLES, np.random.default_rng(seed)))
    return Bootstrap() if scheme == "bootstrap" else Design(tested=scheme == "held_out")


def _optimism(statistic: Statistic, *samples: Sample) -> Estimates:
    on_all = statistic(*samples)
    on_drawn = statistic(*(each[np.repeat(np.arange(len(each)), each.drawn)] for each in samples))
    return {key: on_drawn[key] - on_all[key] for key in on_all}


def _out_of_bag(resamples: Repeats) -> Sample:
    """Each patient's prediction by the first model that never saw them, which is their fold."""
    unseen = np.array([(each.drawn == 0) & each.has_score for each in resamples])
    first, patient = unseen.argmax(axis=0), np.arange(unseen.shape[1])
    picked = {
        name: np.array([getattr(each, name) for each in resamples])[first, patient]
        for name in ("score", "risks", "risk_group", "called")
    }
    return replace(resamples[0], fold=first + 1, **picked).only(unseen.any(axis=0))  # type: ignore[arg-type]
