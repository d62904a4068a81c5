import numpy as np
import pytest
from r_reference import dataset
from regression_cases import close, result

from signatura.problems import InputError
from signatura.stats.combat import fit_combat, fit_new_batch

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

X = dataset("combat_matrix").drop(columns="gene").to_numpy().T
BATCH = dataset("combat_samples")["batch"].factorize()[0]
GROUP = dataset("combat_samples")[["group"]].to_numpy(float)


@pytest.mark.parametrize(
    ("name", "covariates", "settings"),
    [
        ("plain", None, {}),
        ("covariate", GROUP, {}),
        ("reference", None, {"reference": 0}),
        ("covariate_reference", GROUP, {"reference": 0}),
        ("mean_only", None, {"mean_only": True}),
        ("constant_in_a_batch", None, {}),
    ],
)
def test_one_sample_at_a_time_equals_sva(name, covariates, settings):
    x = X.copy()
    if name == "constant_in_a_batch":
        x[BATCH == 1, 0] = 7
    combat = fit_combat(x, BATCH, covariates, **settings)
    corrected = [
        combat.apply(x[[row]], BATCH[[row]], None if covariates is None else covariates[[row]])
        for row in range(len(x))
    ]
    close(np.vstack(corrected).T, result("combat", name))


@pytest.mark.parametrize("new", [1, 2])
def test_a_new_batch_equals_sva_without_the_samples_of_the_reference(new):
    reference, x = X[BATCH == 0], X[new == BATCH]
    scale, shift = fit_new_batch(x, reference.mean(axis=0), reference.std(axis=0))
    close(scale * x + shift, np.array(result("combat", "reference")).T[new == BATCH])
    with_a_gap = np.vstack([x, np.full(x.shape[1], np.nan)])
    close(fit_new_batch(with_a_gap, reference.mean(axis=0), reference.std(axis=0))[1], shift)


def test_an_unseen_batch_is_left_alone():
    assert (fit_combat(X, BATCH).apply(X, np.full(len(X), -1)) == X).all()


def test_a_batch_of_one_corrects_means_only():
    batch = np.append(BATCH[:-1], 3)
    combat = fit_combat(X, batch)
    assert (combat.scale == 1).all()
    close(combat.shift, fit_combat(X, batch, mean_only=True).shift)


@pytest.mark.parametrize("features", [[0], [0, 0]])
def test_too_few_features_for_a_prior_get_equal_means(features):
    corrected = fit_combat(X[:, features], BATCH).apply(X[:, features], BATCH)
    close([corrected[each == BATCH].mean() for each in range(3)], [X[:, 0].mean()] * 3)


def test_a_constant_covariate_is_harmless_and_a_confounded_one_refused():
    close(fit_combat(X, BATCH, np.ones((len(X), 1))).shift, fit_combat(X, BATCH).shift)
    with pytest.raises(InputError, match="fixed by the batch"):
        fit_combat(X, BATCH, (BATCH == 1)[:, None] * 1.0)
