"""Whether a cohort is large enough for a model, by Riley's criteria."""

import pandas as pd

from signatura.outcomes import Outcome
from signatura.stats.sample_size import ASSUMED_R2
from signatura.validate.describe.models import model_of


def sample_size_table(outcome: Outcome, parameters: int) -> pd.DataFrame:
    """A row for each criterion, given the candidate `parameters` before any selection.

    - `criterion`: `shrinkage` (of 0.9 or more), `optimism` (in Nagelkerke's R-squared, of 0.05 or
      less) and, for a label, `overall_risk` (known to within 0.05).
    - `needed`: the patients that it asks for at this cohort's share of events. `met`: whether
      the cohort has that many. The largest `needed` is the minimum sample size.
    - `patients`, `events`, `parameters`: this cohort's.
    - `nagelkerke_r2`, `cox_snell_r2`: how much the model is *assumed* to explain, 15% of the most
      that it could. The cohort's own figure is too hopeful to use.

    The outcome needs an event, and a label needs both classes.
    """
    size = model_of(outcome).sample_size(parameters)
    needed = list(size.by_criterion.values())
    return pd.DataFrame(
        {
            "criterion": list(size.by_criterion),
            "needed": needed,
            "met": [len(outcome) >= each for each in needed],
            "patients": len(outcome),
            "events": int(outcome.event.sum()),
            "parameters": parameters,
            "nagelkerke_r2": ASSUMED_R2,
            "cox_snell_r2": size.cox_snell_r2,
        }
    )
