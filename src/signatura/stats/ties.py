"""Merges times that differ only by floating-point rounding."""

from collections.abc import Iterable

import numpy as np

from signatura.arrays import Floats

TOLERANCE = float(np.sqrt(np.finfo(float).eps))


def merge_near_ties(time: Floats, landmarks: Iterable[float] = ()) -> Floats:
    """Merges nearly equal times, as R's `aeqSurv`. A time near a landmark takes its value."""
    known = ~np.isnan(time)
    if not known.any():
        return time
    marks = np.array(list(landmarks), dtype=float)
    tolerance = TOLERANCE * max(1.0, np.abs(np.unique(time[known])).mean())
    distinct = np.union1d(time[known], marks)
    merged = distinct[np.diff(distinct, prepend=-np.inf) > tolerance]
    group = np.searchsorted(merged, time, side="right") - 1
    merged[np.searchsorted(merged, marks, side="right") - 1] = marks
    return np.where(known, merged[group], np.nan)
