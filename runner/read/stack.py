"""Line up the columns of the training, test and unlabelled files."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError, suggest
from .table import Cells, Notes, Table
from .words import listed, name_key, quoted

#: One column as each file holds it, the training file first.
Parts = list[tuple[Table, Cells]]


@dataclass(frozen=True)
class Stack:
    """The files, by their key under `data`, the training file first."""

    tables: dict[str, Table]
    target: int

    @property
    def training(self) -> Table:
        return self.tables["path"]

    def span(self, key: str) -> np.ndarray:
        """Which of the stacked rows come from this file."""
        return np.repeat([other == key for other in self.tables], [len(t) for t in self.tables.values()])

    def parts(self, position: int, *, needed_unlabelled: bool = True) -> Parts:
        """The training file's column at this position, and its match in each other file."""
        first = self.training.columns[position]
        parts = [(self.training, first)]
        for key, table in list(self.tables.items())[1:]:
            cells = self._match(position, key)
            if key == "unlabelled_path" and (position == self.target or not (cells or needed_unlabelled)):
                cells = Cells(first.name, np.full(len(table), np.nan))
            if cells is None:
                cure = suggest(first.name, (other.name for other in table.columns))
                cure = cure if cure.startswith("Did you") else "Add it there, or to data.drop."
                if position == self.target:
                    cure = "A test file needs labels; rows without them belong in data.unlabelled_path."
                raise InputError(f"data.{key}: {table.label} has no column {quoted(first.name)}. {cure}")
            parts.append((table, cells))
        return parts

    def note_extra_columns(self, notes: Notes) -> None:
        for table in self.tables.values():
            extra = [
                cells.name for cells in table.columns if name_key(cells.name) not in self.training.positions
            ]
            if extra and table.has_header and self.training.has_header:
                notes.step(f"Left out the columns that only {table.label} has: {listed(extra)}.")

    def _match(self, position: int, key: str) -> Cells | None:
        table, training = self.tables[key], self.training
        if table.has_header and training.has_header:
            found = table.positions.get(name_key(training.columns[position].name))
            return None if found is None else table.columns[found]
        if len(table.columns) == len(training.columns):
            return table.columns[position]
        if key == "unlabelled_path" and len(table.columns) == len(training.columns) - 1:
            return table.columns[position - (position >= self.target)]
        raise InputError(
            f"data.{key}: {table.label} has {len(table.columns)} columns and {training.label} has "
            f"{len(training.columns)}. Without headers they must match by position."
        )


def place(parts: Parts, row: int) -> str:
    """The opening of a message about this row of the stacked column."""
    for table, cells in parts:
        if row < len(table):
            return table.place(cells, row)
        row -= len(table)
    raise IndexError(row)


def joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
