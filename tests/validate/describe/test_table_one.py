import numpy as np
import pandas as pd
import pytest
from r_reference import dataset
from regression_cases import close, result

from signatura.cohort.load import load_cohort
from signatura.problems import Findings
from signatura.study.cohort import CohortSpec
from signatura.validate.describe.table_one import table_one

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize(
    ("data", "column", "by", "test", "name"),
    [
        ("pima_train", "npreg", "y", "Mann-Whitney", "wilcoxon_corrected"),
        ("gbsg", "nodes", "grade", "Kruskal-Wallis", "kruskal"),
        ("lung", "wt_loss", "ecog3", "Kruskal-Wallis", "kruskal_missing"),
        ("gbsg", "hormon", "event", "chi-square", "chisq_yates"),
        ("gbsg", "size", "grade", "chi-square", "chisq_3x3"),
        ("lung", "ecog", "sex", "Fisher's exact", "fisher_2x4"),
    ],
)
def test_the_fitting_test_gives_rs_p(typed, data, column, by, test, name):
    table, columns = typed(dataset(data))
    (row,) = table_one(table, columns, [column], table[by]).comparisons.itertuples()
    assert row.test == test
    close(row.p, result("basic_tests", name)["p"])


def test_quartiles_and_missing_values_without_groups(typed):
    described = table_one(*typed(dataset("lung")), ["meal_cal"])
    (row,) = described.summaries.itertuples()
    assert (row.summary, row.group, row.known, row.missing) == ("median", "", 181, 47)
    close([row.q1, row.median, row.q3], result("basic_tests", "quartiles"))
    assert described.comparisons["p"].isna().all()


def test_normality_is_judged_within_groups(typed):
    scores = pd.Series(np.linspace(-1, 1, 15) ** 3 + np.linspace(-1, 1, 15))
    table = pd.DataFrame({"Age": [*scores, *(scores + 20)]})
    groups = pd.Categorical(["train"] * 15 + ["test"] * 15, ["train", "unused", "test"])
    described = table_one(*typed(table), ["Age"], groups)
    assert described.groups == {"train": 15, "test": 15}
    assert described.summaries["group"].tolist() == ["", "train", "test"]
    assert set(described.summaries["summary"]) == {"mean"}
    assert described.summaries["mean"].tolist() == pytest.approx([10, 0, 20])
    assert described.comparisons["test"].item() == "Welch's t"
    close(described.comparisons["standardised_difference"], [20 / scores.std()])


def test_several_values_are_counted_one_by_one(typed):
    table = pd.DataFrame({"Signs": [("fever", "pain"), ("pain",), None, ()]})
    rows = table_one(*typed(table), ["Signs"]).summaries.query("level == 'yes'")
    assert rows["label"].tolist() == ["Signs: fever", "Signs: pain"]
    close(rows[["count", "share", "missing"]], [[1, 1 / 3, 1], [2, 2 / 3, 1]])


def test_awkward_columns_give_notes_or_gaps(typed):
    table = pd.DataFrame(
        {
            "Seen": pd.date_range("2020-01-01", periods=60),
            "Empty": np.nan,
            "Remark": [f"text {row}" for row in range(60)],
            "Constant": 0.5,
            "One site": [1.5, 2.5] * 15 + [np.nan] * 30,
        }
    )
    described = table_one(*typed(table), table.columns, ["a"] * 30 + ["b"] * 30)
    assert [note.split()[0] for note in described.notes] == ["Seen", "Empty", "Remark"]
    assert described.comparisons["test"].tolist() == ["", ""]
    assert described.summaries["missing"].tolist() == [0, 0, 0, 30, 0, 30]


def test_a_sheets_yes_and_no_stay_words(tmp_path):
    sheet = "ID,Fever,Age\na,Yes,70\nb,no,40\nc,,65\n"
    (tmp_path / "sheet.csv").write_text(sheet, encoding="utf-8")
    derived = {"Elderly": {"from": "Age", "above": 60}}
    spec = CohortSpec.parse({"sheet": "sheet.csv", "id": "ID", "variables": derived})
    cohort = load_cohort(spec, {}, tmp_path, Findings())
    rows = table_one(cohort.table, cohort.columns, ["Fever", "Elderly"]).summaries
    assert rows["level"].tolist() == ["no", "yes", "no", "yes"]
    assert rows["count"].tolist() == [1, 1, 1, 2]
