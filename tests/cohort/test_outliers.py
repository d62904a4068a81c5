import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signatura.cohort.outliers import wild_values

MEASURES = {
    "age": lambda rng, n: rng.normal(62, 12, n).clip(18, 90).round(),
    "ldh": lambda rng, n: rng.lognormal(5.7, 0.4, n).round(),
    "hb": lambda rng, n: rng.normal(12.5, 1.6, n).round(1),
    "height": lambda rng, n: rng.normal(170, 9, n).round(),
    "ecog": lambda rng, n: rng.integers(0, 4, n).astype(float),
    "yes": lambda rng, n: rng.integers(0, 2, n).astype(float),
    "nodes": lambda rng, n: rng.negative_binomial(0.8, 0.15, n).astype(float),
    "crp": lambda rng, n: rng.lognormal(1.5, 1.5, n).round(1),
    "afp": lambda rng, n: rng.lognormal(2.5, 2.5, n).round(1),
    "pack years": lambda rng, n: (rng.random(n) < 0.6) * rng.gamma(4, 8, n).round(),
    "change": lambda rng, n: rng.standard_t(4, n).round(2),
    "trend": lambda rng, n: rng.integers(-1, 2, n).astype(float),
    "gleason": lambda rng, n: rng.choice([6.0, 7, 8, 9], n, p=[0.1, 0.1, 0.1, 0.7]),
}


@given(st.sampled_from(sorted(MEASURES)), st.integers(100, 1000), st.integers(0, 1000))
def test_ordinary_measures_pass_however_skewed(name, patients, seed):
    assert not wild_values(MEASURES[name](np.random.default_rng(seed), patients)).any()


@pytest.mark.parametrize(
    ("name", "planted"),
    [
        ("ldh", [376000]),
        ("ldh", [37600, 3760000]),
        ("ldh", [-376]),
        ("age", [650]),
        ("age", [1957]),
        ("age", [-45]),
        ("age", [999] * 60),
        ("ldh", [9999] * 3),
        ("ldh", [-99] * 40),
        ("nodes", [-1] * 30),
        ("ecog", [9] * 25),
        ("yes", [99] * 5),
        ("yes", [11]),
        ("hb", [125]),
        ("hb", [0]),
        ("hb", list(range(100, 150))),
        ("height", [1.75]),
        ("height", list(np.linspace(1.5, 1.9, 40))),
    ],
)
def test_slips_codes_and_other_units_are_found_and_nothing_else(name, planted):
    values = np.concatenate([planted, MEASURES[name](np.random.default_rng(0), 200), [np.nan]])
    assert list(np.flatnonzero(wild_values(values))) == list(range(len(planted)))


@pytest.mark.parametrize("counts", [(2, 11, 6, 1), (1, 20, 9, 0), (3, 40, 30, 7)])
def test_a_rare_grade_of_zero_is_a_value(counts):
    assert not wild_values(np.repeat([0.0, 1, 2, 3], counts)).any()


def test_a_code_just_past_the_largest_value_shows_by_its_heap():
    ldh = np.append(MEASURES["ldh"](np.random.default_rng(0), 200).clip(max=900), [999] * 12)
    assert set(ldh[wild_values(ldh)]) == {999}
    assert not wild_values(ldh[:201]).any()


@pytest.mark.parametrize("values", [[], [np.nan] * 30, [1] * 30, [0] * 29 + [500], [1, 2, 1e9]])
def test_too_little_to_judge_by(values):
    assert not wild_values(np.array(values, dtype=float)).any()
