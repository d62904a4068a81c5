"""The names and labels under which a report prints features."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from signatura.model.identity import Feature, printed_names


@dataclass(frozen=True)
class FeatureLabels:
    """What is printed for the features of one outcome, where it is not their plain name."""

    names: tuple[tuple[Feature, str], ...]
    labels: tuple[tuple[Feature, str], ...]

    @classmethod
    def of(
        cls,
        groups: Iterable[Collection[Feature]],
        variables: Mapping[Feature, str],
        columns: Collection[str],
    ) -> Self:
        """Tells apart the features of each group, which are those that may share a table.

        `variables` gives the labels that there are, and `columns` are all those of the sheet.
        """
        names: dict[Feature, str] = {}
        labels: dict[Feature, str] = {}
        shared: set[str] = set()
        for group in groups:
            own = {feature: _label(feature, variables) for feature in group}
            printed = zip(group, printed_names(group, columns), strict=True)
            names |= {feature: name for feature, name in printed if name != str(feature)}
            labels |= {feature: label for feature, label in own.items() if label != str(feature)}
            shared |= {label for label, times in Counter(own.values()).items() if times > 1}
        distinct = ((feature, label) for feature, label in labels.items() if label not in shared)
        return cls(tuple(sorted(names.items())), tuple(sorted(distinct)))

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


def _label(feature: Feature, variables: Mapping[Feature, str]) -> str:
    if (label := variables.get(feature.whole)) is None:
        return str(feature)
    return f"{label}: {feature.level}" if feature.level else label
