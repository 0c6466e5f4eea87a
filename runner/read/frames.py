"""Turn a DataFrame, and the formats that libraries read into one, into a Table."""

import glob
import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

from ..errors import InputError, suggest
from .extent import HEAD_ROWS, find_layout
from .limits import check_size
from .settings import DataSettings
from .table import Cells, Notes, Table
from .words import listed, name_key, quoted, spell

FRAME_LABEL = "the DataFrame"

Position = tuple[int, int]  # a sheet's row and column


def cells_of(name: str, series: pd.Series) -> Cells:
    series = series.infer_objects()
    # Long whole numbers are identifiers, which a float would round into one another.
    if types.is_float_dtype(series) or (types.is_integer_dtype(series) and not (series.abs() > 2**53).any()):
        return Cells(name, series.to_numpy(dtype=np.float64, na_value=np.nan))
    if types.is_timedelta64_dtype(series):
        return Cells(name, series.dt.total_seconds().to_numpy() / 3600)  # hours, as 1:30 is
    declared = isinstance(series.dtype, pd.CategoricalDtype)
    if series.dtype == object:
        series = series.map(_word, na_action="ignore")
    codes, distinct = pd.factorize(series)
    words = [_word(value) for value in distinct.tolist()]
    if (codes < 0).any():
        codes[codes < 0] = len(words)
        words.append("")
    return Cells(name, codes, words, declared)


def _word(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return spell(value) if isinstance(value, float) else str(value)


def from_frame(frame: pd.DataFrame, label: str = FRAME_LABEL, noun: str = "row") -> Table:
    frame = _with_named_index(frame)
    check_size(label, *frame.shape)
    columns = [cells_of(str(name), series) for name, series in frame.items()]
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


def read_parquet(path: Path, settings: DataSettings, notes: Notes) -> Table:
    import duckdb

    with duckdb.connect() as database:
        relation = database.read_parquet(glob.escape(str(path)), hive_partitioning=False)
        check_size(path.name, *relation.shape)
        return from_frame(relation.df(), path.name)


def read_json(path: Path, settings: DataSettings, notes: Notes) -> Table:
    frame = pd.read_json(
        path,
        lines=".json" not in [suffix.lower() for suffix in path.suffixes],
        encoding=settings.encoding or "utf-8-sig",
        dtype=False,
        precise_float=True,
    )
    return from_frame(frame, path.name, "record")


def read_arff(path: Path, settings: DataSettings, notes: Notes) -> Table:
    from pandas.io.common import get_handle
    from sklearn.externals import _arff

    with get_handle(path, "r", encoding=settings.encoding or "utf-8-sig", compression="infer") as handles:
        content = _arff.load(handles.handle)
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    nominal = [name for name, kind in content["attributes"] if isinstance(kind, list)]
    return from_frame(frame.astype(dict.fromkeys(nominal, "category")), path.name)


def read_workbook(path: Path, settings: DataSettings, notes: Notes) -> Table:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        sheets = book.sheet_names
        sheet = _sheet(sheets, settings.sheet, path.name)
        shows_merges = path.suffix.lower() != ".ods"
        cells = book.get_sheet_by_name(sheet, load_merged_cells=shows_merges)
        check_size(path.name, cells.total_height, cells.total_width)
        frame = pd.DataFrame(cells.to_python(skip_empty_area=False, empty_as_none=True), dtype=object)
    label = path.name
    if len(sheets) > 1:
        label = f"{path.name} (sheet {quoted(sheet)})"
        if settings.sheet is None:
            notes.step(f"Read the first sheet of {path.name}; data.sheet picks among {listed(sheets)}.")
        if frame.empty:
            raise InputError(f"{label} is empty. Set data.sheet to one of {listed(sheets)}.")
    head = frame.head((settings.skip_rows or 0) + HEAD_ROWS).fillna("").map(_word).to_numpy().tolist()
    layout = find_layout(head, label, settings, notes)
    if shows_merges and (merges := cells.merged_cell_ranges):
        frame = _unmerged(frame, merges, layout.start)
    body, names = frame.iloc[layout.start :], layout.names or [""] * frame.shape[1]
    columns = [cells_of(name, body[j]) for j, name in zip(body, names, strict=True)]
    return Table(label, columns, np.arange(layout.start, len(frame)) + 1, "row", bool(layout.names))


def _unmerged(frame: pd.DataFrame, ranges: list[tuple[Position, Position]], start: int) -> pd.DataFrame:
    """A cell that is merged down a column of the table stands for each of its rows."""
    values = frame.to_numpy(copy=True)
    for (top, left), (bottom, right) in ranges:
        if left == right < values.shape[1] and start <= top < len(values):
            values[top : bottom + 1, left] = values[top, left]
    return pd.DataFrame(values, dtype=object)


def _sheet(sheets: list[str], wanted: int | str | None, label: str) -> str:
    by_key = {name_key(name): name for name in sheets}
    if name_key(str(wanted)) in by_key:
        return by_key[name_key(str(wanted))]
    position = wanted or 0
    if isinstance(position, int) and -len(sheets) <= position < len(sheets):
        return sheets[position]
    raise InputError(f"data.sheet: {label} has no sheet {quoted(wanted)}. {suggest(wanted, sheets)}")
