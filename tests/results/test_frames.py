"""A table that is saved reads back exactly as it was."""

import json

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from signatura.frames import Frame
from signatura.parts import Stored

MIXED = pd.DataFrame(
    {
        "float": [0.1 + 0.2, np.nan, -np.inf],
        "small": np.array([1, 2, 3], np.int8),
        "flag": [True, False, True],
        "text": ["NaN", None, "=淋巴"],
        "string": pd.array(["a", None, "a"], "string"),
        "object": pd.Series(["nan", np.nan, None], dtype=object),
        "only text": pd.Series(["a", "b", "c"], dtype=object),
        "numbers": pd.Series([1, 1.0, True], dtype=object),
        "whole": pd.array([1, None, 2**60], "Int64"),
        "called": pd.array([True, None, False], "boolean"),
    }
)


@pytest.mark.parametrize(
    "table",
    [
        MIXED,
        MIXED.iloc[:0],
        MIXED.iloc[::-1, [0, 0]],
        MIXED.set_index("text"),
        MIXED.set_index("only text"),
        MIXED[[]],
        pd.DataFrame([], columns=["a", "b"]),
    ],
)
def test_a_table_reads_back_exactly(table):
    adapter, arrays = TypeAdapter(Frame), {}
    text = adapter.dump_json(table, context=arrays)
    back = adapter.validate_python(json.loads(text), context=Stored({}, arrays))
    pd.testing.assert_frame_equal(back, table, check_exact=True)
    assert repr(back.to_numpy(object).tolist()) == repr(table.to_numpy(object).tolist())


@pytest.mark.parametrize(
    "table",
    [MIXED.astype("category"), MIXED.set_index(["small", "flag"]), pd.DataFrame(np.eye(2))],
)
def test_a_table_that_would_not_read_back_is_not_written(table):
    with pytest.raises(ValueError, match="validation error"):
        TypeAdapter(Frame).dump_json(table, context={})


def test_a_long_table_keeps_the_json_small():
    table = pd.DataFrame({"signature": "clinical and radiomics", "score": np.arange(100_000.0)})
    assert len(TypeAdapter(Frame).dump_json(table, context={})) < 1000
