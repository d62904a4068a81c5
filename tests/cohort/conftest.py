from types import SimpleNamespace

import pytest

from signatura.cohort.load import load_cohort
from signatura.problems import Findings
from signatura.study.cohort import CohortSpec
from signatura.study.outcomes import OutcomeSpec


@pytest.fixture
def load(tmp_path):
    """Loads CSV texts, with `id` as their ID column. An `outcome` is named `y`."""

    def load(*texts, outcome=None, used=("*",), spec=None, spec_reused=False, **keys):
        names = [f"sheet {number}.csv" for number in range(1, len(texts) + 1)]
        for name, text in zip(names, texts, strict=True):
            (tmp_path / name).write_text(text, encoding="utf-8")
        given = spec.model_dump(mode="json") if spec else {"id": "id"}
        spec = CohortSpec.parse(given | {"sheet": names} | keys)
        outcomes = {"y": OutcomeSpec.parse(outcome)} if outcome else {}
        findings = Findings()
        cohort = load_cohort(spec, outcomes, tmp_path, findings, used=used, spec_reused=spec_reused)
        return SimpleNamespace(
            cohort=cohort,
            table=cohort.table,
            y=cohort.outcomes.get("y"),
            errors="\n".join(findings.errors),
            warnings="\n".join(findings.warnings),
        )

    return load


@pytest.fixture
def load_column(load):
    """Loads cells as the column `x`. Its `values` have None where one is missing."""

    def load_column(cells, variable=None, **keys):
        text = "id\tx\n" + "".join(f"P{row}\t{cell}\n" for row, cell in enumerate(cells, 1))
        read = load(text, **({"variables": {"x": variable}} if variable else {}), **keys)
        column = read.table["x"]
        read.values = list(column.astype(object).where(column.notna(), None))
        read.column = read.cohort.columns["x"]
        return read

    return load_column
