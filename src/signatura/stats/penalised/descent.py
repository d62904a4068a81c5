"""Several fits to one table, which move down a path together.

The fits differ in their row weights alone. Neither likelihood minds a shifted column, so each fit
needs only its own SDs to standardise the shared table, and one matrix product checks every column
of every fit.
"""

import numpy as np

from signatura.arrays import Bools, Floats
from signatura.stats.penalised.families import Family
from signatura.stats.penalised.newton import minimise

_TOLERANCE = 1e-4  # on the gradient, relative to the strength
_FINEST_TOLERANCE = 1e-9
SMALLEST_L1_RATIO = 1e-3  # no strength empties a ridge model, so glmnet starts it as if from here


class Descent:
    """Starts from the unpenalised columns alone.

    `columns` is (p, n), `weights` (fits, n) with rows that sum to 1, and `sd` (fits, p), infinite
    for a column to leave out. A fit that saturates or fails stays at its last stable point.
    """

    def __init__(
        self,
        columns: Floats,
        sd: Floats,
        family: Family,
        weights: Floats,
        l1_ratio: float,
        factors: Floats,
        bounded: Bools,
    ) -> None:
        self._columns, self._sd, self._weights = columns, sd, weights
        self._l1_ratio, self._factors, self._bounded = l1_ratio, factors, bounded
        self._event = np.array(family.cases[0], dtype=bool)
        self._deaths = family.deaths(weights)
        self._residuals = np.zeros_like(weights)
        self._beta = np.zeros((len(weights), len(columns) + 1))
        self._beta[:, -1] = family.null_intercepts(weights)
        self._inverse_sd = 1 / sd
        self._usable = np.isfinite(sd)
        self.scores = np.zeros_like(weights)
        self.losses = np.zeros(len(weights))
        self.moving = np.ones(len(weights), bool)

        for fit in range(len(weights)):
            self._solve(fit, np.zeros(len(columns), bool), 0.0)
        self._saturated_losses = (1 - family.saturation) * self.losses + _FINEST_TOLERANCE
        for fit in range(len(weights)):
            self._solve(fit, self._usable[fit] & (factors == 0), 0.0)
        self._pulls = self._pull(self.moving)
        self._earlier = self._beta.copy()
        self._strength, self._stride = self.largest_strength(), 0.0

    def largest_strength(self) -> float:
        """Before any move, the least strength that keeps the first fit's penalised columns out."""
        penalised = self._factors > 0
        pull = np.max(self._pulls[0, penalised] / self._factors[penalised], initial=0)
        return float(pull) / max(self._l1_ratio, SMALLEST_L1_RATIO)

    def solution(self) -> Floats:
        """The first fit's coefficients for the columns as given, and then its intercept."""
        return self._beta[0] * np.append(self._inverse_sd[0], 1)

    def saturated(self) -> Bools:
        return self.losses <= self._saturated_losses

    def move_to(self, strength: float) -> None:
        self.moving &= ~self.saturated()
        stride = np.log(self._strength / strength) if 0 < strength < self._strength else 0.0
        self._extrapolate(min(stride / self._stride, 1.0) if self._stride else 0.0)
        # The strong rule: a gradient seldom changes faster than the strength does.
        likely = self._l1_ratio * min(strength, 2 * strength - self._strength) * self._factors
        working = ((self._pulls >= likely) & self._usable) | (self._earlier[:, :-1] != 0)
        threshold = self._l1_ratio * strength * self._factors
        pending = self.moving.copy()
        while pending.any():
            for fit in np.flatnonzero(pending).tolist():
                if not self._solve(fit, working[fit], strength):
                    self._beta[fit] = self._earlier[fit]
            self._pulls[pending] = self._pull(pending)
            missed = (self._pulls > threshold) & ~working
            working |= missed
            pending = missed.any(axis=1) & self.moving
        self._strength, self._stride = strength, stride

    def _extrapolate(self, share: float) -> None:
        """Start from where the last move points, with no coefficient passing zero."""
        guess = self._beta.copy()
        cells = np.flatnonzero((guess != 0) & self.moving[:, None])
        now = guess.flat[cells]
        ahead = now + share * (now - self._earlier.flat[cells])
        guess.flat[cells] = np.where(ahead * now > 0, ahead, 0)
        self._earlier, self._beta = self._beta, guess

    def _pull(self, fits: Bools) -> Floats:
        """How hard the likelihood pulls each coefficient in a direction that it may take."""
        gradient = (self._residuals[fits] @ self._columns.T) * self._inverse_sd[fits]
        return np.abs(gradient, out=gradient, where=~self._bounded)

    def _solve(self, fit: int, working: Bools, strength: float) -> bool:
        score = np.empty(len(self._event))
        loss = minimise(
            self._columns,
            self._sd[fit],
            working.nonzero()[0],
            self._factors,
            self._bounded,
            strength * self._l1_ratio,
            strength * (1 - self._l1_ratio),
            max(_TOLERANCE * min(strength, 0.1), _FINEST_TOLERANCE),
            self._event,
            self._weights[fit],
            self._deaths[fit],
            self._beta[fit],
            score,
            self._residuals[fit],
        )
        if loss != loss:
            self.moving[fit] = False
            return False
        self.scores[fit], self.losses[fit] = score, loss
        return True
