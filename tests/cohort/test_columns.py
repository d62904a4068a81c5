from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signatura.cohort.dates import EXCEL_EPOCH, read_dates
from signatura.cohort.numbers import Notation, plain_numbers, read_numbers
from signatura.text import normalise


def test_fold():
    assert normalise(" Stage\u00a0 Ⅲ\u200b") == "stage iii"
    assert normalise("Ｒ–ＣＨＯＰ") == "r-chop"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "N/A", "Not Collected", "-", "unknown", "#DIV/0!", ""], [1, *[None] * 6]),
        (["12,5", "1,234", "−3"], [12.5, 1.234, -3]),
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "1 000"], [1234.5, 2000, 1000]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["１２．５", "1e-3"], [12.5, 0.001]),
        (["45%", "7.5 %"], [0.45, 0.075]),
        (["Yes", "n", "TRUE", "0", "否"], [1, 0, 1, 0, 0]),
        (
            ["I", "Ⅲ", "stage ii", "IVB", "IIIA", "2", "0", "Ⅱ期", "IIE"],
            [1, 3, 2, 4, 3, 2, 0, 2, 2],
        ),
    ],
)
def test_numbers(load_column, cells, values):
    read = load_column(cells)
    assert (read.values, read.errors, read.column.kind) == (values, "", "number")


@pytest.mark.parametrize("odd", ["<5", "12 mm", "none", "no", "10²", "inf", "1_000", "45%", "3-4"])
def test_an_odd_cell_is_named_and_the_column_stays_numeric(load_column, odd):
    read = load_column(["10", odd, "12.5"])
    assert read.values == [10, None, 12.5]
    assert f"sheet 1.csv, column 'x': '{odd}' (P2 in row 3): not a number" in read.errors
    assert load_column(["10", odd, "12.5"], used=[]).errors == ""


def test_mostly_censored_values_are_no_categories(load_column):
    assert "not a number" in load_column(["<5", "<5", "<5", "8"]).errors
    assert "not a number" in load_column([f"{size} mm" for size in range(12)]).errors
    assert load_column(["<5", "<5", "8"], {"map": {"<5": 2.5}}).values == [2.5, 2.5, 8]


def test_a_stray_decimal_comma_is_read_and_named(load_column):
    read = load_column(["11.5", "12,5"])
    assert read.values == [11.5, 12.5]
    assert "'12,5' (P2 in row 3)" in read.warnings


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,250", 1250, 1.25), ("1.250", 1.25, 1250)])
def test_decimal_or_thousands_is_never_guessed(load_column, cell, point, comma):
    assert "either a decimal or thousands" in load_column([cell, "230"]).errors
    assert load_column([cell, "230"], decimal=".").values == [point, 230]
    assert load_column([cell, "230"], decimal=",").values == [comma, 230]


def test_the_sheets_other_columns_settle_a_decimal_comma(load):
    assert load("id;x;y\nA;1,234;0,5\n").table["x"][0] == 1.234
    assert "decimal or thousands" in load("id;x;y\nA;1.234;0,5\n").errors


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,")
)
def test_numbers_read_back_exactly_by_either_route(numbers, mark):
    cells = [repr(number).replace(".", mark) for number in numbers]
    notation = Notation(sheet_mark=mark)
    values = read_numbers(set(cells), notation).values
    assert [values[cell] for cell in cells] == numbers == list(plain_numbers(cells, notation))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["none", "No", "no ", "no", "unknown", "-"], ["none", "no", "no", "no", None, None]),
        (["2", "3.0", "3", "4a", "5"], ["2", "3", "3", "4a", "5"]),
        (["+", "-", "++", "N/A"], ["+", "-", "++", None]),
        (["<60", "≥60"], ["<60", "≥60"]),
        (["IV", "oral", "IV"], ["IV", "oral", "IV"]),
    ],
)
def test_categories(load_column, cells, values):
    read = load_column(cells)
    assert (read.values, read.errors, read.column.kind) == (values, "", "category")


def test_levels_that_look_alike_are_named(load_column):
    assert "'female.' (P2 in row 3)" in load_column(["female", "female.", "male"]).warnings
    assert load_column(["T1", "T1a", "Tis", "+", "++"]).warnings == ""


def test_declared_levels(load_column):
    variable = {"levels": ["II", "IIIA", "IIIB", "unknown"], "ordered": True, "label": "Stage"}
    read = load_column(["stage 3b", "2", "Unknown", "N/A", "V"], variable)
    assert read.values == ["IIIB", "II", "unknown", None, None]
    assert list(read.table["x"].cat.categories) == variable["levels"]
    assert (read.column.kind, read.column.label, read.column.reference) == (
        "ordinal",
        "Stage",
        "II",
    )
    assert "'V' (P5 in row 6): not one of the levels" in read.errors


def test_map_missing_and_reference(load_column):
    variable = {"map": {"low": "normal"}, "missing": [8], "reference": "normal"}
    read = load_column(["LOW", "Normal", "raised", "8.0"], variable)
    assert (read.values, read.errors) == (["normal", "normal", "raised", None], "")
    assert "Did you mean 'normal'?" in load_column(["normal"], {"reference": "nromal"}).errors


def test_several_values(load_column):
    read = load_column(["b & A", "a＆a", "c&b", "N/A"], {"split": "&", "map": {"c": "b"}})
    assert read.values == [("a", "b"), ("a",), ("b",), None]


@pytest.mark.parametrize(
    "cells",
    [
        ["03/04/2021", "25/12/2020"],
        ["4/3/2021 14:30", "12/25/2020 9:05 AM"],
        ["4/3/21", "12/25/20"],
        ["3.4.2021", "25.12.2020"],
        ["2021-04-03T10:00:00Z", "2020/12/25"],
        ["2021年4月3日", "20201225"],
        ["03-Apr-21", "December 25th, 2020"],
        ["03APR2021", "44190"],
    ],
)
def test_dates(load_column, cells):
    read = load_column(cells, {"type": "date"})
    assert read.values == [pd.Timestamp(2021, 4, 3), pd.Timestamp(2020, 12, 25)]
    assert read.errors == ""


def test_the_order_of_day_and_month_is_never_guessed(load, load_column):
    cells = ["03/04/2021", "01/02/2020"]
    assert "ambiguous. Set `date_order`" in load_column(cells).errors
    assert load_column(cells, date_order="mdy").values[0] == pd.Timestamp(2021, 3, 4)
    assert "not in the order" in load_column([*cells, "13/01/2020"], date_order="mdy").errors
    assert "not in the order" in load_column(["13/01/2020", "01/13/2020"]).errors
    read = load("id,x,seen\nA,03/04/2021,Not Collected\nB,,25/12/2020\n")
    assert read.table["x"][0] == pd.Timestamp(2021, 4, 3)


def test_dates_that_a_spreadsheet_half_converted_are_refused(load_column):
    cells = [f"2021-0{n}-11" for n in range(1, 5)] + [f"2{n}/11/2021" for n in range(4)]
    assert "swapped day and month" in load_column(cells).errors


@given(
    st.lists(st.dates(date(1900, 1, 1), date(2100, 1, 1)), min_size=1),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%Y.%m.%d"]),
)
def test_a_date_is_right_or_refused(days, form):
    cells = [day.strftime(form) for day in days]
    reading = read_dates(cells, set(cells), list, EXCEL_EPOCH)
    for cell, day, value in zip(cells, days, reading.values, strict=True):
        assert cell in reading.odd or pd.Timestamp(value).date() == day
    assert not (reading.odd and any(day.day > 12 for day in days))


@pytest.mark.parametrize(
    ("cells", "yes_no"),
    [(["Yes", "no", "1"], True), (["1", "0", "1"], False), (["I", "IV"], False)],
)
def test_a_column_says_whether_it_holds_yes_and_no(load_column, cells, yes_no):
    assert load_column(cells).column.yes_no is yes_no


@pytest.mark.parametrize(
    "word",
    [
        *("[Not Available]", "[Unknown]", "[Not Evaluated]", "[Not Applicable]", "[Discrepancy]"),
        *("'--", "not reported", "Not Allowed To Collect", "not_reported", "NASK", "ASKU"),
        *(".A", ".z", "._", "#NULL!", "<NA>", "NA_real_", "\\N", "(null)", "(blank)", "#NV"),
    ],
)
def test_other_programs_words_for_missing(load_column, word):
    assert load_column(["Positive", word, "Negative"]).values == ["Positive", None, "Negative"]
    assert load_column(["1.5", word]).values == [1.5, None]


@pytest.mark.parametrize("word", ["(-)", "[Other]", "None", "MSK", "NE", "Not evaluable"])
def test_words_that_only_resemble_them_stay(load_column, word):
    assert load_column(["Positive", word]).values == ["Positive", word]


@pytest.mark.parametrize("text", ["id;a;b\nP1;1,455.57;309,320\n", "id;a;b\nP1;1.455,57;309.320\n"])
def test_thousands_that_another_column_proves(load, text):
    read = load(text)
    assert (read.table["a"][0], read.table["b"][0], read.errors) == (1455.57, 309320, "")


def test_missing_codes_without_their_brackets_are_refused(load_column):
    assert "Write several as [99, 999]" in load_column(["1", "99"], {"missing": "99, 999"}).errors
    assert load_column(["1", "9,5"], {"missing": "9,5"}).values == [1, None]


@pytest.mark.parametrize("cell", ["=B2/30", "########"])
def test_a_value_that_was_not_saved_is_no_category(load_column, cell):
    assert "in place of its value" in load_column([cell, cell, "a"]).errors


@pytest.mark.parametrize("word", ["Unknown / Not Reported", "Blank(s)"])
def test_what_registries_write_for_missing(load_column, word):
    assert load_column(["left", word, "right"]).values == ["left", None, "right"]
