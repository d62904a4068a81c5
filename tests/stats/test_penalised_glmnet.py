"""Penalised paths against R's glmnet 4.1."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from r_reference import answers, dataset

from signatura.stats.penalised import (
    BinomialFamily,
    CoxFamily,
    Penalty,
    cross_validate_path,
    fit_at,
    fit_path,
)

every_problem = pytest.mark.parametrize("name", ["cox", "binomial", "wide_cox", "wide_binomial"])
narrow_problems = pytest.mark.parametrize("name", ["cox", "binomial"])
both_penalties = pytest.mark.parametrize(("kind", "l1_ratio"), [("lasso", 1), ("elastic_net", 0.5)])


def problem(name):
    table = dataset("glmnet_wide" if name.startswith("wide") else f"glmnet_{name}")
    x = table.drop(columns=["time", "event", "y", "foldid"], errors="ignore").to_numpy(float)
    weights = np.ones(len(x))
    if name.endswith("cox"):
        family = CoxFamily(table["time"].to_numpy(float), table["event"].to_numpy(bool), weights)
    else:
        family = BinomialFamily(table["y"].to_numpy(bool), weights)
    return x, family, table["foldid"].to_numpy()


def assert_same_path(path, expected, x):
    sd = x.std(axis=0)
    assert_allclose(path.coefficients * sd, expected["beta"] * sd, atol=3e-4)
    assert (path.coefficients != 0).sum(axis=1).tolist() == expected["df"]
    assert_allclose(path.intercepts, expected["intercept"] or 0, atol=1e-3)


def assert_same_choice(found, expected):
    assert_allclose(found.loss_se, expected["cvsd"], atol=2e-4)
    assert found.path.strengths[found.minimum] == expected["lambda_min"]
    assert found.path.strengths[found.one_se] == expected["lambda_1se"]


@every_problem
@both_penalties
def test_path(name, kind, l1_ratio):
    x, family, _ = problem(name)
    expected = answers("glmnet")[name][kind]["path"]["result"]
    path = fit_path(x, family, Penalty(l1_ratio), np.array(expected["lambda"]))
    assert_same_path(path, expected, x)


@every_problem
@both_penalties
def test_one_point(name, kind, l1_ratio):
    x, family, _ = problem(name)
    expected = answers("glmnet")[name][kind]["path"]["result"]
    for step in (0, 7, -1):
        point = fit_at(x, family, Penalty(l1_ratio), expected["lambda"][step])
        assert point.strengths.tolist() == [expected["lambda"][step]]
        assert_allclose(point.coefficients[0], expected["beta"][step], atol=3e-4)


@every_problem
@both_penalties
def test_default_grid_starts_where_the_model_is_just_empty(name, kind, l1_ratio):
    x, family, _ = problem(name)
    path = fit_path(x, family, Penalty(l1_ratio))
    largest = answers("glmnet")[name][kind]["lambda_max"]["result"]
    assert path.strengths[0] == pytest.approx(largest, rel=1e-6)
    assert not path.coefficients[0].any()
    assert path.coefficients[1].any()


@every_problem
@both_penalties
def test_cross_validated_deviance(name, kind, l1_ratio):
    x, family, folds = problem(name)
    expected = answers("glmnet")[name][kind]["cv"]["result"]
    found = cross_validate_path(x, family, Penalty(l1_ratio), folds, np.array(expected["lambda"]))
    assert_allclose(found.loss, expected["cvm"], atol=1e-3)
    assert_same_choice(found, expected)
    assert_same_path(found.path, answers("glmnet")[name][kind]["path"]["result"], x)


@narrow_problems
def test_cross_validated_ranking(name):
    x, family, folds = problem(name)
    expected = answers("glmnet")[name]["cv_ranking"]["result"]
    strengths = np.array(expected["lambda"])
    found = cross_validate_path(x, family, Penalty(), folds, strengths, measure="ranking")
    assert_allclose(1 - found.loss, expected["cvm"], atol=2e-4)
    assert_same_choice(found, expected)


@narrow_problems
def test_unpenalised_column(name):
    x, family, _ = problem(name)
    expected = answers("glmnet")[name]["first_unpenalised"]["result"]
    penalty = Penalty(factors=np.append(0, np.full(x.shape[1] - 1, 3.0)))
    assert_same_path(fit_path(x, family, penalty, np.array(expected["lambda"])), expected, x)


@narrow_problems
def test_unequal_factors_can_undo_the_standardising(name):
    x, family, _ = problem(name)
    expected = answers("glmnet")[name]["unstandardised"]["result"]
    factors = 1 / x.std(axis=0)
    strengths = np.array(expected["lambda"]) * factors.mean()
    assert_same_path(fit_path(x, family, Penalty(factors=factors), strengths), expected, x)
