"""How the development cohort's values were put on a log scale. New files must match it."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Literal, Self, TypeAlias

import numpy as np

from signatura.arrays import Floats
from signatura.cohort.expression.names import Places
from signatura.parts import Array, Part
from signatura.problems import InputError, listing
from signatura.study.expression import Scale

Look: TypeAlias = Literal["log", "centred", "linear", "counts"]
LOOKS: dict[Look, str] = {
    "log": "values on a log scale",
    "centred": "values centred near zero",
    "linear": "values that are not on a log scale",
    "counts": "RNA-seq counts",
}
TREATMENTS: dict[Scale, str] = {
    "log": "taken as they are",
    "linear": "taken as log2(1 + value)",
    "counts": "taken as log2(1 + counts per million of their own sample)",
}
HIGHEST_LOG = 50
_APART = 4  # A sample that differs from the others by less than this factor is on their scale.
_WHOLE_PROFILE = 100  # probes; among fewer, an unlogged sample may have no high value
_LIBRARY_SHARE = 0.99


class Chip(Part):
    name: str
    shape: tuple[int, int]
    cells: Array
    """The indices of all perfect-match cells, on which background and quantiles depend."""

    def __str__(self) -> str:
        return f"CEL files of the chip {self.name}, summarised by RMA"


class LogTransform(Part):
    look: Look
    """The scale that the development cohort's values appeared to have."""
    scale: Scale
    library: tuple[str, ...] = ()
    """The genes whose counts make up a sample's total."""
    stated: bool = False
    """Whether the study stated the scale. The values then need not appear to have it."""

    @classmethod
    def choose(cls, look: Look, stated: Scale | None, probes: Sequence[str]) -> Self:
        scale: Scale = stated or ("log" if look == "centred" else look)
        library = tuple(probes) if scale == "counts" else ()
        return cls(look=look, scale=scale, library=library, stated=stated is not None)

    def __str__(self) -> str:
        return f"a matrix of {LOOKS[self.scale]}, {TREATMENTS[self.scale]}"

    def require(self, look: Look, file: str) -> None:
        # Where development's own values were too low to look unlogged, looks tell nothing.
        if look != self.look and not (self.look == "log" != self.scale and look != "centred"):
            raise InputError(
                f"{file} seems to hold {LOOKS[look]}, but the model was developed on "
                f"{LOOKS[self.look]}. Give all of each sample's values, processed as in "
                "development. An external cohort may state its `scale` instead."
            )

    def take_logs(self, values: Floats, probes: Sequence[str], file: str) -> None:
        """Converts `values` (samples, probes) to the log scale in place, each sample by itself."""
        if self.scale == "log":
            return
        if self.scale == "counts":
            place = Places(probes)
            absent = [each for each in self.library if each not in place]
            if len(absent) > (1 - _LIBRARY_SHARE) * len(self.library):
                raise InputError(
                    f"{file} lacks {listing(absent, 3)}. Counts are divided by their sample's "
                    "total, so give every gene that development had."
                )
            columns = np.array([place[each] for each in self.library if each in place])
            totals = np.array([np.nansum(row[columns]) for row in values])
            values *= (1e6 / np.where(totals > 0, totals, np.nan))[:, None]
        for row in values:
            row[:] = np.log2(1 + row.clip(min=0))


Assay: TypeAlias = Chip | LogTransform


def apparent_scale(
    samples: Mapping[str, Floats], file: str, expected: Look | None, stated: Scale | None
) -> Look:
    """Returns the scale that the values appear to have, and refuses a mix of logged and unlogged.

    One high value marks a sample as unlogged. If the scale is `stated`, it takes many.
    """
    rows = list(samples.values())
    few_probes = len(rows[0]) < _WHOLE_PROFILE
    tops = np.array([_bulk_top(row) if stated == "log" else np.nanmax(row) for row in rows])
    high = tops > HIGHEST_LOG
    unlogged = high.mean() > 0.5
    odd = high != unlogged
    if stated:
        usual = np.median(tops)
        odd &= tops < usual / _APART if unlogged else (tops > usual * _APART) & (stated == "log")
        odd &= [stated == "log" or (row > np.floor(row)).any() for row in rows]
    if odd.any() and not (unlogged and few_probes):
        raise InputError(
            f"{file}: {listing(compress(samples, odd))} {'lack' if unlogged else 'have'} "
            f"values above {HIGHEST_LOG}, unlike the other samples. Put all on one scale"
            f"{'' if stated else ' or, if they are, state it as `scale`'}."
        )
    negative = sum((row < 0).sum() for row in rows) / sum((~np.isnan(row)).sum() for row in rows)
    if unlogged:
        return (
            "linear" if negative or any((row > np.floor(row)).any() for row in rows) else "counts"
        )
    # One sample, or a few probes, may stray far from their cohort's share of negative values.
    if expected in ("log", "centred") and few_probes:
        return expected
    return (
        "centred" if negative > {"log": 0.42, "centred": 0.05}.get(expected or "", 0.25) else "log"
    )


def _bulk_top(row: Floats) -> float:
    """Returns the highest value, ignoring outliers such as the z-scores of amplified genes."""
    known = row[~np.isnan(row)]
    outliers = 0.1 if len(known) < _WHOLE_PROFILE or (known < 0).mean() > 0.25 else 0.01
    return float(np.quantile(known, 1 - outliers, method="lower"))
