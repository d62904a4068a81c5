"""How often a null marker gets p < 0.05 beside a predictor with gaps: with each gap filled once,
as a locked model does, and by multiple imputation. The data is synthetic.

The marker has a correlation of 0.8 with the predictor, and no effect of its own.
"""

import numpy as np
from scipy.special import expit

from signatura.outcomes import Binary, Survival
from signatura.stats.multiple_imputation import impute, pool
from signatura.validate.explain.imputation import COPIES

COHORTS, PATIENTS = 200, 300
SCENARIOS = ["10% at random", "40% at random", "40% by marker", "40% of a category"]


def cohort(scenario, rng):
    """The predictor's columns, the marker, and an outcome of each type."""
    x, noise = rng.normal(size=(2, PATIENTS))
    marker, columns = 0.8 * x + 0.6 * noise, x[:, None]
    if "category" in scenario:
        x = np.digitize(x, [-0.5, 0.5]) - 1.0
        columns = np.column_stack([x < 0, x > 0])
    chance = {"10% at random": 0.1, "40% by marker": expit(marker - 0.5)}.get(scenario, 0.4)
    columns = np.where((rng.random(PATIENTS) < chance)[:, None], np.nan, columns)
    failed, lost = rng.exponential(np.exp(-x)), rng.exponential(2, PATIENTS)
    time, weight = np.minimum(failed, lost), np.ones(PATIENTS)
    survival = Survival(event=failed <= lost, time=time, weight=weight, unit="", horizons=())
    label = Binary(event=rng.random(PATIENTS) < expit(1.5 * x), weight=weight)
    return columns, marker, (survival, label)


def p_values(scenario, rng):
    columns, marker, outcomes = cohort(scenario, rng)
    last = columns.shape[1]
    fill = (np.nanmean if last > 1 else np.nanmedian)(columns, axis=0)
    once = np.column_stack([np.where(np.isnan(columns), fill, columns), marker])
    for outcome in outcomes:
        yield outcome.regress(once).wald_p([last])
        model = outcome.table_model()
        x = np.column_stack([columns, marker, model.predictors_for_imputation])
        copies = (impute(x, [np.arange(last)], each) for each in rng.spawn(COPIES))
        fits = [outcome.regress(each[:, : last + 1]) for each in copies]
        estimates = np.array([each.coefficients for each in fits])
        variances = np.array([each.standard_errors**2 for each in fits])
        yield pool(estimates, variances, model.residual_df(last + 1))[3, last]


if __name__ == "__main__":
    print("| missing | Cox, filled once | Cox, pooled | logistic, filled once | logistic, pooled |")
    print("| --- | --- | --- | --- | --- |")
    for scenario in SCENARIOS:
        found = [list(p_values(scenario, np.random.default_rng(seed))) for seed in range(COHORTS)]
        shares = (np.array(found) < 0.05).mean(axis=0)
        print("|", " | ".join([scenario, *(f"{share:.1%}" for share in shares)]), "|", flush=True)
