"""NRI and IDI, as R's `Hmisc::improveProb`; at a horizon, with censoring weights."""

import numpy as np

from signatura.arrays import Floats
from signatura.stats.estimate import Estimate
from signatura.stats.status import Status


def reclassification(status: Status, new: Floats, old: Floats) -> dict[str, Estimate]:
    """How much `new` risks move cases up and controls down, against `old` ones.

    The NRI counts any move as 1 (it is category-free); the IDI takes its size.
    """
    change = new - old
    direction = np.sign(change)
    cases_up = status.mean_among(direction, status.cases)
    idi = status.mean_among(change, status.cases) - status.mean_among(change, status.controls)
    return {
        "nri": cases_up - status.mean_among(direction, status.controls),
        "nri_events": cases_up,
        "nri_non_events": status.mean_among(-direction, status.controls),
        "idi": status.unbiased(idi),
    }
