"""Cox regression and its baseline hazard, equal to R's `coxph`."""

import numpy as np
from numba import njit

from signatura.arrays import Bools, Floats, Ints
from signatura.stats.regression import Likelihood, Point, case_weights, orthogonal_basis


def log_baseline_hazard(
    score: Floats, time: Floats, event: Bools, weights: Floats, horizons: Floats
) -> Floats:
    """The log of Efron's cumulative hazard at a score of 0; -inf before the first event.

    Each of d tied events adds their mean weight over R - k D / d, for k = 0 to d - 1, where R
    and D sum weight * exp(score) over those at risk and over the tied events.
    """
    order = np.argsort(time, kind="stable")
    time, event, weights = time[order], np.asarray(event, dtype=bool)[order], weights[order]
    log_risk = score[order] + np.log(weights)
    at_risk = np.logaddexp.accumulate(log_risk[::-1])[::-1][np.searchsorted(time, time[event])]
    _, first, tie, count = np.unique(
        time[event], return_index=True, return_inverse=True, return_counts=True
    )
    tied_share = np.bincount(tie, np.exp(log_risk[event] - at_risk))[tie]
    gone = (np.arange(len(tie)) - first[tie]) / count[tie]
    mean_weight = (np.bincount(tie, weights[event]) / count)[tie]
    steps = np.log(mean_weight) - at_risk - np.log1p(-gone * tied_share)
    cumulative = np.logaddexp.accumulate(np.append(-np.inf, steps))
    return np.asarray(cumulative[np.searchsorted(time[event], horizons, side="right")])


class CoxLikelihood(Likelihood):
    """The partial likelihood with Efron's ties. A fit's covariance is the model's, not a sandwich.

    It keeps the rows that are at risk at some event, by stratum and from the latest time back.
    """

    def __init__(
        self,
        x: Floats,
        time: Floats,
        event: Bools,
        weights: Floats | None = None,
        *,
        strata: Ints | None = None,
    ) -> None:
        time, event = np.asarray(time, dtype=float), np.asarray(event, dtype=bool)
        codes = np.zeros(len(time), dtype=np.int64) if strata is None else strata
        names, stratum = np.unique(codes, return_inverse=True)
        first_event = np.full(len(names), np.inf)
        np.minimum.at(first_event, stratum[event], time[event])
        rows = np.lexsort((-time, stratum))
        rows = rows[time[rows] >= first_event[stratum[rows]]]
        self._time, self._event, self._stratum = time[rows], event[rows], stratum[rows]
        self._rows, self._weights = rows, case_weights(weights, len(time))[rows]

        x = np.asarray(x, dtype=float)[rows]
        _, first, count = np.unique(self._stratum, return_index=True, return_counts=True)
        centred = x - np.repeat(x[first], count, axis=0)
        centred -= np.repeat(np.add.reduceat(centred, first) / count[:, None], count, axis=0)
        self._design, self.transform, self.aliased = orthogonal_basis(x, centred)
        self.start = np.zeros(self._design.shape[1])

    def __call__(self, parameters: Floats) -> Point:
        return Point(*self._sums(self._design, parameters, self._weights)[:3])

    def emphasised(self, parameters: Floats, emphasis: Floats) -> Point:
        """Returns the likelihood with each event's term multiplied by its row's `emphasis`."""
        counts = self._weights * emphasis[self._rows]
        return Point(*self._sums(self._design, parameters, counts)[:3])

    def penalty_gradient(self, parameters: Floats, root: Floats) -> Floats:
        # With u = x root, each risk set adds its third central moment of u, summed over one pair
        # of axes: cov(u, |u|^2) - 2 cov(u, u) mean(u).
        white = self._design @ root
        columns = np.column_stack([white, (white**2).sum(axis=1)])
        *_, information, drift = self._sums(columns, parameters, self._weights, len(parameters))
        return np.linalg.solve(root.T, information[:-1, -1] / 2 - drift[:-1]).astype(float)

    def _sums(
        self, columns: Floats, parameters: Floats, counts: Floats, drifting: int = 0
    ) -> tuple[float, Floats, Floats, Floats]:
        return _risk_set_sums(
            np.ascontiguousarray(columns),
            self._design @ parameters,
            self._time,
            self._event,
            self._weights,
            counts,
            self._stratum,
            drifting,
        )


@njit(cache=True, error_model="numpy")
def _risk_set_sums(
    x: Floats,
    score: Floats,
    time: Floats,
    event: Bools,
    weights: Floats,
    counts: Floats,
    stratum: Ints,
    drifting: int,
) -> tuple[float, Floats, Floats, Floats]:
    """Log-likelihood, gradient, information, and the sum of cov(x, u) mean(u) over events.

    u is the first `drifting` columns. A row has its weight in a risk set, and `counts` as an event.
    Two sets are kept as running mass, mean and scatter: 0 is those at risk, 1 the events at the
    present time. Masses are relative to the highest score so far, so nothing overflows or cancels
    however far apart the scores are.
    """
    rows, width = x.shape
    loglik, gradient = 0.0, np.zeros(width)
    information, drift = np.zeros((width, width)), np.zeros(width)
    mass, mean, scatter = np.zeros(2), np.zeros((2, width)), np.zeros((2, width, width))
    gap = np.zeros(width)
    highest, tied, tied_weight = 0.0, 0, 0.0
    for row in range(rows):
        if row == 0 or stratum[row] != stratum[row - 1]:
            mass[0], highest = 0.0, -np.inf
        if score[row] > highest:
            shrink = np.exp(highest - score[row])
            mass *= shrink
            scatter *= shrink
            highest = score[row]
        side = int(event[row])
        risk = weights[row] * np.exp(score[row] - highest)
        if risk > 0:
            share = risk / (mass[side] + risk)
            for a in range(width):
                gap[a] = x[row, a] - mean[side, a]
                mean[side, a] += share * gap[a]
            for a in range(width):
                for b in range(width):
                    scatter[side, a, b] += mass[side] * share * gap[a] * gap[b]
            mass[side] += risk
        if event[row]:
            tied += 1
            tied_weight += counts[row]
            loglik += counts[row] * score[row]
            for a in range(width):
                gradient[a] += counts[row] * x[row, a]
        more = row + 1 < rows and time[row + 1] == time[row] and stratum[row + 1] == stratum[row]
        if more or not tied:
            continue
        for a in range(width):
            gap[a] = mean[1, a] - mean[0, a]
        each = tied_weight / tied
        for gone in range(tied):
            left = 1 - gone / tied
            total = mass[0] + left * mass[1]
            share, scale = left * mass[1] / total, each / total
            loglik -= each * (highest + np.log(total))
            for a in range(width):
                gradient[a] -= each * (mean[0, a] + share * gap[a])
                between = mass[0] * share * gap[a]
                for b in range(width):
                    part = scale * (scatter[0, a, b] + left * scatter[1, a, b] + between * gap[b])
                    information[a, b] += part
                    if b < drifting:
                        drift[a] += part * (mean[0, b] + share * gap[b])
        share = mass[1] / (mass[0] + mass[1])
        for a in range(width):
            mean[0, a] += share * gap[a]
            for b in range(width):
                scatter[0, a, b] += scatter[1, a, b] + mass[0] * share * gap[a] * gap[b]
                scatter[1, a, b] = 0.0
        mass[0] += mass[1]
        mass[1], tied, tied_weight = 0.0, 0, 0.0
    return loglik, gradient, information, drift
