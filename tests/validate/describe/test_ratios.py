import numpy as np
import pandas as pd
import pytest
from r_reference import answers, dataset
from regression_cases import PIMA, close, result
from scipy.stats import chi2

from signatura.outcomes import Binary, Survival
from signatura.study.report import RegressionSpec
from signatura.validate.describe.regression.tables import regression_tables

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FULL = ["age", "meno", "size", "grade", "nodes", "pgr", "er", "hormon"]


def survival(table, time="time"):
    event, time = table["event"].to_numpy(bool), table[time].to_numpy(float)
    return Survival(event=event, time=time, weight=np.ones(len(time)), unit="years", horizons=())


def label(table, name="event"):
    return Binary(event=table[name].to_numpy(bool), weight=np.ones(len(table)))


@pytest.fixture
def regress(typed):
    def tables(table, outcome, **settings):
        return regression_tables(
            *typed(table, size="le20"), outcome, RegressionSpec.parse(settings)
        )

    return tables


def estimated(rows):
    return rows[~rows["reference"]]


def assert_equals_r(rows, expected, ratio="hr", first=0):
    for ours, theirs in {"ratio": "", "low": "_lower", "high": "_upper"}.items():
        close(estimated(rows)[ours], expected["terms"][ratio + theirs][first:])
    close(estimated(rows)["p"], expected["terms"]["p"][first:], 1e-4)
    assert set(zip(rows["patients"], rows["events"], strict=True)) == {
        (expected["n"], expected["events"])
    }


def test_cox_tables_equal_r(regress):
    table = dataset("rotterdam")
    tables = regress(table, survival(table), columns=FULL)
    for name, rows in tables.univariable.groupby("variable"):
        assert_equals_r(rows, answers("cox")["univariable_rotterdam"][name]["result"])
    rows, expected = tables.multivariable, result("cox", "efron")
    assert_equals_r(rows, expected)
    close(estimated(rows)["vif"], list(result("cox", "vif_from_vcov").values()))
    terms = rows.drop_duplicates("variable")
    schoenfeld = [*terms["schoenfeld_p"], terms["global_schoenfeld_p"].iloc[0]]
    close(schoenfeld, result("cox", "zph_km")["p"], 1e-5)
    close(terms["p_bonferroni"], np.minimum(8 * terms["overall_p"], 1))

    size = rows[rows["variable"] == "size"].set_index("level")
    assert size.loc["le20", ["reference", "ratio"]].tolist() == [True, 1]
    assert size["level_events"].to_dict() == table.groupby("size")["event"].sum().to_dict()
    slopes, covariance = expected["terms"]["coef"][2:4], np.array(expected["vcov"])[2:4, 2:4]
    close(size["overall_p"], [chi2.sf(slopes @ np.linalg.solve(covariance, slopes), 2)] * 3)
    assert tables.notes == ()


def test_logistic_table_equals_r(regress):
    table = dataset("pima_train")
    rows = regress(table, label(table, "y"), columns=PIMA).multivariable
    assert_equals_r(rows, result("logistic", "full"), "or", 1)
    assert rows["schoenfeld_p"].isna().all()


def test_complete_cases_are_counted(regress):
    table = dataset("lung")
    table["ecog3"] = pd.Categorical(table["ecog3"], ordered=True)
    tables = regress(table, survival(table), columns=["age", "sex", "ecog3", "wt_loss"])
    assert_equals_r(tables.multivariable, result("cox", "lung_missing"))
    assert tables.univariable["patients"].unique().tolist() == [228, 227, 214]
    assert tables.notes[0].startswith("213 of 228 patients")


def test_strata_equal_r(regress):
    table = dataset("rotterdam")
    tables = regress(table, survival(table), columns=["age", "size", "nodes"], strata="grade")
    assert_equals_r(tables.multivariable, result("cox", "strata"))


def test_a_label_takes_strata_as_a_factor(regress):
    table = dataset("gbsg")
    tables = regress(table, label(table, "hormon"), columns=["age", "size"], strata="grade")
    expected = result("logistic", "with_factor")["terms"]["or"]
    close(estimated(tables.multivariable)["ratio"][:3], expected[1:4])


def test_time_interactions_equal_r(regress):
    table = dataset("lung")
    tables = regress(table, survival(table, "months"), columns="sex", time_interactions="ph_karno")
    assert_equals_r(tables.multivariable, result("cox", "lung_time_interaction"))
    assert tables.multivariable["time_interaction"].tolist() == [False, False, True]


def test_stepwise_equals_r_and_is_marked(regress):
    table, expected = dataset("rotterdam"), result("cox", "step_both")
    tables = regress(table, survival(table), columns=[*FULL, "chemo"], select="stepwise")
    close(np.log(estimated(tables.multivariable)["ratio"]), list(expected["coef"].values()))
    assert tables.multivariable["after_selection"].all()
    assert not tables.univariable["after_selection"].any()


def test_entry_by_univariable_p_keeps_what_is_forced(regress):
    table = dataset("lung")
    settings = {"columns": ["age", "sex", "meal_cal"], "select": {"univariable": 0.01}}
    rows = regress(table, survival(table), always="wt_loss", **settings).multivariable
    assert dict(zip(rows["variable"], rows["forced"], strict=True)) == {
        "sex": False,
        "wt_loss": True,
    }


def test_separation_gives_logistfs_table(regress):
    table, expected = dataset("endometrial"), result("firth", "quasi_separated_logistf")["terms"]
    tables = regress(table, label(table, "HG"), columns=["NV", "PI", "EH"])
    rows = tables.multivariable
    limits = [expected[name][1:] for name in ("coef", "lower", "upper")]
    close(np.log(rows[["ratio", "low", "high"]].T), limits)
    close(rows["p"], expected["p"][1:])
    assert tables.univariable["firth"].tolist() == [True, False, False]
    assert tables.univariable["interval"].tolist() == ["profile", "Wald", "Wald"]


@pytest.mark.parametrize("outcome_of", [survival, label])
def test_imputation_keeps_the_tie_to_the_outcome(regress, outcome_of):
    table = dataset("rotterdam")[["time", "event", "nodes", "size"]]
    outcome, settings = outcome_of(table), {"columns": ["nodes", "size"]}
    whole = estimated(regress(table, outcome, **settings).multivariable)
    table["size"] = table["size"].mask(np.random.default_rng(0).random(len(table)) < 0.4)
    pooled = estimated(regress(table, outcome, imputations=8, **settings).multivariable)
    assert set(zip(pooled["patients"], pooled["interval"], strict=True)) == {(1546, "Rubin")}
    close(np.log(pooled["ratio"].iloc[-1]), np.log(whole["ratio"].iloc[-1]), 0.25)
    assert (pooled["high"] / pooled["low"] > whole["high"] / whole["low"])[1:].all()


def test_a_reference_level_lost_with_incomplete_patients_is_replaced(regress):
    table = dataset("gbsg")
    table["age"] = table["age"].mask(table["size"] == "le20")
    rows = regress(table, survival(table), columns=["size", "age"]).multivariable
    assert rows["level"].tolist() == ["20to50", "gt50", ""]
    assert rows["reference"].tolist() == [True, False, False]


@pytest.mark.parametrize("outcome_of", [survival, label])
def test_awkward_columns_give_notes(regress, outcome_of):
    table = dataset("lung")[["time", "event", "age"]].assign(constant=1.0, site="A")
    table["months_old"] = 12 * table["age"]
    table["histology"] = ["common"] * 226 + ["rare"] * 2
    tables = regress(table, outcome_of(table), columns=list(table.columns[2:]))
    assert [note.split(":")[0] for note in tables.notes] == [
        "constant is left out",
        "site is left out",
        "histology has under 5 patients in rare",
        "months_old has no ratio in the multivariable model",
    ]
    rows = estimated(tables.multivariable).set_index("variable")
    assert rows["high"].isna().to_dict() == {"age": False, "months_old": True, "histology": False}
    assert rows["firth"].all()


@pytest.mark.parametrize("seed", range(24))
def test_tiny_ragged_cohorts_give_sound_rows(regress, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(3, 40)
    table = pd.DataFrame(
        {
            "number": rng.lognormal(size=rows),
            "flag": (rng.random(rows) < 0.1) * 1.0,
            "factor": rng.choice(list("aaabbc"), rows),
            "site": rng.choice(list("xy"), rows),
            "signs": [tuple(rng.choice(list("pq"), rng.integers(2))) for _ in range(rows)],
        }
    )
    names = list(table)
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0.1, 0.6]))
    table = table.assign(time=rng.integers(0, 8, rows), event=rng.random(rows) < rng.random())
    options = {
        "select": "stepwise",
        "strata": "site",
        "time_interactions": "flag",
        "imputations": 2,
    }
    chosen = {name: value for name, value in options.items() if rng.random() < 0.5}
    tables = regress(table, (survival, label)[seed % 2](table), columns=names, **chosen)
    assert len(tables.multivariable) or tables.notes
    for shown in (tables.univariable, tables.multivariable):
        known = estimated(shown.astype({"reference": bool})).dropna(subset="ratio")
        assert ((known["low"] < known["ratio"]) & (known["ratio"] < known["high"])).all()
        assert known["p"].between(0, 1).all()
