"""ComBat with parametric priors, as R's `sva::ComBat`, fitted once and applied to any sample.

See "Adjusting batch effects in microarray expression data using empirical Bayes methods".
"""

from typing import NamedTuple

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.problems import InputError
from signatura.stats.regression import ROUNDING, orthogonal_basis


class Combat(NamedTuple):
    """x becomes `scale[batch] * (x - kept) + shift[batch] + kept`; kept = covariates @ effects."""

    scale: Floats
    """Batches by features, as is `shift`."""
    shift: Floats
    effects: Floats
    """Covariates by features."""

    def apply(self, x: Floats, batch: Ints, covariates: Floats | None = None) -> Floats:
        """Each row on its own. A row of batch -1, one not seen in training, stays as it is."""
        kept = 0.0 if covariates is None else covariates @ self.effects
        corrected = self.scale[batch] * (x - kept) + self.shift[batch] + kept
        return np.where(batch[:, None] < 0, x, corrected)


def fit_combat(
    x: Floats,
    batch: Ints,
    covariates: Floats | None = None,
    *,
    reference: int | None = None,
    mean_only: bool = False,
) -> Combat:
    """`x` is samples by features, none missing. Batches are numbered from 0, with no gap.

    The effects of `covariates` are kept; the outcome must never be one. The `reference` batch
    stays as it is, and so does a feature that is constant within a batch. A batch of one sample
    has no variance, so then only means are corrected.
    """
    covariates = np.empty((len(x), 0)) if covariates is None else covariates
    members = [batch == each for each in range(batch.max() + 1)]
    sizes = np.bincount(batch)
    varying = np.ones(x.shape[1], dtype=bool)
    for rows in members:
        if rows.sum() > 1:
            varying &= np.ptp(x[rows], axis=0) > ROUNDING * np.abs(x[rows]).max(axis=0)

    effects = _covariate_effects(x, batch, covariates)
    rest = x - covariates @ effects
    means = _batch_means(rest, batch)
    standard = slice(None) if reference is None else members[reference]
    centre = rest[standard].mean(axis=0)
    spread = np.sqrt(((rest - means[batch])[standard] ** 2).mean(axis=0))
    varying &= spread > ROUNDING * np.abs(x).max(axis=0)
    centre, spread = centre[varying], spread[varying]
    z = (rest[:, varying] - centre) / spread

    scale, shift = np.ones(means.shape), np.zeros(means.shape)
    for each, rows in enumerate(members):
        if each != reference and varying.any():
            location, variance = _shrunken(z[rows], mean_only or sizes.min() == 1)
            scale[each, varying] = 1 / np.sqrt(variance)
            shift[each, varying] = centre - (centre + location * spread) / np.sqrt(variance)
    return Combat(scale, shift, effects)


def _batch_means(x: Floats, batch: Ints) -> Floats:
    return np.array([x[batch == each].mean(axis=0) for each in range(batch.max() + 1)])


def _covariate_effects(x: Floats, batch: Ints, covariates: Floats) -> Floats:
    within = orthogonal_basis(covariates, covariates - _batch_means(covariates, batch)[batch])
    overall = orthogonal_basis(covariates, covariates - covariates.mean(axis=0))
    if within.aliased.sum() > overall.aliased.sum():
        raise InputError(
            "A ComBat covariate is fixed by the batch, so their effects cannot be told apart. "
            "Leave that covariate out."
        )
    return np.asarray(within.transform @ (within.columns.T @ (x - x.mean(axis=0))) / len(x))


def _shrunken(z: Floats, mean_only: bool) -> tuple[Floats, Floats]:
    """One batch's mean and variance of each feature, drawn towards those of all features."""
    n, mean = len(z), z.mean(axis=0)
    variance = np.ones(len(mean)) if mean_only else z.var(axis=0, ddof=1)
    if len(mean) == 1:
        return mean, variance
    prior_mean, prior_variance = mean.mean(), mean.var(ddof=1)
    if mean_only:  # sva weighs the batch's mean as one sample here, whatever its size
        return (prior_variance * mean + prior_mean) / (prior_variance + 1), variance
    typical = variance.mean()
    shape = 2 + typical**2 / max(variance.var(ddof=1), ROUNDING * typical**2)
    location = mean
    for _ in range(1000):
        new_location = (n * prior_variance * mean + variance * prior_mean) / (
            n * prior_variance + variance
        )
        squares = ((z - new_location) ** 2).sum(axis=0)
        new_variance = (squares / 2 + typical * (shape - 1)) / (n / 2 + shape - 1)
        # sva's own rule, which a negative location always meets.
        moving = (np.abs(new_location - location) > 1e-4 * location) & (location > 0)
        moving |= np.abs(new_variance - variance) > 1e-4 * variance
        location, variance = new_location, new_variance
        if not moving.any():
            break
    return location, variance
