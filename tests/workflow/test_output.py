"""A run deletes nothing that it did not write, and a failed one leaves the last result whole."""

from pathlib import Path

import pandas as pd
import pytest

from signatura import InputError
from signatura.report.csv import write_csv
from signatura.workflow.output import writing_to
from signatura.workflow.patient_files import file_name

FIRST = {"report.html": "first", "patients/a.png": "a", "figures/old.png": "old"}


def publish(root, files, then=lambda: None):
    with writing_to(root, ["report.html"]) as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        then()


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".signatura" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}


def test_a_second_run_replaces_its_own_files_only(tmp_path):
    publish(tmp_path, FIRST)
    (tmp_path / "patients" / "mine.txt").write_text("notes")
    publish(tmp_path, {"report.html": "second"})
    assert contents(tmp_path) == {"report.html": "second", "patients/mine.txt": "notes"}
    assert not (tmp_path / "figures").exists()


def test_an_edited_result_is_kept_beside_the_new_one(tmp_path):
    publish(tmp_path, {"report.html": "first"})
    (tmp_path / "report.html").write_text("with my changes")
    publish(tmp_path, {"report.html": "second"})
    assert contents(tmp_path) == {
        "report.html": "second",
        "report (edited 1).html": "with my changes",
    }


@pytest.mark.parametrize("name", ["report.html", "patients"])
def test_a_users_file_in_the_way_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="no run wrote it"):
        publish(tmp_path, FIRST)
    assert contents(tmp_path) == {name: "mine"}


def test_a_failed_run_leaves_the_last_result(tmp_path):
    publish(tmp_path, FIRST)
    with pytest.raises(ZeroDivisionError):
        publish(tmp_path, {"report.html": "second"}, then=lambda: 1 / 0)
    assert contents(tmp_path) == FIRST


@pytest.mark.parametrize("failing_move", range(5))
def test_a_locked_file_leaves_the_last_result(tmp_path, monkeypatch, failing_move):
    publish(tmp_path, FIRST)
    rename, moves = Path.rename, iter(range(99))

    def locked(source, target):
        if next(moves) == failing_move:
            raise PermissionError
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(PermissionError):
        publish(tmp_path, {"report.html": "second", "new.csv": "new"})
    assert contents(tmp_path) == FIRST
    publish(tmp_path, {"report.html": "third"})
    assert contents(tmp_path) == {"report.html": "third"}


def test_two_runs_into_one_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="Another run"):
        publish(tmp_path, FIRST, then=lambda: publish(tmp_path, FIRST))


def test_ids_make_safe_and_distinct_file_names():
    names = [file_name(text) for text in ("../x", "..\\x", "a:b", "a_b", "CON", "病人 1", "")]
    assert len(set(names)) == 7
    assert not any(set(name) & set("./\\:") for name in names)
    assert names[3] == "a_b"
    assert names[4] != "CON"


def test_text_in_a_csv_is_never_a_formula(tmp_path):
    write_csv(
        pd.DataFrame({"=A1": ["=SUM(1+1)", "-5", "@x", "患者"], "n": -1.5}), tmp_path / "t.csv"
    )
    lines = (tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines == ["'=A1,n", "'=SUM(1+1),-1.5", "-5,-1.5", "'@x,-1.5", "患者,-1.5"]
