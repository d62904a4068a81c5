"""Whole runs on real sheets, as they were published."""

from pathlib import Path

import pytest

import signatura
from signatura.study.file import read_yaml

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name, data):
    """The study with its sheets under `data`, since the link `examples/data` may be absent."""
    study = read_yaml(EXAMPLES / f"{name}.yaml")
    study["cohort"]["sheet"] = str(data / study["cohort"]["sheet"].removeprefix("data/"))
    return study | {"validation": {"folds": 3, "repeats": 1}}


def test_the_lymphoma_model_holds_in_the_next_treatment_era(data):
    headlines = signatura.run(example("lymphoma-clinical", data), jobs=1).headlines
    tested = headlines.query("set == 'R-CHOP'").set_index("signature")["value"]
    assert tested["clinical"] == pytest.approx(0.75, abs=0.02)
    assert tested["IPI"] == pytest.approx(0.699, abs=0.001)  # as the data's source gives it


def test_a_population_sheet_with_roman_stages_and_repeated_patients(data):
    study = example("lymphoma-population", data)
    results = signatura.run(study, jobs=1)
    assert len(results.cohort.ids) == 802
    assert results.cohort.table["Os_status"].sum() == 358
    assert (results.cohort.table[["Albumin", "Hb"]].max() < 60).all()  # 888, 999, 88.8 are codes
    assert results.headlines["value"].between(0.6, 0.8).all()

    # Its rows are samples. The study does not use the column that names some of their patients.
    groups = results.outcomes["os"].all_rows.dataset.groups
    known = results.cohort.cells.assign(group=groups).query("Pid_pmid_32187361 != ''")
    repeated, linked = known["Pid_pmid_32187361"].duplicated(), known["group"].duplicated()
    assert (linked <= repeated).all()
    assert linked.sum() > 0.8 * repeated.sum() > 0


def test_a_sheet_with_outcomes_as_dates(data):
    results = signatura.run(example("lung-dates", data), jobs=1)
    outcome = results.outcomes["os"].all_rows.outcome
    assert (len(outcome), outcome.event.sum()) == (211, 63)
