import errno
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from full_disk import full_disk
from small_cohort import make_sheet, study_of, write_cohort
from typer.testing import CliRunner

import signatura
from signatura.cache import cache_sizes, cached, code_version, digest
from signatura.cli.commands import app
from signatura.learn.fit import Fitter
from signatura.outcomes import Binary
from signatura.workflow.prepare import prepare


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


def test_a_digest_sees_all_of_a_long_array_inside_settings_and_no_cached_property():
    event = np.arange(5000) % 2 == 0
    outcome, other = (Binary(event=each, weight=np.ones(5000)) for each in (event, event.copy()))
    before = digest({"outcome": outcome})
    assert outcome.pairs
    assert digest({"outcome": outcome}) == before == digest({"outcome": other})
    other.event[2500] ^= True
    assert digest({"outcome": other}) != before


def test_a_changed_mask_or_setting_is_measured_and_fitted_again(tmp_path):
    sheet = make_sheet(30)
    write_cohort(tmp_path, sheet, pictures=True)

    def scores(**settings):
        source = {"images": "bmode", "filters": "original", "features": "firstorder", **settings}
        study = study_of(tmp_path, {"r": {"radiomics": source, "learner": "ridge"}}, ["label"])
        [(*_, signature)] = signatura.run(study, jobs=1).model.signatures()
        return digest(signature.lowest, signature.highest, signature.scorer)

    first = scores()
    assert scores(bin_width=7) != first == scores()
    scans = tmp_path / "scans"
    (scans / "P001_second.png").replace(scans / "P001_mask.png")
    assert scores() != first


def test_a_change_of_code_is_a_change_of_key(tmp_path, monkeypatch):
    monkeypatch.setattr(signatura.cache, "__file__", str(tmp_path / "cache.py"))
    files = [tmp_path / name for name in ("parts.py", "study/a.py", "learn/deep/b.py", "cli/c.py")]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    versions = [code_version.__wrapped__("learn")]
    for file in files:
        file.write_text("changed = True")
        versions.append(code_version.__wrapped__("learn"))
    assert len(set(versions)) == 4
    assert versions[-1] == versions[-2]


def test_what_a_killed_run_left_half_written_is_never_read_and_is_swept_up(cache):
    left = cache / "shelf" / "ke" / "key.0a1b2c3d.part.signatura"
    left.parent.mkdir(parents=True)
    left.write_bytes(b"half")
    assert cached("shelf", "key", lambda: 1) == 1
    assert [file.name for file in left.parent.iterdir()] == ["key.signatura"]


def test_two_runs_may_keep_the_same_entry_at_once():
    with ThreadPoolExecutor(4) as runs:
        found = runs.map(lambda n: cached("shelf", f"k{n // 4:02}", lambda: n // 4), range(200))
    assert list(found) == [n // 4 for n in range(200)]
    assert len(cache_sizes()["shelf"]) == 50


def test_a_full_disk_names_the_cache_and_loses_no_entry(cache):
    cached("shelf", "small", lambda: 1)
    with full_disk(), pytest.raises(OSError, match="The cache in") as refusal:
        cached("shelf", "large", lambda: bytes(2_000_000))
    assert refusal.value.errno == errno.EFBIG
    assert cached("shelf", "small", list) == 1
    assert len(cache_sizes()["shelf"]) == 1


def test_clearing_deletes_only_what_we_wrote(cache):
    theirs = ["notes.txt", "fits/mine.csv", f"fits/ab/ab{'0' * 62}", "cas/ab/old.signatura"]
    for name in theirs:
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_text("mine")
    for shelf, key in (("fits", "ab12"), ("fits", "cd34"), ("measurements", "ab12")):
        cached(shelf, key, list)
    assert "fits: 2 files" in CliRunner().invoke(app, ["cache"]).output
    assert "is empty" in CliRunner().invoke(app, ["cache", "--clear"]).output
    left = {path.relative_to(cache).as_posix() for path in cache.rglob("*")}
    assert left == {*theirs, "fits", "fits/ab", "cas", "cas/ab"}


def test_a_mask_that_is_edited_during_a_run_is_not_cached_as_the_old_one(tmp_path):
    write_cohort(tmp_path, make_sheet(30), pictures=True)
    prepared = prepare(study_of(tmp_path, {"r": {"radiomics": "bmode"}}, ["label"]), 1)
    (tmp_path / "scans" / "P001_second.png").replace(tmp_path / "scans" / "P001_mask.png")
    with pytest.raises(signatura.InputError, match="changed during the run"):
        prepared.patients.scans("bmode")[1].compute("size", lambda region: region.mask.sum())
