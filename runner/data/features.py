"""Choose the columns that models may see, and type them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..read.categories import read_categories
from ..read.columns import ColumnReader
from ..read.dates import read_dates
from ..read.identifiers import Role, names_entities, role_of_numbers, role_of_words
from ..read.limits import MAX_CATEGORIES
from ..read.settings import DataSettings
from ..read.stack import Parts, Stack
from ..read.table import Cells, Notes, Table
from ..read.words import MISSING, clean, counted, listed, quoted
from .dataset import Column, Rows
from .dependence import is_sorted
from .target import Target

_REASONS = {
    "identifier": ("identifier", "it names rows rather than describing them"),
    "counter": ("identifier", "it counts the rows"),
    "unique words": ("identifier", "its values seldom repeat, and are not numbers or dates in a known form"),
    "text": ("free_text", "it is free text"),
    "repeated identifier": ("identifier", "it is an identifier within the groups"),
}


class RepeatedIdentifierError(InputError):
    """A column seems to name things that have several rows each, and the settings do not say what to do."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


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
        ("keep", keep & {target}, "the target"),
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


def read_features(
    stack: Stack, choices: Choices, reader: ColumnReader, groups: Rows | None, target: Target
) -> Features:
    table, notes = stack.training, reader.notes
    features, empty = [], []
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

        if role in _REASONS and position not in choices.keep:
            if role == "repeated identifier":
                _require_inside_groups(table.label, cells, groups)
            elif role == "counter":
                _require_unrelated(table.label, cells.name, reader.numbers([(table, cells)]), target)
            elif groups is None and names_entities(cells.name):
                _require_filled_down(table.label, cells)
            code, reason = _REASONS[role]
            notes.find(code, f"{quoted(cells.name)} is left out, as {reason}. data.keep overrules.")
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
    if not features:
        left_out = " ".join(
            finding.text for finding in notes.findings if finding.code in ("identifier", "free_text")
        )
        raise InputError(f"{table.label} has no column left to learn from. {left_out or 'Check data.drop.'}")
    return Features(_matrix([values for _, values in features]), tuple(column for column, _ in features))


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


def _require_inside_groups(label: str, cells: Cells, groups: Rows | None) -> None:
    """A repeated identifier is safe only if none of its values spans two groups."""
    filled = ~cells.blank()
    codes = cells.as_text().values[filled]
    distinct = len(np.unique(codes))
    if (
        groups is not None
        and len(np.unique(groups[: len(filled)][filled] * (codes.max() + 1) + codes)) == distinct
    ):
        return
    raise repeated_identifier(label, cells.name, f"with {distinct:,} values in {len(codes):,} rows")


def repeated_identifier(label: str, column: str, sign: str) -> RepeatedIdentifierError:
    name = quoted(column)
    return RepeatedIdentifierError(
        f"{label}, column {name}: this looks like an identifier, {sign}. "
        "If rows that share one fall on both sides of a split, scores will flatter. "
        f"Choose: data.group={name} to score on unseen ones, data.keep={name} to use it as a feature, "
        f"or data.drop={name} to ignore it.",
        column,
    )


def _require_unrelated(label: str, column: str, counter: np.ndarray, target: Target) -> None:
    """A counter that predicts the target may be a measurement, unless the target is just sorted by it."""
    labelled = target.labelled[: len(counter)]
    y = target.y[: len(counter)][labelled][np.argsort(counter[labelled])]
    if np.count_nonzero(np.diff(y)) < len(target.classes) or is_sorted(y[:, None])[0]:
        return
    trend = abs(np.corrcoef(np.arange(len(y)), np.searchsorted(np.sort(y), y))[0, 1])
    if trend > max(0.3, 3.5 / np.sqrt(len(y))):
        name = quoted(column)
        raise InputError(
            f"{label}, column {name}: this counts up as a row number does, yet the target follows it. "
            f"Choose: data.keep={name} if it is a measurement, data.time={name} if it is the order in time, "
            f"or data.drop={name} if it only numbers the rows."
        )


def _require_filled_down(label: str, cells: Cells) -> None:
    """A report names each person once and leaves their other rows blank, which hides that they repeat."""
    blank, name = cells.blank(), quoted(cells.name)
    if blank.mean() >= 0.25 and not blank[0]:
        raise InputError(
            f"{label}, column {name}: this identifier is blank in {blank.sum():,} of {len(blank):,} rows. "
            f"If a blank means 'as above', fill those in and set data.group={name}; else add it to data.drop."
        )
