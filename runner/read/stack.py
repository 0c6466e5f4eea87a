"""Line up the columns of the training, test and unlabelled files."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import InputError, suggest
from .table import Cells, Notes, Table
from .words import listed, name_key, quoted

#: One column as each file holds it, the training file first.
Parts = list[tuple[Table, Cells]]


@dataclass(frozen=True)
class Header:
    """The training file's columns, by which those of any other table are found."""

    names: tuple[str, ...]
    #: The file itself names them.
    is_written: bool
    target: int

    def match(self, table: Table, position: int, *, may_lack_target: bool) -> Cells | None:
        """The table's column for the training file's at this position: by name, or else by position."""
        if table.has_header and (self.is_written or self._numbers_alike(table)):
            found = table.positions.get(name_key(self.names[position]))
            return None if found is None else table.columns[found]
        if len(table.columns) == len(self.names):
            return table.columns[position]
        if may_lack_target and len(table.columns) == len(self.names) - 1:
            return table.columns[position - (position >= self.target)]
        raise InputError(
            f"{table.label} has {len(table.columns)} columns and the training table has {len(self.names)}. "
            "Without headers they must match by position."
        )

    def _numbers_alike(self, table: Table) -> bool:
        """Whether the table's names are the training file's positions, as in a DataFrame read from it."""
        return all(name in table.positions for j, name in enumerate(self.names) if j != self.target)


@dataclass(frozen=True)
class Stack:
    """The files, by their key under `data`, the training file first."""

    tables: dict[str, Table]
    target: int

    @property
    def training(self) -> Table:
        return self.tables["path"]

    @cached_property
    def header(self) -> Header:
        return Header(
            tuple(cells.name for cells in self.training.columns), self.training.has_header, self.target
        )

    def span(self, key: str) -> np.ndarray:
        """Which of the stacked rows come from this file."""
        return np.repeat([other == key for other in self.tables], [len(t) for t in self.tables.values()])

    def parts(self, position: int, *, needed_unlabelled: bool = True) -> Parts:
        """The training file's column at this position, and its match in each other file."""
        first = self.training.columns[position]
        parts = [(self.training, first)]
        for key, table in list(self.tables.items())[1:]:
            cells = self.header.match(table, position, may_lack_target=key == "unlabelled_path")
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


def place(parts: Parts, row: int) -> str:
    """The opening of a message about this row of the stacked column."""
    for table, cells in parts:
        if row < len(table):
            return table.place(cells, row)
        row -= len(table)
    raise IndexError(row)


def joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
