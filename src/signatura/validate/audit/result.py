"""All that an audit found. It names no patient."""

from dataclasses import dataclass

import pandas as pd

from signatura.study.validation import ValidationSpec


@dataclass(frozen=True, eq=False)
class Audit:
    """Each table begins with the column `outcome`. Figures are C-indices or AUCs."""

    name: str
    seed: int
    fingerprint: str
    """Of the model that a run of this study locks."""
    validation: ValidationSpec
    metrics: dict[str, str]
    """By outcome."""
    labels: dict[str, str]
    """By signature."""
    chance: pd.DataFrame
    """See `against_chance`."""
    shuffles: pd.DataFrame
    """`shuffle, signature, value`."""
    shortcuts: pd.DataFrame
    """See `shortcut_table`. The columns named `wrong` are no results."""
    confounders: pd.DataFrame
    """See `Confounded.table`."""
    learning: pd.DataFrame
    """See `curve_point`."""

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: each for name, each in vars(self).items() if isinstance(each, pd.DataFrame)}
