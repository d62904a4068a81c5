"""What only the development of a model has: its methods, and what each signature learned."""

from dataclasses import dataclass

from signatura.frames import Frame
from signatura.results.agreement import ReaderAgreement
from signatura.results.expression import ExpressionSamples
from signatura.results.learners import FoldSpread
from signatura.results.methods import InputDescription, MaskDescription, PlanDescription, Software
from signatura.results.signature import SignatureResult
from signatura.study.report import SelectionSpec


@dataclass(frozen=True, kw_only=True, eq=False)
class OutcomeDevelopment:
    """The signatures that were developed for one outcome."""

    signatures: dict[str, SignatureResult]
    by_fold: FoldSpread | None
    """None unless several signatures were cross-validated."""
    sample_sizes: Frame
    """A row for each `signature` that Riley's criteria apply to, with its `parameters` and
    training's `patients` and `events`. `needed` is by the most demanding `criterion` at the
    `assumed_r2`, and `met` says whether the patients reach it. `met_at_fitted_r2` says the same
    at `fitted_r2`, the locked model's apparent Nagelkerke R²."""
    r2_given: bool
    """Whether the assumed R² is the study's own, and not the default."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Development:
    """The facts of a run, from which the Methods, the checklists and the card are written."""

    seed: int
    software: Software
    plans: dict[str, PlanDescription]
    outcomes: dict[str, OutcomeDevelopment]
    inner_folds: int
    most_unpenalised: int
    """The most parameters for which the default learner is a plain regression."""
    external: dict[str, bool]
    """Each external cohort, and whether the user declared it independent of development."""
    several_rows: bool
    """Whether any patient has more than one row."""
    inputs: tuple[InputDescription, ...]
    """What the locked model needs of a new patient."""
    candidate_kinds: tuple[str, ...]
    """The kinds of column among the candidate features, such as `ordinal`."""
    masks: dict[str, MaskDescription]
    """The masks of each image that was measured, or that lent its masks to one."""
    pet_images: tuple[str, ...]
    radiomics: tuple[str, ...]
    """A paragraph on the settings of each extraction of radiomic features."""
    regression_imputations: int
    regression_selection: SelectionSpec
    """These two are the settings of the descriptive regression tables."""
    agreement: ReaderAgreement | None
    expression: ExpressionSamples | None
