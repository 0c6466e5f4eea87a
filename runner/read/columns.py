"""Decide what a column holds, from the training file alone, and read its numbers from every file."""

import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .dates import are_compact_dates, holds_dates
from .numbers import Readings, read_numbers
from .settings import DataSettings
from .stack import Parts, joined
from .table import Cells, Notes, Table
from .words import MISSING_NUMBER, key_of, quoted

Holding = Literal["nothing", "numbers", "dates", "words"]
_PADDED = re.compile(r"0\d{3,}")
_CURRENCIES = set("€$£¥₹₩₽")


@dataclass
class ColumnReader:
    settings: DataSettings
    notes: Notes
    _readings: dict[Cells, Readings] = field(default_factory=dict)

    def __post_init__(self) -> None:
        values = [value for value in self.settings.missing if not isinstance(value, bool)]
        self.missing = frozenset(map(key_of, self.settings.missing))
        numbers = read_numbers(["", *map(str, values)])
        point, comma = numbers.by_mark["."], numbers.by_mark[","]
        self._missing_numbers = np.where(np.isnan(point), comma, point)[
            numbers.numeric & (numbers.units == "")
        ]

    def holding(self, cells: Cells) -> Holding:
        if cells.words is None:
            if np.isnan(cells.values[0]) and np.isnan(cells.values).all():
                return "nothing"
            return "dates" if are_compact_dates(cells.values) else "numbers"
        present = self._present(cells)
        if not present.any():
            return "nothing"
        if cells.declared:
            return "words"
        if holds_dates(cells, self.missing, self.settings.date_format):
            return "dates"
        return "numbers" if self._mostly_numbers(cells, present) else "words"

    def numbers(self, parts: Parts) -> NDArray[np.float64]:
        """The column in every file; any cell that is neither a number nor missing is an error."""
        first = parts[0][1]
        unit = "" if first.words is None else self._unit(first)
        if ":" in unit:
            self.notes.step(f"Read the times in {quoted(first.name)} as numbers, so that 9:30 is 9.5.")
        elif unit:
            self.notes.step(f"Read {quoted(first.name)} as numbers, without the unit {quoted(unit)}.")
        columns = []
        for table, cells in parts:
            values = cells.values if cells.words is None else self._from_words(table, cells, unit)
            if len(self._missing_numbers) and (hits := np.isin(values, self._missing_numbers)).any():
                values = np.where(hits, np.nan, values)
            if (infinite := np.isinf(values)).any():
                if "inf" not in self.missing:
                    raise InputError(
                        f"{table.place(cells, int(infinite.argmax()))} is infinite, which no model can use. "
                        "Mend it, or add inf to data.missing."
                    )
                values = np.where(infinite, np.nan, values)
            columns.append(values)
        return joined(columns)

    def _present(self, cells: Cells) -> NDArray[np.bool_]:
        return np.array([key not in MISSING_NUMBER and key not in self.missing for key in cells.keys])

    def _read(self, cells: Cells) -> Readings:
        if cells not in self._readings:
            self._readings[cells] = read_numbers(cells.words or [""])
        return self._readings[cells]

    def _unit(self, cells: Cells) -> str:
        """The unit that most of the column's numbers carry. A currency sign need not be on most."""
        readings = self._read(cells)
        units, positions = np.unique(readings.units[readings.numeric], return_inverse=True)
        weights = np.bincount(positions, cells.counts[readings.numeric], len(units))
        if _CURRENCIES & set(units):
            weights[units == ""] = 0
        return str(units[weights.argmax()]) if len(units) else ""

    def _mostly_numbers(self, cells: Cells, present: NDArray[np.bool_]) -> bool:
        """True also where stray words will make the column an error, since it must not become a category."""
        sample = (cells.words or [])[:: len(present) // 1000 + 1]
        if len(present) > 1000 and not read_numbers(sample).numeric.any():
            return False
        readings, counts = self._read(cells), cells.counts
        numeric = readings.numeric & present
        if not numeric.any():
            return False
        words = [
            word.strip() for word, is_present in zip(cells.words or (), present, strict=True) if is_present
        ]
        if any(map(_PADDED.fullmatch, words)) and len({len(word) for word in words if word.isdecimal()}) <= 2:
            return False  # Codes, such as the postcode 02134.
        if any(word.isdecimal() and len(word) > 15 for word in words) and all(map(str.isdecimal, words)):
            return False  # Too long to count anything.
        fractions = (np.nan_to_num(np.fmin(*readings.by_mark.values())[numeric], posinf=0) % 1 != 0).any()
        spaced_units = all(" " in word for word in words) and numeric.sum() > 20
        fits = numeric & np.isin(readings.units, ["", self._unit(cells)])
        strays = present & ~fits
        if not strays.any() or (numeric.sum() > 0.9 * present.sum() and (fractions or spaced_units)):
            return True
        share = counts[strays].sum() / counts[present].sum()
        if fits.sum() <= 10 and not fractions and counts[strays].min() >= 5 and share >= 0.05:
            return False  # A scale with named steps: 0, 1, 2, 3+.
        if strays.sum() >= 20 and share >= 0.1 and not fractions:
            coded = [bool(re.match(r"[a-z].*\d|\d+[a-z]$", key)) for key in np.array(cells.keys)[strays]]
            if np.mean(coded) > 0.5:
                return False  # Codes, some of which are all digits: 113803, PC 17599.
        return bool(share <= 0.5 or fits.sum() > max(10, 2 * strays.sum()))

    def _from_words(self, table: Table, cells: Cells, unit: str) -> NDArray[np.float64]:
        readings, present = self._read(cells), self._present(cells)
        values = np.where(present, readings.by_mark[self._decimal_mark(table, cells, present)], np.nan)
        # Among percentages, a bare 0.5 may be a half or half a percent.
        units = [unit] if unit == "%" and (readings.units == "%").any() else [unit, ""]
        strays = present & (np.isnan(values) | ~(np.isin(readings.units, units) | (values == 0)))
        if strays.any():
            row = cells.first_row(strays)
            kind = f"a number in {quoted(unit)}" if unit else "a number"
            cure = "Mend it, add it to data.missing, or add the column to data.categories."
            if readings.numeric[cells.values[row]] and np.isnan(values[cells.values[row]]):
                kind, cure = "a number with this column's decimal mark", "Mend it, or set data.decimal."
            else:
                cure += table.header_hint(row)
            others = cells.counts[present & ~strays].sum()
            rest = f"{others:,} other cells are" if others else "the training file's cells are"
            raise InputError(f"{table.place(cells, row)} is not {kind}, but {rest}. {cure}")
        return values[cells.values]

    def _decimal_mark(self, table: Table, cells: Cells, present: NDArray[np.bool_]) -> str:
        """By the settings, else by the column's own numbers, else by those of the rest of the file."""
        if self.settings.decimal:
            return self.settings.decimal
        readings = self._read(cells)
        votes, ambiguous = readings.votes(), readings.ambiguous & present
        if any(votes.values()) or not ambiguous.any():
            return max(votes, key=votes.__getitem__)
        marks = {self._mark_shown(other) for other in table.columns} - {None}
        if len(marks) == 1:
            return str(marks.pop())
        row = cells.first_row(ambiguous)
        if table.separator != ";" and "," not in cells.text(row) and "," not in marks:
            return "."
        point, comma = (readings.by_mark[mark][cells.values[row]] for mark in ".,")
        raise InputError(
            f"{table.place(cells, row)} may be {point:g} or {comma:g}. Set data.decimal to '.' or ','."
        )

    def _mark_shown(self, cells: Cells) -> str | None:
        """The decimal mark that this column proves, if any."""
        if cells.words is None:
            return cells.decimal if (cells.values > np.floor(cells.values)).any() else None
        readings = self._read(cells)
        votes = readings.votes()
        return (
            max(votes, key=votes.__getitem__)
            if any(votes.values()) and readings.numeric.mean() > 0.5
            else None
        )
