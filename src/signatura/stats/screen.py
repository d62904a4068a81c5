"""One univariable regression for each of thousands of columns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.special import ndtr

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.blocks import by_blocks, transposed
from signatura.stats.regression import ROUNDING

_MOST_STEPS = 300


@dataclass(frozen=True, eq=False)
class Screen:
    """The result of one univariable regression for each column.

    A constant column has coefficient 0, an infinite standard error and p = 1. One that separates
    the outcome has an infinite coefficient, so Wald's test says nothing: it gets the
    likelihood-ratio test.
    """

    coefficient: Floats
    standard_error: Floats
    p: Floats
    strength: Floats
    """The |z| that corresponds to `p`. It still ranks columns whose p has underflowed to 0."""


def screen_cox(x: Floats, time: Floats, event: Bools, weights: Floats) -> Screen:
    """Cox regressions with Efron's ties."""
    time, event = np.asarray(time, dtype=float), np.asarray(event, dtype=bool)
    rows = np.argsort(-time, kind="stable")
    rows = rows[time[rows] >= time[event].min(initial=np.inf)]
    return _screen(_cox_fits, x, rows, time[rows], event[rows], weights[rows].astype(float))


def screen_logistic(x: Floats, label: Bools, weights: Floats) -> Screen:
    """Logistic regressions, each with its own intercept. Rows of weight 0 take no part."""
    label, rows = np.asarray(label, dtype=bool), np.flatnonzero(weights)
    return _screen(_logistic_fits, x, rows, label[rows], weights[rows].astype(float))


def _screen(fits: Callable[..., Floats], x: Floats, rows: Ints, *outcome: Floats | Bools) -> Screen:
    coefficient, standard_error, strength = by_blocks(
        lambda block: fits(transposed(block, rows), *outcome).T, x
    )
    return Screen(coefficient, standard_error, 2 * ndtr(-strength), strength)


@njit(cache=True)
def _rescale(x: Floats) -> float:
    """Divides in place by a power of two near the range, and returns it; 0 for a constant."""
    low, high = np.inf, -np.inf
    for value in x:
        low, high = min(low, value), max(high, value)
    if not high - low > ROUNDING * max(abs(low), abs(high)):
        return 0.0
    scale = float(2.0 ** np.ceil(np.log2(high - low)))
    x *= 1 / scale
    return scale


@njit(cache=True, error_model="numpy")
def _cox_fits(columns: Floats, time: Floats, event: Bools, weights: Floats) -> Floats:
    fits = np.zeros((len(columns), 3))
    fits[:, 1] = np.inf
    for index in range(len(columns)):
        x = columns[index]
        scale = _rescale(x)
        if scale == 0:
            continue
        side = _monotone_side(x, time, event)
        if side:
            limit = _cox_sums(x, side * 1e300, time, event, weights, True)[0]
            gain = limit - _cox_sums(x, 0.0, time, event, weights, True)[0]
            fits[index] = side * np.inf, np.inf, np.sqrt(2 * max(gain, 0.0))
        else:
            slope, error = _cox_newton(x, time, event, weights)
            fits[index] = slope / scale, error / scale, abs(slope) / error
    return fits


@njit(cache=True, error_model="numpy")
def _cox_newton(x: Floats, time: Floats, event: Bools, weights: Floats) -> tuple[float, float]:
    """Returns the slope and its standard error, by Newton's method with bisection.

    The range of `x` must be at most 1.
    """
    slope, low, high, information = 0.0, -np.inf, np.inf, 0.0
    for _ in range(_MOST_STEPS):
        score, information = _cox_sums(x, slope, time, event, weights, False)[1:]
        step = score / max(information, 1e-100)
        if step * score < 1e-12 and abs(step) < 1e-3:
            return slope + step, 1 / np.sqrt(information)
        if score > 0:
            low = slope
        else:
            high = slope
        slope += np.sign(step) * min(abs(step), 10 + 1e3 * abs(slope))
        if slope <= low or slope >= high:
            slope = (low + high) / 2
    return slope, 1 / np.sqrt(information)


@njit(cache=True)
def _monotone_side(x: Floats, time: Floats, event: Bools) -> int:
    """1 if every event has the highest value of those at risk, -1 the lowest, else 0."""
    low, high, entered = np.inf, -np.inf, 0
    highest = lowest = True
    for row in range(len(x)):
        while entered < len(x) and time[entered] >= time[row]:
            low, high = min(low, x[entered]), max(high, x[entered])
            entered += 1
        if event[row]:
            highest &= x[row] == high
            lowest &= x[row] == low
            if not (highest or lowest):
                break
    return 0 if highest == lowest else 1 if highest else -1


@njit(cache=True, error_model="numpy")
def _cox_sums(
    x: Floats, slope: float, time: Floats, event: Bools, weights: Floats, with_loglik: bool
) -> tuple[float, float, float]:
    """Score and information. The log-likelihood holds only at 0 and in the monotone limit.

    Moments are about the value of highest risk so far, which no outlier can overflow.
    """
    loglik = score = information = 0.0
    mass = first = second = 0.0
    origin, start, rows = x[0], 0, len(x)
    while start < rows:
        end, peak = start, origin
        while end < rows and time[end] == time[start]:
            if slope * (x[end] - peak) > 0:
                peak = x[end]
            end += 1
        if peak != origin:
            shift = origin - peak
            shrink = np.exp(slope * shift)
            second = shrink * (second + shift * (2 * first + shift * mass))
            first, mass, origin = shrink * (first + shift * mass), shrink * mass, peak
        tied, tied_weight, tied_mass, tied_first, tied_second = 0, 0.0, 0.0, 0.0, 0.0
        for row in range(start, end):
            gap = x[row] - origin
            risk = weights[row] * np.exp(slope * gap) if slope else weights[row]
            mass, first, second = mass + risk, first + risk * gap, second + risk * gap * gap
            if event[row]:
                tied, tied_weight = tied + 1, tied_weight + weights[row]
                tied_mass, tied_first = tied_mass + risk, tied_first + risk * gap
                tied_second += risk * gap * gap
                score += weights[row] * gap
        for gone in range(tied):
            each, share = (tied_weight / tied, gone / tied) if tied > 1 else (tied_weight, 0.0)
            inverse = 1 / (mass - share * tied_mass)
            mean = (first - share * tied_first) * inverse
            score -= each * mean
            information += each * ((second - share * tied_second) * inverse - mean * mean)
            if with_loglik:
                loglik += each * np.log(inverse)
        start = end
    return loglik, score, information


@njit(cache=True, error_model="numpy")
def _logistic_fits(columns: Floats, label: Bools, weights: Floats) -> Floats:
    fits = np.zeros((len(columns), 3))
    fits[:, 1] = np.inf
    positives, negatives = weights[label].sum(), weights[~label].sum()
    if positives == 0 or negatives == 0:
        return fits
    for index in range(len(columns)):
        x = columns[index]
        scale = _rescale(x)
        if scale == 0:
            continue
        side, border = _separating_side(x, label)
        if side:
            mixed = x == border
            limit = _best_loglik(weights[mixed & label].sum(), weights[mixed & ~label].sum())
            gain = limit - _best_loglik(positives, negatives)
            fits[index] = side * np.inf, np.inf, np.sqrt(2 * max(gain, 0.0))
        else:
            slope, error = _logistic_newton(x, label, weights, np.log(positives / negatives))
            fits[index] = slope / scale, error / scale, abs(slope) / error
    return fits


@njit(cache=True)
def _best_loglik(positives: float, negatives: float) -> float:
    if positives == 0 or negatives == 0:
        return 0.0
    share = positives / (positives + negatives)
    return float(positives * np.log(share) + negatives * np.log1p(-share))


@njit(cache=True)
def _separating_side(x: Floats, label: Bools) -> tuple[int, float]:
    """1 if no positive lies below a negative, -1 if none above, else 0; and the border."""
    low, high = np.full(2, np.inf), np.full(2, -np.inf)
    for row in range(len(x)):
        group = 1 if label[row] else 0
        low[group], high[group] = min(low[group], x[row]), max(high[group], x[row])
        if low[1] < high[0] and low[0] < high[1]:
            return 0, 0.0
    return (1, low[1]) if low[1] >= high[0] else (-1, high[1])


@njit(cache=True, error_model="numpy")
def _logistic_newton(x: Floats, label: Bools, weights: Floats, level: float) -> tuple[float, float]:
    """Slope and standard error of level + slope * (x - centre), for a range of x up to 1.

    The centre follows the weighted mean, so the two parameters stay uncorrelated.
    """
    centre, slope, information = x[0], 0.0, 0.0
    rise = step = 0.0
    for _ in range(_MOST_STEPS):
        residual = score = mass = first = second = 0.0
        for row in range(len(x)):
            gap = x[row] - centre
            log_odds = level + slope * gap
            odds = np.exp(-abs(log_odds))
            likelier = 1 / (1 + odds)
            missed = odds * likelier if (log_odds > 0) == label[row] else likelier
            missed *= weights[row] * (2 * label[row] - 1)
            variance = weights[row] * odds * likelier * likelier
            residual, score = residual + missed, score + missed * gap
            mass, first = mass + variance, first + variance * gap
            second += variance * gap * gap
        # A step that moves no log odds by more than 1 always gains; a longer one may overshoot.
        if abs(rise) + abs(step) > 1 and rise * residual + step * score < 0:
            rise, step = rise / 2, step / 2
            level, slope = level - rise, slope - step
            continue
        shift = (centre + first / mass) - centre
        centre, level = centre + shift, level + slope * shift
        score, information = score - shift * residual, second - shift * first
        rise, step = residual / mass, score / information
        level, slope = level + rise, slope + step
        if rise * residual + step * score < 1e-12 and abs(step) < 1e-3:
            break
    return slope, 1 / np.sqrt(information)
