"""One file's cells, before anyone has decided what they mean."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, suggest
from .finding import Finding
from .limits import MAX_CLASSES
from .settings import Value
from .words import key_of, name_key, number_text, quoted


@dataclass
class Notes:
    """What the reading did to the data, and what it found there."""

    steps: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def step(self, text: str) -> None:
        self.steps.append(text)

    def find(self, code: str, text: str, severity: Literal["warning", "note"] = "note") -> None:
        self.findings.append(Finding(code, text, severity))


@dataclass(frozen=True, eq=False)
class Cells:
    """One column: numbers with NaN for blanks or, with `words`, each row's position among those.

    Everything that is slow in Python is done once a word, not once a row.
    """

    name: str
    values: np.ndarray
    words: list[str] | None = None
    #: The file itself says that these are categories.
    declared: bool = False
    #: The decimal mark that the file wrote these numbers with, where it was text.
    decimal: str | None = None
    #: The pandas Series that it was made from, where the table was a DataFrame.
    source: Any = None

    def originals(self) -> dict[str, object]:
        """The DataFrame's own values by their keys, if they are few enough to be classes."""
        if self.source is None or len(np.unique(self.values)) > MAX_CLASSES + 1:
            return {}
        commonest_last = self.source.value_counts(ascending=True).index.tolist()
        return {key_of(value): value for value in commonest_last}

    def take(self, rows: NDArray[np.bool_] | slice) -> Self:
        source = None if self.source is None else self.source.iloc[rows]
        if self.words is None:
            return replace(self, values=self.values[rows], source=source)
        used, values = np.unique(self.values[rows], return_inverse=True)
        return replace(self, values=values, words=[self.words[i] for i in used], source=source)

    def as_text(self) -> Self:
        if self.words is not None:
            return self
        numbers = np.unique(self.values)
        values = np.searchsorted(numbers, self.values)
        return replace(
            self, values=values, words=["" if x != x else number_text(x) for x in numbers.tolist()]
        )

    def text(self, row: int) -> str:
        value = self.values[row]
        if self.words is not None:
            return self.words[value]
        return "" if np.isnan(value) else number_text(value)

    def blank(self, rows: NDArray[np.intp] | slice = slice(None)) -> NDArray[np.bool_]:
        if self.words is None:
            return np.isnan(self.values[rows])
        return np.array([not word.strip() for word in self.words], dtype=bool)[self.values[rows]]

    @cached_property
    def keys(self) -> list[str]:
        return [key_of(word) for word in self.words or ()]

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many rows hold each word."""
        return np.bincount(self.values, minlength=len(self.keys))

    def first_row(self, flagged_words: NDArray[np.bool_]) -> int:
        return int(np.argmax(flagged_words[self.values]))


@dataclass(frozen=True, eq=False)
class Table:
    label: str
    columns: list[Cells]
    #: Where each row stands in the file, and what the file calls that.
    lines: NDArray[np.intp]
    line_noun: str = "line"
    has_header: bool = True
    separator: str | None = None
    other_sheets: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name_key(cells.name): i for i, cells in enumerate(self.columns)}

    def take(self, rows: NDArray[np.bool_] | slice) -> Self:
        return replace(self, columns=[cells.take(rows) for cells in self.columns], lines=self.lines[rows])

    def place(self, cells: Cells, row: int) -> str:
        """The opening of a message about one cell: where it is, and what it holds."""
        line = f"{self.line_noun} {self.lines[row]}"
        return f"{self.label}, column {quoted(cells.name)}, {line}: {quoted(cells.text(row))}"

    def header_hint(self, row: int) -> str:
        """More advice about a cell that cannot be read, if it stands right under the header."""
        hint = " If that row holds units or a second header, delete it."
        return hint if row == 0 and self.line_noun != "record" else ""

    def find(self, wanted: Value, setting: str) -> int:
        """The position of the column that `data.<setting>` gives by name, in any case, or by position."""
        key = name_key(str(wanted))
        # YAML reads the names `yes`, `on` and `no` as booleans.
        spellings = {"true": ("yes", "on"), "false": ("no", "off")}[key] if isinstance(wanted, bool) else ()
        for spelling in (key, *spellings):
            if spelling in self.positions:
                return self.positions[spelling]
        width = len(self.columns)
        if key.removeprefix("-").isdecimal():
            if -width <= int(key) < width:
                return int(key) % width
            raise InputError(
                f"data.{setting}: {self.label} has no column at position {key}. "
                f"Positions run from 0 to {width - 1}, and -1 is the last."
            )
        cure = suggest(wanted, (cells.name for cells in self.columns))
        if not self.has_header:
            cure = "It seems to have no header: give a position (-1 is the last), or set data.header."
        raise InputError(f"data.{setting}: {self.label} has no column {quoted(wanted)}. {cure}")
