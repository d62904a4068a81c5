"""The names and labels under which a report prints features."""

from dataclasses import dataclass
from functools import cached_property

from signatura.model.identity import Feature


@dataclass(frozen=True)
class FeatureLabels:
    """The names and labels of one outcome's features, where they differ from the plain name."""

    names: tuple[tuple[Feature, str], ...]
    labels: tuple[tuple[Feature, str], ...]

    def name(self, feature: Feature) -> str:
        """Returns the name that a table of unrounded numbers has for a feature."""
        return self._names.get(feature) or str(feature)

    def label(self, feature: Feature) -> str:
        """Returns a feature's label, or its name if it has no label of its own."""
        return self._labels.get(feature) or self.name(feature)

    @cached_property
    def _names(self) -> dict[Feature, str]:
        return dict(self.names)

    @cached_property
    def _labels(self) -> dict[Feature, str]:
        return dict(self.labels)
