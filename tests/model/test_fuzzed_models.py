"""Random edits of the kept models, which hold every kind of part.

SIGNATURA_MUTATIONS sets how many edits of each signature are tried.
"""

import copy
import os
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from forged_models import forged, opened

import signatura
from signatura.parts import name_of

pytestmark = pytest.mark.slow

MUTATIONS = int(os.environ.get("SIGNATURA_MUTATIONS", 20))
CORE = ("clinical", "pictures", "metabolic", "genes", "stacked")
LEARNERS = ("linear_svm", "rbf_svm", "forest", "knn", "bayes", "mlp", "fuzzy")
DEEP = ("frozen", "network")
KEPT = dict.fromkeys(CORE + LEARNERS + DEEP, "format_1") | {"rma": "format_1_cel"}
ODD = [None, True, -1, 0, 3, 10**9, 10**30, 1e-9, 1e300, "NaN", "", "x0", "../x", "{id}", [], {}]


def places(node):
    """Each container with each of its keys. Of a long list, only the first few."""
    keys = node if isinstance(node, dict) else range(len(node))[:3]
    for key in list(keys):
        yield node, key
        if isinstance(node[key], dict | list) and "array" not in (node[key] or ()):
            yield from places(node[key])


def odd_array(array, rng):
    flat = array.ravel()
    choices = [
        *(flat[:-1], flat[:0], np.tile(flat, 2), flat[:, None], flat[::-1], -1 - flat * 1.0),
        *(flat * np.nan, flat + np.inf, flat * 0, flat > 0, np.array(1.0)),
        np.full(array.shape, 2**40),
        np.ones((30_000, *[1] * rng.integers(4)), dtype=np.int8),
    ]
    return np.array(choices[rng.integers(len(choices))], order="C")


def mutate(content, arrays, rng):
    everywhere = list(places(content))
    (node, key), (other, its_key) = (everywhere[i] for i in rng.integers(len(everywhere), size=2))
    old, way = node[key], rng.random()
    if isinstance(old, dict) and old.get("array") in list(arrays) and way < 0.8:
        array = odd_array(arrays[old["array"]], rng)
        arrays[name_of(array)] = array
        node[key] = {"array": name_of(array)}
    elif type(old) in (int, float) and way < 0.6:
        node[key] = type(old)([0, -1, 1e-4, 1e3, 1e6][rng.integers(5)] * (old or 1))
    elif way < 0.6:
        node[key] = copy.deepcopy(ODD[rng.integers(len(ODD))])
    elif way < 0.75:
        node[key] = copy.deepcopy(old * 2 if isinstance(old, list) else other[its_key])
    else:
        del node[key]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("signature", KEPT)
def test_any_edit_gives_scores_or_a_message_in_little_memory(tmp_path, signature):
    if signature in DEEP:
        pytest.importorskip("timm")
    folder = Path(__file__).parent / KEPT[signature]
    forged(tmp_path, *opened(folder, signature), 1).predict(folder / "new.csv", jobs=1)
    scored = 0
    tracemalloc.start()
    try:
        for seed in range(MUTATIONS):
            rng, edited = (
                np.random.default_rng([seed, *signature.encode()]),
                opened(folder, signature),
            )
            for _ in range(1 + seed % 2):
                mutate(*edited, rng)
            with suppress(signatura.InputError):
                scored += len(forged(tmp_path, *edited, 1).predict(folder / "new.csv", jobs=1)) > 0
            assert tracemalloc.get_traced_memory()[1] < 500e6, seed
    finally:
        tracemalloc.stop()
    assert 0 < scored < MUTATIONS
