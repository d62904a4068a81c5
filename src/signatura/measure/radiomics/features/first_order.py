"""Statistics of a region's intensities, and of its histogram of grey levels."""

from math import prod

import numpy as np

from signatura.arrays import Floats
from signatura.measure.radiomics.compiled import hot, kernel
from signatura.measure.radiomics.features.histogram import Histograms, x_log_x
from signatura.measure.radiomics.scan import Pixels
from signatura.measure.radiomics.settings import RadiomicsSettings


def first_order(
    ordered: Pixels,
    held: Histograms,
    spacing: tuple[float, ...],
    settings: RadiomicsSettings,
) -> Floats:
    """Returns the first-order features as (regions, 19). Each row of `ordered` is sorted."""
    shift, normal = settings.intensity_shift, 3.0 if settings.ibsi else 0.0
    robust = "firstorder_RobustMeanAbsoluteDeviation" in settings.intensity_features
    return _first_order(ordered, held, shift, prod(spacing), normal, robust)


@kernel
def _first_order(
    ordered: Pixels,
    held: Histograms,
    shift: float,
    voxel_volume: float,
    normal_kurtosis: float,
    with_robust: bool,
) -> Floats:
    """The kernel of `first_order`. `normal_kurtosis` is subtracted from the kurtosis."""
    out = np.empty((len(ordered), 19))
    for region in range(len(out)):
        n = uniformity = 0
        entropy = 0.0
        for count in held.counts[held.starts[region] : held.starts[region + 1]]:
            n += count
            entropy -= x_log_x(count)
            uniformity += count * count
        entropy += x_log_x(n)

        x = ordered[region, :n]
        least, most = np.float64(x[0]), np.float64(x[-1])
        low, high = _quantile(x, 0.1), _quantile(x, 0.9)
        mean, spread, m2, m3, m4 = _moments(x)
        first, stop = 0, n
        while with_robust and x[first] < low:
            first += 1
        while with_robust and x[stop - 1] > high:
            stop -= 1
        robust = _moments(x[first:stop])[1] if with_robust and stop > first else np.nan
        power = m2 + (mean + shift) ** 2

        features = (
            least, low, _quantile(x, 0.5), high, most, _quantile(x, 0.75) - _quantile(x, 0.25),
            most - least, mean, m2, np.sqrt(m2), m3 / m2 / np.sqrt(m2) if m2 else 0.0,
            m4 / m2**2 - normal_kurtosis if m2 else 0.0, spread, robust,
            power * n, power * n * voxel_volume, np.sqrt(power), entropy / n, uniformity / n / n,
        )  # fmt: skip
        for column in range(len(features)):
            out[region, column] = features[column]
    return out


@hot
def _quantile(ordered: Pixels, share: float) -> float:
    """Equals `np.quantile` to the last bit, which decides the values that count as robust."""
    place = (len(ordered) - 1) * share
    below = int(place)
    low, high = np.float64(ordered[below]), np.float64(ordered[min(below + 1, len(ordered) - 1)])
    part = place - below
    return float(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))


@hot
def _moments(ordered: Pixels) -> tuple[float, float, float, float, float]:
    """The mean, the mean absolute deviation, and central moments 2 to 4."""
    n, middle = len(ordered), np.float64(ordered[len(ordered) // 2])
    total = spread = m2 = m3 = m4 = 0.0
    for k in range(n // 2):
        total += (ordered[k] - middle) + (ordered[np.uint64(n - 1 - k)] - middle)
    mean = middle + total / n
    for value in ordered:
        deviation = value - mean
        square = deviation * deviation
        spread += abs(deviation)
        m2 += square
        m3 += square * deviation
        m4 += square * square
    return mean, spread / n, m2 / n, m3 / n, m4 / n
