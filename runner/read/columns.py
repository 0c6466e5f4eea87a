"""Decide what a column holds, from the training file alone, and read its numbers from every file."""

import re
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .dates import DateRule, Days, are_compact_dates, holds_dates, read_dates
from .numbers import Readings, read_numbers
from .settings import DataSettings
from .stack import Parts, joined
from .table import Cells, Notes, Table
from .words import MISSING_NUMBER, key_of, listed, quoted

Holding = Literal["nothing", "numbers", "dates", "words"]
_PADDED = re.compile(r"0\d{3,}")
_LETTERS_AND_DIGITS = re.compile(r"[a-z].*\d|\d.*[a-z]", re.IGNORECASE)
_FEW_STEPS = 10
_CURRENCIES = set("€$£¥₹₩₽")


@dataclass(frozen=True)
class NumberRule:
    """What the training file shows of how a column's numbers are written."""

    unit: str = ""
    decimal: str | None = None


@dataclass(frozen=True)
class _Mix:
    """A column's distinct words, of which some are numbers in its usual unit and some are not."""

    numbers: np.ndarray
    strays: np.ndarray
    #: How many rows hold each of them.
    number_rows: np.ndarray
    stray_rows: np.ndarray
    unit: str
    whole: bool

    @property
    def stray_share(self) -> float:
        return float(self.stray_rows.sum() / (self.stray_rows.sum() + self.number_rows.sum()))

    @property
    def repeats(self) -> float:
        return float(np.r_[self.number_rows, self.stray_rows].mean())

    @property
    def is_scale(self) -> bool:
        """A few named steps: 1Story, 1.5Fin and SLvl; or 0, 1, 2 and 3+."""
        if len(self.numbers) > _FEW_STEPS:
            return False
        if self.unit[-1:].isalpha():
            return self.repeats >= 2
        return self.whole and self.stray_rows.min() >= 5 and self.stray_share >= 0.05

    @property
    def is_code(self) -> bool:
        """Codes of which some are all digits, and too many or too regular for the rest to be slips."""
        if self.unit or np.mean([bool(_LETTERS_AND_DIGITS.search(word)) for word in self.strays]) <= 0.5:
            return False
        lengths = set(map(len, self.numbers))
        if self.whole and len(lengths) == 1 and min(lengths) >= 5:  # 536365 and C536379
            return len(self.strays) >= 2
        if self.repeats >= 5 and not any(" " in word for word in self.strays):  # 250.83 and V57
            return len(self.strays) >= 10
        return self.whole and len(self.strays) >= 20 and self.stray_share >= 0.1  # 113803 and PC 17599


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
            return "dates" if are_compact_dates(cells, self.missing) else "numbers"
        present = self._present(cells)
        if not present.any():
            return "nothing"
        if cells.declared:
            return "words"
        if are_compact_dates(cells, self.missing) or holds_dates(
            cells, self.missing, self.settings.date_format
        ):
            return "dates"
        return "numbers" if self._mostly_numbers(cells, present) else "words"

    def numbers(self, parts: Parts, rule: NumberRule | None = None) -> NDArray[np.float64]:
        """The column in every file; any cell that is neither a number nor missing is an error."""
        rule = rule or self.number_rule(*parts[0])
        return joined([self._numbers(table, cells, rule) for table, cells in parts])

    def dates(self, parts: Parts, rule: DateRule | None = None) -> tuple[Days, DateRule]:
        return read_dates(parts, self.missing, self.settings.date_format, self.notes, rule or DateRule())

    def number_rule(self, table: Table, cells: Cells) -> NumberRule:
        if cells.words is None:
            return NumberRule()
        unit = self._unit(cells)
        if ":" in unit:
            self.notes.step(f"Read the times in {quoted(cells.name)} as numbers, so that 9:30 is 9.5.")
        elif unit:
            self.notes.step(f"Read {quoted(cells.name)} as numbers, without the unit {quoted(unit)}.")
        readings = self._read(cells)
        shows_mark = readings.ambiguous.any() or any(readings.votes().values())
        return NumberRule(unit, self._decimal_mark(table, cells, None) if shows_mark else None)

    def _numbers(self, table: Table, cells: Cells, rule: NumberRule) -> NDArray[np.float64]:
        values = cells.values if cells.words is None else self._from_words(table, cells, rule)
        if len(self._missing_numbers) and (hits := np.isin(values, self._missing_numbers)).any():
            values = np.where(hits, np.nan, values)
        if (infinite := np.isinf(values)).any():
            if not self.missing & {"inf", "-inf"}:
                raise InputError(
                    f"{table.place(cells, int(infinite.argmax()))} is infinite, which no model can use. "
                    "Mend it, or add inf to data.missing."
                )
            values = np.where(infinite, np.nan, values)
        return values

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
        words = np.array([word.strip() for word in cells.words or ()], dtype=object)
        if _are_codes(words[present].tolist()):
            return False
        unit = self._unit(cells)
        fits = numeric & np.isin(readings.units, ["", unit])
        strays = present & ~fits
        if not strays.any():
            return True
        values = np.nan_to_num(np.fmin(*readings.by_mark.values())[fits], posinf=0)
        mix = _Mix(
            words[fits], words[strays], counts[fits], counts[strays], unit, bool((values % 1 == 0).all())
        )
        if mix.is_scale or mix.is_code:
            return False
        in_units = numeric.sum() > 20 and all(" " in word for word in words[present])
        if numeric.sum() > 0.9 * present.sum() and (in_units or not mix.whole):
            return True  # Amounts, though in several units.
        return bool(mix.stray_share <= 0.5 or fits.sum() > max(_FEW_STEPS, 2 * strays.sum()))

    def _from_words(self, table: Table, cells: Cells, rule: NumberRule) -> NDArray[np.float64]:
        readings, present, unit = self._read(cells), self._present(cells), rule.unit
        values = np.where(present, readings.by_mark[self._decimal_mark(table, cells, rule.decimal)], np.nan)
        # Among percentages, a bare 0.5 may be a half or half a percent.
        units = [unit] if unit == "%" and (readings.units == "%").any() else [unit, ""]
        strays = present & (np.isnan(values) | ~(np.isin(readings.units, units) | (values == 0)))
        if not strays.any():
            return values[cells.values]
        row = cells.first_row(strays)
        kind = f"a number in {quoted(unit)}" if unit else "a number"
        if readings.numeric[cells.values[row]] and np.isnan(values[cells.values[row]]):
            kind = "a number with this column's decimal mark"
        others = cells.counts[present & ~strays].sum()
        rest = f"{others:,} other cells are" if others else "the training file's cells are"
        raise InputError(
            f"{table.place(cells, row)} is not {kind}, but {rest}. {self._cure(table, cells, row, strays)}"
        )

    def _cure(self, table: Table, cells: Cells, row: int, strays: NDArray[np.bool_]) -> str:
        """What would make a column with these stray words readable."""
        if self.settings.decimal and self._read(cells).numeric[strays].all():
            return "Mend it, or remove data.decimal, which holds for every column."
        words = [word for word, is_stray in zip(cells.words or (), strays, strict=True) if is_stray]
        cure = "Mend it or add it to data.missing."
        if len(words) > 1:
            cure = f"Mend the cells that hold {listed(words)}, or add those values to data.missing."
        if cells.counts.mean() >= 2:
            cure += " If the numbers name kinds, add the column to data.categories."
        return cure + table.header_hint(row)

    def _decimal_mark(self, table: Table, cells: Cells, usual: str | None) -> str:
        """By the settings; else by the column's own numbers, by its file's, or by the training file's."""
        if self.settings.decimal:
            return self.settings.decimal
        readings = self._read(cells)
        votes, ambiguous = readings.votes(), readings.ambiguous & self._present(cells)
        if any(votes.values()) or not ambiguous.any():
            return max(votes, key=votes.__getitem__)
        marks = {self._mark_shown(other) for other in table.columns} - {None}
        if len(marks) == 1:
            return str(marks.pop())
        if usual:
            return usual
        row = cells.first_row(ambiguous)
        if table.separator != ";" and "," not in cells.text(row) and "," not in marks:
            return "."
        point, comma = (readings.by_mark[mark][cells.values[row]] for mark in ".,")
        raise InputError(
            f"{table.place(cells, row)} may be {point:g} or {comma:g}. Set data.decimal=point for the first, "
            "or data.decimal=comma for the second."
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


def _are_codes(words: list[str]) -> bool:
    """Digits that count nothing: padded with zeros, as the postcode 02134 is, or too long for a float."""
    lengths = {len(word) for word in words if word.isdecimal()}
    if len(lengths) <= 2 and any(map(_PADDED.fullmatch, words)):
        return True
    return max(lengths, default=0) > 15 and all(map(str.isdecimal, words))
