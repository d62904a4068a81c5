"""Selection by plain Cox or logistic regression. A category is kept or dropped whole."""

from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from signatura.arrays import Bools, Floats
from signatura.learn.steps import Candidates, FitError, Selection, Selector
from signatura.outcomes import Outcome
from signatura.stats.stepwise import stepwise

Probability = Annotated[float, Field(gt=0, le=1)]


class ByTest(Selector):
    """`test: cox` takes a label derived from survival back to that survival, where patients who
    were censored early count too."""

    shorthand: ClassVar[str] = "p"

    p: Probability = 0.05
    test: str

    def suits(self, outcome: Outcome) -> bool:
        return self.test != "cox" or outcome.survival is not None

    def tested(self, candidates: Candidates) -> Outcome:
        outcome = candidates.training.outcome
        return outcome.survival if self.test == "cox" and outcome.survival else outcome

    @property
    def method(self) -> str:
        return "Cox regression" if self.test == "cox" else "regression"


class Multivariable(ByTest):
    """One regression on all candidates; keeps those with an overall Wald p below `p`."""

    test: Literal["regression", "cox"] = "regression"

    def select(self, candidates: Candidates) -> Selection:
        fit = self.tested(candidates).regress(_estimable(candidates))
        terms = candidates.features.by_term()
        p = np.array([fit.wald_p(columns) for columns in terms.values()])
        table = pd.DataFrame({"variable": list(terms), "p": p, "kept": p < self.p})
        return Selection(_columns_of(candidates, p < self.p), tables={"multivariable": table})

    def describe(self) -> str:
        return f"multivariable {self.method} (p < {self.p:g})"


class Stepwise(Selector):
    """R's `step`: from the full model, drops or adds a variable while that lowers the AIC."""

    def select(self, candidates: Candidates) -> Selection:
        terms = list(candidates.features.by_term().values())
        forced = [index for index, columns in enumerate(terms) if candidates.forced[columns].any()]
        regress = candidates.training.outcome.regress
        chosen = stepwise(regress, _estimable(candidates), terms, forced)
        return Selection(_columns_of(candidates, np.isin(np.arange(len(terms)), chosen)))

    def describe(self) -> str:
        return "stepwise regression by Akaike's criterion"


def _estimable(candidates: Candidates) -> Floats:
    values = candidates.features.values
    if values.shape[1] >= len(values):
        raise FitError(
            f"{values.shape[1]} features are too many for one regression on {len(values)} rows. "
            "Put `univariable` or `lasso` before this step."
        )
    return values


def _columns_of(candidates: Candidates, kept_terms: Bools) -> Bools:
    kept = np.zeros(candidates.features.width, dtype=bool)
    for columns, keep in zip(candidates.features.by_term().values(), kept_terms, strict=True):
        kept[columns] = keep
    return kept
