"""Finds pixel sizes that were given in a wrong unit, for one row or for a whole cohort."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from signatura.cohort.images.sizes import Sizes
from signatura.problems import Problem, about, in_image_of, listing, located
from signatura.study.images import ImageSpec, SpacingColumn

FEWEST_ROWS = 5
"""The fewest rows whose median pixel size is taken as typical of the cohort."""
ODD_RATIO, WRONG_RATIO = 5, 8
"""Ratios to the median pixel. Probes and depths differ about fivefold, and units tenfold."""
SLIPPED_RATIO = 3
USUAL_ULTRASOUND = (0.03, 0.5)
"""The usual pixel sizes in mm. Others come from probes for the skin, deep frames or wrong units."""
COARSEST_MISREAD = 0.04
"""The largest pixel that may be cm read as mm: a deep abdominal frame has pixels of 0.04 cm."""
SHORTEST_LESION, LONGEST_LESION, DEEPEST_FRAME = 2, 150, 300
"""Limits in mm for an ultrasound cohort's medians. Past them, unusual pixels count as wrong."""


class Oddity(NamedTuple):
    problem: Problem
    absurd: bool
    """Whether the size is surely wrong, and not only unusual."""


def odd_sizes(image: str, spec: ImageSpec, rows: Sequence[tuple[str, Sizes]]) -> Iterator[Oddity]:
    """Yields the problems of an image's pixel sizes. `rows` holds each row's ID and sizes."""
    absurd: dict[str, list[tuple[str, Sizes]]] = {}
    for row_id, sizes in rows:
        if verdict := sizes.absurdity(spec.modality):
            absurd.setdefault(verdict, []).append((row_id, sizes))
    for verdict, own in absurd.items():
        ids, found = zip(*own, strict=True)
        cause = f"{_worded(found)}. That is {verdict} for `modality: {spec.modality}`."
        yield Oddity(in_image_of(listing(ids), image, f"{cause} {_remedy(spec)}"), True)
    if rows and not absurd:
        if spec.modality == "us":
            yield from _odd_ultrasound(image, spec, [sizes for _, sizes in rows])
        if len(rows) >= FEWEST_ROWS:
            yield from _odd_rows(image, spec, rows)


def usual_range(pixels: Iterable[float]) -> tuple[float, float]:
    """Returns the 10th and the 90th percentile, to two digits."""
    low, high = (float(f"{each:.2g}") for each in np.percentile(list(pixels), [10, 90]))
    return low, high


def in_other_unit(pixel: float, usual: tuple[float, float]) -> bool:
    """Whether a size is far from the usual ones. Less is enough if a factor of 10 explains it."""
    low, high = usual
    beyond = max(low / pixel, pixel / high)
    slipped = any(low <= pixel * factor <= high for factor in (10, 0.1))
    return beyond >= (SLIPPED_RATIO if slipped else ODD_RATIO)


def span(values: Iterable[float]) -> str:
    """Returns the range of these values, as `0.05 to 0.14`, or one number if they are equal."""
    ordered = sorted(values)
    ends = (float(f"{each:.3g}") for each in (ordered[0], ordered[-1]))
    return " to ".join(dict.fromkeys(f"{each:g}" for each in ends))


def _odd_ultrasound(image: str, spec: ImageSpec, found: Sequence[Sizes]) -> Iterator[Oddity]:
    pixel, lesion = median(each.pixel for each in found), median(each.lesion for each in found)
    minute = lesion < SHORTEST_LESION
    if pixel < (COARSEST_MISREAD if minute else USUAL_ULTRASOUND[0]):
        verdict, suits, wrong = "small", "a probe of very high frequency", minute
    elif pixel > USUAL_ULTRASOUND[1]:
        verdict, suits = "large", "very deep frames, or pictures that were made smaller"
        wrong = lesion > LONGEST_LESION or median(each.depth for each in found) > DEEPEST_FRAME
    else:
        return
    wrong &= len(found) >= FEWEST_ROWS
    judged = f"Such pixels suit only {suits}. Check their unit."
    if wrong:
        judged = f"That is too {verdict} for ultrasound. {_remedy(spec)}"
    yield Oddity(located(f"{_worded(found)}. {judged}", image=image), wrong)


def _odd_rows(image: str, spec: ImageSpec, rows: Sequence[tuple[str, Sizes]]) -> Iterator[Oddity]:
    pixels = [sizes.pixel for _, sizes in rows]
    middle, typed = median(pixels), isinstance(spec.spacing, SpacingColumn)
    odd: dict[bool, list[str]] = {True: [], False: []}
    for row_id, sizes in rows:
        if (ratio := _ratio(sizes.pixel, middle)) >= ODD_RATIO:
            # Many rows of a like size are another probe, and no slip.
            alike = sum(_ratio(sizes.pixel, other) < 2 for other in pixels)
            alone = alike == 1 or alike < len(pixels) / 10
            odd[typed and alone and ratio >= WRONG_RATIO].append(f"{row_id} ({sizes.pixel:.3g} mm)")
    seen = f"has a median pixel size of {middle:.3g} mm, unlike"
    for wrong, remedy in ((True, _remedy(spec)), (False, "Check that all have the same unit.")):
        if odd[wrong]:
            yield Oddity(about(f"{seen} {listing(odd[wrong])}. {remedy}", image=image), wrong)


def _ratio(one: float, other: float) -> float:
    return max(one / other, other / one)


def _worded(found: Sequence[Sizes]) -> str:
    return (
        f"pixels are {span(each.pixel for each in found)} mm, so the image is "
        f"{span(each.sides[-1] for each in found)} mm across and the lesion "
        f"{span(each.lesion for each in found)} mm"
    )


def _remedy(spec: ImageSpec) -> str:
    if isinstance(spec.spacing, SpacingColumn):
        return (
            f"The column '{spec.spacing.column}' is read as the side of one pixel in "
            f"{spec.spacing.unit}. Correct its cells, or the `unit` under `spacing`."
        )
    return (
        "The files' headers state that size. Correct them, give a picture's size in a `spacing` "
        "column, or develop with `spacing: pixels`."
    )
