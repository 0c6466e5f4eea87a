"""Catch several values written as one text, as `missing: -999, -99` is without its brackets.

A name, label or mark may hold a comma itself, so the table decides.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..errors import InputError, no_brackets
from .numbers import looks_numeric, read_numbers
from .settings import DataSettings
from .table import Cells, Table
from .words import key_of, name_key


def check_lists(tables: Sequence[Table], settings: DataSettings) -> None:
    """Refuse a text that the tables lack as a whole, but have a part of."""
    columns = [cells for table in tables for cells in table.columns]
    is_column, is_cell = partial(_is_column, tables[0]), partial(_is_cell, columns, settings)
    tests: dict[str, Callable[[str], bool]] = dict.fromkeys(
        ("drop", "keep", "categories", "text", "predictions"), is_column
    )
    for key, has in (tests | {"missing": is_cell, "positive": is_cell}).items():
        for text in (value for value in getattr(settings, key) if isinstance(value, str)):
            if len(parts := _parts(text)) > 1 and not has(text) and any(map(has, parts)):
                raise InputError(f"data.{key}: {no_brackets(text, parts)} As one, it is not in the table.")


def _parts(text: str) -> list[str]:
    """Cut at commas and semicolons, and between numbers at spaces too."""
    numbers = re.findall(r"[^,;\s]+", text)
    parts = numbers if all(map(looks_numeric, numbers)) else re.split("[,;]", text)
    return [part.strip() for part in parts if part.strip()]


def _is_column(table: Table, text: str) -> bool:
    return name_key(text) in table.positions or text.removeprefix("-").isdecimal()


def _is_cell(columns: list[Cells], settings: DataSettings, text: str) -> bool:
    """Whether some cell is this text or, with the table's own decimal mark, this number."""
    words = [word for cells in columns for word in cells.words or ()]
    if name_key(text) in map(name_key, words):
        return True
    value = read_numbers([text]).by_mark
    if np.isnan(value["."][0]) and not np.isnan(value[","][0]):  # -999,0: one number, if any here is like it
        marks = {settings.decimal, *(cells.decimal for cells in columns)}
        return "," in marks or read_numbers(["", *words[:: len(words) // 1000 + 1]]).votes()[","] > 0
    numbers = (cells.values for cells in columns if cells.words is None)
    return key_of(text) in map(key_of, words) or any((each == value["."][0]).any() for each in numbers)
