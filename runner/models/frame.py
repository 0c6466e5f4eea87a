"""A table as a `raw` model gets it: a DataFrame with the user's column names and types."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import Column, Dataset, Rows
from .preprocess import Layout, gather

_MICROSECONDS_A_DAY = 86_400e6


class FrameEncoder:
    """It learns nothing. A column that the model must not see holds one value, so its name still works."""

    def __init__(self, layout: Layout, *, as_series: bool = False) -> None:
        self.layout, self.as_series = layout, as_series

    def encode(self, data: Dataset, rows: Rows) -> pd.DataFrame | pd.Series:
        X = gather(data, rows)
        X[:, list(self.layout.without)] = 0
        frame = pd.DataFrame(
            {column.name: _typed(column, cells) for column, cells in zip(data.columns, X.T, strict=True)}
            | {data.columns[j].name: "blank" for j in self.layout.without if data.columns[j].kind == "text"},
            index=pd.RangeIndex(len(X)),
        )
        return frame.iloc[:, 0] if self.as_series else frame


def _typed(column: Column, cells: np.ndarray) -> pd.Series:
    dtype = column.dtype
    if column.kind == "date":
        return pd.Series(pd.to_datetime(np.round(cells * _MICROSECONDS_A_DAY), unit="us"))
    if column.originals is not None:
        return _own_values(column).take(cells.astype(np.intp)).reset_index(drop=True)
    if column.is_coded:
        values = _values(column.levels, column.kind, dtype).take(cells.astype(np.intp)).reset_index(drop=True)
    else:
        values = pd.Series(cells)
    return _narrowed(values, dtype) if dtype and values.dtype == float else values


def _own_values(column: Column) -> pd.Series:
    """The DataFrame's value for each code. A level that it lacks is a word among words, and else missing."""
    own = column.originals
    values = own.reindex(range(len(column.levels) + 1))
    lacking = np.setdiff1d(np.arange(len(column.levels)), own.index)
    if len(lacking) and all(isinstance(value, str) for value in own):
        words = pd.Index([column.levels[code] for code in lacking])
        if own.dtype == "category":
            values = values.cat.add_categories(words.difference(own.cat.categories))
        values[lacking] = words
    return values


def _narrowed(values: pd.Series, dtype: Any) -> pd.Series:
    """Numbers in the type that the user's DataFrame had, if that is one of numbers and holds them all."""
    if not pd.api.types.is_numeric_dtype(dtype):
        return values
    with suppress(ValueError, TypeError):
        narrow = values.astype(dtype)
        if pd.api.types.is_float_dtype(dtype) or narrow.astype(float).equals(values):
            return narrow
    return values


@lru_cache(maxsize=1024)
def _values(levels: Sequence[str], kind: str, dtype: str | None) -> pd.Series:
    """The value of each code. A missing text is an empty one, which is what text vectorisers take."""
    if kind == "text":
        return pd.Series([*levels, ""], dtype=object if dtype == "object" else "str")
    if dtype is not None:
        numbers = [0, 1] if kind == "boolean" else pd.to_numeric(list(levels), errors="coerce")
        return pd.Series([*numbers, np.nan], dtype=float)
    return pd.Series(pd.Categorical.from_codes([*range(len(levels)), -1], pd.Index(levels)))
