"""`init` on synthetic sheets with the columns of R's, TCGA's and hospitals' sheets."""

import csv
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import signatura
from signatura.cli.commands import app
from signatura.study.file import read_yaml
from signatura.study.recipes import RECIPES
from signatura.study.undecided import is_undecided

pytestmark = pytest.mark.slow

N = 240


def patients(seed=0):
    """`marker` and `high` are strong predictors, and `age` and `sex` are none."""
    r = np.random.default_rng(seed)
    marker = r.normal(size=N).round(2)
    relapse = r.exponential(900 * np.exp(-marker))
    death, seen = relapse * r.uniform(0.7, 2.5, N), r.uniform(100, 2500, N)
    days = np.minimum(death, seen).round() + 1
    return SimpleNamespace(
        r=r,
        base={
            "age": r.integers(30, 85, N),
            "sex": r.choice(["f", "m"], N),
            "marker": marker,
            "high": (marker > 0) * 1,
        },
        days=days,
        died=(death < seen) * 1,
        free=np.minimum(relapse.round() + 1, days),
        relapsed=(relapse.round() + 1 < days) * 1,
        response=(r.random(N) < 0.35) * 1,
    )


P = patients()


def draft(folder, columns, recipe="basic"):
    """From a sheet as R's write.csv saves it, with row numbers under an empty header."""
    sheet = pd.DataFrame(columns)
    sheet.index += 1
    sheet.to_csv(folder / "s.csv", quoting=csv.QUOTE_NONNUMERIC, na_rep="NA")
    questions = signatura.init(folder / "s.csv", folder / "study.yaml", recipe=recipe)
    study = read_yaml(folder / "study.yaml")
    used = {name for each in study["signatures"].values() for name in each.get("columns", ())}
    return SimpleNamespace(
        study=study,
        predictors={name for name in used if not is_undecided(name)},
        pairs={(o["time"], o["event"]) for o in study["outcomes"].values() if "time" in o},
        asked=" ".join(questions),
        text=(folder / "study.yaml").read_text(encoding="utf-8"),
    )


@pytest.mark.parametrize(
    "names",
    [
        ("dtime", "death", "rtime", "recur"),
        ("futime", "death", "ptime", "pstat"),
        ("survtime", "censdead", "rectime", "censrec"),
        ("srv", "srv.s", "rel", "rel.s"),
        ("t1", "d1", "t2", "d2"),
        ("time2", "status2", "time1", "status1"),
        ("OS.time", "OS", "PFI.time", "PFI"),
        ("OS_MONTHS", "OS_STATUS", "DFS_MONTHS", "DFS_STATUS"),
        ("总生存期(天)", "生存状态", "无复发生存时间", "是否复发"),
    ],
)
def test_each_time_meets_its_status_and_neither_predicts(tmp_path, names):
    outcomes = dict(zip(names, (P.days, P.died, P.free, P.relapsed), strict=True))
    found = draft(tmp_path, {"pid": np.arange(N) * 3 + 7} | P.base | outcomes)
    assert found.pairs == {names[:2], names[2:]}
    assert (found.study["cohort"]["id"], found.predictors) == ("pid", set(P.base))
    assert "would be used" not in found.asked


@pytest.mark.parametrize(
    "names",
    [("time", "status"), ("futime", "fustat"), ("rfstime", "status"), ("stime", "status"),
     ("time", "delta"), ("tstop", "event"), ("edrel", "rel"),
     ("time.to.cmv", "cmv"), ("随访时间", "结局")],
)  # fmt: skip
def test_a_lone_outcome_is_found_among_other_times(tmp_path, names):
    others = {"year": P.r.integers(60, 99, N), "protime": P.r.normal(11, 1, N).round(1)}
    found = draft(tmp_path, others | P.base | dict(zip(names, (P.days, P.died), strict=True)))
    assert (found.pairs, found.predictors) == ({names}, {*P.base, "protime"})


LEAKS = {
    "the time in another unit": (P.days / 30.4375).round(1),
    "its logarithm": np.log(P.days),
    "a count of visits": P.days // 90 + P.r.integers(0, 2, N),
    "the time to relapse": P.free,
    "the day of relapse": np.where(P.relapsed, P.free, np.nan),
    "the status in words": np.where(P.died, "b", "a"),
    "the status with slips": P.died ^ (np.arange(N) % 40 == 0),
    "dead at three years": P.died * (P.days < 1095),
    "relapse or death": P.died | P.relapsed,
    "the cause of death": np.where(P.died, P.r.choice(["heart", "cancer"], N), None),
    "a value of survivors": np.where(P.days > 180, P.r.normal(size=N), np.nan),
    "the size after therapy": np.where(P.response, 0, P.r.integers(1, 60, N)),
    "the grade of regression": np.where(P.response, 5, P.r.integers(1, 5, N)),
    "Excel's day of birth": 43_000 - P.base["age"] * 365 - P.r.integers(0, 365, N),
    "Excel's day of a visit": 41_000 + P.r.integers(0, 2000, N),
    "the rows' numbers": np.arange(N) + 1,
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_known_by_its_values(tmp_path, leak):
    outcomes = {"Days": P.days, "Died": P.died, "pCR": P.response}
    found = draft(
        tmp_path, {"ID": [f"P{n}" for n in range(N)], "z": LEAKS[leak]} | P.base | outcomes
    )
    assert found.predictors == set(P.base)
    assert "z (" in found.asked or ": z." in found.text or ", z." in found.text


@pytest.mark.parametrize("seed", range(1, 6))
def test_no_honest_column_is_lost_and_none_is_preferred(tmp_path, seed):
    p = patients(seed)
    honest = p.base | {
        "Age band": p.base["age"] // 10 * 10,
        "Prior malignancy": p.r.integers(0, 2, N),
        "ER status": p.r.integers(0, 2, N),
        "CD4NR": p.r.random(N),
        "log-sigma-3-0-mm-3D_glcm_Id": p.r.random(N),
        "月经状态": p.r.choice(["绝经", "未绝经"], N),
        "凝血酶原时间": p.r.normal(12, 1, N).round(1),
    }
    honest |= {f"x{n}": p.r.lognormal(n % 8, 1, N).round(1) for n in range(20)}
    honest |= {f"f{n}": (p.r.random(N) < 0.03 * (n + 1)) * 1 for n in range(10)}
    found = draft(tmp_path, honest | {"Days": p.days, "Died": p.died})
    assert found.study["signatures"]["clinical"]["columns"] == list(honest)


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_asks_about_a_doubtful_column(tmp_path, recipe):
    later = {"PSA 6m": P.r.random(N), "Age at death": P.base["age"] + P.days // 365}
    found = draft(tmp_path, P.base | later | {"Days": P.days, "Died": P.died}, recipe)
    assert "PSA 6m (named like something later)" in found.asked
    assert found.predictors == set(P.base)


def test_nobody_is_named_in_the_draft_or_by_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    private = {
        "DOB": [
            f"{2020 - age}{1 + n % 12:02}{1 + n % 28:02}" for n, age in enumerate(P.base["age"])
        ],
        "Phone": P.r.integers(5_550_000_000, 5_559_999_999, N),
        "SSN": P.r.integers(10**8, 10**9, N),
        "Remarks": ["none"] * (N - 2) + ["Jane Doe40 rang", "ask John Roe"],
        "Surgeon": P.r.choice(["Dr Poe", "Dr Moe"], N),
        "姓名": [f"{'王李张刘陈'[n % 5]}{chr(0x4E50 + n)}" for n in range(N)],
    }
    sheet = {"ID": range(N)} | P.base | private | {"OS months": P.days / 30, "OS status": P.died}
    pd.DataFrame(sheet).to_csv("s.csv", index=False)
    said = CliRunner().invoke(app, ["init", "s.csv"]).output
    assert read_yaml(tmp_path / "study.yaml")["signatures"]["clinical"]["columns"] == list(P.base)
    said += (tmp_path / "study.yaml").read_text(encoding="utf-8")
    assert [cell for cells in private.values() for cell in cells[-2:] if str(cell) in said] == []


@pytest.mark.parametrize(
    "flag",
    ["CNSR", "是否存活", "overall_survival", "生存状态(0死亡 1生存)", "Outcome (1=good)", "Died"],
)
def test_a_flag_whose_1_may_be_good_news_is_asked_about(tmp_path, flag):
    asked = flag != "Died"
    found = draft(tmp_path, P.base | {"Days": P.days, flag: 1 - P.died})
    assert (found.pairs, f"'{flag}' holds 0, 1" in found.asked) == ({("Days", flag)}, asked)


@pytest.mark.parametrize("last_seen", [np.where(P.died, np.nan, P.days), P.days - 30 * P.died])
def test_tcgas_two_columns_of_days_are_not_taken_for_one(tmp_path, last_seen):
    columns = {
        "vital_status": np.where(P.died, "Dead", "Alive"),
        "days_to_death": np.where(P.died, P.days, np.nan),
        "days_to_last_follow_up": last_seen,
    }
    found = draft(tmp_path, P.base | columns)
    assert "One column must have it for everyone" in found.asked
    assert found.predictors == set(P.base)


@pytest.mark.parametrize(
    ("column", "values", "days"),
    [("etype", [1, 2], np.r_[P.free, P.days]), ("visit", [0, 6], np.r_[P.days, P.days])],
)
def test_a_row_for_each_endpoint_or_visit_is_asked_about(tmp_path, column, values, days):
    twice = {name: np.r_[each, each] for name, each in (P.base | {"id": range(N)}).items()}
    outcome = {column: np.repeat(values, N), "time": days, "status": np.r_[P.died, P.died]}
    found = draft(tmp_path, twice | outcome)
    assert is_undecided(found.study["cohort"]["keep"][column])
    assert found.predictors == set(P.base)


def test_with_no_outcome_the_predictors_are_a_question_too(tmp_path):
    assert "it may be among them" in draft(tmp_path, P.base | {"y": P.died}).asked


def test_a_status_may_list_many_competing_events(tmp_path):
    status = P.died * P.r.integers(1, 7, N)
    found = draft(tmp_path, P.base | {"time": P.days, "status": status, "z": status + 10})
    assert (found.pairs, found.predictors) == ({("time", "status")}, set(P.base))


def test_an_age_that_holds_the_follow_up_is_left_out(tmp_path):
    later = {"age2": P.base["age"] + (P.days / 365).round(1), "time": P.days, "status": P.died}
    assert draft(tmp_path, P.base | later).predictors == set(P.base)


@pytest.mark.parametrize("outcome", [{"Days": P.days, "Died": P.died}, {"pCR": P.response}])
def test_a_finding_is_asked_about_and_is_no_further_outcome(tmp_path, outcome):
    names = ["Liver metastasis", "WHO classification", "Cause of cirrhosis", "Change from baseline"]
    findings = {name: P.r.integers(0, 2, N) for name in names}
    known = {name: P.r.integers(0, 2, N) for name in ("Mets at DX-bone", "Stage, 7th edition")}
    known["Age at surgery"] = P.r.integers(30, 85, N)
    found = draft(tmp_path, P.base | findings | known | outcome)
    assert len(found.study["outcomes"]) == 1
    assert found.predictors == {*P.base, *known}
    assert all(f"{name} (" in found.asked for name in names)


@pytest.mark.parametrize(
    "other", ["Survival months flag", "Cause of death", "Cause-specific death"]
)
def test_overall_survival_ends_with_the_vital_status(tmp_path, other):
    columns = {other: P.r.integers(0, 2, N), "Survival months": P.days, "Vital status": P.died}
    assert draft(tmp_path, P.base | columns).pairs == {("Survival months", "Vital status")}


def test_the_whole_follow_up_is_not_taken_for_the_time_to_relapse(tmp_path):
    found = draft(tmp_path, P.base | {"Days to last follow-up": P.days, "Recurrence": P.relapsed})
    assert "only if it ends at the event" in found.asked
    assert found.predictors == set(P.base)


def test_an_event_that_nobody_had_costs_no_predictor(tmp_path):
    columns = {"Days": P.days, "Died": P.died, "Lost to follow-up": 0}
    assert draft(tmp_path, P.base | columns).predictors == set(P.base)


def test_a_german_sheet(tmp_path):
    times = {"Zeit bis Rezidiv (Tage)": P.free, "Überlebenszeit (Tage)": P.days}
    events = {"Rezidiv": P.relapsed, "Verstorben": P.died}
    found = draft(tmp_path, P.base | times | events | {"Bestrahlung": P.response})
    assert (found.pairs, found.predictors) == (set(zip(times, events, strict=True)), set(P.base))
    assert not found.asked


@pytest.mark.parametrize("end", ["Date of death", "Status"])
def test_dates_make_a_time_to_death_and_expose_a_copy_of_it(tmp_path, end):
    start = pd.Timestamp("2012-01-01") + pd.to_timedelta(P.r.integers(0, 900, N), "D")
    last = start + pd.to_timedelta(P.days, "D")
    ends = {"Date of death": last.where(P.died == 1), "Status": np.where(P.died, "Dead", "Alive")}
    columns = {"Entry date": start, "Last visit": last, end: ends[end], "z": P.died}
    found = draft(tmp_path, P.base | columns)
    [outcome] = found.study["outcomes"].values()
    assert (outcome["last_seen"], outcome.get("event") or outcome["events"][0]) == (
        "Last visit",
        end,
    )
    assert found.predictors == set(P.base)
