"""`Frame`: a pandas table as a field of saved data, which reads back exactly as it was."""

from math import isfinite
from typing import Annotated, Any, Literal, Self, TypeAlias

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
    """JSON has no such number, and as bare text it could not be told from a word."""

    number: Literal["nan", "inf", "-inf"]


_Cell: TypeAlias = StrictStr | StrictBool | StrictInt | StrictFloat | _NotFinite | None


def _stored(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return {"number": str(value)} if isinstance(value, float) and not isfinite(value) else value


def _restored(cell: _Cell) -> object:
    return float(cell.number) if isinstance(cell, _NotFinite) else cell


class _Numbers(Part):
    numbers: Array

    def restored(self) -> Any:
        return self.numbers.copy()


class _Cells(Part):
    dtype: Literal["object", "str", "string", "boolean", "Int64", "Float64"]
    cells: list[_Cell]

    def restored(self) -> Any:
        return pd.Index(list(map(_restored, self.cells)), dtype=self.dtype)


class _Categories(Part):
    codes: Array
    categories: _Numbers | _Cells
    ordered: bool

    def restored(self) -> Any:
        return pd.Categorical.from_codes(self.codes, self.categories.restored(), self.ordered)


_Column: TypeAlias = _Numbers | _Cells | _Categories


def _column(values: Any) -> _Column:
    """`values` are a Series or an Index."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes, categories = pd.Categorical(values).codes, _column(dtype.categories)
        return _Categories(codes=codes, categories=categories, ordered=bool(dtype.ordered))
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return _Numbers(numbers=values.to_numpy())
    cells = values.to_numpy() if dtype == "object" else values.to_numpy(object, na_value=None)
    return _Cells.model_validate({"dtype": str(dtype), "cells": list(map(_stored, cells))})


class _Labels(Part):
    """The labels of a table's rows or of its columns, with one entry for each level."""

    names: list[str | None]
    levels: list[_Column]

    @classmethod
    def of(cls, index: "pd.Index[Any]") -> Self:
        levels = [_column(index.get_level_values(level)) for level in range(index.nlevels)]
        return cls.model_validate({"names": list(index.names), "levels": levels})

    def restored(self) -> Any:
        levels = [each.restored() for each in self.levels]
        if len(levels) == 1:
            return pd.Index(levels[0], dtype=levels[0].dtype).set_names(self.names)
        return pd.MultiIndex.from_arrays(levels, names=self.names)


class _Table(Part):
    header: _Labels
    index: _Labels
    columns: list[_Column]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        return cls(
            header=_Labels.of(table.columns),
            index=_Labels.of(table.index),
            columns=[_column(values) for _, values in table.items()],
        )

    def restored(self) -> pd.DataFrame:
        index = self.index.restored()
        values = (each.restored() for each in self.columns)
        columns = (pd.Series(each, dtype=each.dtype) for each in values)
        table = pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(index)))
        table.index, table.columns = index, self.header.restored()
        return table


def _read(given: object, info: ValidationInfo) -> pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given
    return _Table.model_validate(given, context=info.context).restored()


def _write(table: pd.DataFrame, info: SerializationInfo) -> dict[str, Any]:
    return _Table.of(table).model_dump(mode="json", context=info.context)


Frame: TypeAlias = Annotated[
    pd.DataFrame, PlainValidator(_read), PlainSerializer(_write, when_used="json")
]
"""A table whose cells are numbers, truth values, texts or categories."""
