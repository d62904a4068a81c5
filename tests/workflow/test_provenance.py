"""What a result was made from: the kinds of input that the app's own tests leave out."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from small_cohort import make_sheet, study_of, write_cohort

from signatura.workflow.output.provenance import PROVENANCE_FILE, Provenance
from signatura.workflow.stages.prepare import prepare


@pytest.fixture
def study(tmp_path):
    """With expression and an external cohort. Its record lies beside it."""
    sheet, other = make_sheet(), make_sheet(seed=1)
    write_cohort(tmp_path, sheet)
    other.assign(id="Q" + other["id"]).to_csv(tmp_path / "other.csv", index=False)
    genes = np.random.default_rng(0).normal(8, 1, (30, len(sheet))).round(2)
    names = pd.Index([f"GENE{number}" for number in range(30)], name="gene")
    pd.DataFrame(genes, names, sheet["id"]).to_csv(tmp_path / "genes.csv")
    settings = study_of(
        tmp_path,
        {"clinical": {"columns": ["x0"]}, "genes": {"genes": "all"}},
        cohort={"expression": {"file": "genes.csv"}},
        external={"other": {"sheet": "other.csv", "expression": None}},
    )
    (file := tmp_path / "study.yaml").write_text(yaml.safe_dump(settings))
    prepared = prepare(file, jobs=1)
    prepared.findings.raise_errors()
    Provenance.of(prepared).save(tmp_path)
    return file


@pytest.mark.parametrize(
    ("name", "column", "told"),
    [
        ("genes.csv", "P003", "The gene expression has changed."),
        ("other.csv", "x0", "A sheet has changed."),
    ],
)
def test_one_value_is_a_change_and_the_order_of_rows_in_a_sheet_is_none(study, name, column, told):
    record, sheet = Provenance.load(study.parent), study.with_name("sheet.csv")
    pd.read_csv(sheet, dtype=str)[::-1].to_csv(sheet, index=False, sep=";")
    assert record.change(study) is None
    table = pd.read_csv(study.with_name(name))
    table.loc[2, column] += 0.5
    table.to_csv(study.with_name(name), index=False)
    assert record.change(study) == told


def test_the_record_holds_only_digests_and_a_later_format_is_unknown(study):
    file = study.with_name(PROVENANCE_FILE)
    record = json.loads(file.read_text())
    apart = ("format", "version", "inputs")
    digests = [value for key, value in record.items() if key not in apart]
    digests += record["inputs"].values()
    assert [len(bytes.fromhex(each)) for each in digests] == [32] * 5
    for content in (json.dumps(record | {"format": 2}), "{"):
        file.write_text(content)
        assert Provenance.load(study.parent) is None
