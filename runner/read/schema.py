"""How each feature of a training table is read, so that any other table can be read the same way."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError, suggest
from .categories import CategoryRule, read_texts
from .columns import ColumnReader, NumberRule
from .dates import DateRule
from .settings import DataSettings
from .stack import Header, Parts, joined
from .table import Cells, Notes, Table
from .words import quoted

#: None is for text, which needs no rule.
Rule = NumberRule | DateRule | CategoryRule | None


@dataclass(frozen=True)
class Field:
    #: Among the training table's columns.
    position: int
    rule: Rule

    def read(self, parts: Parts, reader: ColumnReader) -> tuple[np.ndarray, list[str] | None]:
        """The values as `Column` has them, with -1 for a new category; and for text, its levels."""
        if isinstance(self.rule, NumberRule):
            return reader.numbers(parts, self.rule), None
        if isinstance(self.rule, DateRule):
            return reader.dates(parts, self.rule)[0], None
        if isinstance(self.rule, CategoryRule):
            missing = max(self.rule.positions.values(), default=-1) + 1
            return joined([self.rule.codes(cells, unseen=-1, missing=missing) for _, cells in parts]), None
        return read_texts(parts, reader.missing)


@dataclass(frozen=True)
class Schema:
    header: Header
    fields: tuple[Field, ...]
    settings: DataSettings
    #: Where the table was a DataFrame with few labels, each label's own value by its key.
    labels: dict[str, object]

    def apply(self, table: Table, notes: Notes) -> list[tuple[np.ndarray, list[str] | None]]:
        """What `Field.read` gives for each feature. The table's other columns play no part."""
        reader = ColumnReader(self.settings, notes)
        pairs = zip(self.fields, self.columns_of(table), strict=True)
        return [field.read([(table, cells)], reader) for field, cells in pairs]

    def columns_of(self, table: Table) -> list[Cells]:
        columns = []
        for field in self.fields:
            cells = self.header.match(table, field.position, may_lack_target=True)
            if cells is None:
                name = self.header.names[field.position]
                near = suggest(name, (other.name for other in table.columns))
                cure = near if near.startswith("Did you") else "Add it; its cells may be blank."
                raise InputError(f"{table.label} has no column {quoted(name)}, which the model needs. {cure}")
            columns.append(cells)
        return columns
