"""Numbers in a study, as people type them or copy them from a paper."""

import pytest

from signatura.learn.sources.network import Network
from signatura.problems import InputError
from signatura.study.study import Study
from signatura.validate.yardsticks.published import PublishedModel


@pytest.mark.parametrize("given", ["\N{MINUS SIGN}0.02", "0,02", {"II": "0,02"}, [0.1, "2%"]])
def test_a_mistyped_coefficient_is_one_problem_that_names_its_column(given):
    with pytest.raises(InputError) as raised:
        PublishedModel.parse({"coefficients": {"MTV [ml]": given}})
    [line] = str(raised.value).splitlines()
    assert line.startswith("coefficients.MTV [ml].")
    assert "is not a plain number" in line
    assert "function" not in line


@pytest.mark.parametrize(
    ("thresholds", "horizons", "message"),
    [(["10%"], [2], "not a plain number"), ([10], [2], "between 0 and 1"), ([0.1], [], "horizons")],
)
def test_unusable_thresholds_are_refused(thresholds, horizons, message):
    study = {
        "cohort": {"sheet": "a.csv", "id": "id"},
        "outcomes": {"os": {"time": "t", "event": "e", "horizons": horizons}},
        "signatures": {"s": {"columns": "x"}},
        "report": {"net_benefit_at": thresholds},
    }
    with pytest.raises(InputError, match=message):
        Study.parse(study)


@pytest.mark.parametrize("key", ["patience", "gradient_limit", "size"])
def test_true_is_no_number(key):
    assert Network.parse({"images": "a", "augment": True}).augment
    with pytest.raises(InputError, match=f"{key}: give a (whole )?number, not True"):
        Network.parse({"images": "a", key: True})
