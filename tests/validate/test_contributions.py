import numpy as np
import pytest
from small_cohort import make_sheet

import signatura
from signatura.model.new_patients import read_new_patients
from signatura.problems import Findings
from signatura.validate.explain.contributions import contributions


def test_they_add_up_to_the_distance_from_an_average_patient(tmp_path):
    sheet, columns = make_sheet(), ["x0", "x1", "x3"]
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    study = {
        "cohort": {"sheet": str(tmp_path / "sheet.csv"), "id": "id"},
        "outcomes": {"label": {"label": "label"}},
        "signatures": {
            "linear": {"columns": columns},
            "curved": {"columns": columns, "learner": "naive_bayes"},
        },
        "validation": {"column": "set", "test": "test"},
    }
    model = signatura.run(study, jobs=1).model
    hers, average = sheet.iloc[[0]], sheet.query("set == 'train'")[columns].mean()
    found = contributions(model, read_new_patients(model, hers, tmp_path, Findings())[1])
    distances = model.predict(hers).score - model.predict(hers.assign(**average)).score
    assert [found["label", name].sum() for name in study["signatures"]] == pytest.approx(distances)
    slopes = model.outcomes["label"].signatures["linear"].scorer.coefficients
    expected = slopes * (hers[columns].iloc[0] - average)
    np.testing.assert_allclose(found["label", "linear"][columns], expected)
