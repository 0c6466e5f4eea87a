"""Choose the columns that models may see, and type them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..read.categories import Categories, read_categories, read_texts
from ..read.columns import ColumnReader, Holding
from ..read.identifiers import Role, role_of_numbers, role_of_words
from ..read.limits import MAX_CATEGORIES
from ..read.schema import Field, Rule, Schema
from ..read.settings import DataSettings
from ..read.stack import Parts, Stack
from ..read.table import Cells, Notes, Table
from ..read.words import MISSING, clean, counted, listed, quoted
from .dataset import Column

_USED = ("feature", "code", "text")
MOST_DROPPED_WORDS = 1000
#: Not a power of two, which would put all of a block's columns on the same lines of the cache.
_BLOCK_ROWS = 5000


@dataclass(frozen=True)
class Choices:
    """The positions of the columns that the settings name."""

    skip: set[int]
    keep: set[int]
    categories: set[int]
    text: set[int]

    @property
    def named(self) -> set[int]:
        """The features whose use the user has settled."""
        return self.keep | self.categories | self.text


@dataclass(frozen=True)
class Features:
    X: NDArray[np.float64]
    columns: tuple[Column, ...]
    #: The identifiers and the like that are no features, by their position in the table.
    left_out: dict[int, Role]
    schema: Schema


@dataclass(frozen=True)
class _Typed:
    column: Column
    field: Field
    values: np.ndarray


def choose_columns(
    table: Table, settings: DataSettings, target: int, roles: set[int], notes: Notes
) -> Choices:
    """`roles` are the columns with another job, such as the group: no features, unless they are kept."""
    drop, keep, categories, text = (
        {table.find(value, key) for value in getattr(settings, key)}
        for key in ("drop", "keep", "categories", "text")
    )
    for key, clash, what in (
        ("drop", drop & {target}, "the target"),
        ("text", text & {target}, "the target"),
        ("keep", keep & drop, "in data.drop too"),
        ("text", text & categories, "in data.categories too"),
    ):
        if clash:
            raise InputError(
                f"data.{key}: {quoted(table.columns[min(clash)].name)} is {what}. Take it off the list."
            )
    if drop:
        notes.step(f"Dropped {listed(table.columns[i].name for i in sorted(drop))}, as data.drop asks.")
    return Choices(drop | {target} | (roles - keep), keep, categories, text)


def read_features(stack: Stack, choices: Choices, reader: ColumnReader) -> Features:
    table, named, worded = stack.training, choices.named, choices.categories | choices.text
    typed, empty = [], []
    left_out: dict[int, Role] = {}
    for position, cells in enumerate(table.columns):
        if position in choices.skip:
            continue
        holding = "words" if position in worded else reader.holding(cells)
        role: Role = "code" if position in choices.categories else "text"
        if position not in worded:
            role = _role(table, cells, holding, reader)
        if holding == "nothing":
            empty.append(cells.name)
        elif role in _USED or position in named:
            literal = position in choices.categories
            typed.append(_typed(position, stack.parts(position), holding, role, reader, literal=literal))
        else:
            left_out[position] = role
    if empty:
        reader.notes.step(f"Left out {counted(len(empty), 'empty column')}: {listed(empty)}.")
    X = matrix([each.values for each in typed]) if typed else np.empty((len(stack.span("path")), 0))
    labels = table.columns[stack.target].originals()
    schema = Schema(stack.header, tuple(each.field for each in typed), reader.settings, labels)
    return Features(X, tuple(each.column for each in typed), left_out, schema)


def read_dropped(stack: Stack, settings: DataSettings) -> tuple[tuple[Column, np.ndarray], ...]:
    """The columns of `data.drop` that could divide the rows into segments. Their faults concern no model."""
    reader, found = ColumnReader(settings, Notes()), []
    for position in sorted({stack.training.find(name, "drop") for name in settings.drop}):
        cells = stack.training.columns[position]
        with suppress(InputError):
            if (
                len(cells.words or ()) <= MOST_DROPPED_WORDS
                and (holding := reader.holding(cells)) != "nothing"
            ):
                typed = _typed(position, stack.parts(position), holding, "feature", reader, literal=False)
                found.append((typed.column, typed.values))
    return tuple(found)


def _role(table: Table, cells: Cells, holding: Holding, reader: ColumnReader) -> Role:
    if holding == "numbers":
        return role_of_numbers(cells.name, reader.numbers([(table, cells)]))
    if holding != "words":
        return "feature"
    absent = MISSING | reader.missing
    spellings = dict(zip(cells.keys, cells.words or (), strict=True))
    rows = cells.counts[[key not in absent for key in cells.keys]].sum()
    return role_of_words(
        cells.name, [clean(spellings[key]) for key in sorted(spellings.keys() - absent)], rows
    )


def _typed(
    position: int, parts: Parts, holding: Holding, role: Role, reader: ColumnReader, *, literal: bool
) -> _Typed:
    """One feature in every file. The training file settles its rule, and the others are read by that."""
    table, cells = parts[0]
    column = Column(cells.name, dtype=None if cells.source is None else str(cells.source.dtype))
    rule: Rule
    if role == "text":
        values, levels = read_texts(parts, reader.missing)
        column, rule = replace(column, kind="text", levels=tuple(levels)), None
    elif holding == "dates":
        values, rule = reader.dates(parts)
        column = replace(column, kind="date")
    elif holding == "numbers" and role in ("feature", "identifier", "counter"):
        rule = reader.number_rule(table, cells)
        values = reader.numbers(parts, rule)
    else:
        found = _categories(parts, reader, literal=literal)
        values, rule = found.codes, found.rule
        column = replace(
            column,
            kind="boolean" if found.is_boolean else "category",
            levels=tuple(found.levels),
            originals=_originals(cells, found),
        )
    return _Typed(column, Field(position, rule), values)


def _originals(cells: Cells, found: Categories) -> Any:
    """Of a DataFrame's words or categoricals, the commonest value that makes each level."""
    if cells.source is None or cells.source.dtype.kind not in "OU":
        return None
    text = cells.as_text()
    rows = np.unique(text.values, return_index=True)[1][np.argsort(-text.counts, kind="stable")]
    own = cells.source.iloc[rows].set_axis(found.codes[rows])
    return own[~own.index.duplicated() & (own.index < len(found.levels))]


def matrix(columns: list[np.ndarray]) -> NDArray[np.float64]:
    """The columns side by side, turned in blocks that fit the processor's cache."""
    X = np.empty((len(columns[0]), len(columns)))

    def fill(first: int, last: int) -> None:
        for start in range(first, last, _BLOCK_ROWS):
            rows = slice(start, min(start + _BLOCK_ROWS, last))
            X[rows] = np.array([values[rows] for values in columns]).T

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fill, (0, len(X) // 2), (len(X) // 2, len(X))))
    return X


def _categories(parts: Parts, reader: ColumnReader, *, literal: bool) -> Categories:
    table, cells = parts[0]
    name, found = quoted(cells.name), read_categories(parts, reader.missing, literal=literal)
    if len(found.levels) > MAX_CATEGORIES:
        raise InputError(
            f"{table.label}, column {name}: {len(found.levels):,} categories are over the limit of "
            f"{MAX_CATEGORIES:,}. Add it to data.drop."
        )
    if found.merged:
        reader.notes.step(f"In {name}, read {listed(found.merged)} as other spellings of its values.")
    if not (literal or cells.declared) and all(level.isdecimal() for level in found.levels):
        reader.notes.step(f"Read {name} as categories, since its numbers are codes.")
    return found
