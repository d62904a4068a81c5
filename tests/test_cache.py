import errno
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from full_disk import full_disk
from small_cohort import make_sheet, study_of, write_cohort
from typer.testing import CliRunner

import signatura
from signatura.cache import cache_sizes, cached, code_version, digest, still_cached
from signatura.cli.commands import app
from signatura.learn.fit import Fitter
from signatura.learn.selectors import SELECTORS
from signatura.learn.steps import Selection, Selector
from signatura.measure.blocks import ImageBlock
from signatura.outcomes import Binary
from signatura.workflow.stages.prepare import prepare

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNATURA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("kept_bytes", [0, 30, -3])
def test_a_truncated_entry_is_computed_again(cache, kept_bytes):
    assert cached("kind", "key", lambda: [1] * 50) == cached("kind", "key", list) == [1] * 50
    [file] = cache.rglob("*.signatura")
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert cached("kind", "key", lambda: 2) == 2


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


@pytest.mark.parametrize("module", ["parts.py", "validate/agreement.py", "learn/sources/genes.py"])
def test_nothing_is_reused_after_a_change_to_any_module(tmp_path, monkeypatch, module):
    monkeypatch.setattr(signatura.cache, "__file__", str(tmp_path / "cache.py"))
    monkeypatch.setattr(signatura.cache, "code_version", code_version.__wrapped__)
    file = tmp_path / module
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("dice = 1")
    assert cached("kind", "dice", lambda: 1) == cached("kind", "dice", lambda: 2) == 1
    file.write_text("dice = 2")
    assert cached("kind", "dice", lambda: 2) == 2


@pytest.mark.parametrize("select", [["own"], [{"vote": {"of": ["own", "own"]}}]])
def test_a_step_of_ones_own_is_fitted_again_after_it_was_edited(tmp_path, monkeypatch, select):
    def kept_by_a_step_that_keeps(position):
        class Own(Selector):
            def select(self, candidates):
                return Selection(np.arange(candidates.features.width) == position)

            def describe(self):
                return "one feature"

        monkeypatch.setitem(SELECTORS, "own", Own)
        signatures = {"s": {"columns": ["x0", "x1"], "select": select}}
        study = study_of(write_cohort(tmp_path, make_sheet()), signatures, ["label"])
        return signatura.run(study, jobs=1).model.needs.columns

    assert kept_by_a_step_that_keeps(0) == ("x0",)
    assert kept_by_a_step_that_keeps(1) == ("x1",)


def test_what_a_killed_run_left_half_written_is_never_read_and_is_swept_up(cache):
    cached("kind", "key", lambda: 0)
    [file] = cache.rglob("*.signatura")
    file.rename(file.with_suffix(".0a1b2c3d.part.signatura"))
    assert cached("kind", "key", lambda: 1) == 1
    assert list(file.parent.iterdir()) == [file]


def test_two_runs_may_keep_the_same_entry_at_once():
    with ThreadPoolExecutor(4) as runs:
        found = runs.map(lambda n: cached("kind", f"k{n // 4:02}", lambda: n // 4), range(200))
    assert list(found) == [n // 4 for n in range(200)]
    assert len(cache_sizes()["kind"]) == 50


def test_a_full_disk_names_the_cache_and_loses_no_entry(cache):
    cached("kind", "small", lambda: 1)
    with full_disk(), pytest.raises(OSError, match="The cache in") as refusal:
        cached("kind", "large", lambda: bytes(2_000_000))
    assert refusal.value.errno == errno.EFBIG
    assert cached("kind", "small", list) == 1
    assert len(cache_sizes()["kind"]) == 1


def test_clearing_deletes_only_what_we_wrote(cache):
    theirs = ["notes.txt", "fits/mine.csv", f"fits/ab/ab{'0' * 62}", "cas/ab/old.signatura"]
    for name in theirs:
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_text("mine")
    for namespace, key in (("fits", "ab12"), ("fits", "cd34"), ("measurements", "ab12")):
        cached(namespace, key, list)
    assert "fits: 2 files" in CliRunner().invoke(app, ["cache"]).output
    assert "is empty" in CliRunner().invoke(app, ["cache", "--clear"]).output
    left = {path.relative_to(cache).as_posix() for path in cache.rglob("*")}
    assert left == {*theirs, "fits", "fits/ab", "cas", "cas/ab"}


posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has access lists, not modes")


@posix
def test_the_cache_is_made_private_whatever_the_umask(cache):
    before = os.umask(0)
    try:
        cached("kind", "key", list)
    finally:
        os.umask(before)
    modes = [stat.S_IMODE(each.stat().st_mode) for each in (cache, *sorted(cache.rglob("*")))]
    assert modes == [0o700, 0o700, 0o700, 0o600]


@posix
@pytest.mark.parametrize("mode", [0o777, 0o1777, 0o770, 0o702])
@pytest.mark.parametrize("part", [".", "kind"])
def test_a_cache_that_others_can_write_to_is_never_read(cache, part, mode):
    cached("kind", "key", lambda: 1)
    (cache / part).chmod(mode)
    with pytest.raises(signatura.InputError, match=r"Other users can write.*chmod 700"):
        cached("kind", "key", lambda: 2)


@posix
def test_another_users_cache_is_refused_once_and_not_for_each_patient(cache, tmp_path, monkeypatch):
    write_cohort(tmp_path, make_sheet(30), pictures=True)
    cache.mkdir()
    monkeypatch.setattr(os, "geteuid", lambda: cache.stat().st_uid + 1)
    study = study_of(tmp_path, {"r": {"radiomics": "bmode"}}, ["label"])
    [error] = signatura.check(study, jobs=1).errors
    assert "belongs to another user" in error


@posix
@pytest.mark.parametrize(
    ("mode", "group", "members", "works"),
    [
        (0o755, "staff", ["bo"], True),
        (0o775, "al", [], True),
        (0o775, "al", ["bo"], False),
        (0o775, "staff", [], False),
    ],
)
def test_a_folder_with_default_permissions_works_unless_its_group_has_others(
    cache, monkeypatch, mode, group, members, works
):
    monkeypatch.setattr("pwd.getpwuid", lambda _: SimpleNamespace(pw_name="al"))
    monkeypatch.setattr("grp.getgrgid", lambda _: SimpleNamespace(gr_name=group, gr_mem=members))
    cached("kind", "key", lambda: 1)
    cache.chmod(mode)
    with nullcontext() if works else pytest.raises(signatura.InputError):
        assert cached("kind", "key", lambda: 2) == 1


def test_the_least_recently_used_entries_go_first_and_other_files_stay(cache, monkeypatch):
    monkeypatch.setenv("SIGNATURA_CACHE_GB", "0.0001")
    cached("weights", "in flight", lambda: bytes(2000))
    (cache / "mine.bin").write_bytes(bytes(200_000))
    for number in range(100):
        cached("kind", f"k{number:02}", lambda: bytes(2000))
        # Some disks note times coarsely.
        for file in (cache / "kind").rglob("*.signatura"):
            os.utime(file, (file.stat().st_mtime - 1,) * 2)
        assert cached("kind", "k00", list) == bytes(2000)
        assert sum(map(sum, cache_sizes().values())) <= 100_000
    kept = [number for number in range(100) if still_cached("kind", f"k{number:02}")]
    assert kept == [0, *range(59, 100)]
    assert still_cached("weights", "in flight")
    assert (cache / "mine.bin").exists()


def test_entries_far_smaller_than_the_limit_are_held_to_it_too(monkeypatch):
    monkeypatch.setenv("SIGNATURA_CACHE_GB", "0.00005")
    for number in range(500):
        cached("kind", f"k{number:03}", lambda: bytes(100))
    assert 40_000 < sum(cache_sizes()["kind"]) <= 50_000


@pytest.mark.parametrize("limit", ["20 GB", "0", "-1", "nan", "0,5"])
def test_a_limit_that_is_no_size_is_named(monkeypatch, limit):
    monkeypatch.setenv("SIGNATURA_CACHE_GB", limit)
    with pytest.raises(signatura.InputError, match=f"SIGNATURA_CACHE_GB is '{limit}'"):
        cached("kind", "key", list)


def test_a_mask_that_is_edited_during_a_run_is_not_cached_as_the_old_one(tmp_path):
    write_cohort(tmp_path, make_sheet(30), pictures=True)
    prepared = prepare(study_of(tmp_path, {"r": {"radiomics": "bmode"}}, ["label"]), 1)
    (tmp_path / "scans" / "P001_second.png").replace(tmp_path / "scans" / "P001_mask.png")
    with pytest.raises(signatura.InputError, match="changed during the run"):
        prepared.dataset.block(ImageBlock).scans("bmode")[1].compute(
            "size", lambda region: region.mask.sum()
        )
