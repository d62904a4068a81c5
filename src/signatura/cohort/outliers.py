"""Tells typing errors, other units and codes for missing from the long tail of a real measure.

Laboratory values are skewed, but their tails thin out step by step. A value is wild only beyond a
gap that is wide both as a difference and as a ratio. `benchmarks/outliers.py` counts how often real
columns are stopped, and how often a planted error is.
"""

import re
from collections.abc import Callable, Iterator

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.text import number_text

FEWEST_VALUES = 20
RARE_SHARE = 0.05
REPEATED_DIGIT = re.compile(r"-?([789])(\.?\1){2,}")
CODE = re.compile(rf"{REPEATED_DIGIT.pattern}|-1|-?(9|88|9+[789]|9\.9)")


def wild_values(values: Floats) -> Bools:
    """Returns which of a column's values are likely codes or far outliers. NaN is neither."""
    return likely_codes(values) | _tails(values, _is_on_another_scale)


def likely_codes(values: Floats) -> Bools:
    """Returns which values may be codes for "not known", such as 99 or -1, however common."""
    return _tails(values, _is_code)


def certain_codes(values: Floats) -> Bools:
    """Returns which values can only be codes: repeated, far out, and spelt like 999 or 88.8."""
    distinct, counts = np.unique(values[_tails(values, _is_far_code)], return_counts=True)
    spelt = [each for each in distinct[counts > 1] if REPEATED_DIGIT.fullmatch(number_text(each))]
    return np.isin(values, spelt)


def _tails(values: Floats, is_apart: Callable[[Floats, Floats], bool]) -> Bools:
    known = np.sort(values[~np.isnan(values)])
    wild = np.zeros(len(values), dtype=bool)
    if len(known) >= FEWEST_VALUES:
        for inward in (known, known[::-1]):
            for tail, rest in _cuts(inward):
                if is_apart(tail, rest):
                    wild |= np.isin(values, tail)
    return wild


def _cuts(inward: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Yields a tail and the rest, cut after the outermost value and at the widest gaps."""
    gaps = np.abs(np.diff(inward))[: len(inward) // 2]
    cuts = np.flatnonzero(gaps) + 1
    for cut in {*cuts[:1], *cuts[np.argsort(gaps[cuts - 1])[-5:]]}:
        if inward[cut] != inward[-1]:
            yield inward[:cut], inward[cut:]


def _is_far_code(tail: Floats, rest: Floats) -> bool:
    return _is_code(tail, rest) and abs(tail[-1] - rest[0]) > 3 * np.ptp(rest)


def _is_code(tail: Floats, rest: Floats) -> bool:
    if not all(CODE.fullmatch(number_text(value)) for value in np.unique(tail)):
        return False
    gap, (levels, counts) = abs(tail[-1] - rest[0]), np.unique(rest, return_counts=True)
    if tail.max() < 0 <= rest.min() and len(levels) >= 8:
        return True
    nearest = counts[np.argsort(np.abs(levels - tail[-1]))[:5]]
    heaped = len(tail) >= max(5, 3 * nearest.max() + 1)
    return bool(gap > np.ptp(rest) or (heaped and gap > np.diff(levels).min() and gap > 1))


def _is_on_another_scale(tail: Floats, rest: Floats) -> bool:
    """Whether a far tail is a few typing errors, or values in a second unit."""
    # Like a logarithm above the typical size, but defined at zero and below.
    typical = np.median(np.abs(rest[rest != 0]))
    sizes = np.abs([typical, np.abs(rest).max(), tail[-1], tail[0]])
    middle, edge, near, far = np.arcsinh(sizes / typical)
    rare = len(tail) <= max(2, RARE_SHARE * (len(tail) + len(rest)))
    varied = len(np.unique(tail)) >= 3 and len(np.unique(rest)) >= 10
    one_sign = min(tail.min(), rest.min()) >= 0
    if not (rare or (varied and one_sign and abs(far - near) < abs(near - edge))):
        return False
    gap, spread = abs(tail[-1] - rest[0]), np.ptp(rest)
    if 4 * tail[-1] < rest.min() and typical < 4 * rest.min():
        # The others keep away from zero, as heights do. A grade of 0 is only one step from them.
        return bool(gap > max(spread / 3, np.diff(np.unique(rest)).min()))
    return bool(gap > 3 * spread and near - edge > 2 * (edge - middle))
