"""`Frame`: a pandas table as a field of saved data, which reads back exactly as it was.

Arrow would change the type of a column of Python objects, and refuse one of mixed values. It would
also hide the texts, which must stay readable for anyone who checks what a folder shares.
"""

from math import isfinite
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pydantic import (
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    StrictBool,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationInfo,
)

from signatura.parts import Array, Part


class _NotFinite(Part):
    """NaN or an infinity. JSON has no such number, and as text it would look like a word."""

    number: Literal["nan", "inf", "-inf"]


class _Numbers(Part):
    numbers: Array

    def restored(self) -> Any:
        return pd.Series(self.numbers, copy=True)


class _Texts(Part):
    """Each distinct text once, so that a long table keeps the JSON small."""

    texts: list[StrictStr]
    codes: Array
    """Each row's place in `texts`, or -1 for no value."""

    def restored(self) -> Any:
        return pd.Series(pd.Categorical.from_codes(self.codes, pd.Index(self.texts)), dtype="str")


class _Cells(Part):
    dtype: Literal["object", "string", "boolean", "Int64", "Float64"]
    cells: list[StrictStr | StrictBool | StrictInt | StrictFloat | _NotFinite | None]

    def restored(self) -> Any:
        cells = [
            float(each.number) if isinstance(each, _NotFinite) else each for each in self.cells
        ]
        return pd.Series(cells, dtype=self.dtype)


class _Table(Part):
    header: list[str]
    columns: list[_Numbers | _Texts | _Cells]
    index_name: str | None
    index: _Numbers | _Texts | _Cells


def _column(values: Any) -> _Numbers | _Texts | _Cells:
    """Returns the stored form of a Series or an Index."""
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return _Numbers(numbers=values.to_numpy())
    if dtype == "str":
        codes, texts = pd.factorize(values)
        return _Texts(texts=list(texts), codes=codes)
    cells = values.to_numpy() if dtype == "object" else values.to_numpy(object, na_value=None)
    return _Cells.model_validate({"dtype": str(dtype), "cells": list(map(_cell, cells))})


def _cell(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return {"number": str(value)} if isinstance(value, float) and not isfinite(value) else value


def _read(given: object, info: ValidationInfo) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given
    stored = _Table.model_validate(given, context=info.context)
    index = stored.index.restored()
    table = pd.DataFrame(dict(enumerate(each.restored() for each in stored.columns)), index.index)
    table.index = pd.Index(index, dtype=index.dtype, name=stored.index_name)
    table.columns = pd.Index(stored.header, dtype="str")
    return table


def _write(table: pd.DataFrame, info: SerializationInfo) -> dict[str, Any]:
    stored = _Table(
        header=list(table.columns),
        columns=[_column(values) for _, values in table.items()],
        index_name=table.index.names[0],
        index=_column(table.index),
    )
    return stored.model_dump(mode="json", context=info.context)


Frame: TypeAlias = Annotated[
    pd.DataFrame, PlainValidator(_read), PlainSerializer(_write, when_used="json")
]
"""A table of numbers, truth values and texts. It has one index, and texts as column names."""
