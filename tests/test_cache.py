import numpy as np
import pytest
from small_cohort import make_sheet, study_of, write_cohort

import signatura
from signatura.cache import cached, digest
from signatura.learn.fit import Fitter


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNATURA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("kept_bytes", [0, 30, -3])
def test_a_truncated_entry_is_computed_again(cache, kept_bytes):
    assert cached("shelf", "key", lambda: [1] * 50) == cached("shelf", "key", list) == [1] * 50
    [file] = cache.rglob("key.*")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert cached("shelf", "key", lambda: 2) == 2


def test_digests_tell_near_misses_apart():
    long = np.zeros(5000)
    things = [
        ("ab", "c"),
        ("a", "bc"),
        (1,),
        ("1",),
        (long,),
        (long.reshape(50, 100),),
        (np.arange(5000) == 9,),
    ]
    assert len({digest(*each) for each in things}) == len(things)


def test_only_what_changed_is_fitted_again(tmp_path, monkeypatch):
    sheet, fitted, fit = make_sheet(), [], Fitter._fit
    monkeypatch.setattr(
        Fitter, "_fit", lambda self, plan: fitted.append(plan.name) or fit(self, plan)
    )
    signatures = {
        "a": {"columns": "x0"},
        "b": {"columns": ["x1", "kind"]},
        "c": {"scores": ["a", "b"]},
    }

    def refitted(**keys):
        fitted.clear()
        signatura.run(study_of(write_cohort(tmp_path, sheet), signatures, ["pfs"], **keys), jobs=1)
        return "".join(fitted)

    assert refitted() == "abc"
    assert refitted() == ""
    signatures["b"]["learner"] = "ridge"
    assert refitted() == "bc"
    sheet.loc[1, "x0"] += 1e-6
    assert refitted() == "ac"
    assert refitted(cohort={"variables": {"kind": {"reference": "oval"}}}) == "bc"
    assert refitted(seed=1) == "abc"
    sheet.loc[1, "months"] += 1
    assert refitted() == "abc"
