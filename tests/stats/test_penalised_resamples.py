import numpy as np
import pytest

from signatura.stats.penalised import (
    BinomialFamily,
    CoxFamily,
    Penalty,
    fit_at,
    largest_strength,
    resamples,
)


def problem(kind):
    rng = np.random.default_rng(0)
    x = rng.normal(5, rng.uniform(0.5, 3, 40), (80, 40))
    x[1:, -1] = 2  # constant in a third of the resamples
    time = rng.exponential(np.exp(5 - x[:, 0])).round(1)
    ones = np.ones(80)
    family = (
        CoxFamily(time, rng.random(80) < 0.7, ones)
        if kind == "cox"
        else BinomialFamily(time < 1, ones)
    )
    return x, family, rng.multinomial(80, ones / 80, 12)


@pytest.mark.parametrize("kind", ["cox", "logistic"])
@pytest.mark.parametrize("converges", [True, False])
def test_a_resample_selects_what_a_fit_to_its_repeated_rows_does(kind, converges, monkeypatch):
    x, family, draws = problem(kind)
    if not converges:
        monkeypatch.setattr(resamples, "minimise", lambda *_: np.nan)
    strength = 0.2 * largest_strength(x, family, 0.8)
    ours = resamples.selections(x, family, 0.8, strength, draws.astype(float))
    repeated = [np.repeat(np.arange(80), counts) for counts in draws]
    fits = [fit_at(x[rows], family[rows], Penalty(0.8), strength) for rows in repeated]
    theirs = np.array([fit.coefficients[0] != 0 for fit in fits])
    assert 0.1 < theirs.mean() < 0.9
    assert np.count_nonzero(ours != theirs) <= 1


def test_the_largest_strength_is_the_first_to_select_nothing():
    x, family, _ = problem("cox")
    largest = largest_strength(x, family, 0.5)
    counts = [
        np.count_nonzero(fit_at(x, family, Penalty(0.5), largest * share).coefficients)
        for share in (1.001, 0.98)
    ]
    assert counts == [0, 1]
