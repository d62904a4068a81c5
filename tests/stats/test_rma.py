import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from r_reference import answers, dataset

from signatura.stats import rma

PROBES = dataset("probes")
ARRAYS = PROBES.filter(like="array").to_numpy(dtype=float).T
SIZES = PROBES.groupby("probeset").size().to_numpy()
CELLS = np.arange(ARRAYS.shape[1])


def expected(name):
    return np.array(answers("microarray")[name]["result"]).T


def normalised(arrays, reference):
    return np.array([rma.to_reference(each, reference, CELLS) for each in arrays])


def polished(arrays):
    logs = np.log2(arrays)
    return rma.by_group(logs - rma.probe_effects(logs, SIZES), SIZES, rma.median)


def test_each_part_equals_preprocess_core():
    corrected = np.array([rma.correct_background(each) for each in ARRAYS])
    reference = rma.quantile_reference(ARRAYS[:4])
    ours = {
        "background": corrected,
        "quantile": normalised(ARRAYS, rma.quantile_reference(ARRAYS)),
        "quantile_target": reference,
        "quantile_to_target": normalised(ARRAYS[4:], reference),
        "median_polish": polished(ARRAYS),
        "rma": polished(normalised(corrected, rma.quantile_reference(corrected))),
    }
    for name, values in ours.items():
        np.testing.assert_allclose(values, expected(name), rtol=1e-9, err_msg=name)


def test_a_blank_array_has_no_background():
    with pytest.raises(ValueError, match="hardly vary"):
        rma.correct_background(np.full(500, 20.0))


@given(st.lists(st.integers(1, 6), min_size=1, max_size=8), st.integers(0, 99))
def test_medians_by_group_are_numpys(sizes, seed):
    x = np.random.default_rng(seed).normal(size=(3, sum(sizes)))
    x[0, 0] = np.nan
    parts = np.split(x, np.cumsum(sizes)[:-1], axis=1)
    medians = np.column_stack([np.median(part, axis=1) for part in parts])
    np.testing.assert_allclose(rma.by_group(x, np.array(sizes), rma.median), medians)
