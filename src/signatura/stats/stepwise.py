"""Stepwise selection by AIC, as R's `step`."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from signatura.arrays import Floats, Ints
from signatura.stats.regression import Regression

MOST_COLUMNS = 50


def stepwise(
    regress: Callable[[Floats], Regression],
    x: Floats,
    terms: Sequence[Ints],
    forced: Collection[int] = (),
) -> list[int]:
    """Returns the indices of the terms that are kept. A term is a set of columns.

    The search starts from all terms, and adds or drops the one that lowers AIC most until none
    does. A tie drops a term, and the later of two equal terms. If there are more columns than
    `MOST_COLUMNS` or than half the rows, the search starts from the `forced` terms instead, and
    never grows past that size.
    """
    most = min(MOST_COLUMNS, len(x) // 2)

    def columns(model: frozenset[int]) -> list[int]:
        return [column for term in sorted(model) for column in terms[term]]

    @cache
    def aic(model: frozenset[int]) -> float:
        return round(regress(x[:, columns(model)]).aic, 7)

    everything = frozenset(range(len(terms)))
    model = everything if len(columns(everything)) <= most else frozenset(forced)
    while True:
        smaller = [model - {term} for term in sorted(model - set(forced), reverse=True)]
        larger = [model | {term} for term in sorted(everything - model)]
        best = min(
            [*smaller, model, *(each for each in larger if len(columns(each)) <= most)], key=aic
        )
        if best == model:
            return sorted(model)
        model = best
