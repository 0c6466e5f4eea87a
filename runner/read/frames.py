"""Turn a DataFrame into a Table."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from .limits import check_size
from .table import Cells, Table
from .words import number_text

FRAME_LABEL = "the DataFrame"


def cells_of(name: str, series: pd.Series) -> Cells:
    if series.dtype == object:
        series = series.infer_objects()
    # Long whole numbers are identifiers, which a float would round into one another.
    if series.dtype.kind in "fiu":
        numbers = series.to_numpy(dtype=np.float64, na_value=np.nan)
        if series.dtype.kind == "f" or not (np.abs(numbers) >= 2**53).any():
            return Cells(name, numbers)
    if series.dtype.kind == "m":
        return Cells(name, series.dt.total_seconds().to_numpy() / 3600)  # hours, as 1:30 is
    declared = isinstance(series.dtype, pd.CategoricalDtype)
    if series.dtype == object:
        series = series.map(word_of, na_action="ignore")
    codes, distinct = pd.factorize(series)
    words = [word_of(value) for value in distinct.tolist()]
    if (codes < 0).any():
        codes[codes < 0] = len(words)
        words.append("")
    return Cells(name, codes, words, declared)


def word_of(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return number_text(value) if isinstance(value, float) else str(value)


def from_frame(frame: pd.DataFrame, label: str = FRAME_LABEL, noun: str = "row") -> Table:
    frame = _with_named_index(frame)
    check_size(label, *frame.shape)
    columns = [replace(cells_of(str(name), series), source=series) for name, series in frame.items()]
    return Table(label, columns, np.arange(1, len(frame) + 1), noun)


def frame_digest(frame: pd.DataFrame) -> str:
    """A SHA-256 of the names and cells."""
    digest = hashlib.sha256()
    for cells in from_frame(frame).columns:
        digest.update(repr((cells.name, cells.words, cells.declared)).encode())
        digest.update(np.where(np.isnan(cells.values), np.nan, cells.values).tobytes())
    return digest.hexdigest()


def _with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index is a column like any other; it is often the group or the time."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"data: expected a pandas DataFrame, but got {type(frame).__name__}.")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(level=named) if named else frame
