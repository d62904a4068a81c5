"""Learns a signature's `terms` and `interactions`, and shapes its features by them.

Selectors and learners see the columns of the design. The model keeps the variables as its
features, and a `ShapedScorer` makes the columns again.

A product is of centred factors. The raw product of a year and a sex is almost a copy of the sex,
so what a penalty or a selector made of it would depend on where the years begin.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, product
from typing import Self

import numpy as np

from signatura.arrays import Bools, Floats, Ints
from signatura.cohort.rare import FEWEST_PATIENTS
from signatura.measure.change import Change, change_names
from signatura.measure.measurement import Measurement
from signatura.measure.needs import Needs
from signatura.measure.pet import PetMeasure, PetMeasures
from signatura.model.features import Features
from signatura.model.identity import COLUMN, TERM, Feature
from signatura.model.limits import Limits
from signatura.model.scorers import Linear, Scorer, map_linear
from signatura.model.terms import Product, Shape, ShapedScorer, Terms
from signatura.problems import InputError, Place, did_you_mean
from signatura.stats import splines
from signatura.study.terms import Per, ShapeSpec
from signatura.text import normalise


class ShapeError(ValueError):
    """A variable's values do not allow its shape. The message names no patient."""


def learn_shape(spec: ShapeSpec, name: str, x: Floats) -> Shape:
    """Returns the shape of a variable with these values, of which the missing are passed over."""
    x, knots = x[~np.isnan(x)], spec.knots
    if isinstance(knots, int):
        place = splines.cubic_knots if spec.form == "spline" else splines.linear_knots
        try:
            knots = _untraceable(place(x, knots), x)
        except splines.TooFewValuesError:
            raise ShapeError(
                f"'{name}' has too few different values for a spline. Take it out of `terms`."
            ) from None
    shape = Shape(form=spec.form, knots=knots, plus=spec.log_plus or 0.0)
    if count := int(shape.undefined(x).sum()):
        raise ShapeError(
            f"'{name}' is {0 - shape.plus:g} or less in {count} of {len(x)} rows, so "
            f"{shape.name(name)} is undefined. Add a constant, as in {{log_plus: 1}}, or use a "
            "spline."
        )
    return shape


def _untraceable(knots: Floats, x: Floats) -> tuple[float, ...]:
    """Rounds a knot that few patients have as their value, by under 3% of the gaps beside it."""
    gaps = np.diff([x.min(), *knots, x.max()])
    gaps[gaps <= 0] = np.inf
    digits = -np.floor(np.log10(np.minimum(gaps[:-1], gaps[1:]) / 20))
    return tuple(
        round(knot, int(digit)) if 0 < (x == knot).sum() < FEWEST_PATIENTS else knot
        for knot, digit in zip(knots.tolist(), digits, strict=True)
    )


@dataclass(frozen=True)
class StatedTerms:
    """The `terms` and `interactions` that a study states, by the names of their variables."""

    shapes: Mapping[str, ShapeSpec] = field(default_factory=dict)
    interactions: tuple[tuple[str, str], ...] = ()

    def resolved(self, kinds: Mapping[str, str], place: Place) -> Self:
        """Returns a copy with each name spelled as in `kinds`, which has the allowed variables."""

        def find(given: str, key: str) -> str:
            found = [name for name in kinds if normalise(name) == normalise(given)]
            if not found:
                raise InputError(
                    f"'{given}' is not among its `columns` or PET measures. "
                    f"{did_you_mean(given, kinds)}",
                    place=(*place, key),
                )
            return given if given in found else found[0]

        shapes = {find(name, "terms"): spec for name, spec in self.shapes.items()}
        pairs = [(find(a, "interactions"), find(b, "interactions")) for a, b in self.interactions]
        if len(shapes) < len(self.shapes):
            raise InputError("a variable is named twice.", place=(*place, "terms"))
        if any(a == b for a, b in pairs):
            raise InputError("a pair names one variable twice.", place=(*place, "interactions"))
        for name in shapes:
            if kinds[name] != "number":
                raise InputError(
                    f"'{name}' has levels, and only a number can be shaped. Take it out of "
                    "`terms`, or give it `type: number` under `variables`.",
                    place=(*place, "terms"),
                )
        distinct = tuple({frozenset(pair): pair for pair in pairs}.values())
        return type(self)(shapes, distinct)

    def parameters(self, plain: Mapping[str, int]) -> int:
        """Counts the coefficients of variables that would have so many without any terms."""
        own = {**plain, **{name: spec.parameters for name, spec in self.shapes.items()}}
        return sum(own.values()) + sum(own.get(a, 1) * own.get(b, 1) for a, b in self.interactions)


def step_of(per: Per, values: Floats) -> float:
    """Returns the increase that `per` asks for. An interquartile range of 0 gives one unit."""
    if per != "iqr":
        return per
    lower, upper = np.nanpercentile(values, [25, 75])
    return float(f"{upper - lower:.4g}") or 1.0


def shapeable(needs: Needs) -> dict[str, Feature]:
    """Returns the columns and PET measures among `needs`, by the names that a study gives them."""
    measures = {str(feature): feature for feature, _, _ in pet_measures(needs)}
    return measures | {name: Feature(COLUMN, name) for name in needs.columns}


@dataclass(frozen=True)
class Shaping:
    """The learned shapes and the interactions of a signature's variables."""

    shapes: Mapping[Feature, Shape] = field(default_factory=dict)
    interactions: tuple[tuple[Feature, Feature], ...] = ()
    built: Mapping[Feature, Product] = field(default_factory=dict)
    """What each column is made of, if it belongs to a shaped variable or to an interaction."""
    origins: Mapping[Feature, tuple[float, float]] = field(default_factory=dict)
    """The training means of the two factors of each centred product."""

    @classmethod
    def of(
        cls,
        features: Features,
        shapes: Mapping[Feature, Shape],
        interactions: Iterable[tuple[Feature, Feature]],
    ) -> Self:
        """Returns the shaping of these training rows, without any column that is constant."""
        pairs = tuple({frozenset(pair): pair for pair in interactions}.values())
        if not (shapes or pairs):
            return cls()

        def factors(variable: Feature) -> list[tuple[Feature, int]]:
            width = shapes[variable].width if variable in shapes else 1
            return list(product(features.identities[features.among({variable})], range(width)))

        products: list[Product] = [(each,) for variable in shapes for each in factors(variable)]
        products += [each for a, b in pairs for each in product(factors(a), factors(b))]
        terms = Terms.of(products, shapes)
        x = features.taking(terms.inputs).values
        for at, shape in terms.shapes.items():
            if shape.undefined(x[:, at]).any():  # `learn_shape` has passed the measured values
                name = str(terms.inputs[at])
                raise ShapeError(
                    f"`prepare` moves '{name}' so low that {shape.name(name)} is undefined. Use a "
                    "spline, or do not harmonise it."
                )
        varies = np.ptp(terms.matrix(x), axis=0) > 0
        built = dict(compress(zip(terms.outputs, products, strict=True), varies))

        def mean(factor: tuple[Feature, int]) -> float:
            alone = Terms.of([(factor,)], shapes)
            return float(alone.matrix(features.taking(alone.inputs).values).mean())

        origins = {c: (mean(own[0]), mean(own[1])) for c, own in built.items() if len(own) > 1}
        return cls(shapes, pairs, built, origins)

    @property
    def uncentred(self) -> Self:
        """The same shaping with raw products."""
        return replace(self, origins={})

    @property
    def involved(self) -> frozenset[Feature]:
        """The columns that it makes, and the features of which it makes them."""
        return frozenset([*self.built, *(each for own in self.built.values() for each, _ in own)])

    def terms(self, columns: Iterable[Feature]) -> Terms:
        columns = list(columns)
        terms = Terms.of([self.built.get(each, ((each, 0),)) for each in columns], self.shapes)
        origins = {at: self.origins[c] for at, c in enumerate(columns) if c in self.origins}
        return terms.model_copy(update={"origins": origins})

    def inputs(self, columns: Iterable[Feature]) -> tuple[Feature, ...]:
        """Returns the features of which these columns are made."""
        return self.terms(columns).inputs if self.built else tuple(columns)

    def design(self, features: Features) -> Features:
        """Returns the columns: each variable's basis in its place, and then the interactions."""
        if not self.built:
            return features
        by_variable: dict[Feature, list[Feature]] = {}
        for column, factors in self.built.items():
            by_variable.setdefault(_variable(factors), []).append(column)
        columns = [column for own in features.identities for column in by_variable.pop(own, [own])]
        columns += [column for own in by_variable.values() for column in own]
        terms = self.terms(columns)
        design = Features.of(terms.matrix(features.taking(terms.inputs).values), columns)
        return replace(design, variables=np.fromiter(map(_variable, terms.products), object))

    def completed(self, design: Features, offered: Ints, kept: Bools) -> Ints:
        """Returns the `kept` columns, with the rest of each spline and each interaction's parts."""
        if not self.built:
            return offered[kept]
        chosen = [self.built[c] for c in design.identities[offered[kept]] if c in self.built]
        parts = {feature.whole for factors in chosen for feature, _ in factors}
        return offered[kept | design.among(parts | set(map(_variable, chosen)))[offered]]

    def touching(self, features: Set[Feature]) -> set[Feature]:
        """Returns these features, and every column that is made of one of them."""
        made = (column for column, own in self.built.items() if any(f in features for f, _ in own))
        return {*features, *made}

    def forced(self, variables: Iterable[Feature]) -> set[Feature]:
        """Returns these variables, and each interaction of two of them."""
        forced = set(variables)
        among = (own for own in self.built.values() if all(f.whole in forced for f, _ in own))
        return forced | set(map(_variable, among))

    def scorer(
        self, offered: Sequence[Feature], used: Bools, scorer: Scorer, limits: Limits | None
    ) -> tuple[list[Feature], Scorer, Limits | None]:
        """Turns a scorer of the `used` columns, and its limits, into those of their `inputs`.

        It first returns the columns that the new scorer makes. A linear one has raw products, and
        so needs each factor's own column too.
        """
        columns = list(compress(offered, used))
        if self.built.keys().isdisjoint(columns):
            return columns, scorer, limits
        terms = learned = self.terms(columns)
        if learned.origins and scorer.is_linear:
            factors = [(factor,) for each in learned.products for factor in each]
            needed = dict.fromkeys([*columns, *Terms.of(factors, self.shapes).outputs])
            columns = list({each: None for each in offered if each in needed} | needed)
            terms = self.uncentred.terms(columns)
            scorer = map_linear(scorer, partial(_multiplied_out, centred=learned, raw=terms))
        if limits:
            low, high = np.full((2, len(terms.inputs)), [[-np.inf], [np.inf]])
            place = {feature: at for at, feature in enumerate(terms.inputs)}
            own = [place[each[0][0]] for each in compress(learned.products, limits.clipped)]
            low[own], high[own] = limits.low[limits.clipped], limits.high[limits.clipped]
            limits = Limits(low=low, high=high)
        return columns, ShapedScorer(terms=terms, scorer=scorer), limits


def _multiplied_out(linear: Linear, centred: Terms, raw: Terms) -> Linear:
    """Returns the same score with raw products, by (x - a)(y - b) = xy - bx - ay + ab."""
    place = {each: at for at, each in enumerate(raw.products)}
    products = centred.products
    own = [place[each] for each in products]
    coefficients, centres = np.zeros((2, len(place)))
    coefficients[own], centres[own] = linear.coefficients, linear.centres
    constant = linear.intercept - linear.coefficients @ linear.centres
    for at, (a, b) in centred.origins.items():
        slope, factors = linear.coefficients[at], [place[each,] for each in products[at]]
        coefficients[factors] -= slope * b, slope * a
        centres[factors] = a, b
        centres[own[at]] += a * b
        constant += slope * a * b
    intercept = float(constant + coefficients @ centres)
    return type(linear)(coefficients=coefficients, centres=centres, intercept=intercept)


def _variable(factors: Product) -> Feature:
    """Returns the variable or the interaction to which a column belongs."""
    wholes = [feature.whole for feature, _ in factors]
    return wholes[0] if len(wholes) == 1 else Feature(TERM, " × ".join(map(str, wholes)))


def pet_measures(needs: Needs) -> Iterator[tuple[Feature, Measurement, PetMeasure]]:
    """Yields each PET feature, the measurement that gives it, and the measure that it rests on."""
    for each in needs.measurements:
        if isinstance(each, PetMeasures):
            yield from (
                (Feature(each.kind, measure, each.image), each, measure)
                for measure in each.measures
            )
        elif isinstance(each, Change) and isinstance(each.of, PetMeasures):
            yield from (
                (Feature(each.kind, name, "+".join(each.images)), each, measure)
                for measure in each.of.measures
                for name in change_names(measure)
            )
