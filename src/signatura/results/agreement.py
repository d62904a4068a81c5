"""How well two outlines of the same region agree."""

from dataclasses import dataclass

from signatura.frames import Frame


@dataclass(frozen=True, kw_only=True, eq=False)
class ReaderAgreement:
    """The agreement among all patients who were outlined twice."""

    summary: Frame
    """For each `image` and `comparison`: the `cases` with their `mean`, `sd` and `lowest` Dice,
    the `features` that have an ICC, how many of them are `steady`, and their `median` ICC."""
    features: Frame
    """The `image`, `comparison` and `icc` of each feature that has an ICC."""
    threshold: float
    """The ICC above which a feature counts as steady."""
