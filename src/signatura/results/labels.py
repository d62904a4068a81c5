"""The names under which a report prints features."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FeatureLabels:
    columns: dict[str, str]
    """The label of each column that a signature takes."""
    signatures: dict[str, str]
    """The label of each of the outcome's signatures."""
    shared: tuple[str, ...] = ()
    """The labels that two features of one signature would have."""

    def of(self, name: str) -> str:
        """A feature's label, or its own name where two features would be printed alike."""
        label = self._printed(name)
        return name if label in self.shared else label

    def _printed(self, name: str) -> str:
        if name in self.columns:
            return self.columns[name]
        if name.endswith(" score") and (label := self.signatures.get(name.removesuffix(" score"))):
            return f"{label} score"
        for end in (place for place, sign in enumerate(name) if sign == "="):
            if name[:end] in self.columns:
                return f"{self.columns[name[:end]]}: {name[end + 1 :]}"
        return name
