import re

import numpy as np
import pandas as pd
import pytest
from figure_checks import drawn_texts, faults, figures_of
from matplotlib import font_manager
from report_study import CHINESE, FORMULA, LONG, MARKUP, MATHS, sheet
from saved import saved_outline

from signatura.outcomes.wording import CurveWording
from signatura.report import words
from signatura.report.figures.canvas import style, width_of, wrapped
from signatura.report.figures.expression import survival_grid
from signatura.report.outline import Figure

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Glyph .* missing")]


@pytest.fixture(scope="module")
def drawn(run):
    return {block.title: drawn_texts(block) for block in figures_of(saved_outline(run[0]))}


def test_no_text_is_clipped_or_overlaps(drawn):
    assert {title: found for title, each in drawn.items() if (found := faults(*each))} == {}


def test_names_show_as_typed_and_name_no_patient(drawn):
    texts = {text for _, found in drawn.values() for text, _ in found}
    assert {MARKUP, FORMULA, CHINESE, MATHS} <= texts
    assert not [text for text in texts if re.search("SECRET|RECORD", text)]
    assert "2 excluded: Record is not among those that the study keeps" in " ".join(texts).replace(
        "\n", " "
    )


def test_a_heat_map_has_each_pair_in_its_row_and_column(run, drawn):
    texts = drawn["Pairwise comparisons for overall survival. Cross-validation"][1]
    middles = [(text, *box.corners().mean(axis=0)) for text, box in texts]
    pairs = run[0].outcomes["os"].sets["validation"].evaluation.comparisons
    for pair in pairs.query("metric == 'c_index'").itertuples():
        cell = f"{words.number(pair.difference)}\n{words.p_is(pair.p)}"
        _, x, y = next(each for each in middles if each[0] == cell)
        assert any(text == pair.signature and abs(at - y) < 2 for text, _, at in middles)
        assert any(text == pair.reference and abs(at - x) < 2 for text, at, _ in middles)


def test_a_chosen_font_has_the_chinese_signs():
    if not any("CJK" in name for name in font_manager.get_font_names()):
        pytest.skip("Noto Sans CJK is not installed")
    files = [font_manager.findfont(name) for name in style()["font.family"]]
    fonts = list(map(font_manager.get_font, files))
    assert all(any(font.get_char_index(ord(sign)) for font in fonts) for sign in CHINESE)


@pytest.mark.parametrize("text", [LONG, CHINESE * 20, "x" * 300, "a_b_" * 30])
def test_wrapped_text_fits(text):
    lines = wrapped(text, 1.5).split("\n")
    assert len(lines) == 2
    assert max(map(width_of, lines)) <= 1.5
    assert text.startswith(lines[0])
    assert lines[1].endswith(text[-3:])


def test_points_read_off_the_drawn_nomogram_give_the_risk(run, drawn):
    """With a ruler: each label stands at its mark, and all else is read between the labels."""
    _, texts = drawn["Nomogram of the combined model for overall survival"]
    places = [(text, *box.corners().mean(axis=0)) for text, box in texts]

    def scale(title):
        height = next(y for text, _, y in places if text == title)
        marks = [
            (float(text.replace("−", "-")), x)
            for text, x, y in places
            if re.fullmatch(r"−?[\d.]+", text) and abs(height - y) < 14
        ]
        return np.array(sorted(marks)).T

    def straight(given, x, y):
        return np.polyval(np.polyfit(x, y, 1), given)

    table = sheet().dropna()
    predicted = run[0].model.predict(table, jobs=1).query("outcome == 'os'")
    values = predicted.pivot(index="id", columns="signature", values="score").add_suffix(" score")
    values[MARKUP] = table[MARKUP].to_numpy()
    total = sum(
        straight(straight(values[name], *scale(name)), *scale("Points")[::-1])
        for name in (MARKUP, "clinical score", "size score")
    )
    risks, x = scale("Risk by 24 months")
    hazard = straight(straight(total, *scale("Total points")), x, np.log(-np.log(1 - risks)))
    wanted = predicted.query("signature == 'combined'")["risk_24"]
    np.testing.assert_allclose(1 - np.exp(-np.exp(hazard)), wanted, atol=1e-6)


@pytest.mark.parametrize("genes", [1, 5, 12])
@pytest.mark.parametrize("axis", ["Progression-free survival", "Distant metastasis-free survival"])
def test_the_rows_of_genes_have_room_for_a_long_axis_label(genes, axis):
    curves = pd.DataFrame({"group": [False, True] * 2, "time": [0, 0, 9, 9], "survival": 0.8})
    panels = {f"G{number}": ("p = 0.01", curves) for number in range(genes)}
    block = Figure("", "", lambda: survival_grid(panels, "Months", CurveWording(axis=axis)))
    assert faults(*drawn_texts(block)) == []
