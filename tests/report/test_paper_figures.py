"""The manuscript's figures, for each kind of outcome and validation."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from figure_checks import drawn_texts, faults, figures_of
from matplotlib.text import Text
from PIL import Image
from report_study import LONG, sheet
from saved import saved_outline, saved_view

import signatura
from signatura.report.outline import Outline, Section
from signatura.report.paper.figures import figures
from signatura.report.paper.question import Question
from signatura.report.render.pictures import write_figures, write_tiff
from signatura.validate.describe.cases import Cases

pytestmark = pytest.mark.slow

DEATH = {"time": "Months", "event": "Died", "unit": "months"}
EVERY = ["flow", "model figure", "roc", "calibration", "risk groups"]
STUDIES = {
    "survival": ({**DEATH, "horizons": [500, 24]}, {"folds": 3, "repeats": 1}, "bcd", EVERY),
    "no horizon": (
        {**DEATH, "title": "Distant metastasis-free survival"},
        {"holdout": 0.4},
        "",
        ["flow", "model figure", "roc", "risk groups"],
    ),
    "by": ({**DEATH, "by": 24}, {"bootstrap": 20}, "", EVERY),
    "classes": ({"label": "Kind", "classes": ["A", "B", LONG]}, {"holdout": 0.4}, "b", EVERY),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sheets")
    for seed, name in enumerate("abcd"):
        table = sheet(seed=seed)
        table["Case"] += name
        table["Kind"] = pd.qcut(table["Index"] + 3 * table["LDH"], 3, ["A", "B", LONG])
        table.to_csv(folder / f"{name}.csv", index=False)
    signatures = {
        "old": {"columns": ["Grade"]},
        "new": {"columns": ["Grade", "LDH"], "label": LONG},
    }
    return {
        kind: signatura.run(
            {
                "cohort": {"sheet": str(folder / "a.csv"), "id": "Case"},
                "outcomes": {"os": outcome},
                "signatures": signatures,
                "validation": validation,
                "external": {name: {"sheet": str(folder / f"{name}.csv")} for name in external},
            },
            jobs=1,
        )
        for kind, (outcome, validation, external, _) in STUDIES.items()
    }


def figures_by_topic(run):
    return {each.topic: each for each in figures(Question.of([saved_view(run, "os")]))}


@pytest.mark.parametrize("kind", STUDIES)
def test_each_kind_of_study_gets_its_figures_with_legible_text(runs, kind):
    found = figures_by_topic(runs[kind])
    assert list(found) == STUDIES[kind][-1]
    for block in found.values():
        figure, texts = drawn_texts(block)
        assert not faults(figure, texts), block.title
        assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 6.5
        assert round(figure.get_figwidth() * 25.4) in (85, 175)


def test_the_supplement_does_not_repeat_a_figure_of_the_paper(runs):
    titles = [each.title for each in figures_of(saved_outline(runs["by"]))]
    assert len(set(titles)) == len(titles)
    assert sum(title.startswith("Nomogram") for title in titles) == 2


def test_the_roc_figure_prints_the_aucs_of_its_curves_at_the_horizon_that_can_be_judged(runs):
    block = figures_by_topic(runs["survival"])["roc"]
    assert block.title.endswith("at 24 months")
    assert "The supplement also shows the external cohort d." in block.legend
    figure, texts = drawn_texts(block)
    printed = [re.findall(r"\d\.\d+", text) for text, _ in texts if re.match(r"0\.\d+ \(", text)]
    aucs = runs["survival"].metrics.query("metric == 'auc' and horizon == 24")
    order = [(name, model) for name in ("validation", "b", "c") for model in ("new", "old")]
    wanted = aucs.set_index(["set", "signature"]).loc[order, ["value", "low", "high"]]
    np.testing.assert_allclose(np.array(printed, float), wanted, atol=0.0051)
    curves = [line for axes in figure.axes for line in axes.lines[1:]]
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in curves]
    np.testing.assert_allclose(areas, wanted["value"], atol=0.01)


def test_the_confusion_matrix_has_observed_classes_in_rows(runs):
    run = runs["classes"]
    scored = run.outcomes["os"].sets["validation"]
    own = scored.predictions.query("signature == 'new'").set_index("id").loc[list(scored.truth.ids)]
    called = own[list(scored.truth.outcome.risk_columns)].to_numpy().argmax(axis=1)
    wanted = np.bincount(3 * scored.truth.outcome.stratum + called, minlength=9)
    _, texts = drawn_texts(figures_by_topic(run)["risk groups"])
    cells = [(text, box) for text, box in texts if re.fullmatch(r"\d+\n\d+%", text)][:9]
    cells.sort(key=lambda cell: (-round(cell[1].y0 / 10), cell[1].x0))
    assert [int(text.split()[0]) for text, _ in cells] == list(wanted)


def test_no_patient_censored_before_the_horizon_is_called_an_error(runs):
    for kind, name in ("survival", "b"), ("no horizon", "validation"), ("by", "validation"):
        scored = runs[kind].outcomes["os"].sets[name]
        cases, followed = Cases.of(scored, "new"), scored.truth.outcome.survival
        horizon = cases.horizon or 24
        died = followed.event & (followed.time <= horizon)
        assert (died | (followed.time >= horizon))[cases.table.index].all()
        assert list(cases.table["observed"]) == list(died[cases.table.index])


def test_the_bootstrap_is_judged_by_predictions_from_outside_the_resample(runs):
    scored = runs["by"].outcomes["os"].sets["validation"]
    unseen = scored.predictions.query("signature == 'new' and repeat > 0 and drawn == 0")
    risks = unseen.groupby("id")[scored.truth.outcome.risk_columns[0]]
    found = Cases.of(scored, "new").table.set_index("id")["risk"]
    assert found.between(risks.min()[found.index] - 1e-9, risks.max()[found.index] + 1e-9).all()


def test_the_papers_figures_are_also_tiffs_and_their_files_sort_first(runs, tmp_path):
    found = figures_by_topic(runs["by"])
    paper, supplement = [found["roc"], found["calibration"]], [found["flow"]]
    outline = Outline("", "", [], [Section("", paper)], [Section("", supplement)])
    write_figures(outline, tmp_path, 1)
    starts = [file.name[:10] for file in sorted(tmp_path.glob("*.png"))]
    assert starts == ["figure-01-", "figure-02-", "figure-S01"]
    for file, mm in zip(sorted(tmp_path.glob("*.tiff")), (85, 175), strict=True):
        with Image.open(file) as picture:
            assert (picture.mode, picture.info["compression"]) == ("RGB", "tiff_lzw")
            assert picture.info["dpi"] == (600, 600)
            assert picture.width / 600 * 25.4 == pytest.approx(mm, abs=0.1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device is always full")
def test_a_full_disk_is_named_as_the_cause_also_for_a_tiff(runs):
    with pytest.raises(OSError, match="No space left"):
        write_tiff(figures_by_topic(runs["by"])["roc"], Path("/dev/full"))
