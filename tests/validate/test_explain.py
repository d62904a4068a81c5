from itertools import permutations

import numpy as np
import pytest
from r_reference import answers, dataset

import signatura
from signatura.model.identity import COLUMN, Feature
from signatura.model.scorers import Linear, Scorer
from signatura.model.signature import SignatureScore
from signatura.outcomes import Binary, Survival
from signatura.parts import parts_within
from signatura.validate.explain import shap
from signatura.validate.explain.features import coefficients
from signatura.validate.explain.nomogram import nomogram, round_marks
from signatura.validate.explain.terms import linear_form

STUDIES = {
    "cox": ("rotterdam", {"time": "time", "event": "event", "horizons": [3, 5]}),
    "logistic": ("pima_train", {"label": "y"}),
}


@pytest.fixture(scope="module", params=STUDIES)
def fitted(request, tmp_path_factory):
    """R's nomogram, and our run of its model."""
    (name, outcome), wanted = STUDIES[request.param], answers("nomogram")[request.param]["result"]
    file = tmp_path_factory.mktemp("nomogram") / "sheet.csv"
    dataset(name).to_csv(file, index=False)
    study = {
        "cohort": {"sheet": str(file), "id": "id"},
        "outcomes": {"y": outcome},
        "signatures": {"model": {"columns": list(wanted["axes"])}},
        "validation": {"folds": 2, "repeats": 1},
    }
    return wanted, signatura.run(study, jobs=1)


def test_the_nomogram_equals_rms(fitted):
    wanted, results = fitted
    signature = results.outcomes["y"].fits["model"].signature
    marks = {Feature(COLUMN, name): axis["value"] for name, axis in wanted["axes"].items()}
    ours = nomogram(linear_form(signature, results.cohort), signature.risk, marks)
    assert ours.points_per_unit == pytest.approx(wanted["points_per_unit_lp"], rel=1e-6)
    assert ours.score_at_zero == pytest.approx(wanted["lp_at_zero_points"], abs=1e-6)
    assert [axis.name for axis in ours.axes] == list(wanted["axes"])
    for axis, theirs in zip(ours.axes, wanted["axes"].values(), strict=True):
        points = dict(zip(theirs["value"], theirs["points"], strict=True))
        assert dict(zip(axis.marks, axis.points, strict=True)) == pytest.approx(points, abs=1e-5)
    for axis, (name, theirs) in zip(ours.risks, wanted["total_points"].items(), strict=True):
        totals = dict(zip(axis.marks, axis.points, strict=True))
        for share, points in zip(theirs["probability"], theirs["points"], strict=True):
            risk = share if name == "risk" else round(1 - share, 9)
            assert totals.get(risk) == (pytest.approx(points, abs=1e-3) if points >= 0 else None)


def test_coefficients_equal_statsmodels(fitted):
    import statsmodels.api as sm

    outcome = fitted[1].outcomes["y"]
    fit, y = outcome.fits["model"], outcome.all_rows.outcome
    x = fit.signature.pipeline.features(outcome.all_rows.dataset).values
    if y.classified:
        peer = sm.Logit(y.event, sm.add_constant(x, prepend=False)).fit(disp=False)
    else:
        peer = sm.PHReg(y.time, x, y.event, ties="efron").fit()
    table, own = coefficients(fit, fit.signature.scorer, outcome.all_rows).table, slice(x.shape[1])
    np.testing.assert_allclose(table[["low", "high"]], np.exp(peer.conf_int()[own]), rtol=1e-6)
    np.testing.assert_allclose(table["p"], peer.pvalues[own], atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_round_marks_cover_their_range(seed):
    rng = np.random.default_rng(seed)
    low, high = np.sort(rng.normal(size=2)) * 10.0 ** rng.integers(-8, 8)
    marks = round_marks(low, high, 10)
    assert marks[0] <= low < marks[1]
    assert marks[-2] < high <= marks[-1]
    assert 5 <= len(marks) <= 13


class Curved(Scorer):
    def score(self, x):
        return x[:, 0] * x[:, 1] + np.tanh(x[:, 2])


def test_linear_shap_is_exact():
    x = np.random.default_rng(0).normal(size=(50, 3))
    scorer = Linear(coefficients=np.array([1.0, -2, 0.5]), centres=np.ones(3), intercept=0.3)
    found = shap.shap_values(scorer, x, Survival, seed=0)
    np.testing.assert_allclose(found.values, (x - x.mean(axis=0)) * scorer.coefficients)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), scorer.score(x))
    assert found.quantity == "score (log hazard ratio)"


def test_sampled_shap_equals_the_definition():
    x, scorer = np.random.default_rng(1).normal(size=(12, 3)), Curved()
    wanted = np.zeros(x.shape)
    for order in permutations(range(3)):
        for row in range(len(x)):
            mixed = x.copy()
            for column in order:
                before = scorer.score(mixed).mean()
                mixed[:, column] = x[row, column]
                wanted[row, column] += (scorer.score(mixed).mean() - before) / 6
    np.testing.assert_allclose(shap.shap_values(scorer, x, Survival, 0).values, wanted, atol=1e-12)


def test_sampled_shap_adds_up_at_a_bounded_cost(monkeypatch):
    x, scored = np.random.default_rng(2).normal(size=(500, 300)), []

    def counted(self, x):
        scored.append(len(x))
        return np.tanh(x[:, :5].prod(axis=1)) + x[:, -1]

    monkeypatch.setattr(Curved, "score", counted)
    found = shap.shap_values(Curved(), x, Binary, seed=0)
    assert sum(scored) <= shap.MOST_SCORED
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), Curved().score(x[found.rows]))
    np.testing.assert_array_equal(found.values, shap.shap_values(Curved(), x, Survival, 0).values)


def test_a_beeswarm_is_the_same_whoever_has_which_values():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(40, 3)).round(1)
    shuffled = rng.permuted(x, axis=0)
    np.testing.assert_array_equal(
        shap.untraceable(x**2, x), shap.untraceable(shuffled**2, shuffled)
    )


def test_a_signature_that_kept_nothing_is_no_term_of_one_that_builds_on_it(tmp_path):
    dataset("pima_train").to_csv(tmp_path / "sheet.csv", index=False)
    study = {
        "cohort": {"sheet": str(tmp_path / "sheet.csv"), "id": "id"},
        "outcomes": {"y": {"label": "y"}},
        "signatures": {
            "first": {"columns": "age"},
            "both": {"scores": "first", "columns": "glu", "learner": "logistic"},
        },
        "validation": {"holdout": 0.3},
    }
    results = signatura.run(study, jobs=1)
    both = results.outcomes["y"].fits["both"].signature
    [first] = [each.signature for each in parts_within(both, SignatureScore)]
    vars(first.spread)["sd"] = 0.0  # As when only its inner folds kept a feature.
    assert [str(term.feature) for term in linear_form(both, results.cohort).terms] == ["glu"]
