"""Read a file of new rows for a run's model, and keep its cells to write them out again."""

from pathlib import Path

import pandas as pd

from ..errors import InputError
from .archive import File
from .delimited import read_delimited
from .extent import tidy, without_empty_columns
from .files import read_file
from .schema import Schema
from .table import Cells, Notes, Table

#: These describe one file, and a later export need not share them.
_LAYOUT_KEYS = ("separator", "skip_rows", "sheet")


def read_new_table(path: Path, schema: Schema, notes: Notes, *, verbatim: bool) -> tuple[Table, pd.DataFrame]:
    """The table, and its rows to write out: with `verbatim`, even a text file's numbers stay as written.

    Its extent is inferred. Only if the model's columns are not found that way do the run's keys apply.
    """
    # The target may be absent, so a feature's name shows which row is the header.
    anchor = schema.header.names[schema.fields[0].position] if schema.header.is_written else None
    as_run = schema.settings.model_copy(update={"target": anchor})
    settings = as_run.model_copy(update=dict.fromkeys(_LAYOUT_KEYS))
    try:
        table = tidy(read_file(path, settings, own := Notes()), own)
        schema.columns_of(table)
    except InputError:
        if settings == as_run:
            raise
        settings = as_run
        table = tidy(read_file(path, settings, own := Notes()), own)
    notes.steps += own.steps
    if table.separator is None or not verbatim:
        return table, _frame(table)
    written = without_empty_columns(read_delimited(File(path), settings, Notes(), verbatim=True))
    rows = _frame(written).set_axis(written.lines).loc[table.lines].reset_index(drop=True)
    return table, rows.set_axis([cells.name for cells in table.columns], axis=1)


def _frame(table: Table) -> pd.DataFrame:
    return pd.concat(map(_series, table.columns), axis=1, keys=[cells.name for cells in table.columns])


def _series(cells: Cells) -> pd.Series:
    if cells.source is not None:
        source = cells.source.reset_index(drop=True)
        return source.astype("str") if source.dtype == object else source
    if cells.words is None:
        return pd.Series(cells.values).convert_dtypes()
    return pd.Series(cells.words, dtype="str").take(cells.values).reset_index(drop=True)
