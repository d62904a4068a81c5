import pandas as pd
import pytest

from signatura.cohort.cohort import Column


def kind_of(cells):
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "ordinal" if cells.cat.ordered else "category"
    return {"O": "several", "M": "date"}.get(cells.dtype.kind, "number")


@pytest.fixture
def typed():
    """A table with its columns, as a cohort has them. Keywords name reference levels."""

    def with_columns(table, **references):
        texts = [name for name in table if table[name].dtype == "str"]
        table = table.astype(dict.fromkeys(texts, "category"))
        return table, {
            name: Column(name, kind_of(table[name]), name, "", references.get(name))
            for name in table
        }

    return with_columns
