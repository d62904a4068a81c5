import gzip
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from signatura.cohort.expression.affymetrix import read_cdf, read_cel
from signatura.cohort.expression.load import load_expression
from signatura.cohort.load import load_cohort
from signatura.learn.sources.genes import fit_rma
from signatura.problems import Findings, InputError
from signatura.study.cohort import CohortSpec

PAIR = ["Test3-1-121502.CEL", "Test3-2-121502.CEL"]


@pytest.fixture
def test3(data):
    return data / "affymetrix-test3"


def arrays(folder, files, cdf):
    for number, file in enumerate(files):
        (folder / f"GSM{number}_x.cel.gz").write_bytes(gzip.compress(file.read_bytes(), 1))
    spec = CohortSpec(sheet=(), id="id", expression={"file": ".", "cdf": cdf and str(cdf)})
    sheet = pd.DataFrame({"id": [f"GSM{number}" for number in range(len(files))]})
    return load_expression(load_cohort(spec, {}, folder, Findings(), frame=sheet), Findings(), 1)


@pytest.mark.parametrize(
    ("pair", "third", "cdf"),
    [
        ("text-v3", None, "cdf-text"),
        ("calvin", None, "cdf-binary"),
        ("text-v3", "binary-v4/test.v4.CEL", "cdf-binary"),
        ("calvin", "text-v3/test.v3.CEL", "cdf-text"),
    ],
)
def test_rma_equals_bioconductor_together_and_one_at_a_time(test3, tmp_path, pair, third, cdf):
    files = [test3 / pair / name for name in PAIR] + ([test3 / third] if third else [])
    expression = arrays(tmp_path, files, test3 / cdf / "Test3.CDF")
    expected = pd.read_csv(test3 / f"rma_reference_{len(files)}arrays.csv", index_col=0)
    order = np.array([expression.place[name] for name in expected.index])
    frozen, together = fit_rma(expression, order)
    assert len(order) == len(expression.probes) == 345
    np.testing.assert_allclose(together.T, expected, atol=1e-5, rtol=0)
    some = np.array([300, 7, 8])
    alone = [frozen.taking(some).summarise(each) for each in expression.values]
    np.testing.assert_allclose(np.transpose(alone), expected.iloc[some], atol=1e-5, rtol=0)


def test_the_layout_must_be_given_and_be_the_chips(test3, tmp_path):
    files = [test3 / "calvin" / name for name in PAIR]
    with pytest.raises(InputError, match="Give its CDF"):
        arrays(tmp_path, files, None)
    other = shutil.copy(test3 / "cdf-binary" / "Test3.CDF", tmp_path / "HG-U133A.cdf")
    with pytest.raises(InputError, match=r"chip Test3, which is not in the name of HG-U133A\.cdf"):
        arrays(tmp_path, files, other)
    alien = tmp_path / "alien"
    alien.write_bytes((test3 / "text-v3" / PAIR[1]).read_bytes().replace(b"Test3.1sq", b"T2.1sq"))
    with pytest.raises(InputError, match=r"GSM1_x\.cel\.gz is of the chip T2"):
        arrays(tmp_path, [files[0], alien], test3 / "cdf-binary" / "Test3.CDF")


def test_a_later_chips_layout_is_not_taken_for_this_ones(test3, tmp_path):
    other = shutil.copy(test3 / "cdf-binary" / "Test3.CDF", tmp_path / "Test3v2.cdf")
    with pytest.raises(InputError, match=r"chip Test3, which is not .* Test3v2\.cdf"):
        arrays(tmp_path, [test3 / "calvin" / PAIR[0]], other)


@pytest.mark.parametrize("name", [f"text-v3/{PAIR[0]}", "binary-v4/test.v4.CEL"])
def test_a_turned_grid_is_refused(test3, tmp_path, name):
    (tmp_path / "c").write_bytes((test3 / name).read_bytes().replace(b"swapXY=0", b"swapXY=1"))
    with pytest.raises(InputError, match="states swapXY=1"):
        read_cel(tmp_path / "c")


def test_a_text_cdfs_columns_are_found_by_their_names(test3, tmp_path):
    text = (test3 / "cdf-text" / "Test3.CDF").read_text(encoding="latin-1")
    text = text.replace("\tEXPOS\t", "\tEXPOS\tPLEN\tGROUP\t")
    wider = re.sub(r"(?m)^(Cell\d+=(?:[^\t\n]*\t){6})(?=\d+\t[A-Za-z])", r"\g<1>25\t0\t", text)
    (tmp_path / "c").write_text(wider, encoding="latin-1")
    ours, theirs = read_cdf(tmp_path / "c"), read_cdf(test3 / "cdf-binary" / "Test3.CDF")
    np.testing.assert_equal(ours.probe_sets, theirs.probe_sets)
