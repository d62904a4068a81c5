import pytest

from signatura.outcomes.titles import endpoint, event_name, outcome_titles
from signatura.problems import InputError
from signatura.study.outcomes import ExternalOutcome, OutcomeSpec
from signatura.study.study import Study

TIME = {"time": "Months", "event": "Event", "unit": "months"}


def outcomes_of(**outcomes):
    cohort, signatures = {"sheet": "a.csv", "id": "ID"}, {"clinical": {"columns": ["Age"]}}
    given = {"name": "a", "cohort": cohort, "outcomes": outcomes, "signatures": signatures}
    return Study.parse(given).outcomes


@pytest.mark.parametrize(
    ("name", "keys", "event"),
    [
        ("pathology", {"positive": "Malignant"}, "malignancy"),
        ("response", {"positive": ["SD", "PD"]}, "response “SD” or “PD”"),
        ("response", {"positive": "no"}, "response “no”"),
        ("response", {"positive": "PD", "title": "progression"}, "progression"),
        ("relapse", {"positive": "Yes"}, "relapse"),
        ("relapse", {}, "relapse"),
    ],
)
def test_the_event_is_named_by_its_values_where_the_outcomes_name_could_mislead(name, keys, event):
    assert event_name(name, outcomes_of(**{name: {"label": "Column"} | keys})) == event


@pytest.mark.parametrize("name", ["PFS2", "lrfs", "肿瘤特异性生存", "rezidivfreies_überleben"])
def test_no_risk_is_the_risk_of_a_survival(name):
    assert event_name(name, outcomes_of(**{name: TIME})) == "an event"


def test_an_outcome_is_called_by_its_title_or_by_its_name_written_out():
    outcomes = outcomes_of(
        OS=TIME,
        pfs=TIME | {"title": "failure-free survival"},
        pfs_3y={"from": "pfs", "by": 36},
        early={"from": "OS", "by": 6, "title": "early death"},
        local_relapse=TIME,
        soon={"from": "local_relapse", "by": 1},
        rfs=TIME | {"competing": ["2"]},
        efs={"first_of": ["OS", "pfs"]},
        malignant={"label": "Pathology"},
    )
    assert list(outcome_titles(outcomes).values()) == [
        "overall survival",
        "failure-free survival",
        "failure-free survival at 36 months",
        "early death",
        "local relapse",
        "local relapse by 1 month",
        "rfs",
        "event-free survival",
        "malignancy",
    ]
    assert endpoint("early", outcomes) == "overall survival"


def test_two_outcomes_never_share_a_title():
    titles = outcome_titles(outcomes_of(os=TIME, old=TIME | {"title": "Overall survival"}))
    assert titles == {"os": "overall survival (os)", "old": "Overall survival (old)"}


def test_a_title_that_would_be_ignored_is_refused():
    with pytest.raises(InputError, match="`title` beside `first_of`"):
        outcomes_of(pfs={"first_of": {"a": TIME | {"title": "A"}, "b": TIME}})
    with pytest.raises(InputError, match="`title` belongs to the model"):
        ExternalOutcome.of(OutcomeSpec.parse(TIME), {"title": "A"}, ())
