"""What a feature is, the name that is printed for it, and how a list of features is stored."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from signatura.parts import Part

Role: TypeAlias = Literal["number", "indicator", "score"]

COLUMN, GENE, SCORE = "column", "gene", "score"
NETWORK, NETWORK_SCORE = "network", "network_score"
_PRINTED = {SCORE: "{1} score", NETWORK: "{0} {1}", NETWORK_SCORE: "{0} {1} score"}


class Feature(NamedTuple):
    """The identity of one input of a learner. Steps find a feature by this, never by its name.

    It is a tuple because tens of thousands are hashed in every inner fold.
    """

    source: str
    """One of the constants above, or the `kind` of the measurement or input that gives it."""
    variable: str
    """What the source calls it: a column, a gene, a signature, or a value of a measurement."""
    image: str = ""
    """The image that it is measured in. Several are joined by `+`."""
    level: str = ""
    """The level of a category that it indicates, or the column of a score that has several."""
    missing: bool = False
    """Whether it indicates that the variable has no value."""

    @property
    def whole(self) -> "Feature":
        """The variable that it belongs to, which all the levels of a category share."""
        return self._replace(level="") if self.level else self

    @property
    def role(self) -> Role:
        """A `score` is another model's, and never gets a negative slope."""
        if self.source in (SCORE, NETWORK_SCORE) and not self.missing:
            return "score"
        return "indicator" if self.level or self.missing else "number"

    def __str__(self) -> str:
        """The plain name, which another feature may share; see `printed_names`."""
        form = _PRINTED.get(self.source, "{0}_{1}" if self.image else "{1}")
        name = form.format(self.image, self.variable)
        if self.level:
            return f"{name}={self.level}"
        return f"{name} missing" if self.missing else name


@lru_cache(maxsize=16)
def features_of(source: str, variables: tuple[str, ...], image: str = "") -> tuple[Feature, ...]:
    """Returns a feature for each variable. Every fit of a wide table shares the same objects."""
    return tuple(Feature(source, variable, image) for variable in variables)


def printed_names(features: Iterable[Feature], columns: Collection[str] = ()) -> list[str]:
    """Returns a name for each feature. Different features that would print alike are qualified.

    A gene is told from the sheet's `columns` even if they are not among the features, since a
    sheet may well have a column BCL6 of its own, from staining.
    """
    features = list(features)
    taken = {*columns, *(each.variable for each in features if each.source == COLUMN)}

    def plain(feature: Feature) -> str:
        if feature.source == GENE and feature.variable in taken:
            feature = feature._replace(variable=f"{feature.variable} expression")
        return str(feature)

    names = {feature: plain(feature) for feature in features}
    times = Counter(names.values())
    for feature, name in names.items():
        if times[name] > 1:
            names[feature] = f"{name} ({_origin(feature)})"
    return [names[feature] for feature in features]


def _origin(feature: Feature) -> str:
    """Words for all that a feature's plain name may leave open."""
    origin = {SCORE: "signature", NETWORK_SCORE: NETWORK}.get(feature.source, feature.source)
    if feature.image:
        origin += f" of {feature.image}"
    if feature.level:
        return f"level of the {origin} {feature.variable}"
    return f"indicator for the {origin}" if feature.missing else origin


class _Run(Part):
    """Neighbouring features of one source, so that a long list is stored as little but names."""

    source: str
    image: str = ""
    missing: bool = False
    variables: list[str | tuple[str, str]]
    """A pair is a variable and its level."""


_RUNS = TypeAdapter(list[_Run])


def as_stored(features: Iterable[Feature]) -> list[dict[str, Any]]:
    """Returns the JSON form of a list of features."""
    runs = [
        _Run(
            source=source,
            image=image,
            missing=missing,
            variables=[(f.variable, f.level) if f.level else f.variable for f in run],
        )
        for (source, image, missing), run in groupby(
            features, attrgetter("source", "image", "missing")
        )
    ]
    stored: list[dict[str, Any]] = _RUNS.dump_python(runs, mode="json", exclude_defaults=True)
    return stored


def _restored(given: object) -> tuple[Feature, ...]:
    if isinstance(given, tuple) and all(type(each) is Feature for each in given):
        return given
    return tuple(
        Feature(run.source, variable, run.image, level, run.missing)
        for run in _RUNS.validate_python(given)
        for variable, level in ((v, "") if isinstance(v, str) else v for v in run.variables)
    )


FeatureList: TypeAlias = Annotated[
    tuple[Feature, ...], PlainValidator(_restored), PlainSerializer(as_stored, when_used="json")
]
"""Features in order, as a field of a model's part or of a result."""
