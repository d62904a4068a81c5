"""Decision curves, as in R's `dcurves`."""

import numpy as np

from signatura.arrays import Floats
from signatura.stats.blocks import by_blocks
from signatura.stats.status import Status


def net_benefit(status: Status, risk: Floats, weight: Floats, thresholds: Floats) -> Floats:
    """Returns the net benefit per patient at each risk threshold.

    A risk at or above the threshold is positive. `weight` is the patients' own, before any
    weight for censoring. NaN where the positives' follow-up ends before the horizon.
    """
    positive = risk[:, None] >= thresholds
    rate = by_blocks(status.rates, positive)
    treated = weight @ positive / weight.sum()
    return np.asarray(treated * (rate - (1 - rate) * thresholds / (1 - thresholds)))
