"""Read rows that a run never saw, by the schema of its table."""

from dataclasses import replace

import numpy as np

from ..read.table import Notes, Table
from .dataset import Column, Dataset
from .features import matrix

#: The level that stands for every category that the run's table lacked.
UNSEEN = "(unseen)"


def open_to_new_rows(data: Dataset) -> Dataset:
    """The table with a last level in each category that none of its rows has. Fit on this one."""
    X, columns = data.X.copy(), list(data.columns)
    for j, column in enumerate(columns):
        if column.kind == "category":
            X[X[:, j] == len(column.levels), j] += 1
            columns[j] = replace(column, levels=(*column.levels, _unused_name(column)))
    return replace(data, X=X, columns=tuple(columns))


def _unused_name(column: Column) -> str:
    name = UNSEEN
    while name in column.levels:
        name = f"({name})"
    return name


def outline_of(data: Dataset) -> Dataset:
    """What `new_rows` needs of a table. It holds no rows and no texts."""
    return Dataset(
        name=data.name,
        X=data.X[:0].copy(),
        y=data.y[:0].copy(),
        columns=tuple(replace(each, levels=()) if each.kind == "text" else each for each in data.columns),
        target=data.target,
        task=data.task,
        classes=data.classes,
        pool=data.pool[:0].copy(),
        stratify=data.stratify,
        transform=data.transform,
        schema=data.schema,
    )


def new_rows(outline: Dataset, table: Table, notes: Notes) -> Dataset:
    """The table's rows, unlabelled, in the columns of a Dataset that is open to new rows."""
    assert outline.schema is not None
    columns, cells = [], []
    for column, (values, texts) in zip(outline.columns, outline.schema.apply(table, notes), strict=True):
        if column.kind == "category":
            unseen = len(column.levels) - 1
            values = np.select([values < 0, values == unseen], [unseen, unseen + 1], values)
        elif column.kind == "boolean":  # What is neither yes nor no says nothing.
            values = np.where(values < 0, len(column.levels), values)
        columns.append(column if texts is None else replace(column, levels=tuple(texts)))
        cells.append(values)
    y = np.full(len(table), -1 if outline.classes else np.nan)
    return replace(outline, X=matrix(cells), y=y, columns=tuple(columns), pool=np.arange(len(table)))
