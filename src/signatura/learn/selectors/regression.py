"""Selection by plain Cox or logistic regression. A category is kept or dropped whole."""

from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from signatura.arrays import Bools, Floats
from signatura.learn.steps import Candidates, FitError, Selection, Selector
from signatura.stats.stepwise import stepwise

Probability = Annotated[float, Field(gt=0, le=1)]


class Multivariable(Selector):
    """One regression on all candidates; keeps those with an overall Wald p below `p`."""

    shorthand: ClassVar[str] = "p"

    p: Probability = 0.05

    def select(self, candidates: Candidates) -> Selection:
        fit = candidates.training.outcome.regress(_estimable(candidates))
        terms = candidates.features.by_term()
        p = np.array([fit.wald_p(columns) for columns in terms.values()])
        table = pd.DataFrame({"variable": list(terms), "p": p, "kept": p < self.p})
        return Selection(_columns_of(candidates, p < self.p), tables={"multivariable": table})

    def describe(self) -> str:
        return f"multivariable regression (p < {self.p:g})"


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
