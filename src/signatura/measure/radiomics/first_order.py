"""Statistics of a region's intensities, and of its histogram of grey levels."""

import numpy as np

from signatura.arrays import Floats, Ints
from signatura.measure.radiomics.compiled import inner, kernel
from signatura.measure.radiomics.histogram import Histograms, x_log_x


@kernel
def first_order(
    ordered: Floats,
    starts: Ints,
    held: Histograms,
    shift: float,
    voxel_volume: float,
    normal_kurtosis: float,
) -> Floats:
    """One row a region. Within each, `ordered` rises; `normal_kurtosis` is subtracted."""
    out = np.empty((len(starts) - 1, 19))
    for region in range(len(out)):
        x = ordered[starts[region] : starts[region + 1]]
        n, low, high = len(x), _quantile(x, 0.1), _quantile(x, 0.9)
        mean, spread, m2, m3, m4 = _moments(x)
        first, stop = 0, n
        while x[first] < low:
            first += 1
        while x[stop - 1] > high:
            stop -= 1
        robust = _moments(x[first:stop])[1] if stop > first else np.nan
        power = m2 + (mean + shift) ** 2

        entropy, uniformity = x_log_x(n), 0
        for count in held.counts[held.starts[region] : held.starts[region + 1]]:
            entropy -= x_log_x(count)
            uniformity += count * count

        features = (
            x[0], low, _quantile(x, 0.5), high, x[-1], _quantile(x, 0.75) - _quantile(x, 0.25),
            x[-1] - x[0], mean, m2, np.sqrt(m2), m3 / m2 / np.sqrt(m2) if m2 else 0.0,
            m4 / m2**2 - normal_kurtosis if m2 else 0.0, spread, robust,
            power * n, power * n * voxel_volume, np.sqrt(power), entropy / n, uniformity / n / n,
        )  # fmt: skip
        for column in range(len(features)):
            out[region, column] = features[column]
    return out


@inner
def _quantile(ordered: Floats, share: float) -> float:
    """NumPy's linear rule, rounded as it rounds: which values count as robust turns on that."""
    place = (len(ordered) - 1) * share
    below = int(place)
    low, high, part = ordered[below], ordered[min(below + 1, len(ordered) - 1)], place - below
    return float(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))


@inner
def _moments(ordered: Floats) -> tuple[float, float, float, float, float]:
    """The mean, the mean absolute deviation, and central moments 2 to 4."""
    n, middle = len(ordered), ordered[len(ordered) // 2]
    total = spread = m2 = m3 = m4 = 0.0
    for value in ordered:
        total += value - middle
    mean = middle + total / n
    for value in ordered:
        deviation = value - mean
        square = deviation * deviation
        spread += abs(deviation)
        m2 += square
        m3 += square * deviation
        m4 += square * square
    return mean, spread / n, m2 / n, m3 / n, m4 / n
