import pytest

from signatura.problems import InputError
from signatura.study.outcomes import OutcomeSpec

DURATION = {"time": "t", "event": "e"}
DATED = {"start": "start", "events": ["relapse", "death"], "last_seen": "seen"}
DATES = """id,start,relapse,death,seen,status
A,2020-01-01,2020-01-11,2020-03-01,2020-02-01,1
B,2020-01-01,N/A,,2020-12-31,0
C,2020-01-01,,2020-01-31,2020-01-05,1
D,2020-01-01,unknown,,2020-01-21,0
"""


@pytest.mark.parametrize("cells", [["1", "0"], ["Yes", "no"], ["TRUE", "FALSE"], ["1.0", "0.0"]])
def test_plain_codings_need_no_positive(load_column, cells):
    assert list(load_column(cells, outcome={"label": "x"}).y.values.event) == [True, False]


@pytest.mark.parametrize("cells", [["1", "2"], ["dead", "alive"], ["0", "1", "2"], ["+", "-"]])
def test_other_codings_are_never_guessed(load_column, cells):
    read = load_column(cells, outcome={"label": "x"})
    assert read.y is None
    assert "`positive`" in read.errors


def test_the_event_is_read_after_map(load_column):
    read = load_column(["1", "2"], {"map": {1: 0, 2: 1}}, outcome={"label": "x"})
    assert list(read.y.values.event) == [False, True]


def test_positive(load_column):
    cells = ["Died", "alive", "relapse ", "lost", "N/A"]
    read = load_column(cells, outcome={"label": "x", "positive": ["died", "Relapse"]})
    assert list(read.y.values.event) == [True, False, True, False]
    assert "each of alive, lost counts as no event" in read.warnings
    misspelt = {"label": "x", "positive": ["died", "relaps"]}
    assert "Did you mean 'relapse'" in load_column(cells, outcome=misspelt).errors
    assert load_column(cells, outcome=misspelt, spec_reused=True).errors == ""


def test_zero_follow_up_is_kept_and_the_rest_named(load):
    read = load("id,t,e\nA,0,1\nB,-1,0\nC,,1\nD,2,\nE,3.5,0\n", outcome=DURATION)
    assert (list(read.y.rows), list(read.y.values.time)) == ([0, 4], [0, 3.5])
    assert {each.reason: each.ids for each in read.y.exclusions} == {
        "e is missing": ("D",),
        "follow-up time is missing": ("C",),
        "follow-up time is negative": ("B",),
    }
    assert "negative for B" in read.warnings
    assert (len(read.cohort.ids), read.y.values.risk_columns) == (5, ())


def test_an_odd_time_breaks_the_outcome_unless_its_row_is_not_kept(load):
    text = "id,t,e,arm\nA,>60,0,b\nB,1,1,a\nC,2,0,a\n"
    read = load(text, outcome=DURATION, used=[])
    assert read.y is None
    assert "'>60' (A in row 2)" in read.errors
    read = load(text, outcome=DURATION | {"keep": {"arm": "a"}}, used=[])
    assert (list(read.y.rows), read.errors) == ([1, 2], "")


def test_the_earliest_event_ends_follow_up(load):
    outcome = load(DATES, outcome=DATED | {"unit": "months", "horizons": 12}).y
    assert list(outcome.values.time * 30.4375) == pytest.approx([10, 365, 30])
    assert list(outcome.values.event) == [True, False, True]
    assert [(each.reason, each.ids) for each in outcome.exclusions] == [
        ("relapse is unknown", ("D",))
    ]


def test_dates_with_a_status(load):
    values = load(
        DATES, outcome={"start": "start", "last_seen": "seen", "event": "status"}
    ).y.values
    assert (list(values.time), values.unit) == ([31, 365, 4, 20], "days")


def test_a_patients_rows_must_agree(load):
    read = load("id,p,t,e\n1,A,5,1\n2,a,6,1\n3,B,5,0\n", outcome=DURATION, patient="p")
    assert read.y is None
    assert "patient A disagree" in read.errors


def test_an_outcome_needs_events(load_column):
    assert "no patient of 2 has the event" in load_column([0, 0], outcome={"label": "x"}).errors


def test_an_outcomes_columns_include_their_relatives(load):
    variables = {"high": {"from": "ki67", "above": 20}, "low": {"from": "ki67", "below": 5}}
    read = load("id,ki67,age\nA,30,1\nB,2,1\n", outcome={"label": "high"}, variables=variables)
    assert set(read.y.columns) == {"high", "low", "ki67"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"time": "t"}, "give a `label`"),
        (DURATION | {"label": "x"}, "give a `label`"),
        ({"label": "x", "horizons": 12}, "no `unit` or `horizons`"),
        (DATED | {"positive": "yes"}, "no `positive`"),
        (DATED | {"horizons": 12}, "say with `unit`"),
        ({"time": "t", "event": "t"}, "two purposes"),
    ],
)
def test_senseless_outcomes_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        OutcomeSpec.parse(given)
