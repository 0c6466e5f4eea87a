"""Choose the columns that models may see, and type them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..read.categories import read_categories
from ..read.columns import ColumnReader
from ..read.dates import read_dates
from ..read.identifiers import Role, role_of_numbers, role_of_words
from ..read.limits import MAX_CATEGORIES
from ..read.settings import DataSettings
from ..read.stack import Parts, Stack
from ..read.table import Notes, Table
from ..read.words import MISSING, clean, counted, listed, quoted
from .dataset import Column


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
    table, notes = stack.training, reader.notes
    features, empty = [], []
    left_out: dict[int, Role] = {}
    for position, cells in enumerate(table.columns):
        if position in choices.skip:
            continue
        if position in choices.text:
            features.append(_text(stack.parts(position), reader))
            continue
        literal = position in choices.categories
        holding = "words" if literal else reader.holding(cells)
        if holding == "nothing":
            empty.append(cells.name)
            continue
        role: Role = "feature"
        if holding == "numbers":
            role = role_of_numbers(cells.name, reader.numbers([(table, cells)]))
        elif holding == "words" and not literal:
            keys = set(cells.keys) - MISSING - reader.missing
            rows = cells.counts[[key in keys for key in cells.keys]].sum()
            role = role_of_words(cells.name, sorted(keys), rows)

        if role not in ("feature", "code") and position not in choices.keep:
            left_out[position] = role
            continue
        parts = stack.parts(position)
        if holding == "dates":
            dates = read_dates(parts, reader.missing, reader.settings.date_format, notes)
            features.append((Column(cells.name, "date"), dates))
        elif holding == "numbers" and role in ("feature", "identifier", "counter"):
            features.append((Column(cells.name), reader.numbers(parts)))
        else:
            features.append(_coded(parts, reader, literal=literal))
            if not (literal or cells.declared) and all(level.isdecimal() for level in features[-1][0].levels):
                notes.step(f"Read {quoted(cells.name)} as categories, since its numbers are codes.")
    if empty:
        notes.step(f"Left out {counted(len(empty), 'empty column')}: {listed(empty)}.")
    X = _matrix([values for _, values in features]) if features else np.empty((len(stack.span("path")), 0))
    return Features(X, tuple(column for column, _ in features), left_out)


def _matrix(columns: list[np.ndarray]) -> NDArray[np.float64]:
    """The columns side by side, turned in blocks that fit the processor's cache."""
    X = np.empty((len(columns[0]), len(columns)))

    def fill(first: int, last: int) -> None:
        for start in range(first, last, 4096):
            rows = slice(start, min(start + 4096, last))
            X[rows] = np.array([values[rows] for values in columns]).T

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fill, (0, len(X) // 2), (len(X) // 2, len(X))))
    return X


def _text(parts: Parts, reader: ColumnReader) -> tuple[Column, np.ndarray]:
    texts = [cells.as_text() for _, cells in parts]
    absent = MISSING | reader.missing
    cleaned = [
        ["" if key in absent else clean(word) for word, key in zip(c.words or (), c.keys, strict=True)]
        for c in texts
    ]
    levels = sorted({text for each in cleaned for text in each} - {""})
    positions = {text: i for i, text in enumerate([*levels, ""])}
    codes = [
        np.array([positions[text] for text in each])[c.values] for each, c in zip(cleaned, texts, strict=True)
    ]
    return Column(texts[0].name, "text", tuple(levels)), np.concatenate(codes)


def _coded(parts: Parts, reader: ColumnReader, *, literal: bool) -> tuple[Column, np.ndarray]:
    table, cells = parts[0]
    found = read_categories(parts, reader.missing, literal=literal)
    if len(found.levels) > MAX_CATEGORIES:
        raise InputError(
            f"{table.label}, column {quoted(cells.name)}: {len(found.levels):,} categories are over the "
            f"limit of {MAX_CATEGORIES:,}. Add it to data.drop or, if it names things with several rows "
            "each, to data.group."
        )
    if found.merged:
        reader.notes.step(
            f"In {quoted(cells.name)}, read {listed(found.merged)} as other spellings of its values."
        )
    return Column(cells.name, "boolean" if found.is_boolean else "category", tuple(found.levels)), found.codes
