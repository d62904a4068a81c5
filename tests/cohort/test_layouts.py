"""What a workbook states beyond its values, in files that the real programs wrote."""

import re
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
import xlsxwriter
from openpyxl.styles import Font

from signatura.cohort.load import load_cohort
from signatura.problems import Findings, InputError
from signatura.study.cohort import CohortSpec

DAYS = [30 * months for months in range(12)]


def load(path, used=("*",)):
    findings = Findings()
    spec = CohortSpec(sheet=(path.name,), id="id")
    cohort = load_cohort(spec, {}, path.parent, findings, used=used)
    return cohort, "\n".join(findings.errors), "\n".join(findings.warnings)


def with_xlsxwriter(path, result=lambda days: 0):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Empty")
        tab = book.add_worksheet()
        tab.write_row(0, 0, ["id", "Days", "Months"])
        for row, days in enumerate(DAYS, 1):
            tab.write_row(row, 0, [f"P{row}", days])
            tab.write_formula(row, 2, f"=B{row + 1}/30", None, result(days))
        tab.write_row(len(DAYS) + 1, 0, ["Total", "=SUM(B2:B13)"])
    return path


def with_an_array_formula(path):
    with xlsxwriter.Workbook(path) as book:
        tab = book.add_worksheet()
        for row, cells in enumerate([["id", "Days", "Months"], ["P1", 30], ["P2", 60]]):
            tab.write_row(row, 0, cells)
        tab.write_array_formula("C2:C3", "{=B2:B3/30}")
    return path


def with_openpyxl(path, rows=None, change=lambda tab: None):
    book = openpyxl.Workbook()
    for row in rows or [["id", "Days", "Months"], ["P1", 30, "=B2/30"], ["P2", 60, 2]]:
        book.active.append(row)
    change(book.active)
    book.save(path)
    return path


def saved_again_by_libreoffice(path):
    """XlsxWriter's workbook, whose zeros LibreOffice has kept."""
    return Path(__file__).with_name("synthetic-uncalculated.xlsx")


def saved_as_ods_by_libreoffice(path):
    return Path(__file__).with_name("synthetic-uncalculated.ods")


@pytest.mark.parametrize(
    "write",
    [
        with_xlsxwriter,
        with_an_array_formula,
        with_openpyxl,
        saved_again_by_libreoffice,
        saved_as_ods_by_libreoffice,
    ],
)
def test_formulas_that_were_never_calculated_are_refused_where_used(tmp_path, write):
    path = write(tmp_path / "a.xlsx")
    assert "column 'Months': the formulas in row 2" in load(path)[1]
    assert load(path, used=["Days"])[1] == ""


def test_a_row_of_nothing_but_such_formulas_is_not_lost(tmp_path):
    path = with_openpyxl(tmp_path / "a.xlsx", [["id", "x"], ["P1", 1], ["=Other!A1", "=Other!B1"]])
    with pytest.raises(InputError, match="the formulas in row 3 were never"):
        load(path)


def test_an_error_is_no_id(tmp_path):
    rows = [["id", "x"], ["P1", 1], ["#N/A", 2], ["P2", 3], ["#N/A", "#DIV/0!"]]
    assert "no 'id' in row 3. " in load(with_openpyxl(tmp_path / "a.xlsx", rows))[1]


def test_stored_results_are_read_and_zero_is_one(tmp_path):
    cohort, errors, _ = load(with_xlsxwriter(tmp_path / "a.xlsx", lambda days: days / 30))
    assert (list(cohort.table["Months"]), errors) == (list(range(12)), "")


def test_a_workbook_that_was_saved_before_it_was_calculated_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.calculation.calcCompleted = False
    book.save(tmp_path / "empty.xlsx")
    flag = re.search(rb"<calcPr.*?>", ZipFile(tmp_path / "empty.xlsx").read("xl/workbook.xml"))[0]
    calculated = ZipFile(with_xlsxwriter(tmp_path / "a.xlsx", lambda days: days / 30))
    with calculated, ZipFile(tmp_path / "stale.xlsx", "w") as stale:
        for name in calculated.namelist():
            stale.writestr(name, re.sub(rb"<calcPr.*?>", flag, calculated.read(name)))
    assert "not since the last change" in load(tmp_path / "stale.xlsx")[1]


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_of_libreoffice(suffix):
    """It has a merged header, formulas, a hidden row and a mix of percentages."""
    cohort, errors, warnings = load(Path(__file__).with_name(f"synthetic-calc.{suffix}"))
    assert cohort.ids == ("P1", "P2", "P3")
    assert list(cohort.table["OS Months"]) == [2, 4, 6]
    assert list(cohort.cells["Seen"]) == ["2021-03-04"] * 3
    assert list(cohort.table["Note"].isna()) == [True] * 3
    assert errors.count("column") == 1
    assert "column 'Ki67': some cells are percentages" in errors
    assert "hidden or filtered out in row 4 ('P2')" in warnings


def test_broken_formulas_are_missing_and_named(tmp_path):
    rows = [["id", "x"], ["P1", "#REF!"], ["P2", "#N/A"], ["P3", 4]]
    cohort, errors, warnings = load(with_openpyxl(tmp_path / "a.xlsx", rows))
    assert (list(cohort.table["x"].fillna(-1)), errors) == ([-1, -1, 4], "")
    assert "'#REF!' (P1 in row 2): the error of a broken formula" in warnings


def test_rows_that_look_left_out_are_named(tmp_path):
    def change(tab):
        tab.row_dimensions[2].hidden = True
        tab["A3"].font = Font(strike=True)
        tab.merge_cells("B4:C4")

    rows = [["id", "a", "b"], ["P1", 1, 2], ["P2", 3, 4], ["P3", 5]]
    cohort, _, warnings = load(with_openpyxl(tmp_path / "a.xlsx", rows, change))
    assert cohort.ids == ("P1", "P2", "P3")
    assert "hidden or filtered out in row 2 ('P1')" in warnings
    assert "struck through in row 3 ('P2')" in warnings
    assert "merged across columns in row 4" in warnings


@pytest.mark.parametrize(
    ("formats", "second", "refused"),
    [
        (["0%", "General"], 30, True),
        (["0.0%", "0.0%"], 1.3, False),
        (["0%", "General"], 0.3, False),
        (['0.00"%"', "General"], 30, False),
    ],
)
def test_percentages_beside_plain_numbers(tmp_path, formats, second, refused):
    def change(tab):
        tab["B2"].number_format, tab["B3"].number_format = formats

    path = with_openpyxl(tmp_path / "a.xlsx", [["id", "x"], ["P1", 0.45], ["P2", second]], change)
    assert ("row 3 has a plain number" in load(path)[1]) == refused


def test_an_id_keeps_the_zeros_that_its_format_shows(tmp_path):
    def change(tab):
        tab["A2"].number_format = tab["B2"].number_format = "000"

    cohort, *_ = load(with_openpyxl(tmp_path / "a.xlsx", [["id", "x"], [7, 5]], change))
    assert (cohort.ids, list(cohort.table["x"])) == (("007",), [5])


@pytest.mark.parametrize("date_1904", [False, True])
def test_both_date_systems(tmp_path, date_1904):
    options = {"date_1904": date_1904, "default_date_format": 'yyyy"年"m"月"d"日"'}
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", options) as book:
        tab = book.add_worksheet()
        tab.write_row(0, 0, ["id", "Seen"])
        tab.write_row(1, 0, ["P1", date(2021, 3, 4)])
    assert list(load(tmp_path / "a.xlsx")[0].cells["Seen"]) == ["2021-03-04"]


@pytest.mark.parametrize("built_in", [14, 22, 31, 57, 58])
def test_the_date_formats_that_chinese_excel_has_built_in(tmp_path, built_in):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        tab = book.add_worksheet()
        tab.write_row(0, 0, ["id", "Seen"])
        tab.write(1, 0, "P1")
        tab.write(1, 1, date(2021, 3, 4), book.add_format({"num_format": built_in}))
    assert list(load(tmp_path / "a.xlsx")[0].cells["Seen"]) == ["2021-03-04"]


def test_a_category_that_excel_turned_into_a_date_is_named(tmp_path):
    rows = [["id", "x"], ["P1", "0"], ["P2", date(2021, 3, 4)], ["P3", "many"], ["P4", "few"]]
    assert "a date among categories" in load(with_openpyxl(tmp_path / "a.xlsx", rows))[2]


def test_a_day_number_counts_from_its_workbooks_day_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": True}) as book:
        tab = book.add_worksheet()
        tab.write_row(0, 0, ["id", "Died"])
        tab.write_row(1, 0, ["P1", (date(2020, 3, 4) - date(1904, 1, 1)).days])
    spec = CohortSpec.parse(
        {"sheet": "a.xlsx", "id": "id", "variables": {"Died": {"type": "date"}}}
    )
    assert load_cohort(spec, {}, tmp_path, Findings()).table["Died"][0].date() == date(2020, 3, 4)
