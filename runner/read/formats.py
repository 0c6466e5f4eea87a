"""The formats other than delimited text, each read by one library."""

import io
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..errors import InputError, suggest
from .archive import File
from .extent import HEAD_ROWS, find_extent
from .frames import cells_of, from_frame, word_of
from .limits import check_size
from .settings import DataSettings
from .table import Notes, Table
from .words import listed, name_key, quoted

Position = tuple[int, int]  # a sheet's row and column

#: An attribute's name and type. liac-arff wants spaces around the name, truncates `integer` and lacks `date`.
_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.I | re.M)
_ARFF_TYPES = {"integer": "numeric", "real": "numeric", "numeric": "numeric", "date": "string"}


def read_parquet(file: File, settings: DataSettings, notes: Notes) -> Table:
    from pyarrow.parquet import ParquetFile

    # Arrow's pools of threads would outlive the reading.
    with file.open() as content, ParquetFile(content, pre_buffer=False) as parquet:
        check_size(file.name, parquet.metadata.num_rows, parquet.metadata.num_columns)
        table = parquet.read(use_threads=False)
    frame = table.to_pandas(use_threads=False)
    # Arrow restores only the categoricals that hold text.
    saved = (table.schema.pandas_metadata or {}).get("columns", [])
    categorical = {column["name"] for column in saved if column["pandas_type"] == "categorical"}
    return from_frame(frame.astype(dict.fromkeys(categorical & set(frame), "category")), file.name)


def read_json(file: File, settings: DataSettings, notes: Notes) -> Table:
    text = _text(file, settings, notes)
    # Within one JSON document, a comma would stand between two records.
    lines = file.ending != ".json" or re.search(r"}\s*\n\s*{", text) is not None
    frame = pd.read_json(io.StringIO(text), lines=lines, dtype=False, precise_float=True)
    return from_frame(frame, file.name, "record")


def read_arff(file: File, settings: DataSettings, notes: Notes) -> Table:
    import arff

    def plain(attribute: re.Match[str]) -> str:
        name, kind = attribute.groups()
        return f"@attribute {name} {_ARFF_TYPES.get(kind.lower().split()[0], kind)}"

    text = re.sub(r"(?im)^[ \t]*@relation\b.*", "@relation table", _text(file, settings, notes), count=1)
    content = arff.loads(_ATTRIBUTE.sub(plain, text))
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    nominal = [name for name, kind in content["attributes"] if isinstance(kind, list)]
    return from_frame(frame.astype(dict.fromkeys(nominal, "category")), file.name)


def read_stata(file: File, settings: DataSettings, notes: Notes) -> Table:
    with file.open() as content:
        frame = pd.read_stata(content)
    # Labels on some values only, such as `refused` for an age of 99, do not make a category.
    labelled = frame.select_dtypes("category")
    partly = [name for name in labelled if labelled[name].cat.categories.inferred_type != "string"]
    return from_frame(frame.astype(dict.fromkeys(partly, object)), file.name)


def _text(file: File, settings: DataSettings, notes: Notes) -> str:
    with file.text(file.encoding(settings.encoding, notes)) as text:
        return text.read().removeprefix("\ufeff")


def read_workbook(file: File, settings: DataSettings, notes: Notes) -> Table:
    from python_calamine import CalamineWorkbook

    with file.open() as content, CalamineWorkbook.from_filelike(content) as book:
        sheets = book.sheet_names
        sheet = _sheet(sheets, settings.sheet, file.name)
        shows_merges = file.ending != ".ods"
        cells = book.get_sheet_by_name(sheet, load_merged_cells=shows_merges)
        check_size(file.name, cells.total_height, cells.total_width)
        frame = pd.DataFrame(cells.to_python(skip_empty_area=False, empty_as_none=True), dtype=object)
    label = file.name
    if len(sheets) > 1:
        label = f"{file.name} (sheet {quoted(sheet)})"
        if settings.sheet is None:
            notes.step(f"Read the first sheet of {file.name}; data.sheet picks among {listed(sheets)}.")
        if frame.empty:
            raise InputError(f"{label} is empty. Set data.sheet to one of {listed(sheets)}.")
    head = frame.head((settings.skip_rows or 0) + HEAD_ROWS).fillna("").map(word_of).to_numpy().tolist()
    extent = find_extent(head, label, settings, notes)
    if shows_merges and (merges := cells.merged_cell_ranges):
        frame = _unmerged(frame, merges, extent.start)
    body, names = frame.iloc[extent.start :], extent.names or [""] * frame.shape[1]
    columns = [cells_of(name, body[j]) for j, name in zip(body, names, strict=True)]
    lines, others = np.arange(extent.start, len(frame)) + 1, tuple(name for name in sheets if name != sheet)
    return Table(label, columns, lines, "row", bool(extent.names), other_sheets=others)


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


READERS: dict[str, Callable[[File, DataSettings, Notes], Table]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    ".arff": read_arff,
    ".dta": read_stata,
}
