import pytest

from signatura.problems import InputError
from signatura.study.report import ReportSpec


def test_columns_are_all_that_is_named_once():
    regression = {
        "columns": ["Age", 7],
        "always": "IPI",
        "strata": "Site",
        "time_interactions": "T",
    }
    spec = ReportSpec.parse({"describe": "Age", "kaplan_meier_by": "Sex", "regression": regression})
    assert spec.columns == ("Age", "Sex", "7", "IPI", "T", "Site")
    assert ReportSpec().columns == ()


@pytest.mark.parametrize(
    ("select", "univariable", "stepwise"),
    [
        ("stepwise", None, True),
        ("univariable", 0.05, False),
        ({"univariable": 0.1}, 0.1, False),
        ([{"univariable": 0.2}, "stepwise"], 0.2, True),
    ],
)
def test_selection_is_written_like_a_signatures(select, univariable, stepwise):
    spec = ReportSpec.parse({"regression": {"select": select}})
    assert dict(spec.regression.select) == {"univariable": univariable, "stepwise": stepwise}
    assert ReportSpec.parse(spec.model_dump()) == spec


@pytest.mark.parametrize(
    ("regression", "message"),
    [
        ({"select": "stepwize"}, "Did you mean 'stepwise'"),
        ({"select": 0.05}, "write stepwise or"),
        ({"select": {"univariable": 5}}, "of at most 1"),
        ({"imputations": 1}, "cannot be pooled"),
        ({"imputations": True}, "a whole number, not True"),
        ({"strata": "Site", "always": "Site"}, "'Site' is among the strata"),
    ],
)
def test_mistakes_are_named(regression, message):
    with pytest.raises(InputError, match=message):
        ReportSpec.parse({"regression": regression})
