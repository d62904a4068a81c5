"""Riley's minimum sample size for developing a prediction model, as R's `pmsampsize`.

See "Minimum sample size for developing a multivariable prediction model: PART II - binary and
time-to-event outcomes".
"""

from dataclasses import dataclass
from math import ceil, exp, log, log1p

ASSUMED_R2 = 0.15
"""The Nagelkerke R-squared that is assumed when no earlier model suggests one."""
_SHRINKAGE = 0.9
_MARGIN = 0.05


@dataclass(frozen=True)
class SampleSize:
    by_criterion: dict[str, int]
    """The patients needed for each criterion: a `shrinkage` of 0.9 or more, an `optimism` in
    Nagelkerke's R-squared of 0.05 or less and, if binary, the `overall_risk` to within 0.05."""
    cox_snell_r2: float
    highest_r2: float
    """The Cox-Snell R-squared of a perfect model, by which Nagelkerke's is scaled."""


def binary_sample_size(parameters: int, share: float, r2: float = ASSUMED_R2) -> SampleSize:
    """Returns the sample size for a prevalence `share` (above 0, below 1) and Nagelkerke's `r2`."""
    null_loglik = share * log(share) + (1 - share) * log1p(-share)
    overall_risk = ceil((1.96 / _MARGIN) ** 2 * share * (1 - share))
    return _sample_size(parameters, null_loglik, r2, {"overall_risk": overall_risk})


def survival_sample_size(parameters: int, share: float, r2: float = ASSUMED_R2) -> SampleSize:
    """Returns the sample size for `share` events per patient and Nagelkerke's `r2`."""
    share = ceil(round(share * 10_000, 6)) / 10_000  # pmsampsize counts events among 10,000
    return _sample_size(parameters, share * (log(share) - 1), r2, {})


def _sample_size(
    parameters: int, null_loglik: float, nagelkerke_r2: float, others: dict[str, int]
) -> SampleSize:
    highest = 1 - exp(2 * null_loglik)
    r2 = max(round(nagelkerke_r2 * highest, 3), 0.001)
    shrinkages = {"shrinkage": _SHRINKAGE, "optimism": r2 / (r2 + _MARGIN * highest)}
    needed = {
        criterion: ceil(parameters / ((shrinkage - 1) * log1p(-r2 / shrinkage)))
        for criterion, shrinkage in shrinkages.items()
    }
    return SampleSize(needed | others, r2, highest)
