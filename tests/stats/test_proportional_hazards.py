import numpy as np
import pytest
from regression_cases import ROTTERDAM, close, design, result, survival
from scipy.stats import rankdata

from signatura.stats.cox import CoxLikelihood
from signatura.stats.proportional_hazards import (
    kaplan_meier_scale,
    schoenfeld_p,
    with_time_interactions,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def zph(x, time, event, terms, scale=None, strata=None):
    likelihood = CoxLikelihood(x, time, event, strata=strata)
    scale = kaplan_meier_scale(time, event) if scale is None else scale(time)
    terms = [*map(np.array, terms), np.arange(x.shape[1])]
    return schoenfeld_p(likelihood, likelihood.fit().coefficients, scale, terms)


@pytest.mark.parametrize(
    ("name", "scale"), [("km", None), ("rank", rankdata), ("identity", np.array), ("log", np.log)]
)
def test_schoenfeld_equals_r(name, scale):
    terms = [[0], [1], [2, 3], [4], [5], [6], [7], [8]]
    p = zph(*survival("rotterdam", ROTTERDAM), terms, scale)
    close(p, result("cox", f"zph_{name}")["p"], 1e-5)


def test_schoenfeld_with_heavy_ties_and_an_aliased_column_equals_r():
    p = zph(*survival("lung", ["age", "age", "sex"], "months"), [[0], [1], [2]])
    age, sex, overall = result("cox", "lung_zph_km")["p"]
    close(p, [age, np.nan, sex, overall])


def test_schoenfeld_with_strata_equals_r():
    """survival 3.8: cox.zph(coxph(Surv(months, event) ~ age + sex + strata(ecog3)))."""
    x, time, event = survival("lung", ["age", "sex", "ecog3"], "months")
    p = zph(x[:, :2], time, event, [[0], [1]], strata=x[:, 2].astype(int))
    close(p, [0.8627735714, 0.1068077937, 0.2678333257])


def test_events_at_one_time_cannot_be_zph():
    x, table = design("lung", ["age"])
    assert np.isnan(zph(x, np.ones(len(x)), table["event"].to_numpy(bool), [[0]])).all()


@pytest.mark.parametrize(
    ("name", "data", "time"),
    [("time_interaction", "gbsg", "time"), ("lung_time_interaction", "lung", "months")],
)
def test_time_interaction_equals_r(name, data, time):
    expected = result("cox", name)
    x, time, event = survival(data, expected["terms"]["term"][:-1], time)
    fit = with_time_interactions(x, time, event, np.zeros(len(x), int), np.array([1])).fit()
    close(fit.coefficients, expected["terms"]["coef"])
    close(fit.covariance, expected["vcov"])
    close(fit.loglik, expected["loglik"])


def test_an_event_at_time_zero_is_kept():
    x, time, event = survival("lung", ["sex"], "months")
    fits = [
        with_time_interactions(x, np.where(time == 1, first, time), event, 0 * time, [0]).fit()
        for first in (0, 1)
    ]
    close(fits[0].coefficients, fits[1].coefficients)
