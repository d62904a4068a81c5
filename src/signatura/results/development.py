"""How a study's model was developed."""

from dataclasses import dataclass

from signatura.results.agreement import ReaderAgreement
from signatura.results.expression import ExpressionSamples
from signatura.results.methods import InputDescription, PlanDescription
from signatura.study.report import SelectionSpec


@dataclass(frozen=True, kw_only=True, eq=False)
class Development:
    """The facts of a run, from which the Methods, the checklists and the card are written."""

    seed: int
    python: str
    libraries: dict[str, str]
    """The versions that computed the results. They may differ from those that draw them."""
    plans: dict[str, PlanDescription]
    inner_folds: int
    default_learner: str
    """How the learner of a signature that names none was chosen, as a phrase."""
    external: dict[str, bool]
    """Each external cohort, and whether the user declared it independent of development."""
    several_rows: bool
    """Whether any patient has more than one row."""
    inputs: tuple[InputDescription, ...]
    """What the locked model needs of a new patient."""
    candidate_kinds: tuple[str, ...]
    """The kinds of column among the candidate features, such as `ordinal`."""
    masks: tuple[str, ...]
    """A sentence on the masks of each image that was measured, or that lent its masks to one."""
    pet_images: tuple[str, ...]
    radiomics: tuple[str, ...]
    """A paragraph on the settings of each extraction of radiomic features."""
    regression_imputations: int
    regression_selection: SelectionSpec
    """These two are the settings of the descriptive regression tables."""
    agreement: ReaderAgreement | None
    expression: ExpressionSamples | None
