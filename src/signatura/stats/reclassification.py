"""NRI and IDI, as R's `Hmisc::improveProb`; at a horizon, with censoring weights."""

from dataclasses import replace

import numpy as np

from signatura.arrays import Floats
from signatura.stats.estimate import Estimate, Share, effective_size
from signatura.stats.status import Status

_NAMES = ("nri", "nri_events", "nri_non_events", "idi")


def reclassification(status: Status, new: Floats, old: Floats) -> dict[str, Estimate]:
    """Returns the NRI and IDI of the `new` risks against the `old` ones.

    The NRI counts any move as 1 (it is category-free); the IDI takes its size.
    """
    if status.problem:
        return dict.fromkeys(_NAMES, Estimate.missing(status.problem))
    change = new - old
    cases = _net_share(status, np.sign(change), status.cases)
    controls = _net_share(status, -np.sign(change), status.controls)
    both = Share(
        cases.value + controls.value,
        cases.deviations + controls.deviations,
        size=status.size,
        bounds=(-2, 2),
        trials=4 / (1 / cases.trials + 1 / controls.trials),
    )
    idi = status.mean_among(change, status.cases) - status.mean_among(change, status.controls)
    gains = both, cases, controls, replace(status.unbiased(idi), bounds=(-2, 2))
    return dict(zip(_NAMES, gains, strict=True))


def _net_share(status: Status, direction: Floats, weight: Floats) -> Share:
    """Returns the share whose risk moves the right way, minus the share that moves wrongly."""
    mean, trials = status.mean_among(direction, weight), effective_size(weight)
    return Share(mean.value, mean.deviations, size=trials, bounds=(-1, 1), trials=trials)
