"""A run deletes nothing that it did not write, and a failed one leaves the last result whole."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from full_disk import full_disk

from signatura import InputError
from signatura.report.csv import write_csv
from signatura.workflow.output.folder import writing_to
from signatura.workflow.output.patient_files import file_name

FIRST = {"report.html": "first", "patients/a.png": "a", "figures/old.png": "old"}


def publish(root, files, then=lambda: None, replacing="."):
    with writing_to(root, ["report.html"], replacing=replacing) as folder:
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


def test_a_redrawn_report_keeps_the_other_files_for_the_next_run_to_replace(tmp_path):
    publish(tmp_path, FIRST)
    publish(tmp_path, {"report.html": "again"}, replacing="figures")
    assert contents(tmp_path) == {"report.html": "again", "patients/a.png": "a"}
    publish(tmp_path, {"report.html": "second"})
    assert contents(tmp_path) == {"report.html": "second"}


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


def test_the_next_run_finishes_what_a_kill_left_half_published(tmp_path, monkeypatch):
    root, second, rename = tmp_path / "out", {"report.html": "2", "z.csv": "2"}, Path.rename
    publish(root, FIRST)
    killed = []

    def copy_first(source, target):
        killed.append(shutil.copytree(root, tmp_path / f"killed {len(killed)}"))
        return rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", copy_first)
        publish(root, second)
    assert len(killed) == 5
    for folder in killed:
        assert contents(folder) == FIRST or "report.html" not in contents(folder)
        with pytest.raises(ZeroDivisionError):
            publish(folder, {}, then=lambda: 1 / 0)
        assert contents(folder) == second
        assert {file.name for file in (folder / ".signatura").iterdir()} <= {"lock", "run.json"}


def test_a_folder_from_elsewhere_moves_nothing_outside_itself(tmp_path):
    publish(tmp_path / "out", FIRST)
    (tmp_path / "mine.txt").write_text("mine")
    moves = json.dumps([["../mine.txt", ".signatura/old/mine.txt"]])
    (tmp_path / "out" / ".signatura" / "moves.json").write_text(moves)
    publish(tmp_path / "out", FIRST)
    assert (tmp_path / "mine.txt").exists()


def test_ctrl_c_just_after_a_move_leaves_the_last_result(tmp_path, monkeypatch):
    publish(tmp_path, FIRST)
    rename, moves = Path.rename, iter(range(99))

    def interrupted(source, target):
        rename(source, target)
        if next(moves) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, {"report.html": "second"})
    assert contents(tmp_path) == FIRST


def write_workbook(file):
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.add_worksheet().write_column(0, 0, [os.urandom(10_000).hex() for _ in range(200)])


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("write", [write_workbook, lambda file: file.write_bytes(bytes(2**21))])
def test_a_full_disk_names_the_folder_and_leaves_the_last_result(tmp_path, write):
    publish(tmp_path, FIRST)
    with pytest.raises(OSError, match="too large") as refusal, full_disk():
        publish(tmp_path, {}, then=lambda: write(tmp_path / ".signatura" / "new" / "tables.xlsx"))
    assert refusal.value.filename == str(tmp_path)
    assert contents(tmp_path) == FIRST


def test_one_command_never_replaces_the_results_of_another(tmp_path):
    publish(tmp_path, FIRST)
    with pytest.raises(InputError, match="no audit wrote it"):
        writing_to(tmp_path, ["report.html"], "audit").__enter__()


def test_two_runs_into_one_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="Another run"):
        publish(tmp_path, FIRST, then=lambda: publish(tmp_path, FIRST))


def test_ids_make_safe_and_distinct_file_names():
    names = [file_name(text) for text in ("../x", "..\\x", "a:b", "a_b", "CON", "病人 1", "")]
    assert len(set(names)) == 7
    assert not any(set(name) & set("./\\:") for name in names)
    assert names[3] == "a_b"
    assert names[4] != "CON"


def test_a_long_csv_has_one_header_and_a_mark_for_text_in_its_last_row(tmp_path):
    table = pd.DataFrame({"id": [*map("P{}".format, range(45_000)), "患者"], "n": range(45_001)})
    write_csv(table, tmp_path / "t.csv")
    expected = table.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")
    assert (tmp_path / "t.csv").read_bytes() == expected


def test_text_in_a_csv_is_never_a_formula(tmp_path):
    write_csv(
        pd.DataFrame({"=A1": ["=SUM(1+1)", "-5", "@x", "患者"], "n": -1.5}), tmp_path / "t.csv"
    )
    lines = (tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines == ["'=A1,n", "'=SUM(1+1),-1.5", "-5,-1.5", "'@x,-1.5", "患者,-1.5"]
